"""Shapes as RViz markers."""

import functools
import zlib
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from nsl_ros.task import Array
from nsl_ros.views.board import Layer
from nsl_ros.views.shapes import Kind, Shape

FRAME = "world"
_TYPES = {
    Kind.BALL: Marker.SPHERE,
    Kind.ROD: Marker.CYLINDER,
    Kind.DOTS: Marker.SPHERE_LIST,
    Kind.LINE: Marker.LINE_STRIP,
    Kind.SEGMENTS: Marker.LINE_LIST,
    Kind.MESH: Marker.TRIANGLE_LIST,
    Kind.TEXT: Marker.TEXT_VIEW_FACING,
    Kind.FILE: Marker.MESH_RESOURCE,
}
_LINES = (Kind.LINE, Kind.SEGMENTS)


class Markers:
    """Turns one layer, time after time, into arrays that each bring RViz wholly up to date."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, int], Any] = {}

    def array(self, layer: Layer) -> Any:
        """The markers are reused: publish an array before making the next."""
        for marker in self._known.values():
            marker.action = Marker.DELETE
        for space, drawing in layer.items():
            for name, shape in drawing.items():
                if _is_visible(shape):
                    _fill(self._marker(space, name, shape.kind), shape)
        for marker in self._known.values():
            if marker.action == Marker.DELETE:
                marker.points, marker.colors = [], []
        return MarkerArray(markers=list(self._known.values()))

    def _marker(self, space: str, name: str, kind: Kind) -> Any:
        # An id keeps its meaning and its type even when the viewer restarts under an open RViz.
        key = (space, zlib.crc32(f"{kind.name} {name}".encode()) >> 1)
        if key not in self._known:
            marker = self._known[key] = Marker(ns=space, id=key[1], type=_TYPES[kind])
            marker.header.frame_id = FRAME
        return self._known[key]


def clearing() -> Any:
    marker = Marker(action=Marker.DELETEALL)
    marker.header.frame_id = FRAME
    return MarkerArray(markers=[marker])


def _is_visible(shape: Shape) -> bool:
    """RViz calls an empty mesh or text an error."""
    if shape.kind is Kind.TEXT:
        return bool(shape.text.strip())
    return len(shape.points) > (shape.kind in _LINES)


def _fill(marker: Any, shape: Shape) -> None:
    kind, scale = shape.kind, marker.scale
    marker.action = Marker.ADD
    marker.color = _colours(shape.colours[-1:])[0]
    scale.x = scale.y = scale.z = float(shape.size)
    if kind in (Kind.BALL, Kind.ROD, Kind.TEXT):
        (marker.pose.position,) = _points(shape.points.mean(axis=0, keepdims=True))
    elif kind is Kind.FILE:
        _name_file(marker, shape)
    elif kind is Kind.MESH:
        # RViz multiplies the points by the scale, and their opacity by that of this colour.
        scale.x = scale.y = scale.z = 1.0
        marker.color = _colour(255, 255, 255, 255)
        # With a colour at every corner, RViz leaves out its own lighting.
        points, colours = _points(shape.points), _colours(shape.colours)
        corners = shape.faces.ravel().tolist()
        marker.points, marker.colors = [points[i] for i in corners], [colours[i] for i in corners]
    else:
        marker.points = _points(shape.points)
        marker.colors = _colours(shape.colour) if shape.colour.ndim > 1 else []
    if kind is Kind.ROD:
        _lay_along(marker, shape.points[1] - shape.points[0])
    elif kind is Kind.TEXT:
        marker.text = shape.text.encode("ascii", "replace").decode()
        scale.x = scale.z / 2  # the width of a space


def _name_file(marker: Any, shape: Shape) -> None:
    from scipy.spatial.transform import Rotation

    marker.mesh_resource = f"file://{shape.text}"
    # A Collada file brings its own colours, which any colour of ours would tint.
    if shape.text.lower().endswith(".dae"):
        marker.mesh_use_embedded_materials, marker.color = True, ColorRGBA()
    (marker.pose.position,) = _points(shape.points[:1])
    axes = (shape.points[1:] - shape.points[0]).T
    sizes = np.linalg.norm(axes, axis=0) * (np.sign(np.linalg.det(axes)), 1, 1)
    marker.scale.x, marker.scale.y, marker.scale.z = sizes.tolist()
    turn = marker.pose.orientation
    turn.x, turn.y, turn.z, turn.w = Rotation.from_matrix(axes / sizes).as_quat().tolist()


def _lay_along(marker: Any, direction: Array) -> None:
    """Turn a cylinder's z axis, by the shorter way, onto the line of a direction."""
    marker.scale.z = length = float(np.linalg.norm(direction))
    x, y, z = direction if direction[2] > 0 else -direction
    halfway = np.array([-y, x, 0.0, length + z])
    turn = marker.pose.orientation
    turn.x, turn.y, turn.z, turn.w = (halfway / np.linalg.norm(halfway)).tolist()


def _points(points: Array) -> list[Any]:
    return [Point(x=x, y=y, z=z) for x, y, z in points.tolist()]


def _colours(colours: Array) -> list[Any]:
    return [_colour(*row) for row in np.round(255 * colours).tolist()]


@functools.lru_cache(maxsize=4096)
def _colour(red: float, green: float, blue: float, alpha: float) -> Any:
    return ColorRGBA(r=red / 255, g=green / 255, b=blue / 255, a=alpha / 255)
