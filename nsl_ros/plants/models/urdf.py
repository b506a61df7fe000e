"""Read a URDF. Beyond the standard it knows <thruster>, <gravity>, armature and springs."""

import functools
import math
from collections.abc import Iterable
from typing import TypeVar
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from nsl_ros.errors import NslError, shown, suggest
from nsl_ros.plants.models.model import (
    GRAVITY,
    Joint,
    Link,
    Mimic,
    Model,
    Thruster,
    Visual,
    from_rpy,
    transform,
)
from nsl_ros.task import Array, Vector

MAX_LINKS = 200
MAX_DEPTH = 100
_LARGEST = 1e30
_JOINT_KINDS = ("fixed", "revolute", "continuous", "prismatic", "floating")
_Part = TypeVar("_Part", Link, Joint, Thruster)


def parse_xml(source: str | bytes) -> Element:
    """Namespaces stay unresolved, since <gazebo> tags often use some that they never declare."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > MAX_DEPTH:
            raise NslError(f"<{tag}> is nested more than {MAX_DEPTH} deep")
        builder.start(tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def refuse_entity(name: str, *_: object) -> None:
        raise NslError(f"the entity {shown(name)} is not allowed; write out its value")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.EntityDeclHandler = refuse_entity
    text = source.lstrip()
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        line = error.lineno + len(source.splitlines()) - len(text.splitlines())
        raise NslError(f"line {line}: {expat.ErrorString(error.code)}") from None
    except (LookupError, ValueError) as error:
        raise NslError(f"{error}; save it as UTF-8") from None
    return builder.close()


@functools.lru_cache(maxsize=8)
def parse_urdf(text: str) -> Model:
    robot = parse_xml(text)
    if robot.tag != "robot":
        raise NslError(f"it begins with {shown(robot.tag)}, not with <robot> or <mujoco>")
    if not 0 < (count := len(robot.findall("link"))) <= MAX_LINKS:
        raise NslError(f"it has {count:,} links; it needs 1 to {MAX_LINKS}")
    colours = {
        material.get("name", ""): _Reader(material).numbers("color", "rgba", count=4)
        for material in robot.iter("material")
        if material.find("color[@rgba]") is not None
    }
    links = _by_name("link", (_link(_Reader(own), colours) for own in robot.findall("link")))
    if robot.find("joint/parent[@link='world']") is not None:  # Drake and Gazebo imply this link
        links.setdefault("world", Link("world", 0.0, np.zeros(3), np.zeros((3, 3)), ()))
    joints = _by_name("joint", (_joint(_Reader(own), links) for own in robot.findall("joint")))
    thrusters = (_thruster(_Reader(own), links) for own in robot.findall("thruster"))
    root, joints = _as_tree(links, joints)
    model = Model(
        robot.get("name", ""),
        root,
        links,
        {name: _with_leader(joint, joints) for name, joint in joints.items()},
        _by_name("thruster", thrusters),
        _Reader(robot).numbers("gravity", "xyz", GRAVITY),
    )
    _check_floating(model)
    return model


class _Reader:
    """Reads inside one element, which its errors name."""

    def __init__(self, element: Element, owner: "_Reader | None" = None) -> None:
        self.element = element
        self.name: str = owner.name if owner else element.get("name", "")
        self._title: str = owner._title if owner else f"{element.tag} {shown(self.name)}"

    def error(self, cause: str) -> NslError:
        return NslError(f"{self._title}: {cause}")

    def text(self, path: str, attribute: str) -> str | None:
        inner = self.element.find(path)
        return None if inner is None else inner.get(attribute)

    def numbers(self, path: str, attribute: str, default: Vector = (), count: int = 0) -> Vector:
        text, count = self.text(path, attribute), count or len(default)
        if text is None and default:
            return default
        try:
            values = tuple(map(float, (text or "").split()))
        except ValueError:
            values = ()
        if len(values) != count or not all(abs(x) < _LARGEST for x in values):
            place = f"<{path.rpartition('/')[2]}> {attribute}" if path != "." else attribute
            wanted = f"{count} numbers" if count > 1 else "a number"
            raise self.error(f"{place} must be {wanted}, not {shown(text or '')}")
        return values

    def number(self, path: str, attribute: str, default: float | None = None) -> float:
        return self.numbers(path, attribute, () if default is None else (default,), 1)[0]

    def amount(self, path: str, attribute: str) -> float:
        if (value := self.number(path, attribute, 0.0)) < 0:
            raise self.error(f"<{path.rpartition('/')[2]}> {attribute} is negative: {value:g}")
        return value

    def limit(self, attribute: str) -> float:
        """Exporters write 0, -1 or inf for a limit that they do not know."""
        if (self.text("limit", attribute) or "").strip().lower() == "inf":
            return math.inf
        return max(self.number("limit", attribute, 0.0), 0.0) or math.inf

    def origin(self, path: str = "origin") -> Array:
        xyz, rpy = (self.numbers(path, name, (0.0, 0.0, 0.0)) for name in ("xyz", "rpy"))
        return transform(xyz, from_rpy(*rpy))

    def link(self, path: str, links: dict[str, Link]) -> str:
        if (name := self.text(path, "link") or "") not in links:
            role = "" if path == "." else f"{path} "
            raise self.error(f"its {role}link {shown(name)} is missing; {suggest(name, links)}")
        return name


def _by_name(tag: str, parts: Iterable[_Part]) -> dict[str, _Part]:
    named: dict[str, _Part] = {}
    for part in parts:
        if not part.name:
            raise NslError(f"<{tag}> number {len(named) + 1} has no name")
        if part.name in named:
            raise NslError(f"{tag} {shown(part.name)} is given twice")
        named[part.name] = part
    return named


def _link(own: _Reader, colours: dict[str, Vector]) -> Link:
    frame = own.origin("inertial/origin")
    moments = [
        [own.number("inertial/inertia", "i" + "".join(sorted(a + b)), 0.0) for b in "xyz"]
        for a in "xyz"
    ]
    shapes = (_visual(_Reader(each, own), colours) for each in own.element.findall("visual"))
    return Link(
        own.name,
        own.amount("inertial/mass", "value"),
        frame[:3, 3],
        frame[:3, :3] @ np.array(moments) @ frame[:3, :3].T,
        tuple(shape for shape in shapes if shape),
    )


def _visual(own: _Reader, colours: dict[str, Vector]) -> Visual | None:
    shape = own.element.find("geometry/*")
    kind = "" if shape is None else shape.tag
    path = f"geometry/{kind}"
    if kind in ("box", "ellipsoid"):
        size = own.numbers(path, "size", count=3)
    elif kind in ("sphere", "cylinder", "capsule"):
        width = 2 * own.number(path, "radius")
        length = 0.0 if kind == "sphere" else own.number(path, "length")
        size = (width, width, length + width * (kind != "cylinder"))
    elif kind == "mesh":
        size = own.numbers(path, "scale", (1.0, 1.0, 1.0))
    else:
        return None
    colour = colours.get(own.text("material", "name") or "")
    if own.text("material/color", "rgba") is not None:
        colour = own.numbers("material/color", "rgba", count=4)
    return Visual(kind, size, own.origin(), colour, own.text(path, "filename") or "")


def _joint(own: _Reader, links: dict[str, Link]) -> Joint:
    kind = own.element.get("type", "")
    if kind not in _JOINT_KINDS:
        raise own.error(f"its type is {shown(kind)}, not one of {', '.join(_JOINT_KINDS)}")
    axis, has_axis = np.array([1.0, 0.0, 0.0]), kind not in ("fixed", "floating")
    if has_axis:
        axis = np.array(own.numbers("axis", "xyz", tuple(axis)))
    if not (length := np.linalg.norm(axis)):
        raise own.error("its <axis> has no length")
    low, high = -math.inf, math.inf
    if kind in ("revolute", "prismatic"):
        ends = own.number("limit", "lower", 0.0), own.number("limit", "upper", 0.0)
        if ends[0] > ends[1]:
            raise own.error(f"its <limit> has lower {ends[0]:g} above upper {ends[1]:g}")
        low, high = ends if any(ends) else (low, high)  # exporters write 0 to 0 for none
    mimic = None
    if has_axis and own.element.find("mimic") is not None:
        factors = own.number("mimic", "multiplier", 1.0), own.number("mimic", "offset", 0.0)
        mimic = Mimic(own.text("mimic", "joint") or "", *factors)
    return Joint(
        own.name,
        "revolute" if kind == "continuous" else kind,
        own.link("parent", links),
        own.link("child", links),
        own.origin(),
        axis / length,
        low,
        high,
        max_speed=own.limit("velocity"),
        max_effort=own.limit("effort"),
        damping=own.amount("dynamics", "damping"),
        friction=own.amount("dynamics", "friction"),
        armature=own.amount("dynamics", "armature"),
        stiffness=own.amount("dynamics", "stiffness"),
        spring_rest=own.number("dynamics", "spring_rest", 0.0),
        mimic=mimic,
    )


def _thruster(own: _Reader, links: dict[str, Link]) -> Thruster:
    force, torque = (np.array(own.numbers(".", x, (0.0, 0.0, 0.0))) for x in ("force", "torque"))
    low, high = own.number(".", "lower", 0.0), own.number(".", "upper")
    if not low < high:
        raise own.error(f"its lower, {low:g}, must be below its upper, {high:g}")
    return Thruster(own.name, own.link(".", links), force, torque, low, high)


def _as_tree(links: dict[str, Link], joints: dict[str, Joint]) -> tuple[str, dict[str, Joint]]:
    """Return the root, and the joints in order from it."""
    carriers: dict[str, Joint] = {}
    for joint in joints.values():
        if (other := carriers.setdefault(joint.child, joint)) is not joint:
            raise NslError(
                f"link {shown(joint.child)} is the child of both {shown(other.name)} "
                f"and {shown(joint.name)}"
            )
    roots = [name for name in links if name not in carriers]
    if len(roots) > 1:
        raise NslError(f"no joint connects link {shown(roots[1])} to {shown(roots[0])}")
    ordered: dict[str, Joint] = {}

    def descend(link: str) -> None:
        for joint in joints.values():
            if joint.parent == link:
                ordered[joint.name] = joint
                descend(joint.child)

    for root in roots:
        descend(root)
    if looped := [name for name in joints if name not in ordered]:
        raise NslError(f"joint {shown(looped[0])} is part of a loop, or hangs from one")
    return roots[0], ordered


def _with_leader(joint: Joint, joints: dict[str, Joint]) -> Joint:
    """A joint that mimics a mimic follows the first of the line."""
    mimic = joint.mimic
    for _ in joints if mimic else ():
        assert mimic is not None
        leader = joints.get(mimic.joint)
        if leader is None or not leader.has_axis:
            raise NslError(
                f"joint {shown(joint.name)}: it mimics {shown(mimic.joint)}, which is not a "
                "joint that moves"
            )
        if not (inner := leader.mimic):
            return joint._replace(mimic=mimic)
        scale = mimic.multiplier
        mimic = Mimic(inner.joint, scale * inner.multiplier, scale * inner.offset + mimic.offset)
    if mimic:
        raise NslError(f"joint {shown(joint.name)}: its <mimic> leads in a circle")
    return joint


def _check_floating(model: Model) -> None:
    for joint in model.joints.values():
        if joint.kind == "floating" and (joint is not model.floating or joint.parent != model.root):
            raise NslError(
                f"joint {shown(joint.name)}: only one joint may float, and its parent must be "
                f"the root, {shown(model.root)}"
            )
