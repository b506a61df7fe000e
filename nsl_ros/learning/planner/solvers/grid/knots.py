"""Where the grid's knots go: close together where the policy lives and the values bend."""

import math
from typing import NamedTuple

import numpy as np

from nsl_ros.learning.planner.solvers.grid.grid import Grid, Table
from nsl_ros.learning.planner.solvers.grid.transitions import Transitions
from nsl_ros.task import Array, Task

BINS = 400
# This share of each axis's knots is spread evenly, whatever the demand.
_EVEN_SHARE = 0.45
# An angle that reaches this far to either side gets the whole turn, on which the model, being
# periodic, extrapolates well.
_WIDE_SWING = 0.6
_MOST_KNOTS = 301
_TRUSTED_KNOTS = (5, 9)  # on an axis: not at all, and fully
_MOST_IMBALANCE = 2.0


class Demand(NamedTuple):
    """For each axis, the wanted density of knots in even bins, and its claim to a share of them."""

    density: Array
    claim: Array

    @classmethod
    def even(cls, variables: int) -> "Demand":
        return cls(np.ones((variables, BINS)), np.ones(variables))


def extent(task: Task, model: Transitions, margin: float) -> Array:
    """Return each variable's low and high end: those of the data, plus a share of their range."""
    coordinates = model.coordinates
    sides = np.array([[-1], [1]])
    seen = coordinates.centre + sides * coordinates.radius
    reach = coordinates.radius * (1 + 2 * margin)
    reach[coordinates.angle & (reach > _WIDE_SWING)] = math.pi
    # A known reward may point far from the data, and the model's trends show a way there.
    is_far_sighted = model.objective.knows_reward
    if is_far_sighted:
        reach[coordinates.angle] = math.pi
    low, high = np.clip(coordinates.centre + sides * reach, *model.dynamics.walls.limits)
    for i in np.flatnonzero(~coordinates.angle):
        declared = task.state[coordinates.column[i]]
        if is_far_sighted and declared.span:
            low[i], high[i] = min(low[i], declared.low), max(high[i], declared.high)
        # A declared bound is believed until a state passes it.
        if declared.low <= seen[0, i]:
            low[i] = max(low[i], declared.low)
        if declared.high >= seen[1, i]:
            high[i] = min(high[i], declared.high)
    return np.array([low, high])


def lay_out(
    model: Transitions, box: Array, prior: Array, demand: Demand, nodes: float, anchor: Array
) -> Grid:
    """Return a grid of about this many nodes, one of them at `anchor`.

    `prior` is a density like the demand's, from the data alone.
    """
    claim = demand.claim / np.exp(np.log(demand.claim).mean())
    # The coarser a grid, the less its own demand can be trusted.
    trust = float(np.interp(nodes ** (1 / len(claim)), _TRUSTED_KNOTS, [0, 1]))
    claim = np.clip(claim, _MOST_IMBALANCE**-trust, _MOST_IMBALANCE**trust)
    counts = np.zeros(len(claim), dtype=np.intp)
    order = np.argsort(claim, kind="stable")
    for done, i in enumerate(order):
        rest = claim[order[done:]]
        counts[i] = np.clip(
            round(claim[i] * (nodes / rest.prod()) ** (1 / len(rest))), 3, _MOST_KNOTS
        )
        nodes /= counts[i]
    axes = []
    for i, (density, count) in enumerate(zip(demand.density, counts, strict=True)):
        edges = np.linspace(box[0, i], box[1, i], BINS + 1)
        wanted = trust * density / density.mean() + (1 - trust) * prior[i] / prior[i].mean()
        even = _EVEN_SHARE * trust
        total = np.r_[0, np.cumsum(even + (1 - even) * wanted)]
        levels = np.linspace(0, total[-1], count)
        level = np.interp(anchor[i], edges, total)
        knot = int(np.abs(levels - level).argmin())
        if 0 < knot < count - 1:
            pinned = np.array([[0, knot, count - 1], [0, level, total[-1]]])
            levels = np.interp(np.arange(count), pinned[0], pinned[1])
        axes.append(np.interp(levels, total, edges))
    return Grid(np.concatenate(axes), counts, model.coordinates.angle)


def measure_demand(grid: Grid, values: Table, visits: Table) -> Demand:
    """Share out knots so that the interpolation error met along the way is least.

    A cell of width h errs by about h² |V''|. Weighted by the visits, the sum is least when the
    density of knots goes as the cube root of visits × |V''|.
    """
    demand = Demand.even(len(grid.shape))
    for i, knots in enumerate(grid.axes):
        along, weight = (
            np.moveaxis(table.reshape(grid.shape), i, 0).reshape(len(knots), -1)
            for table in (values, visits)
        )
        places = (knots - knots[0]) / (knots[-1] - knots[0])
        widths = np.diff(places)
        bends = np.abs(np.diff(np.diff(along, axis=0) / widths[:, None], axis=0))
        error = np.sum(bends * weight[1:-1], axis=1) / ((widths[1:] + widths[:-1]) / 2) ** 2
        middles = (np.arange(BINS) + 0.5) / BINS
        demand.density[i] = np.interp(middles, places[1:-1], np.cbrt(error)) + 1e-30
        demand.claim[i] = demand.density[i].mean() ** 1.5
    return demand
