"""A robot as a tree of links and joints, and where they are in a given pose. It needs only numpy.

Units are SI. A pose is a 4 × 4 matrix that takes points from a frame to its parent's.
"""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from nsl_ros.errors import NslError, shown, suggest
from nsl_ros.task import Array, Vector

GRAVITY = (0.0, 0.0, -9.81)


class Visual(NamedTuple):
    """A shape in its link's frame. Cylinders and capsules lie along z."""

    kind: str  # box, cylinder, capsule, sphere, ellipsoid or mesh
    size: Vector  # its whole extent along x, y and z; for a mesh, its scale
    origin: Array
    colour: Vector | None  # red, green, blue and opacity
    mesh: str = ""  # as the file names it: see `packages.find_mesh`


class Link(NamedTuple):
    name: str
    mass: float
    centre: Array
    inertia: Array  # about the centre, along the link's axes
    visuals: tuple[Visual, ...]


class Mimic(NamedTuple):
    joint: str
    multiplier: float
    offset: float


class Joint(NamedTuple):
    """A continuous joint is a revolute one without limits. A limit that is not given is inf."""

    name: str
    kind: str  # fixed, revolute, prismatic or floating
    parent: str
    child: str
    origin: Array
    axis: Array
    low: float
    high: float
    max_speed: float
    max_effort: float
    damping: float
    friction: float
    armature: float  # the inertia of its motor, as the joint feels it
    stiffness: float
    spring_rest: float
    mimic: Mimic | None

    @property
    def has_axis(self) -> bool:
        return self.kind in ("revolute", "prismatic")

    def motion(self, position: float) -> Array:
        """Return the child's pose in the joint's frame."""
        if self.kind == "revolute":
            return transform(rotation=about_axis(self.axis, position))
        return transform(self.axis * position * self.has_axis)


class Thruster(NamedTuple):
    """A rotor or a jet. Its force and torque are in its link's frame, for a command of 1."""

    name: str
    link: str
    force: Array
    torque: Array
    low: float
    high: float


class Spot(NamedTuple):
    """A point that moves with a link."""

    link: str
    offset: Vector = (0.0, 0.0, 0.0)  # in the link's frame


@dataclasses.dataclass(frozen=True, eq=False)
class Model:
    name: str
    root: str
    links: Mapping[str, Link]
    joints: Mapping[str, Joint]  # each after the one that carries its parent
    thrusters: Mapping[str, Thruster]
    gravity: Vector = GRAVITY

    @property
    def movable(self) -> list[Joint]:
        """The joints that have a position of their own."""
        return [joint for joint in self.joints.values() if joint.has_axis and not joint.mimic]

    @property
    def floating(self) -> Joint | None:
        return next((joint for joint in self.joints.values() if joint.kind == "floating"), None)

    def chain(self, link: str) -> list[Joint]:
        """Return the joints from the root to a link."""
        if link not in self.links:
            raise NslError(f"the model has no link {shown(link)}; {suggest(link, self.links)}")
        joints = []
        for joint in reversed(list(self.joints.values())):
            if joint.child == link:
                joints.append(joint)
                link = joint.parent
        return joints[::-1]

    def position_of(self, joint: Joint, positions: Mapping[str, float]) -> float:
        """A joint that is not among the positions is at 0, or as near as its limits allow."""
        if joint.mimic:
            leader = self.position_of(self.joints[joint.mimic.joint], positions)
            return joint.mimic.multiplier * leader + joint.mimic.offset
        return positions.get(joint.name, min(max(0.0, joint.low), joint.high))

    def poses(self, positions: Mapping[str, float], body: Array | None = None) -> dict[str, Array]:
        """Return each link's pose in the root's frame. `body` is that of a floating link."""
        poses: dict[str, Array] = {self.root: np.eye(4)}
        for joint in self.joints.values():
            if joint.kind == "floating" and body is not None:
                poses[joint.child] = body
            else:
                motion = joint.motion(self.position_of(joint, positions))
                poses[joint.child] = poses[joint.parent] @ joint.origin @ motion
        return poses

    def positions_of(self, spot: Spot, positions: Mapping[str, Array]) -> Array:
        """Return where a spot is in many poses at once, as rows of x, y and z."""
        points = np.tile(spot.offset, (len(next(iter(positions.values()))), 1))
        for joint in reversed(self.chain(spot.link)):
            mimic = joint.mimic or Mimic(joint.name, 1.0, 0.0)
            at = np.full((len(points), 1), self.position_of(joint, {}))
            if mimic.joint in positions:
                at = mimic.multiplier * positions[mimic.joint][:, None] + mimic.offset
            if joint.kind == "prismatic":
                points = points + at * joint.axis
            elif joint.kind == "revolute":
                along = np.outer(points @ joint.axis, joint.axis)
                turned = np.cross(joint.axis, points)
                points = along + np.cos(at) * (points - along) + np.sin(at) * turned
            points = points @ joint.origin[:3, :3].T + joint.origin[:3, 3]
        return points


def transform(
    position: Sequence[float] | Array = (0, 0, 0), rotation: Array | None = None
) -> Array:
    pose = np.eye(4)
    pose[:3, 3] = position
    if rotation is not None:
        pose[:3, :3] = rotation
    return pose


def about_axis(axis: Sequence[float] | Array, angle: float) -> Array:
    """Rodrigues's formula, for an axis of length 1."""
    x, y, z = axis
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    rotation: Array = np.eye(3) + math.sin(angle) * cross + (1 - math.cos(angle)) * cross @ cross
    return rotation


def from_rpy(roll: float, pitch: float, yaw: float) -> Array:
    return about_axis((0, 0, 1), yaw) @ about_axis((0, 1, 0), pitch) @ about_axis((1, 0, 0), roll)


def to_rpy(rotation: Array) -> Vector:
    yaw = math.atan2(rotation[1, 0], rotation[0, 0])
    # With the yaw taken out first, this holds at a pitch of a right angle too.
    rest = about_axis((0, 0, 1), -yaw) @ rotation
    return math.atan2(-rest[1, 2], rest[1, 1]), math.atan2(-rest[2, 0], rest[0, 0]), yaw


def from_quaternion(w: float, x: float, y: float, z: float) -> Array:
    length = math.hypot(x, y, z)
    axis = np.array([x, y, z]) / (length or 1.0)
    return about_axis(axis, 2 * math.atan2(length, w))
