"""Whether the robot answers its commands."""

from nsl_ros.robot.drive import MOTOR_OFF, Drive
from nsl_ros.robot.fault import Implausible
from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.plausibility.influence import SLOWEST_SAMPLES, Influence
from nsl_ros.robot.signals import Signals, named
from nsl_ros.task import Vector


class Response:
    """Call `check` often while commands are sent. It raises `Implausible`."""

    def __init__(self, meaning: Meaning, signals: Signals) -> None:
        self._is_force = meaning.settings.command.kind == "effort"
        self.drives = [Drive(meaning, signals, i) for i in range(len(meaning.task.action))]
        # For each joint, its speed if the file reads one, and else its position.
        joints = {s.settings.joint: s.speed or s for d in self.drives for s in d.witnesses}
        self._joints = [signal for joint, signal in joints.items() if joint]
        self._influence = Influence(len(self.drives), [s.track.continuous for s in self._joints])
        self.restart(0.0, meaning.task.rest)

    def restart(self, now: float, command: Vector) -> None:
        """What came before now says nothing about what follows."""
        for drive, value in zip(self.drives, command, strict=True):
            drive.restart(now, value)
        self._influence.interrupt()

    def check(self, now: float, command: Vector) -> None:
        """`command` has been in force since the last call."""
        for drive, value in zip(self.drives, command, strict=True):
            drive.check(now, value)
        # A servo that loses its power stands still, which its drive notices.
        if self._is_force and self._joints:
            self._check_influence(now)

    def _check_influence(self, now: float) -> None:
        impulses = [drive.impulse for drive in self.drives]
        if not self._influence.add(now, impulses, [s.track.value for s in self._joints]):
            return
        share = self._influence.verdict([signal.track.grain.noise for signal in self._joints])
        if share is not None and all(
            s.track.grain.interval < SLOWEST_SAMPLES for s in self._joints
        ):
            how = "a reversed response" if share < -0.5 else "no response"
            raise Implausible(
                f"{named(self._joints)}: {how} to the commands of the last seconds",
                remedy=f"{MOTOR_OFF}, and that nothing has reversed it",
            )
