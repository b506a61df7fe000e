"""What the planner adds to the reward: curiosity while it learns, and caution when it is judged.

Both grow with the distance from the data, and are sized by the rewards seen, so that they mean the
same in any units.
"""

import numpy as np

from nsl_ros.learning.planner.experience import Experience, crowding
from nsl_ros.learning.planner.solvers.grid.grid import Table
from nsl_ros.learning.planner.solvers.grid.transitions import Transitions
from nsl_ros.task import Array, Outcome, Task

# In units of the reward's scale, at a distance of the data's half range.
_CAUTION, _CURIOSITY, _BOLDNESS = 0.5, 0.3, 3.0
# Within this distance of the data, the model is trusted fully.
_NEAR = 0.15
# Shares of the rewards' range: a gain that is no reason to move, one so small that the start is a
# peak, one that counts as a record, and the least that curiosity is sized by.
_NO_GAIN, _ON_PEAK, _RECORD, _LEAST_GAIN = 0.05, 0.001, 0.01, 0.1
# The data are compared in about this many cells, so that lingering in one carries no weight.
_PLACES = 400


class Exploration:
    def __init__(
        self, task: Task, seen: Experience, model: Transitions, actions: Array, horizon: float
    ) -> None:
        """`actions` holds the features of each action."""
        self.scale = _reward_scale(seen, model, horizon)
        points = model.coordinates.of(seen.state)
        best = model.predict(points, model.options(actions))[1].reshape(len(points), -1).max(axis=1)
        self._record = best.max()
        at_start = np.median(best[seen.first > 0] if seen.first.any() else best)
        self.searching = _is_aimless(task, seen, model, best, self._record - at_start)
        # The rewards' range grows with every stray, so curiosity goes by what there is to gain.
        self._gain = max(self._record - at_start, _LEAST_GAIN * self.scale)
        self._most_pull = _CURIOSITY * _cost_of_delay(seen, horizon)

    def caution(self, remoteness: Table) -> Table:
        return np.asarray(-_CAUTION * self.scale * np.clip(remoteness - _NEAR, 0, 1), np.float32)

    def curiosity(self, remoteness: Table, promise: Array, strength: float) -> Table:
        """`promise` is the reward that the model extrapolates to each node.

        A record there is worth a detour, even if it cannot be held: more may lie behind it.
        """
        distance = np.minimum(remoteness, 1)
        if self.searching:
            bonus = _BOLDNESS * self.scale * distance
        else:
            record = np.clip(((promise - self._record) / self.scale - _RECORD) / _NO_GAIN, 0, 1)
            lure = _BOLDNESS * record * np.minimum(remoteness / _NEAR, 1)
            bonus = np.minimum(self._gain * (_CURIOSITY * distance + lure), self._most_pull)
        return np.asarray(strength * bonus, np.float32)


def _is_aimless(task: Task, seen: Experience, model: Transitions, best: Array, gain: float) -> bool:
    """Say whether nothing found so far beats staying put, so that what pays lies elsewhere.

    `best` is the reward of the best action in each row's state, and `gain` what the best of all
    adds to that at the start.
    """
    survival_pays = seen.ended.any() and np.median(seen.reward) > 0
    if survival_pays or Outcome.GOAL in seen.outcome:
        return False
    span = np.ptp(model.objective.reward_range)
    places = best[crowding(seen.state, np.zeros(len(best)), _PLACES) == 0]
    if max(gain, best.max() - np.median(places)) <= _NO_GAIN * span:
        return True
    # The start may also be a peak, as under a cost on speed. Only bounds keep a search from
    # running away down its sides.
    return bool(gain <= _ON_PEAK * span) and all(variable.span for variable in task.state)


def _reward_scale(seen: Experience, model: Transitions, horizon: float) -> float:
    """Return the size of a difference in reward, per step, that matters in this task."""
    ended, running = seen.reward[seen.ended], seen.reward[~seen.ended]
    # The model's range leaves out fines, which say nothing about the usual stakes.
    sizes = [np.ptp(np.clip(running, *model.objective.reward_range))] if len(running) else []
    if len(ended):
        sizes += [np.abs(ended).max() / horizon, abs(np.median(seen.reward))]
    return float(max(sizes) or np.abs(seen.reward).max() or 1.0)


def _cost_of_delay(seen: Experience, horizon: float) -> float:
    """Return what putting off a known goal by a step loses; more curiosity would never arrive."""
    goals, running = seen.reward[seen.outcome == Outcome.GOAL], seen.reward[~seen.ended]
    if not len(goals) or not len(running):
        return np.inf
    return float(abs(goals.max() / horizon - running.max()))
