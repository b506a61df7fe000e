"""The one way in which the robot's code says stop."""

from nsl_ros.errors import NslError


class Fault(NslError):
    """A reason to stop the robot. It stays stopped until it is armed again."""

    def __init__(self, cause: str, may_brake: bool = True) -> None:
        super().__init__(cause)
        self.may_brake = may_brake


class LostSignal(Fault):
    """A signal is missing, stale or not finite."""


class Stop(Fault):
    """A stop that was asked for, where nothing is wrong."""
