"""The value surface: max Q as a landscape, with the greedy action and the state on it."""

import numpy as np

from nsl_ros.task import Action, Array
from nsl_ros.views import palette
from nsl_ros.views.plane import Values, round_range
from nsl_ros.views.shapes import Drawing, Kind, Z, label, mesh, printable, shape, sheet, xyz

GRID_POINTS = 33
_SIDE, _HEIGHT = 1.6, 0.62
_ARROWS = 13  # along each side
_LIGHT = np.array([-0.4, -0.4, 0.82])


class Surface:
    """It stands on a square about the origin."""

    def __init__(self, values: Values, action: Action) -> None:
        self._values, self._action = values, action
        self._low, self._high = round_range(values.best)
        self._heights = (values.best - self._low) / (self._high - self._low)

    def draw(self) -> Drawing:
        ticks = np.linspace(0, 1, len(self._heights))
        shares = np.stack(np.meshgrid(ticks, ticks, indexing="ij"), axis=-1)
        points = self._on(shares.reshape(-1, 2)).reshape(len(ticks), -1, 3)
        normals = np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1)).reshape(-1, 3)
        light = 0.62 + 0.38 * (normals @ _LIGHT / np.linalg.norm(normals, axis=1)).clip(0, 1)
        colours = palette.shaded(palette.of_value(self._heights.ravel()), light)
        return {"values": sheet(points, colours), **self._arrows(), **self._axes()}

    def draw_state(self, states: Array) -> Drawing:
        """Draw the last state, and the fading path that led to it."""
        plane = self._values.plane
        shares = plane.shares(states)
        ends = self._on(plane.joins(shares)) + 0.035 * Z
        return {
            "path": shape(Kind.SEGMENTS, ends, palette.fading(palette.INK, len(ends)), 0.018),
            "state": shape(Kind.BALL, self._on(shares[-1:]) + 0.04 * Z, palette.BODY, 0.11),
        }

    def draw_episode(self, states: Array) -> Drawing:
        plane = self._values.plane
        ends = self._on(plane.joins(plane.shares(states))) + 0.03 * Z
        return {"episode": shape(Kind.SEGMENTS, ends, palette.INK, 0.012)}

    def _on(self, shares: Array) -> Array:
        """Return the surface's points above rows of two shares."""
        places = shares.clip(0, 1) * (len(self._heights) - 1)
        cells = np.minimum(places.astype(int), len(self._heights) - 2)
        (i, j), (u, v), h = cells.T, (places - cells).T, self._heights
        near, far = (h[i, k] * (1 - u) + h[i + 1, k] * u for k in (j, j + 1))
        x, y = _SIDE * (shares.T - 0.5)
        return xyz(x, y, _HEIGHT * (near * (1 - v) + far * v))

    def _arrows(self) -> Drawing:
        """An arrowhead points right for an action above the middle of its range, else left."""
        action, last = self._action, len(self._heights) - 1
        ticks = (np.arange(_ARROWS) + 0.5) / _ARROWS
        centres = np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)
        i, j = np.round(centres.T * last).astype(int)
        half = (action.high - action.low) / 2 or 1.0
        push = (self._values.actions[i, j, 0] - (action.low + action.high) / 2) / half
        centres, push = centres[np.abs(push) > 0.05], push[np.abs(push) > 0.05]
        outline = np.array([(1.0, 0.0), (-0.8, 0.75), (-0.8, -0.75)]) * 0.27 / _ARROWS
        sizes = np.sign(push) * np.sqrt(np.abs(push))
        corners = (centres[:, None] + sizes[:, None, None] * outline).reshape(-1, 2)
        colours = palette.of_push(push).repeat(3, axis=0)
        return {"greedy": mesh(self._on(corners) + 0.02 * Z, np.arange(len(corners)), colours)}

    def _axes(self) -> Drawing:
        plane, edge = self._values.plane, _SIDE / 2
        floor = xyz([-edge, edge, edge, -edge, -edge], [-edge, -edge, edge, edge, -edge], -0.005)
        # Posts at the corners tie the surface to its floor.
        tops = self._on(floor[:4, :2] / _SIDE + 0.5)
        tops[0, 2] = _HEIGHT
        drawing = {
            "floor": shape(Kind.LINE, floor, palette.MUTED, 0.008),
            "posts": shape(Kind.SEGMENTS, np.stack([floor[:4], tops], 1), palette.MUTED, 0.006),
            "least": label(f"{self._low:.5g}", (-edge - 0.17, -edge, 0.05), 0.085),
            "most": label(f"{self._high:.5g}", (-edge - 0.17, -edge, _HEIGHT), 0.085),
        }
        for k, axis in enumerate(plane.axes[: 1 if plane.is_line else 2]):
            words = (f"{axis.low:.3g}", printable(axis.name, 16), f"{axis.high:.3g}")
            for i, along in enumerate((-0.88 * edge, 0, 0.88 * edge)):
                at = (edge + 0.22, along, -0.03) if k else (along, -edge - 0.14, -0.03)
                colour = palette.INK if i == 1 else palette.MUTED
                drawing[f"axis {k} {i}"] = label(words[i], at, 0.1 if i == 1 else 0.085, colour)
        return drawing
