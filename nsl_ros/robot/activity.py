"""What an armed robot does: episodes, or a jog. The supervisor's rules hold for both."""

import abc
import enum
import math

from nsl_ros.robot.guard import Guard
from nsl_ros.robot.hardware import Hardware
from nsl_ros.robot.proof import Proof
from nsl_ros.robot.reset import Reset, ResetService
from nsl_ros.task import Vector


class Phase(enum.Enum):
    IDLE = "idle"
    PROVING = "proving"
    RESETTING = "resetting"
    RUNNING = "running"
    GUARDING = "guarding"


class Activity(abc.ABC):
    """Call `tick` often. It raises a `Fault` when the robot must stop; then call `halt`."""

    def __init__(self, hardware: Hardware, service: ResetService | None) -> None:
        self.hardware = hardware
        self.guard = Guard(hardware)
        self.proof = Proof(hardware)
        self.phase = Phase.IDLE
        self.reset: Reset | None = None
        self.service = service

    @property
    def due(self) -> float:
        """When it next needs a tick on the dot."""
        return math.inf

    @property
    def awaits_person(self) -> bool:
        """A person's hands may be on the robot."""
        return self.reset is not None and self.reset.awaits_person

    @property
    def awaits_service(self) -> bool:
        """A simulator may be silent, and its clock may stand."""
        return self.reset is not None and self.reset.awaits_service

    @abc.abstractmethod
    def start(self) -> None: ...

    @abc.abstractmethod
    def tick(self) -> None: ...

    @abc.abstractmethod
    def start_over(self) -> None:
        """Time has jumped."""

    def halt(self, failed: bool = False) -> None:
        self.enter(Phase.IDLE)

    def idle(self) -> None:  # noqa: B027
        """Takes the place of `tick` while the robot is stopped."""

    def hear_action(self, message: Vector) -> bool:
        return False

    def enter(self, phase: Phase) -> None:
        self.phase = phase
        self.hardware.restart_time()
        if phase is not Phase.RESETTING:
            self.reset = None

    def brake_to_rest(self) -> bool:
        """Brake for one tick after a stop, and say whether the robot may now be let go."""
        if not self.proof.holds:
            return bool(self.hardware.gate.positions) or self.proof.nudges.take_back()
        self.hardware.look(mended=True)
        self.hardware.response.check(self.hardware.now, self.hardware.gate.in_force)
        return self.guard.brake(until_still=True)
