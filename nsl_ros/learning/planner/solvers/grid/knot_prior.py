"""Where a good policy probably lives, judged from the data alone.

A grid of many variables has so few knots on each that its own values cannot show this.
"""

import numpy as np

from nsl_ros.learning.planner.experience import Experience
from nsl_ros.learning.planner.solvers.grid.knots import BINS
from nsl_ros.learning.planner.solvers.grid.transitions import Transitions
from nsl_ros.task import Array, Outcome

_BEST_SHARE = 0.2
_WORTH_A_MOVE = 0.002  # of the rewards' range
_BLUR = 0.04  # of an axis


class KnotPrior:
    def __init__(self, seen: Experience, model: Transitions, box: Array, searching: bool) -> None:
        coordinates = model.coordinates
        start, end = (
            coordinates.centre + coordinates.difference(coordinates.of(at), coordinates.centre)
            for at in (seen.state, seen.next_state)
        )
        paid = seen.reward >= np.quantile(seen.reward, 1 - _BEST_SHARE)
        self.points = start[paid | (seen.first > 0)]
        # One node goes on the surest goal, which a coarse grid might step over, or else where the
        # plant was stillest while well paid, so that the grid has a place to rest.
        goals = end[seen.outcome == Outcome.GOAL]
        if len(goals):
            anchor = goals[model.objective.goal_odds(goals).argmax()]
        else:
            moves = coordinates.difference(end, start)
            sizes = moves.std(axis=0)
            unrest = np.linalg.norm(moves / np.where(sizes > 0, sizes, 1), axis=1)
            anchor = start[paid][unrest[paid].argmin()]
        self.anchor = _climb(model, anchor, bool(len(goals)))
        self.density = np.ones((len(coordinates), BINS))
        if not searching:
            middles = (np.arange(BINS) + 0.5) / BINS
            blur = np.exp(-np.abs(middles[:, None] - middles) / _BLUR)
            for i, values in enumerate(self.points.T):
                self.density[i] = np.sqrt(
                    blur @ np.histogram(values, BINS, tuple(box[:, i]))[0] + 1e-9
                )


def _climb(model: Transitions, point: Array, is_goal: bool) -> Array:
    """Move one variable at a time to where it pays most, without leaving a goal."""
    coordinates = model.coordinates
    for i in [*range(len(point))] * 2:
        line = np.tile(point, (BINS + 1, 1))
        line[1:, i] = coordinates.centre[i] + coordinates.radius[i] * np.linspace(-1, 1, BINS)
        gains = model.objective.state_rewards(line)
        gains -= gains[0] + _WORTH_A_MOVE * np.ptp(model.objective.reward_range)
        if is_goal:
            odds = model.objective.goal_odds(line)
            gains[odds < odds[0]] = 0
        if gains.max() > 0:
            point = line[gains.argmax()]
    return point
