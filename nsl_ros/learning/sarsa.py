"""Neural Sarsa Learning (Derhami and Mehrabi, 2011), and Främling's baseline.

Q(s, a) = ψ(a) · W φ(s), where φ are the state's normalised radial basis functions and ψ the
action's code. Since a normalised product of Gaussians factorises, this is the paper's single
network over (state, action), with its weights held as a matrix.
"""

import math

import numpy as np

from nsl_ros.errors import Diverged, NslError
from nsl_ros.learning import softmax
from nsl_ros.learning.action_code import ActionCode
from nsl_ros.learning.learner import Arrays, Learner
from nsl_ros.learning.rbf import Axis, Grid
from nsl_ros.learning.sarsa_settings import MAX_WEIGHTS, SarsaSettings
from nsl_ros.learning.schedule import Schedule
from nsl_ros.task import TERMINAL, Array, Task, Transition, Variable, Vector

DEFAULT_DISCOUNT = 0.99
_UNDERFLOW = 1e-200
_DIVERGED = 1e50
_BATCH_SIZE = 2**22  # numbers in a block of features

# A state, its units' heights, their sum, and each choice's Q times that sum.
_Evaluation = tuple[Vector, Array, float, list[float]]


class Sarsa(Learner):
    """On-line linear Sarsa with softmax. `action_as_input` is true for NSL."""

    def __init__(
        self,
        task: Task,
        settings: SarsaSettings,
        discount: float | None = None,
        action_as_input: bool = True,
    ) -> None:
        self._settings = settings
        self.discount = DEFAULT_DISCOUNT if discount is None else discount
        spans = [_span(variable) for variable in task.state]
        centres = _centres(task, settings)
        self._code = ActionCode(task.action, centres[len(spans) :], settings.width, action_as_input)
        size = math.prod(centres[: len(spans)]) * self._code.size
        if size > MAX_WEIGHTS:
            raise NslError(
                f"sarsa.centres gives this task {size:,} weights; the limit is {MAX_WEIGHTS:,}"
            )
        self._grid = Grid(
            [Axis(*span, k, settings.width) for span, k in zip(spans, centres, strict=False)]
        )
        self._angles = [(i, *spans[i]) for i, variable in enumerate(task.state) if variable.angle]
        # A last row of ones makes the product that gives Q give the normalising sum as well.
        self._table = np.zeros((self._code.size + 1, len(self._grid)))
        self._table[-1] = 1.0
        self.weights = self._table[:-1]
        self._flat_weights = self.weights.reshape(-1)  # a view
        self._codes = self._code.features(self._code.choices)
        self._mix = np.zeros((len(self._codes) + 1, len(self._table)))
        self._mix[:-1, :-1] = self._codes
        self._mix[-1, -1] = 1.0
        self._known = {
            choice: (index, self._codes[index], self._codes[index, :, None])
            for index, choice in enumerate(self._code.choices)
        }
        self.schedule = Schedule(settings)
        self._random = np.random.default_rng(0)
        self._drawn: list[float] = []
        self._before = self._latest = self._evaluate(tuple(low for low, _ in spans))
        self._latest_is_current = False

    @property
    def has_policy(self) -> bool:
        return bool(self.weights.any())

    def begin_episode(self, random: np.random.Generator, learning: bool) -> None:
        self._random, self._drawn = random, []
        if learning:
            self.schedule.advance()
        self.temperature = self.schedule.temperature

    def act(self, state: Vector, previous: Vector) -> Vector:
        self._before = self._latest
        _, _, total, scaled_values = self._latest = self._evaluate(state)
        self._latest_is_current = True
        index = softmax.draw(scaled_values, self.schedule.temperature * total, self._uniform())
        choice = self._code.choices[index]
        return self._code.scatter(choice, self._uniform) if self._code.continuous else choice

    def observe(self, transition: Transition, next_action: Vector) -> None:
        """δ = r + γ Q(s′, a′) − Q(s, a), then w += η δ φ(s, a): equations 17 and 20."""
        state, action, target, next_state, outcome, _ = transition
        if outcome not in TERMINAL:
            target += self.discount * self._value(next_state, next_action)
        # `act` has seen this state one step ago: its heights still hold, but its values do not.
        _, heights, total, _ = self._before if self._before[0] is state else self._evaluate(state)
        gradient = (self._known.get(action) or self._encode(action))[2].dot(heights[None]).ravel()
        self.td_error = error = target - float(self._flat_weights.dot(gradient)) / total
        change = self.schedule.step_size * error
        if not -_DIVERGED < change < _DIVERGED:
            raise Diverged("the values have diverged; lower sarsa.step_size")
        self._flat_weights += gradient.dot(change / total)  # quicker than *, on so few numbers
        self._latest_is_current = False

    def greedy(self, state: Vector, previous: Vector) -> Vector:
        values = self._evaluate(state)[3]
        return self._code.choices[values.index(max(values))]

    def values(self, states: Array) -> tuple[Array, Array]:
        blocks = np.array_split(states, 1 + len(states) * len(self._grid) // _BATCH_SIZE)
        q = np.concatenate([self.action_values(block) for block in blocks])
        return q.max(axis=1), np.array(self._code.choices)[q.argmax(axis=1)]

    def action_values(self, states: Array) -> Array:
        """Return Q with a row for each state and a column for each choice of action."""
        if self._angles:
            states = np.array([self._within_turn(state) for state in map(tuple, states.tolist())])
        q: Array = self._grid.features(states) @ self.weights.T @ self._codes.T
        return q

    def save(self) -> Arrays:
        return {"weights": self.weights.copy(), "episode": np.array(self.schedule.episode)}

    def restore(self, arrays: Arrays) -> None:
        if arrays["weights"].shape != self.weights.shape:
            raise NslError(
                f"it has {arrays['weights'].size} weights where sarsa.centres and the learner "
                f"give {self.weights.size}"
            )
        self.weights[:] = arrays["weights"]
        self.schedule = Schedule(self._settings, int(arrays["episode"]))
        self._latest_is_current = False

    def _uniform(self) -> float:
        """The generator's own sequence, in blocks: a call for each number costs far more."""
        if not self._drawn:
            self._drawn = self._random.random(64).tolist()[::-1]
        return self._drawn.pop()

    def _evaluate(self, state: Vector) -> _Evaluation:
        point = self._within_turn(state) if self._angles else state
        heights = self._grid.heights(point)
        values = self._mix.dot(self._table.dot(heights)).tolist()
        if values[-1] < _UNDERFLOW:
            heights = self._grid.features(np.array([point]))[0]
            values = self._mix.dot(self._table.dot(heights)).tolist()
        return state, heights, values.pop(), values

    def _value(self, state: Vector, action: Vector) -> float:
        fresh = self._latest_is_current and self._latest[0] is state
        _, heights, total, scaled_values = self._latest if fresh else self._evaluate(state)
        index, code, _ = self._known.get(action) or self._encode(action)
        if index < 0:
            return float(code.dot(self.weights.dot(heights))) / total
        return scaled_values[index] / total

    def _encode(self, action: Vector) -> tuple[int, Array, Array]:
        code = self._code.features([action])[0]
        return -1, code, code[:, None]

    def _within_turn(self, state: Vector) -> Vector:
        for i, low, high in self._angles:
            if not low <= state[i] <= high:
                start = (low + high) / 2 - math.pi
                state = (*state[:i], (state[i] - start) % math.tau + start, *state[i + 1 :])
        return state


def _span(variable: Variable) -> tuple[float, float]:
    if variable.span is None:
        raise NslError(
            f"the network needs a range for {variable.name}, which has {variable.low:g} to "
            f"{variable.high:g}: set bounds.{variable.name}=[LOW, HIGH], or use the planner"
        )
    return variable.span


def _centres(task: Task, settings: SarsaSettings) -> tuple[int, ...]:
    inputs = task.state_names + task.action_names
    if len(settings.centres) == 1:
        return settings.centres * len(inputs)
    if len(settings.centres) != len(inputs):
        raise NslError(
            f"sarsa.centres has {len(settings.centres)} numbers; it needs one, "
            f"or one for each of {', '.join(inputs)}"
        )
    return settings.centres
