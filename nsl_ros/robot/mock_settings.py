"""The settings of a simulated robot."""

import dataclasses

from nsl_ros.declare import setting
from nsl_ros.errors import NslError
from nsl_ros.plants.models.model import Model
from nsl_ros.plants.models.urdf import parse_urdf
from nsl_ros.plants.rigs import RIGS

FAULTS = ("frozen", "zero_speed", "second_source", "encoder_reset", "motor_off", "reversed")
_DRAWN = ("bridge", "watchdog", "plant", "mock", "viewer")


@dataclasses.dataclass(frozen=True)
class MockSettings:
    enabled: bool = setting(False, "Rehearse on a simulated rig: `--mock`")
    arm: bool = setting(False, "Arm the mock as soon as it is ready: `--arm`", resumable=True)
    model: str = setting(
        "", "The robot's URDF, xacro or MJCF, as a path from this file", nodes=_DRAWN
    )
    description: tuple[str, ...] = setting(
        (), "Filled in for you, so that a run keeps it: that path, then its URDF", nodes=_DRAWN
    )
    start: tuple[float, ...] = setting(
        (), "Where the model starts: a position for each of `command.joints`. Default: 0"
    )
    motor_inertia: float = setting(
        0.0, "Added to each driven joint of the model, as a URDF gives none", unit="kg m²", low=0
    )
    gravity_compensation: bool = setting(
        False, "The model's drives carry its weight, so that it floats under zero effort"
    )
    rig: str = setting(
        "",
        "A small rig instead. Default: the one with the file's joint names",
        choices=("", *RIGS),
    )
    joints: tuple[str, ...] = setting((), "Your names for the rig's joints, in its order")
    mass: float = setting(1.0, "Scales its masses and inertias", low=0.2, high=5)
    friction: float = setting(1.0, "Scales its friction", low=0, high=5)
    noise: float = setting(1.0, "Scales its sensor noise", low=0, high=100)
    delay: float | None = setting(
        None, "From command to motor. Default: the rig's own", unit="s", low=0, high=1
    )
    stiction: float = setting(
        0.0, "Dry friction at the motor, as a share of the largest command", low=0, high=1
    )
    resolution: float | None = setting(
        None, "A coarse encoder's step, from which the speeds then come too", above=0
    )
    burst: float = setting(0.0, "Readings arrive in bursts this far apart", unit="s", low=0, high=1)
    fault: str = setting(
        "", "Something to go wrong, to watch it being caught", choices=("", *FAULTS), resumable=True
    )
    fault_after: float = setting(
        0.0,
        "It begins this long after the first command; 0 is from the start",
        unit="s",
        low=0,
        resumable=True,
    )

    def __post_init__(self) -> None:
        """A saved run that names a model must hold it, so that opening one never runs xacro."""
        if self.model and self.description[:1] != (self.model,):
            raise NslError("mock.description was not read from mock.model")

    @property
    def parsed_model(self) -> Model | None:
        return parse_urdf("".join(self.description[1:])) if self.description else None
