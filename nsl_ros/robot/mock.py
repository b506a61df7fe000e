"""Match a robot's file to a simulated rig, and keep the rehearsal away from real motors."""

import dataclasses
from typing import TypeVar

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.plants.rigs.carried_pole import CartPoleRig, FurutaRig
from nsl_ros.plants.rigs.double_pendulum import AcrobotRig, PendulumRig
from nsl_ros.plants.rigs.rig import Rig
from nsl_ros.plants.rigs.wheeled_base import BaseRig
from nsl_ros.robot.settings import RobotSettings

RIGS: dict[str, type[Rig]] = {
    "pendulum": PendulumRig,
    "cartpole": CartPoleRig,
    "furuta": FurutaRig,
    "acrobot": AcrobotRig,
    "base": BaseRig,
}
_BASE_INPUTS = ("linear.x", "angular.z")

_Settings = TypeVar("_Settings", bound=RobotSettings)


def rig_name(settings: RobotSettings) -> str:
    """Return the rig that the file names, or else the one with its joints, or else ""."""
    if settings.mock.rig:
        return settings.mock.rig
    if settings.command.kind.startswith("twist"):
        return "base"
    joints = {signal.joint for signal in settings.signals.values() if signal.joint}
    return next((name for name, rig in RIGS.items() if joints and joints == set(rig.joints)), "")


def make_rig(settings: RobotSettings, random: np.random.Generator) -> Rig:
    """Make the rig, or say what the file asks for that it cannot give."""
    mock, name = settings.mock, rig_name(settings)
    if not name:
        raise NslError(f"no rig has this file's joints: set mock.rig to one of {', '.join(RIGS)}")
    rig = RIGS[name](random, mock.mass, mock.friction, mock.noise, mock.delay)
    joints = tuple(dict.fromkeys(own.joint for own in settings.signals.values() if own.joint))
    names = mock.joints or (joints if len(joints) == len(rig.joints) == 1 else rig.joints)
    if len(names) != len(rig.joints) or not set(joints) <= set(names):
        raise NslError(f"set mock.joints to your names for the {name}'s {', '.join(rig.joints)}")
    rig.joints = names
    for signal, own in settings.signals.items():
        if not own.joint and own.type != rig.message_type:
            raise NslError(f"the {name} rig publishes no {own.type}, which signal {signal} needs")
    fields = {own.field for own in settings.actions.values()}
    if name == "base" and not fields <= set(_BASE_INPUTS):
        raise NslError(f"the base rig takes a twist with {' and '.join(_BASE_INPUTS)}")
    if name != "base" and (settings.command.kind != "effort" or len(settings.actions) != 1):
        raise NslError(f"the {name} rig takes one effort")
    return rig


def rig_input(settings: RobotSettings, command: tuple[float, ...]) -> tuple[float, ...]:
    """Put a command in the rig's own order."""
    if not settings.command.kind.startswith("twist"):
        return command
    by_field = dict(zip((own.field for own in settings.actions.values()), command, strict=True))
    return tuple(by_field.get(field, 0.0) for field in _BASE_INPUTS)


def confined(settings: _Settings) -> _Settings:
    """With `mock.enabled`, move every robot topic and service to mock/ inside the namespace."""
    if not settings.mock.enabled:
        return settings

    def moved(name: str) -> str:
        return name and f"mock/{name.lstrip('~/')}"

    replace = dataclasses.replace
    return replace(
        settings,
        signals={
            key: replace(own, topic=moved(own.topic)) for key, own in settings.signals.items()
        },
        command=replace(settings.command, topic=moved(settings.command.topic)),
        reset=replace(settings.reset, service=moved(settings.reset.service)),
    )
