"""A deployed policy's target, taken from a topic in place of the values that training drew."""

import math

from nsl_ros.errors import NslError, shown, suggest
from nsl_ros.robot.settings import RobotSettings
from nsl_ros.task import Vector


def check_target(settings: RobotSettings) -> None:
    own = settings.target
    if not own.topic:
        return
    if not 1 <= len(own.names) <= 3:
        raise NslError("target.topic needs target.names: the drawn values for x, y and perhaps z")
    for name in own.names:
        if name not in settings.draw:
            raise NslError(
                f"target.names: {shown(name)} is not drawn; {suggest(name, settings.draw)}"
            )
    sizes = {len(own.low), len(own.high), len(own.names)}
    if len(sizes) > 1 or any(low > high for low, high in zip(own.low, own.high, strict=True)):
        raise NslError(
            "target.topic needs target.low and target.high: the least and the greatest of "
            f"{', '.join(own.names)} that the policy has practised"
        )


class Target:
    def __init__(self, settings: RobotSettings) -> None:
        self.point: Vector | None = None
        self._settings = settings.target
        self._places = [list(settings.draw).index(name) for name in settings.target.names]

    def hear(self, frame: str, point: Vector) -> str:
        """Take a point or refuse it, and say which."""
        own = self._settings
        if frame.lstrip("/") not in ("", own.frame.lstrip("/")):
            return f"ignored a target in the frame {shown(frame)}; target.frame is {own.frame}"
        asked = point[: len(own.names)]
        if not all(map(math.isfinite, asked)):
            return "ignored a target that is not finite"
        box = zip(asked, own.low, own.high, strict=True)
        self.point = tuple(min(max(x, low), high) for x, low, high in box)
        moved = ", the nearest within target.low and target.high" * (self.point != asked)
        return f"the target is ({', '.join(f'{x:.3f}' for x in self.point)}){moved}"

    def laid_over(self, drawn: Vector) -> Vector:
        given = dict(zip(self._places, self.point or (), strict=False))
        return tuple(given.get(place, value) for place, value in enumerate(drawn))
