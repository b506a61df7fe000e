"""A model's shapes as convex solids with few faces, which are cheap to draw in every frame."""

import itertools
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nsl_ros.plants.models.model import Visual
from nsl_ros.task import Array
from nsl_ros.views import palette, solids
from nsl_ros.views.shapes import Shape, X, Y, Z, mesh

_MOST_BYTES = 2**26
_STL_FACE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
_STL_HEADER = 84
_TEXT_VERTEX = re.compile(rb"^\s*v(?:ertex)?[ \t]+(\S+)[ \t]+(\S+)[ \t]+(\S+)", re.MULTILINE)
_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_WAYS = np.array([way for way in itertools.product((-1, 0, 1), repeat=3) if any(way)])
_BALL = 0.5 * _WAYS / np.linalg.norm(_WAYS, axis=1, keepdims=True)
_RIM = 0.5 * solids.arc(X, Y, n=13)[:-1]
_LIGHT = np.array([-0.35, -0.6, 0.72])
_SHADES = 12  # few, so that neighbouring faces share a path of SVG


class Hull(NamedTuple):
    corners: Array  # by face and corner, anticlockwise from outside
    normals: Array

    @classmethod
    def around(cls, points: Array) -> "Hull":
        from scipy.spatial import ConvexHull

        hull = ConvexHull(points, qhull_options="QJ")  # so that flat shapes have one too
        corners, normals = points[hull.simplices], hull.equations[:, :3]
        turns = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        is_outward = (turns * normals).sum(axis=1) > 0
        return cls(np.where(is_outward[:, None, None], corners, corners[:, ::-1]), normals)

    def at(self, pose: Array, colour: Array) -> Shape:
        """Draw it in a pose, with the light painted on."""
        light = 0.45 + 0.55 * (self.normals @ pose[:3, :3].T @ _LIGHT).clip(0, 1)
        colours = palette.shaded(colour, np.repeat(np.round(_SHADES * light) / _SHADES, 3))
        points = self.corners.reshape(-1, 3) @ pose[:3, :3].T + pose[:3, 3]
        return mesh(points, np.arange(len(points)), colours)._replace(convex=True)


def outline(visual: Visual, file: Path | None) -> Array | None:
    """Return points that span a visual, in its own frame; None for a mesh that cannot be read."""
    size = np.array(visual.size)
    if visual.kind == "mesh":
        vertices = _vertices(file) if file else np.empty((0, 3))
        if not len(vertices) or not np.isfinite(vertices).all():
            return None
        shares = vertices / np.maximum(np.ptp(vertices, axis=0), 1e-12)
        return np.asarray(size * vertices[[(shares @ way).argmax() for way in _WAYS]])
    if visual.kind == "capsule":
        ends = np.sign(_BALL * Z) * (size[2] - size[0]) / 2
        return np.vstack([size[0] * _BALL + ends, *(size[0] * _RIM + end for end in ends[[0, -1]])])
    unit = {"box": _CORNERS, "cylinder": np.vstack([_RIM - Z / 2, _RIM + Z / 2])}
    points: Array = size * unit.get(visual.kind, _BALL)
    return points


def _vertices(file: Path) -> Array:
    """Read an STL or OBJ file."""
    try:
        if file.suffix.lower() not in (".stl", ".obj") or file.stat().st_size > _MOST_BYTES:
            return np.empty((0, 3))
        data = file.read_bytes()
        faces = int.from_bytes(data[_STL_HEADER - 4 : _STL_HEADER], "little")
        if len(data) == _STL_HEADER + faces * _STL_FACE.itemsize:
            corners = np.frombuffer(data, _STL_FACE, offset=_STL_HEADER)["corners"]
            return corners.reshape(-1, 3).astype(float)
        return np.array(_TEXT_VERTEX.findall(data)).astype(float).reshape(-1, 3)
    except (OSError, ValueError):
        return np.empty((0, 3))
