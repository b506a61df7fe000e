"""The one way in which the robot's code says stop."""

from nsl_ros.errors import NslError


class Fault(NslError):
    """A reason to stop the robot. It stays stopped until it is armed again."""

    def __init__(self, cause: str, may_brake: bool = True, remedy: str = "") -> None:
        super().__init__(f"{cause}; {remedy}" if remedy else cause)
        self.cause = cause
        self.may_brake = may_brake
        self.remedy = remedy


class LostSignal(Fault):
    """A signal is missing, stale or not finite."""


class Implausible(LostSignal):
    """The readings contradict one another or the commands, so no learner may act on them."""


class Offset(Implausible):
    """A reading has jumped by a known amount, so a brake can still allow for it."""


class Stop(Fault):
    """A stop that was asked for, where nothing is wrong."""
