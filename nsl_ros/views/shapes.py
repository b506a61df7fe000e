"""The few shapes that everything is made of. x is to the right, y away from the eye, z up."""

import enum
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nsl_ros.errors import on_one_line
from nsl_ros.task import Array
from nsl_ros.views import palette

X, Y, Z = np.eye(3)
Faces = NDArray[np.int_]


class Kind(enum.Enum):
    BALL = enum.auto()
    ROD = enum.auto()  # between two points
    DOTS = enum.auto()
    LINE = enum.auto()
    SEGMENTS = enum.auto()  # between each pair of points
    MESH = enum.auto()
    TEXT = enum.auto()  # centred on its point
    FILE = enum.auto()  # the mesh that its text names; its points are its origin and axes' ends


class Shape(NamedTuple):
    kind: Kind
    points: Array
    colour: Array  # one, or one for each point
    size: float = 1.0  # a diameter, a width, or the height of text
    text: str = ""
    faces: Faces = np.empty((0, 3), int)
    convex: bool = False  # a mesh whose faces wind anticlockwise, and hide those behind
    backdrop: bool = False  # it hides nothing

    @property
    def colours(self) -> Array:
        return np.broadcast_to(self.colour, (len(self.points), 4))


# Shapes by name. A name means the same thing from one frame to the next.
Drawing = dict[str, Shape]


def shape(kind: Kind, points: ArrayLike, colour: Array, size: float) -> Shape:
    return Shape(kind, np.asarray(points, float).reshape(-1, 3), colour, size)


def label(words: str, at: ArrayLike, size: float = 0.1, colour: Array = palette.MUTED) -> Shape:
    return shape(Kind.TEXT, at, colour, size)._replace(text=words)


def mesh(points: ArrayLike, faces: ArrayLike, colour: Array) -> Shape:
    return shape(Kind.MESH, points, colour, 1.0)._replace(faces=np.reshape(faces, (-1, 3)))


def sheet(points: Array, colour: Array) -> Shape:
    """Return the mesh over a grid of points, given by row and column."""
    index = np.arange(points.size // 3).reshape(points.shape[:2])
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    return mesh(points, np.stack([a, b, c, a, c, d], axis=-1), colour)


def xyz(x: ArrayLike = 0.0, y: ArrayLike = 0.0, z: ArrayLike = 0.0) -> Array:
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1).astype(float)


def turn(axis: Array, angle: float) -> Array:
    """Return the matrix of a right-handed rotation about a unit axis."""
    cross = np.cross(np.eye(3), axis)
    matrix: Array = np.eye(3) + math.sin(angle) * cross + (1 - math.cos(angle)) * cross @ cross
    return matrix


def placed(drawing: Drawing, at: ArrayLike, rotation: Array | None = None) -> Drawing:
    matrix, shift = np.eye(3) if rotation is None else rotation.T, np.asarray(at)
    return {name: s._replace(points=s.points @ matrix + shift) for name, s in drawing.items()}


class Placing(NamedTuple):
    """Scales a drawing, then turns it, then moves it."""

    at: Array = 0 * Z
    rotation: Array = np.eye(3)
    scale: float = 1.0

    def __call__(self, drawing: Drawing) -> Drawing:
        moved = placed(drawing, self.at, self.scale * self.rotation)
        return {name: own._replace(size=self.scale * own.size) for name, own in moved.items()}

    def then(self, other: "Placing") -> "Placing":
        at = other.at + other.scale * other.rotation @ self.at
        return Placing(at, other.rotation @ self.rotation, self.scale * other.scale)

    def inverse(self) -> "Placing":
        return Placing(-self.rotation.T @ self.at / self.scale, self.rotation.T, 1 / self.scale)


def printable(name: str, most: int = 60) -> str:
    """Return a user's name on one short line."""
    return on_one_line(name if len(name) <= most else name[: most - 3] + "...")
