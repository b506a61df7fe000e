"""Experience in the model's own variables, ready to be fitted.

Every fit takes one more input, which says whether a row was inherited from another run. Its weight
is learned like any other, so rows from the same plant are pooled with this run's, and rows from a
plant that differs only lend their shape.
"""

from collections.abc import Callable

import numpy as np

from nsl_ros.learning.planner.actions import action_features
from nsl_ros.learning.planner.experience import Experience, Indices, Mask
from nsl_ros.learning.planner.model.coordinates import Coordinates
from nsl_ros.learning.planner.model.walls import find_walls
from nsl_ros.learning.planner.regression.basis import spread_out
from nsl_ros.learning.planner.regression.gaussian_process import spread
from nsl_ros.task import Array, Outcome, Task

FEWEST_ROWS = 8
# The gain in log likelihood that counts as proof.
CONVINCING = 10.0
NO_DELAY = np.zeros(2)
_DELAYS = np.linspace(0, 1, 11)
_SAMPLE, _NOISE_SAMPLE = 200, 1000


class Dataset:
    def __init__(self, task: Task, seen: Experience, coordinates: Coordinates) -> None:
        self.task, self.seen, self.coordinates = task, seen, coordinates
        self.start, self.end = coordinates.of(seen.state), coordinates.of(seen.next_state)
        self.change = coordinates.difference(self.end, self.start)
        self.action = action_features(task, seen.action)
        self.previous = action_features(task, seen.previous)
        self.walls, self.clipped = find_walls(task, coordinates, self.start, self.end)
        # A failing step may hold a crash, or a guard's braking.
        self.sound = seen.outcome != Outcome.FAILURE

    def inputs(self, points: Array, delay: Array) -> Array:
        """A delayed action is in force for only the rest of its period, so the two are mixed."""
        late = delay[self.seen.inherited.astype(int), None]
        action = (1 - late) * self.action + late * self.previous
        return np.column_stack([self.coordinates.features(points), action, self.seen.inherited])

    def best_delay(self, rows: Indices, delay: Array, cost: Callable[[Array], float]) -> Array:
        """Return each run's likeliest delay. `cost` is minus the log likelihood of the inputs."""
        delay = delay.copy()
        runs = np.unique(self.seen.inherited[rows]).astype(int)
        for run in runs:
            costs = []
            for tried in _DELAYS:
                delay[run] = tried
                costs.append(cost(self.inputs(self.start, delay)[rows]))
            best = int(np.argmin(costs))
            delay[run] = _DELAYS[best] if costs[best] < costs[0] - CONVINCING else 0.0
        if 0 not in runs:
            delay[0] = delay[1]
        return delay

    def disturbance(self, errors: Array, rows: Indices) -> Array:
        """Return the standard deviation of the part of these rows' errors that lasts.

        A sensor's noise is undone by the next reading, so it is absent from the sum of two errors
        in a row: that sum has variance 2 q + 2 s where one error has q + 2 s.
        """
        pairs = rows[:-1][(np.diff(rows) == 1) & self.seen.continues[rows[1:]]][-_NOISE_SAMPLE:]
        if len(pairs) < FEWEST_ROWS:
            return np.zeros(errors.shape[1])
        one, two = (spread(x) ** 2 for x in (errors[pairs], errors[pairs] + errors[pairs + 1]))
        deviations: Array = np.sqrt(np.clip(two - one, 0, one))
        return deviations


def unless_too_few(wanted: Mask) -> Indices:
    """Return the numbers of the wanted rows, or else of all."""
    return np.flatnonzero(wanted) if wanted.sum() >= FEWEST_ROWS else np.arange(len(wanted))


def prior_sample(inputs: Array, random: np.random.Generator) -> Indices:
    """Choose the rows that a prior is fitted to; each run gets an equal share."""
    runs = [np.flatnonzero(inputs[:, -1] == run) for run in np.unique(inputs[:, -1])]
    share = _SAMPLE // len(runs)
    return np.concatenate([rows[spread_out(inputs[rows], share, random)] for rows in runs])
