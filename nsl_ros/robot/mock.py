"""Match a robot's file to a simulated rig, and keep the rehearsal away from real motors."""

import dataclasses

import numpy as np

from nsl_ros.errors import NslError, shown, suggest
from nsl_ros.plants.models.model import Model
from nsl_ros.plants.rigs import RIGS
from nsl_ros.plants.rigs.mock import Mock
from nsl_ros.plants.rigs.model_rig import ModelRig, Wiring
from nsl_ros.robot.settings import RobotSettings


def rig_name(settings: RobotSettings) -> str:
    """Return the rig that the file names, or else the one with its joints, or else ""."""
    if settings.mock.description:
        return ModelRig.name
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
    model = settings.mock.parsed_model
    mock = _model_rig(settings, model, random) if model else _small_rig(settings, random)
    for key, signal in settings.signals.items():
        if not signal.joint and signal.type not in mock.message_types:
            raise NslError(
                f"the {mock.name} rig publishes no {signal.type}, which signal {key} needs"
            )
    return mock


def _model_rig(settings: RobotSettings, model: Model, random: np.random.Generator) -> Mock:
    own, kind = settings.mock, settings.command.kind
    if own.rig or own.joints:
        raise NslError("mock.rig and mock.joints are for the small rigs, not for mock.model")
    if kind.startswith("twist"):
        raise NslError("mock.model takes joint commands; for a twist, use mock.rig: base")
    axes = [name for name, joint in model.joints.items() if joint.has_axis]
    for key, signal in settings.signals.items():
        if signal.joint and signal.joint not in axes:
            raise NslError(
                f"signals.{key} reads the joint {shown(signal.joint)}, which the model does not "
                f"move; {suggest(signal.joint, axes)}"
            )
        if signal.joint and signal.field == "effort":
            raise NslError(f"the mock publishes no efforts, which signal {key} needs")
    motors = [
        *(joint.name for joint in model.movable),
        *(model.thrusters if kind == "effort" else ()),
    ]
    inputs = tuple(map(settings.joint_of, settings.actions))
    if len(motors) == len(inputs) == 1 and not settings.command.joints:
        inputs = tuple(motors)
    for action, name in zip(settings.actions, inputs, strict=True):
        if name not in motors:
            raise NslError(
                f"actions.{action} drives {shown(name)}, for which the model has no motor that "
                f"takes {kind} commands; set command.joints: {suggest(name, motors)}"
            )
    if own.stiction and settings.command.interface == "position":
        raise NslError("mock.stiction is a share of an effort or a speed; use mock.friction")
    if own.start and len(own.start) != len(inputs):
        raise NslError(f"mock.start needs a position for each of {', '.join(inputs)}")
    wiring = Wiring(
        kind,
        inputs,
        free=frozenset(signal.joint for signal in settings.signals.values()),
        start=tuple(zip(inputs, own.start, strict=False)),
        motor_inertia=own.motor_inertia,
        weightless=own.gravity_compensation,
        period=settings.period or 0.0,
    )
    return ModelRig(model, wiring, random, own.mass, own.friction, own.noise, own.delay)


def _small_rig(settings: RobotSettings, random: np.random.Generator) -> Mock:
    own, name = settings.mock, rig_name(settings)
    if not name:
        raise NslError(
            "no rig has this file's joints: set mock.model to the robot's URDF, "
            f"or mock.rig to one of {', '.join(RIGS)}"
        )
    if own.start or own.motor_inertia or own.gravity_compensation:
        raise NslError("mock.start, motor_inertia and gravity_compensation need mock.model")
    mock = RIGS[name](random, own.mass, own.friction, own.noise, own.delay)
    joints = tuple(dict.fromkeys(s.joint for s in settings.signals.values() if s.joint))
    names = own.joints or (joints if len(joints) == len(mock.joints) == 1 else mock.joints)
    if len(names) != len(mock.joints) or not set(joints) <= set(names):
        raise NslError(f"set mock.joints to your names for the {name}'s {', '.join(mock.joints)}")
    mock.joints = names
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
