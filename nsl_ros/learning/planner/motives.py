"""What the planner adds to the reward: curiosity while it learns, and caution when it is judged.

Both grow with the distance from the data, and are sized by the rewards seen, so that they mean the
same in any units.
"""

import numpy as np

from nsl_ros.learning.planner.grid import Table
from nsl_ros.learning.planner.memory import Experience
from nsl_ros.learning.planner.model import Model
from nsl_ros.task import Array, Outcome

# In units of the reward's scale, at a distance of the data's half range.
_CAUTION, _CURIOSITY, _CURIOSITY_IN_SEARCH = 0.5, 0.3, 3.0
# Within this distance of the data, the model is trusted fully.
_NEAR = 0.15
# Every episode explores for this many steps; after that, fewer and fewer do.
_CURIOUS_STEPS, _SEARCH_STEPS = 1000, 5000
# A gain of less than this share of the rewards' range is no reason to move.
_NO_GAIN = 0.05


class Motives:
    def __init__(self, seen: Experience, model: Model, actions: Array, horizon: float) -> None:
        """`actions` holds the features of each action."""
        self._scale = _reward_scale(seen, horizon)
        self._pull = _CURIOSITY * min(self._scale, _cost_of_delay(seen, horizon))
        # Nothing found so far beats staying at the start, so what pays must lie elsewhere.
        self.searching = _is_aimless(seen, model, actions)
        if self.searching:
            self._pull = _CURIOSITY_IN_SEARCH * self._scale

    def caution(self, remoteness: Table) -> Table:
        return (-_CAUTION * self._scale * np.clip(remoteness - _NEAR, 0, 1)).astype(np.float32)

    def curiosity(self, remoteness: Table, gain: float) -> Table:
        return (gain * self._pull * np.minimum(remoteness, 1)).astype(np.float32)

    def curious_share(self, steps: int) -> float:
        """Return the share of episodes that should explore."""
        patience = _SEARCH_STEPS if self.searching else _CURIOUS_STEPS
        return (patience / max(steps, patience)) ** 2


def _is_aimless(seen: Experience, model: Model, actions: Array) -> bool:
    if (seen.outcome == Outcome.GOAL).any():
        return False
    if seen.ended.any() and np.median(seen.reward) > 0:
        return False  # Staying alive is what pays.
    _, rewards = model.predict(model.coordinates.of(seen.state), model.motion.given(actions))
    best = rewards.max(axis=1)
    at_start = np.median(best[seen.first > 0] if seen.first.any() else best)
    return bool(best.max() - at_start <= _NO_GAIN * np.ptp(model.reward_range))


def _reward_scale(seen: Experience, horizon: float) -> float:
    """Return the size of a difference in reward, per step, that matters in this task."""
    ended, running = seen.reward[seen.ended], seen.reward[~seen.ended]
    sizes = [np.ptp(running)] if len(running) else []
    if len(ended):
        sizes += [np.abs(ended).max() / horizon, abs(np.median(seen.reward))]
    return float(max(sizes) or np.abs(seen.reward).max() or 1.0)


def _cost_of_delay(seen: Experience, horizon: float) -> float:
    """Return what putting off a known goal by a step loses; more curiosity would never arrive."""
    goals, running = seen.reward[seen.outcome == Outcome.GOAL], seen.reward[~seen.ended]
    if not len(goals) or not len(running):
        return np.inf
    return float(abs(goals.max() / horizon - running.max()))
