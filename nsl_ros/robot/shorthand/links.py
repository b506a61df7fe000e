"""What `links` and `target.link` stand for: formulas of the joints' positions."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nsl_ros.errors import NslError, shown, suggest
from nsl_ros.plants.models.model import Model, Spot
from nsl_ros.robot.settings import RobotSettings
from nsl_ros.robot.shorthand.joints import Listed, for_each_joint
from nsl_ros.robot.shorthand.kinematics import position_formulas

TARGET = ("target_x", "target_y", "target_z")
_SAMPLES = 1000
_PRACTISED = (5, 95)  # percentiles: the corners of a wider box would be out of reach


def link_values(model: Model, settings: RobotSettings) -> dict[str, Any]:
    # Of two signals for one joint, one in the state is better: a planner can work with it.
    names = sorted(settings.signals, key=lambda name: (name in settings.state, name))
    variables = {
        own.joint: name
        for name in names
        for own in [settings.signals[name]]
        if own.joint and own.field == "position" and not own.differentiate
    }
    values: dict[str, Any] = {}
    for name, link in settings.links.items():
        _check_known(f"links.{name}", model, link.name, variables)
        formulas = position_formulas(model, Spot(link.name, link.offset), name, variables)
        values |= {f"define.{key}": text for key, text in formulas.items()}
    return values


def target_values(model: Model, settings: RobotSettings, joints: list[Listed]) -> dict[str, Any]:
    own, links = settings.target, settings.links
    if own.link not in links:
        raise NslError(
            f"target.link: {shown(own.link)} is not in links; {suggest(own.link, links)}"
        )
    spot = Spot(links[own.link].name, links[own.link].offset)
    variables = {joint.name: f"target_{joint.variable}_pose" for joint in joints}
    _check_known(f"links.{own.link}", model, spot.link, variables)
    shares = for_each_joint("target.spread", own.spread, len(joints))
    spans = {joint.name: joint.span(share) for joint, share in zip(joints, shares, strict=True)}
    formulas = {
        variables[name]: f"uniform({low:.6g}, {high:.6g})" for name, (low, high) in spans.items()
    }
    formulas |= position_formulas(model, spot, "target", variables)
    random = np.random.default_rng(0)
    poses = {name: random.uniform(*span, _SAMPLES) for name, span in spans.items()}
    low, high = np.percentile(model.positions_of(spot, poses), _PRACTISED, axis=0).round(3).tolist()
    values = {f"draw.{name}": text for name, text in formulas.items()}
    return {**values, "target.names": TARGET, "target.low": low, "target.high": high}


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
