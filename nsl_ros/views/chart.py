"""A flat chart, upright about the origin, for the learning curve and the state space."""

from typing import NamedTuple

import numpy as np

from nsl_ros.task import Array
from nsl_ros.views import palette
from nsl_ros.views.shapes import Drawing, Kind, Y, label, shape, sheet, xyz


class Chart(NamedTuple):
    width: float
    height: float

    def at(self, shares: Array) -> Array:
        """Return the points for rows of two shares, each from 0 to 1."""
        return xyz(self.width * (shares[..., 0] - 0.5), 0, self.height * (shares[..., 1] - 0.5))

    def frame(self, across: tuple[str, str, str], up: tuple[str, str, str]) -> Drawing:
        """Draw the panel. Each axis has words for its start, its middle and its end."""
        right, top = self.width / 2, self.height / 2
        corners = xyz([[-right], [right]], 0, [-top, top])
        rules = xyz([-right, right], 0, np.linspace(-top, top, 3)[:, None])
        drawing = {
            "panel": sheet(corners + 0.03 * Y, palette.PANEL),
            "rules": shape(Kind.SEGMENTS, rules + 0.015 * Y, palette.GRID, 0.008),
        }
        for i, side in enumerate((-1, 0, 1)):
            # Text is centred, so it keeps clear of the panel by half of its likely width.
            left = -right - 0.06 - 0.024 * len(up[i])
            drawing[f"across {i}"] = label(across[i], (side * right, 0, -top - 0.1))
            drawing[f"up {i}"] = label(up[i], (left, 0, side * (top - 0.03)))
        return drawing
