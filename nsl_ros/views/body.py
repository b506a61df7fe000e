"""What a picture needs to know of a robot that has a model: which signal moves which part."""

from typing import NamedTuple

import numpy as np

from nsl_ros.formula import Scope
from nsl_ros.plants.models.model import Spot
from nsl_ros.robot.fault import Fault
from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.settings import RobotSettings
from nsl_ros.robot.shorthand.links import TARGET
from nsl_ros.task import Array

_POSE = (*(f"position.{axis}" for axis in "xyz"), *(f"orientation.{axis}" for axis in "wxyz"))
_DRAWS = 60
_TWO_POSES = (0.3, 0.7)  # a value for every signal


class Body(NamedTuple):
    """It is plain text and numbers, so it can be sent to a viewer on another machine."""

    urdf: str
    path: str  # of the model's file, near which its meshes lie
    joints: dict[str, list[str]]  # the signals of each joint's position and speed, or ""
    pose: list[str]  # the signals of a floating body's position and quaternion
    tip: Spot  # it leaves a trail, unless the body floats
    target: list[str]  # the values that place it
    room: list[list[float]]  # the low and high corners of the box that targets lie in
    takes_clicks: bool

    @property
    def signals(self) -> set[str]:
        return {*(own[0] for own in self.joints.values()), *self.pose, *self.target} - {""}


def body_of(settings: RobotSettings) -> Body | None:
    model = settings.mock.parsed_model
    if not model:
        return None
    read = {
        (own.joint, "velocity" if own.differentiate else own.field): name
        for name, own in settings.signals.items()
    }
    joints = {
        joint.name: [read[joint.name, "position"], read.get((joint.name, "velocity"), "")]
        for joint in model.movable
        if (joint.name, "position") in read
    }
    pose = [next((name for (_, f), name in read.items() if f.endswith(end)), "") for end in _POSE]
    target = list(settings.target.names or TARGET)
    if len(target) != 3 or not set(target) <= {*settings.draw, *settings.signals}:
        target = []
    meaning = Meaning(settings)
    room = [list(settings.target.low), list(settings.target.high)]
    return Body(
        urdf="".join(settings.mock.description[1:]),
        path=settings.mock.model,
        joints=joints,
        pose=pose if model.floating and any(pose) else [],
        tip=_tip(meaning, list(joints)),
        target=target,
        room=room if all(room) else _room(meaning, target),
        takes_clicks=bool(target and settings.target.topic and not settings.episodic),
    )


def _tip(meaning: Meaning, joints: list[str]) -> Spot:
    """Return the point that the formulas call `tip`, or else the link that is furthest out."""
    model, task = meaning.settings.mock.parsed_model, meaning.task
    assert model is not None
    # The tip's link is the one in whose frame it is the same in two poses.
    offsets: dict[str, list[Array]] = {link: [] for link in model.links}
    for value in _TWO_POSES:
        scope: Scope = {}
        try:
            meaning.fill(scope, (value,) * len(task.signals), task.rest, 0.0)
            tip = [*(scope[f"tip_{axis}"] for axis in "xyz"), 1]
        except (Fault, KeyError):
            return Spot(max(model.links, key=lambda link: len(model.chain(link))))
        for link, pose in model.poses(dict.fromkeys(joints, value)).items():
            offsets[link].append(np.linalg.solve(pose, tip)[:3])
    link = min(offsets, key=lambda link: np.ptp(offsets[link], axis=0).sum())
    return Spot(link, tuple(offsets[link][0].tolist()))


def _room(meaning: Meaning, target: list[str]) -> list[list[float]]:
    names, random = list(meaning.settings.draw), np.random.default_rng(0)
    if not target or not set(target) <= set(names):
        return []
    signals = (0.0,) * len(meaning.settings.signals)
    try:
        drawn = np.array([meaning.draw(signals, random) for _ in range(_DRAWS)])
    except Fault:
        return []
    points = drawn[:, [names.index(name) for name in target]]
    return [points.min(axis=0).tolist(), points.max(axis=0).tolist()]
