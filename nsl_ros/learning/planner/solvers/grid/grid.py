"""A grid with unevenly spaced knots, and interpolation on it."""

import dataclasses
import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nsl_ros.learning.planner.experience import Indices, Mask
from nsl_ros.task import Array

Table = NDArray[np.float32]

MAX_VARIABLES = 6
_FRACTION_BITS = 20
_STEP_BITS = 4


def product(axes: list[Array]) -> Array:
    """Return every combination of one value from each axis; the last varies fastest."""
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))


@dataclasses.dataclass(frozen=True)
class Grid:
    """A point beyond an axis counts as on its end. An angle's axis spans at most one turn."""

    knots: Array  # of all the axes, one after another
    counts: Indices
    angle: Mask

    @functools.cached_property
    def axes(self) -> list[Array]:
        return np.split(self.knots, np.cumsum(self.counts)[:-1])

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.counts.tolist())

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def locate(self, points: Array) -> Array:
        """Return positions counted in cells, as variables × points."""
        places = np.empty(points.shape[::-1])
        for i, (knots, numbers, seam) in enumerate(self._rulers):
            values = points[:, i]
            if seam is not None:
                values = values - math.tau * np.floor((values - seam) / math.tau)
            places[i] = np.interp(values, knots, numbers)
        return places

    def overshoot(self, points: Array) -> Array:
        """Return how far each point lies beyond the axes that are no angles, in their lengths."""
        low, high = self._ends
        beyond = np.maximum(np.maximum(low - points, points - high), 0)
        total: Array = beyond @ (~self.angle / (high - low))
        return total

    def nearest(self, points: Array) -> Indices:
        return self._strides @ np.rint(self.locate(points)).astype(np.intp)

    def interpolate(self, table: Table, points: Array) -> Array:
        """Interpolate multilinearly, from all 2^d corners of a cell. Tables may be stacked."""
        places = self.locate(points)
        cells = places.astype(np.intp)
        values: NDArray[Any] = table.take(self._corners + self._strides @ cells, axis=-1)
        values = values.swapaxes(0, -2)
        for fraction in places - cells:
            low, high = values[: len(values) // 2], values[len(values) // 2 :]
            values = low + (high - low) * fraction
        result: Array = values[0]
        return result

    def simplices(self, points: Array) -> tuple[NDArray[np.int32], Table]:
        """Return d + 1 nodes around each point and their weights, which sum to one.

        Each cell is cut into simplices as in Kuhn's triangulation, mirrored from one cell to the
        next so that no diagonal is favoured.
        """
        offsets = self.locate(points)
        even = np.rint(offsets * 0.5)
        even *= 2
        offsets -= even
        # Sorting the fractions carries each one's place in `_steps` along, in the low bits.
        keys = np.abs((offsets * 2**_FRACTION_BITS).astype(np.int32))
        keys <<= _STEP_BITS
        ranks = np.arange(len(keys), dtype=np.int32)[:, None]
        keys += ranks + (offsets >= 0) * (2 * (len(keys) - ranks) - 1)
        rows = list(keys)
        for last in range(len(rows) - 1, 0, -1):
            for i in range(last):
                pair = rows[i], rows[i + 1]
                rows[i], rows[i + 1] = np.maximum(*pair), np.minimum(*pair)
        nodes = np.empty((len(points), len(rows) + 1), dtype=np.int32)
        weights = np.empty(nodes.shape, dtype=np.float32)
        node, left = (self._strides @ even).astype(np.int32), 2**_FRACTION_BITS
        for corner, row in enumerate(rows):
            fraction = row >> _STEP_BITS
            nodes[:, corner], weights[:, corner] = node, left - fraction
            node += self._steps.take(row & 2**_STEP_BITS - 1)
            left = fraction
        nodes[:, -1], weights[:, -1] = node, left
        weights *= 0.5**_FRACTION_BITS
        return nodes, weights

    @functools.cached_property
    def _ends(self) -> Array:
        return np.array([(knots[0], knots[-1]) for knots in self.axes]).T

    @functools.cached_property
    def _rulers(self) -> list[tuple[Array, Array, float | None]]:
        rulers = []
        for knots, angle in zip(self.axes, self.angle, strict=True):
            # Stopping just short of the last knot keeps every point inside a cell.
            numbers = np.minimum(np.arange(len(knots)), len(knots) - 1 - 1e-9)
            rulers.append((knots, numbers, (knots[0] + knots[-1]) / 2 - math.pi if angle else None))
        return rulers

    @functools.cached_property
    def _strides(self) -> Indices:
        return np.array([math.prod(self.shape[i + 1 :]) for i in range(len(self.shape))])

    @functools.cached_property
    def _steps(self) -> NDArray[np.int32]:
        """What a move to each neighbour adds to a node's number, in rising order."""
        return np.concatenate([-self._strides, self._strides[::-1]]).astype(np.int32)

    @functools.cached_property
    def _corners(self) -> Indices:
        corners = product([np.arange(2.0)] * len(self.shape)).astype(np.intp)
        return corners @ self._strides[:, None]
