"""How well a learner's model predicts motion that it was not fitted to."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nsl_ros.errors import NslError
from nsl_ros.learning.learner import Model
from nsl_ros.learning.planner.history import MAX_DELAY
from nsl_ros.runs import records
from nsl_ros.runs.catalog import make_learner
from nsl_ros.runs.folder import SavedRun
from nsl_ros.runs.records import Rows
from nsl_ros.runs.stretches import delay_beyond, difference, states_of, stretches
from nsl_ros.task import Array, Task

_MOST_ROWS, _FEWEST_ROWS = 2500, 60
_HELD_OUT = 0.2
_AHEAD_SECONDS, _STEPS_AHEAD = 0.5, (3, 25)
_MOST_SHOWN = 200  # steps
_LARGEST = 1e30
_AT_LIMIT = 0.02  # of an action's range


class Forecasts(NamedTuple):
    """A held-out stretch of motion, and forecasts that start from it at even intervals."""

    measured: Array  # by step and variable
    starts: NDArray[np.int_]  # the step that each forecast starts from
    predicted: Array  # by forecast, step ahead and variable


@dataclasses.dataclass(frozen=True)
class Health:
    """Each array has a number for each state variable, in its own unit.

    An error is the root of the mean square. It can be set against the `motion`, which is the error
    of taking the variable to stand still.
    """

    task: Task
    fitted: int  # steps
    tested: int
    steps_ahead: int
    step_error: Array
    step_motion: Array
    ahead_error: Array
    ahead_motion: Array
    noise: Array  # of the sensor
    delay: float  # in periods
    delay_is_too_long: bool
    hidden: tuple[str, ...]  # what the model added to the state
    at_limits: dict[str, float]  # for each action that has a range, its share of the tested steps
    forecasts: Forecasts

    @property
    def misses(self) -> Array:
        """The error of a step, as a share of the motion in it."""
        return _share(self.step_error, self.step_motion)

    @property
    def noisiness(self) -> Array:
        """The part of `misses` that the two readings of a step alone would cause."""
        return _share(math.sqrt(2) * self.noise, self.step_motion)

    @property
    def drifts(self) -> Array:
        """The error of a forecast's last step, as a share of the motion up to it."""
        return _share(self.ahead_error, self.ahead_motion)

    @property
    def delay_in_words(self) -> str:
        return "over " * self.delay_is_too_long + f"{1000 * self.delay * self.task.period:,.0f} ms"

    def summary(self) -> str:
        task, worst = self.task, int(self.misses.argmax())
        parts = [
            f"on {self.tested:,} held-out steps it misses at most {self.misses[worst]:.0%} of a"
            f" step's motion (in {task.state_names[worst]}), and {self.drifts.max():.0%} over"
            f" {self.steps_ahead * task.period:.2g} s",
            f"the delay is {self.delay_in_words}",
        ]
        if self.hidden:
            parts.append(f"it added {', '.join(self.hidden)} to the state")
        if self.at_limits:
            name, share = max(self.at_limits.items(), key=lambda pair: pair[1])
            parts.append(f"{name} is at a limit {share:.0%} of the time")
        return "; ".join(parts) + "."


def examine(saved: SavedRun) -> Health | None:
    """Fit a new model to the record but for its last fifth, and test it on that fifth.

    Return None for a learner with no model, or a record that is too short to tell.
    """
    task = saved.task
    rows = np.array(saved.transitions()[-_MOST_ROWS:])
    if len(rows) < _FEWEST_ROWS:
        rows = np.array(saved.inherited()[-_MOST_ROWS:])
    cut = round((1 - _HELD_OUT) * len(rows))
    every, tested = stretches(rows), stretches(rows[cut:])
    if len(rows) < _FEWEST_ROWS or not tested:
        return None
    steps = records.with_next_actions(records.unpack(rows[:cut]))
    taught = [(s.transition, after) for _, s, after in steps if records.teaches(s.transition)]
    try:
        model = make_learner(task, saved.settings).fit_model(taught)
    except NslError:
        return None
    if model is None:
        return None
    wanted = np.clip(round(_AHEAD_SECONDS / task.period), *_STEPS_AHEAD)
    longest = max(tested, key=len)
    ahead = int(min(wanted, len(longest)))
    singles = [_errors(task, model, stretch, 1) for stretch in tested]
    lasts = [_errors(task, model, stretch, ahead) for stretch in tested if len(stretch) >= ahead]

    def motion(steps: int) -> Array:
        """Take the whole record's if that is more: a plant that has come to rest has none."""
        sizes = (_size([_changes(task, own, steps) for own in part]) for part in (every, tested))
        return np.maximum(*sizes)

    longer = delay_beyond(task, every, MAX_DELAY)  # the model looks only a little past its limit
    return Health(
        task=task,
        fitted=len(taught),
        tested=sum(map(len, tested)),
        steps_ahead=ahead,
        step_error=_size(singles),
        step_motion=motion(1),
        ahead_error=_size(lasts),
        ahead_motion=motion(ahead),
        noise=_sensor_noise(singles),
        delay=longer or model.delay,
        delay_is_too_long=bool(longer) or model.delay_is_too_long,
        hidden=model.hidden,
        at_limits=_at_limits(task, rows[cut:]["applied"]),
        forecasts=_forecasts(model, longest[:_MOST_SHOWN], ahead),
    )


def _changes(task: Task, stretch: Rows, steps: int) -> Array:
    states = states_of(stretch)
    return difference(task, states[steps:], states[:-steps])


def _errors(task: Task, model: Model, stretch: Rows, steps: int) -> Array:
    """Return the error at the end of a forecast from each state that has enough steps after it."""
    states = states_of(stretch)
    starts = np.arange(len(states) - steps)
    predicted = _predict(model, stretch, starts, steps)
    return difference(task, states[steps:], predicted[:, -1])


def _forecasts(model: Model, stretch: Rows, steps: int) -> Forecasts:
    states = states_of(stretch)
    starts = np.arange(0, len(states) - steps, steps)
    return Forecasts(states, starts, _predict(model, stretch, starts, steps))


def _predict(model: Model, stretch: Rows, starts: NDArray[np.int_], steps: int) -> Array:
    """A step is put in front, since the command that was in force before may still act."""
    states = np.vstack([stretch["state"][:1], states_of(stretch)])
    actions = np.vstack([stretch["previous"][:1], stretch["applied"]])
    with np.errstate(all="ignore"):  # a poor model may run away
        predicted = model.forecast(states, actions, starts + 1, steps)
    return np.clip(np.nan_to_num(predicted, nan=_LARGEST), -_LARGEST, _LARGEST)


def _size(parts: list[Array]) -> Array:
    sizes: Array = np.sqrt(np.mean(np.vstack(parts) ** 2, axis=0))
    return sizes


def _sensor_noise(errors: list[Array]) -> Array:
    """A reading that is too high makes one error positive and the next negative."""
    products = np.vstack([own[1:] * own[:-1] for own in errors])
    variances = -products.sum(axis=0) / max(len(products), 1)
    deviations: Array = np.sqrt(np.maximum(variances, 0))
    return deviations


def _at_limits(task: Task, applied: Array) -> dict[str, float]:
    return {
        action.name: float(np.mean(np.minimum(own - action.low, action.high - own) <= margin))
        for action, own in zip(task.action, applied.T, strict=True)
        if not action.values and (margin := _AT_LIMIT * (action.high - action.low))
    }


def _share(part: Array, whole: Array) -> Array:
    """A variable that never moves has nothing to miss."""
    return np.divide(part, whole, out=np.zeros_like(part), where=whole > 0)
