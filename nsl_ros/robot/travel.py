"""The ends of a joint's travel, where a mechanical stop may rightly hold it against any push."""

from nsl_ros.robot.plausibility.track import PLAY
from nsl_ros.robot.settings import RobotSettings
from nsl_ros.robot.signals import Signal


class Travel:
    def __init__(self, position: Signal, settings: RobotSettings) -> None:
        self._position = position
        self._bounds = next(
            (
                (own.low, own.high)
                for name, own in settings.state.items()
                if (own.formula or name) == position.name
            ),
            (None, None),
        )

    @property
    def has_hit_stop(self) -> bool:
        """A frozen driver repeats its last speed, where a joint that hits a stop reports none."""
        speed = self._position.speed
        return bool(speed and not speed.value) and (self.is_at_end(-1) or self.is_at_end(1))

    def is_at_end(self, side: float) -> bool:
        """Whether it is at its state's bound, or as far this way as it has ever been."""
        track, bound = self._position.track, self._bounds[side > 0]
        least, greatest = track.extremes
        margin = track.grain.blur + PLAY
        if bound is not None and abs(self._position.value - bound) <= margin:
            return True
        farthest = greatest if side > 0 else least
        return greatest - least > 4 * margin and abs(self._position.value - farthest) <= margin
