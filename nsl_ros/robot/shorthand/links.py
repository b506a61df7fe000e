"""What `links` and `target.link` stand for: formulas of the joints' positions."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nsl_ros.errors import NslError, shown
from nsl_ros.plants.models.model import Model
from nsl_ros.robot.settings import RobotSettings
from nsl_ros.robot.shorthand.joints import Listed
from nsl_ros.robot.shorthand.kinematics import position_formulas
from nsl_ros.task import Array

TARGET = ("target_x", "target_y", "target_z")
_SAMPLES = 200


def link_values(model: Model, settings: RobotSettings) -> dict[str, Any]:
    variables = {
        own.joint: name
        for name, own in sorted(
            settings.signals.items(), key=lambda x: (x[0] in settings.state, x[0])
        )
        if own.joint and own.field == "position" and not own.differentiate
    }
    values = {}
    for name, link in settings.links.items():
        _check_known(f"links.{name}", model, link, variables)
        formulas = position_formulas(model, link, name, variables)
        values |= {f"define.{key}": text for key, text in formulas.items()}
    return values


def target_values(model: Model, joints: list[Listed], link: str, spread: float) -> dict[str, Any]:
    variables = {joint.name: f"target_{joint.variable}_pose" for joint in joints}
    _check_known("target.link", model, link, variables)
    angles = {
        variables[joint.name]: "uniform({:.6g}, {:.6g})".format(*joint.span(spread))
        for joint in joints
    }
    formulas = angles | position_formulas(model, link, "target", variables)
    points = sample_targets(model, joints, link, spread).round(3)
    return {f"draw.{name}": text for name, text in formulas.items()} | {
        "target.names": TARGET,
        "target.low": tuple(points.min(axis=0).tolist()),
        "target.high": tuple(points.max(axis=0).tolist()),
    }


def sample_targets(model: Model, joints: list[Listed], link: str, spread: float) -> Array:
    low, high = np.array([joint.span(spread) for joint in joints]).T
    names = [joint.name for joint in joints]
    poses = np.random.default_rng(0).uniform(low, high, (_SAMPLES, len(joints)))
    return model.positions_of(link, dict(zip(names, poses.T, strict=True)))


def _check_known(setting: str, model: Model, link: str, variables: Mapping[str, str]) -> None:
    """To take an unread joint for 0 would put the link somewhere else, in silence."""
    try:
        chain = model.chain(link)
    except NslError as error:
        raise NslError(f"{setting}: {error}") from None
    for joint in chain:
        name = joint.mimic.joint if joint.mimic else joint.name
        if joint.has_axis and name not in variables:
            raise NslError(
                f"{setting}: {shown(link)} moves with the joint {shown(name)}, whose position "
                "the file does not read; add it to joints.names"
            )
