"""From experience to a model.

Every fit takes one more input, which says whether a row was inherited from another run. Its width
is learned like any other, so rows from the same plant are pooled with this run's, and rows from a
plant that differs only lend their shape.
"""

import dataclasses

import numpy as np

from nsl_ros.learning.planner.actions import action_features
from nsl_ros.learning.planner.basis import spread_out
from nsl_ros.learning.planner.coordinates import Coordinates
from nsl_ros.learning.planner.ends import Events, fit_events
from nsl_ros.learning.planner.limits import find_limits
from nsl_ros.learning.planner.memory import OWN_RUN, Experience, Indices, Mask
from nsl_ros.learning.planner.model import Model
from nsl_ros.learning.planner.network import Network
from nsl_ros.learning.planner.patch import recover_patch
from nsl_ros.learning.planner.regression import Regression, spread
from nsl_ros.task import Array, Outcome, Task

_SAMPLE = 200
_FEWEST_ROWS = 8
_DELAYS = np.linspace(0, 1, 11)
# The gain in log likelihood that counts as proof.
_CONVINCING = 10.0
# Rewards this many times the range of the others below them are fines.
_FINE = 3


def fit_model(
    task: Task,
    seen: Experience,
    coordinates: Coordinates,
    delay: Array,
    random: np.random.Generator,
) -> Model:
    """`delay` is the last estimate of `Model.delay`, from which the new one is sought."""
    fitter = _Fitter(task, seen, coordinates, random)
    limits, stops, clipped = find_limits(task, coordinates, fitter.start, fitter.end)
    # A failing step may hold a crash, or a guard's braking.
    smooth = _unless_too_few(~clipped & (seen.outcome != Outcome.FAILURE))
    fined = _fined(seen)
    running = _unless_too_few(~seen.ended & ~fined)
    changes, delay = fitter.changes(smooth, delay)
    reward, squared = fitter.reward(running)
    motion = Network.side_by_side([*changes, reward])
    # A model with no ends or noise yet, whose errors tell what those are.
    model = Model(
        coordinates=coordinates,
        motion=motion.given(OWN_RUN),
        ends=Network.constant(0, 0.0),
        fines=Network.constant(0, 0.0),
        limits=limits,
        stops=stops,
        reward_range=_reward_range(seen.reward[running]),
        squared=np.array(squared),
        noise=np.zeros(len(coordinates)),
        delay=delay,
    )
    arrivals = model.confine(fitter.start + motion(fitter.inputs(fitter.start, delay))[:, :-1])
    rewards = model.rewards(motion(fitter.inputs(fitter.start, np.zeros(2)))[:, -1])
    errors = coordinates.difference(fitter.end, arrivals)
    noise = _disturbance(errors[smooth], fitter.start[smooth], fitter.end[smooth])
    goal, failure = seen.outcome == Outcome.GOAL, seen.outcome == Outcome.FAILURE
    surplus, usual_error = seen.reward - rewards, errors[smooth].std(axis=0)
    events = Events(seen, goal, failure, arrivals, fitter.action, surplus, usual_error)
    ends = fit_events(events, model, random)
    # One fine alone may be a glitch. If it is not, it will come again.
    fined &= fined.sum() > 1
    fines = fit_events(events._replace(goal=np.zeros_like(goal), failure=fined), model, random)
    return dataclasses.replace(model, ends=ends, fines=fines, noise=noise)


