"""Boxes, arrows and the like, made of shapes."""

import itertools
import math

import numpy as np
from numpy.typing import ArrayLike

from nsl_ros.task import Array
from nsl_ros.views import palette
from nsl_ros.views.shapes import Drawing, Kind, Shape, mesh, shape, sheet

_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_SIDES = np.array(
    [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
)
_SIDE_FACES = 4 * np.arange(6)[:, None] + (0, 1, 2, 0, 2, 3)
# RViz does not light a mesh that has its own colours, so the light is painted on.
_SIDE_LIGHT = np.repeat([0.68, 0.68, 0.9, 0.9, 0.55, 1.0], 4)
_LEAST_PUSH = 0.03


def box(centre: ArrayLike, size: ArrayLike, colour: Array) -> Shape:
    points = _CORNERS[_SIDES] * np.asarray(size) + np.asarray(centre)
    return mesh(points, _SIDE_FACES, palette.shaded(colour, _SIDE_LIGHT))


def arc(first: Array, second: Array, start: float = 0, end: float = math.tau, n: int = 49) -> Array:
    """Return points about the origin, at angles counted from one radius toward another."""
    angles = np.linspace(start, end, n)[:, None]
    points: Array = np.cos(angles) * first + np.sin(angles) * second
    return points


def disc(rim: Array, colour: Array) -> Shape:
    """Fill a convex outline."""
    return mesh(rim, [(0, i, i + 1) for i in range(1, len(rim) - 1)], colour)


def dashes(start: ArrayLike, end: ArrayLike, colour: Array, count: int = 16) -> Shape:
    points = np.linspace(np.asarray(start), np.asarray(end), 2 * count)
    return shape(Kind.SEGMENTS, points, colour, 0.014)


def push_arrow(name: str, push: float, path: Array, normal: Array) -> Drawing:
    """Draw a flat arrow along a path, for a push from -1 to 1; none if that is about 0."""
    if abs(push) < _LEAST_PUSH:
        return {}
    width = 0.012 + 0.014 * abs(push)
    along = np.gradient(path, axis=0)
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    side = width * np.cross(along, normal)
    head = np.array([2.6 * side[-1], -2.6 * side[-1], 5 * width * along[-1]]) + path[-1]
    shaft = sheet(np.stack([path + side, path - side], axis=1), palette.of_push(push))
    faces = np.vstack([shaft.faces, len(shaft.points) + np.arange(3)])
    return {name: mesh(np.vstack([shaft.points, head]), faces, shaft.colour)}


def torque_arrow(push: float, centre: Array, first: Array, second: Array) -> Drawing:
    """Draw a torque around a joint; a positive one turns from the first radius to the second."""
    path = centre + arc(first, second, -1.9 * push, 1.9 * push, 13)
    normal = np.cross(first, second)
    return push_arrow("torque", push, path, normal / np.linalg.norm(normal))


def trail(points: Array, width: float = 0.022) -> Drawing:
    if len(points) < 2:
        return {}
    return {"trail": shape(Kind.LINE, points, palette.fading(palette.TRAIL, len(points)), width)}
