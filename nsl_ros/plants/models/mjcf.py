"""Turn an MJCF into a URDF. MuJoCo compiles it first, so defaults and units keep their meaning.

Sites become links, and actuators on sites become thrusters. Meshes are drawn as their boxes.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from nsl_ros.errors import NslError, shown
from nsl_ros.extras import require
from nsl_ros.plants.models.model import about_axis, from_quaternion, to_rpy, transform
from nsl_ros.task import Array

MAX_INCLUDES = 64
_MESH_FORMATS = (".stl", ".obj", ".msh")
_UNUSED = ("texture", "layer", "skin", "hfield", "sensor", "contact", "keyframe", "size")
_HIDDEN_GROUP = 3  # MuJoCo's viewer hides it and those above, so they hold collision shapes


def to_urdf(root: Element, path: Path, read: Callable[[Path], Element]) -> Element:
    mujoco = require("mujoco", "an MJCF file")
    _inline_includes(root, path.parent, read)
    _drop_assets(root, path.parent)
    try:
        model = mujoco.MjModel.from_xml_string(tostring(root, encoding="unicode"))
    except ValueError as error:
        # Its line numbers are those of our copy.
        cause = " ".join(str(error).split()).rpartition(", line ")[0] or str(error)
        raise NslError(" ".join(cause.split())) from None
    return _Converter(mujoco, model, root.get("model", path.stem)).robot


def _inline_includes(root: Element, folder: Path, read: Callable[[Path], Element]) -> None:
    for _ in range(MAX_INCLUDES + 1):
        if (parent := root.find(".//include/..")) is None:
            return
        index, name = next(
            (i, x.get("file", "")) for i, x in enumerate(parent) if x.tag == "include"
        )
        try:
            parent[index : index + 1] = list(read(folder / name))
        except NslError as error:
            raise NslError(f"include {shown(name)}: {error}") from None
    raise NslError(f"it has more than {MAX_INCLUDES} includes; does it include itself?")


def _drop_assets(root: Element, folder: Path) -> None:
    """Leave out what nothing here uses, and the meshes that MuJoCo could not open."""
    compiler = {key: value for each in root.findall("compiler") for key, value in each.items()}
    meshes = folder / compiler.get("meshdir", compiler.get("assetdir", ""))
    unwanted, lost = {x for x in root.iter() if x.tag in _UNUSED or x.get("hfield")}, set()
    for mesh in root.findall("asset/mesh[@file]"):
        file = meshes / mesh.attrib["file"]
        mesh.set("file", str(file))
        if not os.path.isfile(file) or file.suffix.lower() not in _MESH_FORMATS:
            unwanted.add(mesh)
            lost.add(mesh.get("name", file.stem))
    for element in root.iter():
        element.attrib.pop("texture", None)
        element[:] = [x for x in element if x not in unwanted and x.get("mesh") not in lost]


def _text(values: Any) -> str:
    return " ".join(f"{x:.8g}" for x in np.ravel(values))


def _pose(position: Array, quaternion: Array) -> Array:
    return transform(position, from_quaternion(*quaternion))


def _add_origin(element: Element, pose: Array) -> None:
    SubElement(element, "origin", xyz=_text(pose[:3, 3]), rpy=_text(to_rpy(pose[:3, :3])))


class _Converter:
    def __init__(self, mujoco: Any, model: Any, name: str) -> None:
        self.robot = Element("robot", name=name)
        self._mujoco, self._model = mujoco, model
        self._links: dict[int, str] = {}  # by body
        self._sites: dict[int, str] = {}
        self._joints: dict[int, Element] = {}
        self._taken: set[str] = set()
        SubElement(self.robot, "gravity", xyz=_text(model.opt.gravity))
        props = self._props()
        for body in range(model.nbody):
            if model.body_rootid[body] not in props:
                self._add_body(model.body(body))
        for site in map(model.site, range(model.nsite)):
            if parent := self._links.get(site.bodyid[0]):
                link = self._add_link(site.name or f"site_{site.id}").attrib["name"]
                self._add_joint(parent, link, _pose(site.pos, site.quat))
                self._sites[site.id] = link
        for index in range(model.nu):
            self._add_actuator(model.actuator(index))
        self._add_constraints()

    def _props(self) -> set[int]:
        """Return the loose bodies of a scene. Nothing collides, so they would only fall."""
        model, mujoco = self._model, self._mujoco
        on_sites = model.actuator_trnid[model.actuator_trntype == mujoco.mjtTrn.mjTRN_SITE, 0]
        is_free = model.jnt_type == mujoco.mjtJoint.mjJNT_FREE
        active = [*model.site_bodyid[on_sites], *model.jnt_bodyid[~is_free]]
        loose = {*model.jnt_bodyid[is_free]} - {*model.body_rootid[active]}
        return loose if active else set()

    def _add_link(self, name: str) -> Element:
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return SubElement(self.robot, "link", name=name)

    def _add_joint(
        self, parent: str, child: str, origin: Array, kind: str = "fixed", name: str = ""
    ) -> Element:
        joint = SubElement(self.robot, "joint", name=name or f"{child}_{kind}", type=kind)
        SubElement(joint, "parent", link=parent)
        SubElement(joint, "child", link=child)
        _add_origin(joint, origin)
        return joint

    def _add_body(self, body: Any) -> None:
        model, kinds = self._model, self._mujoco.mjtJoint
        link = self._add_link(body.name or f"body_{body.id}")
        name = self._links[body.id] = link.attrib["name"]
        geoms = [model.geom(body.geomadr[0] + i) for i in range(body.geomnum[0])]
        visible = [geom for geom in geoms if geom.group[0] < _HIDDEN_GROUP and self._rgba(geom)[3]]
        for geom in visible or geoms:
            self._add_visual(link, geom)
        if not body.id:
            return
        inertial = SubElement(link, "inertial")
        _add_origin(inertial, _pose(body.ipos, body.iquat))
        SubElement(inertial, "mass", value=_text(body.mass))
        moments = dict(zip(("ixx", "iyy", "izz"), map(_text, body.inertia), strict=True))
        SubElement(inertial, "inertia", moments)
        parent, origin = self._links[body.parentid[0]], _pose(body.pos, body.quat)
        for joint in (model.joint(body.jntadr[0] + i) for i in range(body.jntnum[0])):
            if joint.type[0] == kinds.mjJNT_FREE:
                self._add_joint(parent, name, origin, "floating", joint.name)
                return
            if joint.type[0] == kinds.mjJNT_BALL:
                raise NslError(f"joint {shown(joint.name)}: ball joints are not supported")
            # A URDF has one joint for each link, which turns about that link's origin.
            pivot = self._add_link(f"{name}_pivot").attrib["name"]
            self._add_axis(joint, parent, pivot, origin @ transform(joint.pos))
            parent, origin = pivot, transform(-joint.pos)
        self._add_joint(parent, name, origin)

    def _add_axis(self, joint: Any, parent: str, child: str, origin: Array) -> None:
        model, index = self._model, joint.id
        turns, limited = joint.type[0] == self._mujoco.mjtJoint.mjJNT_HINGE, joint.limited[0]
        zero = -joint.qpos0[0]
        origin = origin @ (
            transform(rotation=about_axis(joint.axis, zero))
            if turns
            else transform(zero * joint.axis)
        )
        kind = ("revolute" if limited else "continuous") if turns else "prismatic"
        element = self._add_joint(parent, child, origin, kind, joint.name or f"joint_{index}")
        self._joints[index] = element
        SubElement(element, "axis", xyz=_text(joint.axis))
        lower, upper = map(_text, joint.range * limited)
        effort = model.jnt_actfrcrange[index, 1] * model.jnt_actfrclimited[index]
        SubElement(element, "limit", lower=lower, upper=upper, effort=_text(effort))
        SubElement(
            element,
            "dynamics",
            damping=_text(joint.damping[0]),
            friction=_text(joint.frictionloss),
            armature=_text(joint.armature),
            stiffness=_text(joint.stiffness[0]),
            spring_rest=_text(joint.qpos_spring),
        )

    def _rgba(self, geom: Any) -> Any:
        return geom.rgba if geom.matid[0] < 0 else self._model.mat_rgba[geom.matid[0]]

    def _add_visual(self, link: Element, geom: Any) -> None:
        kind = self._mujoco.mjtGeom(geom.type[0]).name.removeprefix("mjGEOM_").lower()
        if kind == "plane":
            return
        centre, half = self._model.geom_aabb[geom.id].reshape(2, 3)
        visual = SubElement(link, "visual")
        _add_origin(visual, _pose(geom.pos, geom.quat) @ transform(centre))
        geometry = SubElement(visual, "geometry")
        if kind in ("sphere", "cylinder", "capsule"):
            SubElement(geometry, kind, radius=_text(geom.size[0]), length=_text(2 * geom.size[1]))
        else:
            SubElement(geometry, kind if kind == "ellipsoid" else "box", size=_text(2 * half))
        SubElement(SubElement(visual, "material", name=""), "color", rgba=_text(self._rgba(geom)))

    def _add_actuator(self, actuator: Any) -> None:
        targets, target = self._mujoco.mjtTrn, actuator.trnid[0]
        name, gain = actuator.name or f"actuator_{actuator.id}", actuator.gainprm[0]
        is_motor = not actuator.biastype[0] and actuator.ctrllimited[0]
        if actuator.trntype[0] == targets.mjTRN_SITE:
            if not is_motor:
                raise NslError(
                    f"actuator {shown(name)}: on a site, it must be a motor with a range"
                )
            force, torque = map(_text, gain * actuator.gear.reshape(2, 3))
            lower, upper = map(_text, actuator.ctrlrange)
            ends = {"link": self._sites[target], "lower": lower, "upper": upper}
            SubElement(self.robot, "thruster", ends, name=name, force=force, torque=torque)
        elif actuator.trntype[0] == targets.mjTRN_JOINT and target in self._joints:
            (limit,) = self._joints[target].findall("limit")
            efforts = [
                float(limit.attrib["effort"]),
                abs(actuator.gear[0] * actuator.forcerange[1]) * actuator.forcelimited[0],
                abs(actuator.gear[0] * gain * actuator.ctrlrange[1]) * is_motor,
            ]
            limit.set("effort", _text(min(filter(None, efforts), default=0)))

    def _add_constraints(self) -> None:
        model = self._model
        for tendon in map(model.tendon, range(model.ntendon)):
            if model.tendon_limited[tendon.id] or model.tendon_stiffness[tendon.id]:
                raise NslError(f"tendon {shown(tendon.name)}: limits and springs are not supported")
        for equality in map(model.equality, range(model.neq)):
            (follower,), (leader,), terms = equality.obj1id, equality.obj2id, equality.data
            is_joint = equality.type[0] == self._mujoco.mjtEq.mjEQ_JOINT
            if not is_joint or leader < 0 or terms[2:5].any():
                raise NslError(
                    f"equality {shown(equality.name or equality.id)}: only a joint that follows "
                    "another in proportion is supported"
                )
            zeros = model.qpos0[model.jnt_qposadr[[follower, leader]]]
            SubElement(
                self._joints[follower],
                "mimic",
                joint=self._joints[leader].attrib["name"],
                multiplier=_text(terms[1]),
                offset=_text(zeros[0] + terms[0] - terms[1] * zeros[1]),
            )