class _Fitter:
    def __init__(
        self, task: Task, seen: Experience, coordinates: Coordinates, random: np.random.Generator
    ) -> None:
        self._seen, self._coordinates, self._random = seen, coordinates, random
        self.start, self.end = coordinates.of(seen.state), coordinates.of(seen.next_state)
        self.action = action_features(task, seen.action)
        self._previous = action_features(task, seen.previous)

    def inputs(self, points: Array, delay: Array) -> Array:
        """A delayed action is in force for only the rest of its period, so the two are mixed."""
        late = delay[self._seen.inherited.astype(int), None]
        action = (1 - late) * self.action + late * self._previous
        return np.column_stack([self._coordinates.features(points), action, self._seen.inherited])

    def changes(self, rows: Indices, delay: Array) -> tuple[list[Network], Array]:
        """Return a network for each variable's change, and the delay."""
        targets = self._coordinates.difference(self.end, self.start)[rows].T
        inputs = self.inputs(self.start, delay)[rows]
        sample = self._sample(inputs)
        for _ in range(2):
            fits = [Regression(inputs, target, sample, robust=True) for target in targets]
            before, delay = delay, self._best_delay(fits, rows, delay)
            inputs = self.inputs(self.start, delay)[rows]
            if np.abs(delay - before).max() < 0.25:
                break
        return [fit.fit(inputs, self._random) for fit in fits], delay

    def reward(self, rows: Indices) -> tuple[Network, bool]:
        """Fit the reward to the state before the step or after it, whichever explains it.

        Plans use it on the state before. That pays each reward one step late, which changes no
        choice. Also return `Model.squared`.
        """
        targets = self._seen.reward[rows]
        before, after = (self.inputs(at, np.zeros(2))[rows] for at in (self.start, self.end))
        # With the reward as a coordinate, the sample takes in the rare ones.
        scaled = 4 * targets / (np.ptp(targets) or 1)
        sample = self._sample(np.column_stack([scaled - scaled.mean(), before]))
        fit, inputs = Regression(before, targets, sample), before
        # A step that ends the episode has no next one to be paid in.
        if not self._seen.ended[rows].any():
            other = Regression(after, targets, sample)
            if other.cost < fit.cost - _CONVINCING:
                fit, inputs = other, after
        if targets.max() < 0 and not fit.constant:
            # A distance has a sharp tip just where it matters most, but its square is smooth.
            squared = Regression(inputs, -(targets**2), sample)
            if squared.cost - np.log(-2 * targets[sample]).sum() < fit.cost - _CONVINCING:
                return squared.fit(inputs, self._random), True
        network, features = fit.fit(inputs, self._random), len(self._coordinates.owner)
        return recover_patch(network, inputs, targets, features, self._random), False

    def _sample(self, inputs: Array) -> Indices:
        """Choose the rows that priors are fitted to; each run gets an equal share."""
        runs = [np.flatnonzero(inputs[:, -1] == run) for run in np.unique(inputs[:, -1])]
        share = _SAMPLE // len(runs)
        chosen = [rows[spread_out(inputs[rows], share, self._random)] for rows in runs]
        return np.concatenate(chosen)

    def _best_delay(self, fits: list[Regression], rows: Indices, delay: Array) -> Array:
        delay = delay.copy()
        runs = np.unique(self._seen.inherited[rows]).astype(int)
        for run in runs:
            costs = []
            for tried in _DELAYS:
                delay[run] = tried
                inputs = self.inputs(self.start, delay)[rows]
                costs.append(sum(fit.surprise(inputs) for fit in fits))
            best = int(np.argmin(costs))
            delay[run] = _DELAYS[best] if costs[best] < costs[0] - _CONVINCING else 0.0
        if 0 not in runs:
            delay[0] = delay[1]
        return delay


def _unless_too_few(wanted: Mask) -> Indices:
    return np.flatnonzero(wanted) if wanted.sum() >= _FEWEST_ROWS else np.arange(len(wanted))


def _fined(seen: Experience) -> Mask:
    """Mark the rows with a sudden large cost, around which a smooth fit would ring."""
    none = np.zeros(len(seen.reward), dtype=bool)
    ordered = np.sort(seen.reward[~seen.ended])
    gaps = np.diff(ordered[: len(ordered) // 2])
    wide = np.flatnonzero(gaps > _FINE * (ordered[-1:] - ordered[1 : len(gaps) + 1]))
    if len(ordered) < 2 * _FEWEST_ROWS or not len(wide):
        return none
    fined: Mask = ~seen.ended & (seen.reward <= ordered[wide[-1]])
    # If episodes start there, it is the other rows that are special.
    return none if 2 * np.sum(fined * seen.first) > seen.first.sum() else fined


def _reward_range(rewards: Array) -> Array:
    """Let predictions pass the extremes seen by a little, unless those are common."""
    low, nearly_low, nearly_high, high = np.quantile(rewards, [0, 0.1, 0.9, 1])
    room = np.minimum([nearly_low - low, high - nearly_high], 0.1 * (high - low))
    return np.array([low - room[0], high + room[1]])


def _disturbance(errors: Array, start: Array, end: Array) -> Array:
    """Return the standard deviation of the part of the errors that lasts.

    A sensor's noise is undone by the next reading, so it is absent from the sum of two errors in a
    row: that sum has variance 2 q + 2 s where one error has q + 2 s.
    """
    pairs = np.flatnonzero((end[:-1] == start[1:]).all(axis=1))[-5 * _SAMPLE :]
    if len(pairs) < _FEWEST_ROWS:
        return np.zeros(errors.shape[1])
    one, two = (spread(x) ** 2 for x in (errors[pairs], errors[pairs] + errors[pairs + 1]))
    deviations: Array = np.sqrt(np.clip(two - one, 0, one))
    return deviations
