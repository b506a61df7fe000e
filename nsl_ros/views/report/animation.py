"""An episode as SVG frames: a scene's shapes, as its camera sees them from afar."""

import html
import itertools
import math
from typing import NamedTuple

import numpy as np

from nsl_ros.task import Array
from nsl_ros.views.scenes.scene import CAMERAS, STAGE, Scene
from nsl_ros.views.shapes import Drawing, Kind, Shape, X, turn
from nsl_ros.views.track import FRAME_RATE, TRACK_FRAMES

_UNITS = 300  # of the SVG in one of the stage, so that whole numbers are fine enough
_WIDTH, _HEIGHT = (round(_UNITS * half) for half in STAGE)
VIEW_BOX = f"{-_WIDTH} {-_HEIGHT} {2 * _WIDTH} {2 * _HEIGHT}"
_MOST_FRAMES = 300
_MOST_SPEED = 4
_FADES = 6  # a trail fades in this many stages


class Animation(NamedTuple):
    scenery: str
    pieces: list[str]  # of SVG; frames share them
    frames: list[list[int]]
    seconds: float  # of the plant's time, from the first frame to the last
    speed: int  # a multiple of real time


def animate(scene: Scene, poses: Array) -> Animation:
    """A long episode is played faster, and a very long one is cut short."""
    seconds = (len(poses) - 1) * scene.task.period
    fastest = max(_MOST_SPEED, math.floor(scene.task.period * FRAME_RATE))  # a step each frame
    speed = min(math.ceil(seconds * FRAME_RATE / _MOST_FRAMES), fastest)
    shown = min(seconds, speed * _MOST_FRAMES / FRAME_RATE)
    count = max(round(shown * FRAME_RATE / speed), 1) + 1
    track = scene.poses.resample(poses, np.linspace(0, shown / scene.task.period, count))
    view = turn(X, CAMERAS[scene.camera])
    pieces: dict[str, int] = {}
    frames = []
    for end in range(1, count + 1):
        drawing = scene.moving(track[max(end - TRACK_FRAMES, 0) : end])
        frames.append([pieces.setdefault(piece, len(pieces)) for piece in to_svg(drawing, view)])
    return Animation("".join(to_svg(scene.scenery(), view)), list(pieces), frames, shown, speed)


def to_svg(drawing: Drawing, view: Array) -> list[str]:
    """Return a piece for each shape, the farthest first."""
    seen = [(s, s.points @ view.T * _UNITS) for s in drawing.values() if len(s.points)]
    seen.sort(key=lambda pair: -math.inf if pair[0].backdrop else -round(pair[1][:, 1].mean(), 3))
    return [_piece(shape, points) for shape, points in seen]


def _piece(shape: Shape, points: Array) -> str:
    places = [f"{round(x)} {round(-z)}" for x, _, z in points.tolist()]
    size = f"{shape.size * _UNITS:.3g}"
    if shape.kind is Kind.MESH:
        return _mesh(shape, points, places)
    colour = _hex(np.append(shape.colours[-1, :3], 1))
    if shape.kind is Kind.TEXT:
        return (
            f'<text transform="translate({places[0]})" font-size="{size}" fill="{colour}">'
            f"{html.escape(shape.text)}</text>"
        )
    if shape.kind in (Kind.BALL, Kind.DOTS):  # round caps on lines of no length
        paths = _stroke("".join(f"M{place}h0" for place in places))
    else:
        paths = _lines(shape, places)
    return f'<g stroke="{colour}" stroke-width="{size}">{paths}</g>'


def _lines(shape: Shape, places: list[str]) -> str:
    """A line with a colour for each point is drawn in a few parts, each with one opacity."""
    joined = shape.kind is not Kind.SEGMENTS
    fades = shape.colour.ndim > 1
    stride = 2 * math.ceil(len(places) / 2 / (_FADES if fades else 1))
    paths = []
    for start in range(0, len(places), stride):
        part = places[start : start + stride + joined]
        runs = [part] if joined else [part[i : i + 2] for i in range(0, len(part), 2)]
        opacity = shape.colours[start + len(part) - 1, 3]
        style = f' class="fade" opacity="{opacity:.2f}"' if fades else ""
        paths.append(_stroke("".join(f"M{' '.join(run)}" for run in runs), style))
    return "".join(paths)


def _stroke(path: str, style: str = "") -> str:
    return f'<path d="{path}"{style}/>'


def _mesh(shape: Shape, points: Array, places: list[str]) -> str:
    corners = points[shape.faces]
    a, b = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    areas = a[:, 0] * b[:, 2] - a[:, 2] * b[:, 0]
    is_seen = areas > 0.01 if shape.convex else np.abs(areas) > 0.01
    # Within one path, faces that wind in opposite ways would cancel where they overlap.
    faces = np.where(areas[:, None] > 0, shape.faces, shape.faces[:, ::-1])[is_seen]
    # SVG has no colour for each corner, so a face takes the lightest.
    tints = shape.colours[faces].max(axis=1)
    # The faces of a convex solid cannot overlap, so those of one colour may go together.
    keys = tints.sum(axis=1) if shape.convex else -corners[is_seen, :, 1].sum(axis=1).round(3)
    order = np.argsort(keys, kind="stable")
    faces, colours = faces[order], map(_hex, tints[order])
    paths = []
    for colour, same in itertools.groupby(
        zip(colours, faces.tolist(), strict=True), lambda x: x[0]
    ):
        outline = "".join(f"M{places[i]} {places[j]} {places[k]}z" for _, (i, j, k) in same)
        paths.append(f'<path d="{outline}" fill="{colour}" stroke="{colour}"/>')
    return "".join(paths)


def _hex(colour: Array) -> str:
    channels = colour[: 3 if colour[3] == 1 else 4].tolist()
    return "#" + bytes(round(255 * channel) for channel in channels).hex()
