"""Write a model as MJCF, with the drives of a mock. It has no shapes, so nothing collides."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from nsl_ros.plants.models.inertia import physical_links
from nsl_ros.plants.models.model import Joint, Model
from nsl_ros.task import Array

STEP = 0.005  # s, the longest


class Gains(NamedTuple):
    stiffness: float
    damping: float
    armature: float  # beyond the model's


def as_mjcf(
    model: Model,
    mass: float,
    friction: float,
    weightless: bool,
    drives: Mapping[str, Gains | None],
) -> str:
    """The actuators are the `drives` in order: servos, or else motors and thrusters."""
    root = Element("mujoco")
    SubElement(root, "compiler", angle="radian", autolimits="true")
    SubElement(root, "option", gravity=_text(model.gravity), integrator="implicitfast")
    bodies = {model.root: SubElement(SubElement(root, "worldbody"), "body")}
    links = physical_links(model)
    equalities, actuators = SubElement(root, "equality"), SubElement(root, "actuator")
    for joint in model.joints.values():
        parent = root.findall("worldbody")[0] if joint.kind == "floating" else bodies[joint.parent]
        body = bodies[joint.child] = SubElement(parent, "body", _placed(joint.origin))
        body.set("gravcomp", str(int(weightless)))
        if any(each.kind != "fixed" for each in model.chain(joint.child)):
            link = links[joint.child]
            moments = mass * link.inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
            weight = {"mass": _text(mass * link.mass), "fullinertia": _text(moments)}
            SubElement(body, "inertial", weight, pos=_text(link.centre))
        if joint.kind == "floating":
            SubElement(body, "freejoint")
        elif joint.has_axis:
            motor = gains.armature if (gains := drives.get(joint.name)) else 0.0
            geared = joint._replace(armature=joint.armature + motor)
            SubElement(body, "joint", _axis(geared, mass, friction))
        if mimic := joint.mimic:
            terms = _text([mimic.offset, mimic.multiplier, 0, 0, 0])
            pair = {"joint1": joint.name, "joint2": mimic.joint}
            SubElement(equalities, "joint", pair, polycoef=terms, solimp="0.999 0.999 0.001")
    for name, gains in drives.items():
        if thruster := model.thrusters.get(name):
            SubElement(bodies[thruster.link], "site", name=name)
            gear, ends = [thruster.force, thruster.torque], [thruster.low, thruster.high]
            SubElement(actuators, "motor", site=name, gear=_text(gear), ctrlrange=_text(ends))
            continue
        drive = SubElement(actuators, "general", joint=name)
        if (most := model.joints[name].max_effort) < math.inf:
            drive.set("forcerange", _text([-most, most]))
        if gains:
            drive.set("biastype", "affine")
            drive.set("biasprm", _text([0, -gains.stiffness, -gains.damping]))
    return tostring(root, encoding="unicode")


def _axis(joint: Joint, mass: float, friction: float) -> dict[str, str]:
    ends = {"range": _text([joint.low, joint.high])} if -math.inf < joint.low < joint.high else {}
    return {
        "name": joint.name,
        "type": "hinge" if joint.kind == "revolute" else "slide",
        "axis": _text(joint.axis),
        "damping": _text(friction * joint.damping),
        "frictionloss": _text(friction * joint.friction),
        "armature": _text(mass * joint.armature),
        "stiffness": _text(joint.stiffness),
        "springref": _text(joint.spring_rest),
        "solimpfriction": "0.999 0.999 0.001",  # by default, dry friction creeps
        **ends,
    }


def _placed(pose: Array) -> dict[str, str]:
    return {"pos": _text(pose[:3, 3]), "xyaxes": _text(pose[:3, :2].T)}


def _text(values: Any) -> str:
    return " ".join(map(repr, np.ravel(values).tolist()))
