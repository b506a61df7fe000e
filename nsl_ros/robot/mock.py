"""Match a robot's file to a simulated rig, and keep the rehearsal away from real motors."""

import dataclasses

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.plants.rigs import RIGS
from nsl_ros.plants.rigs.mock import Mock
from nsl_ros.robot.settings import RobotSettings


def rig_name(settings: RobotSettings) -> str:
    """Return the rig that the file names, or else the one with its joints, or else ""."""
    if settings.mock.rig:
        return settings.mock.rig
    joints = {signal.joint for signal in settings.signals.values() if signal.joint}
    return next(
        (
            name
            for name, rig in RIGS.items()
            if (
                joints == {*rig.joints}
                if rig.joints
                else settings.command.kind in rig.command_kinds
            )
        ),
        "",
    )


def make_mock(settings: RobotSettings, random: np.random.Generator) -> Mock:
    """Make the mock, or say what the file asks for that it cannot give."""
    own, name = settings.mock, rig_name(settings)
    if not name:
        raise NslError(f"no rig has this file's joints: set mock.rig to one of {', '.join(RIGS)}")
    mock = RIGS[name](random, own.mass, own.friction, own.noise, own.delay)
    joints = tuple(dict.fromkeys(s.joint for s in settings.signals.values() if s.joint))
    names = own.joints or (joints if len(joints) == len(mock.joints) == 1 else mock.joints)
    if len(names) != len(mock.joints) or not set(joints) <= set(names):
        raise NslError(f"set mock.joints to your names for the {name}'s {', '.join(mock.joints)}")
    mock.joints = names
    for key, signal in settings.signals.items():
        if not signal.joint and signal.type != mock.message_type:
            raise NslError(f"the {name} rig publishes no {signal.type}, which signal {key} needs")
    fields = {action.field for action in settings.actions.values()}
    fits = fields <= {*mock.fields} if mock.fields else len(settings.actions) == len(mock.driven)
    if not fits or settings.command.kind not in mock.command_kinds:
        wanted = f"a twist with {' and '.join(mock.fields)}" if mock.fields else "one effort"
        raise NslError(f"the {name} rig takes {wanted}")
    return mock


def confined(settings: RobotSettings) -> RobotSettings:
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
