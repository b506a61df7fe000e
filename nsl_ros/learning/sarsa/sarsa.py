"""Neural Sarsa Learning (Derhami and Mehrabi, 2011), and Främling's baseline.

With `sarsa.replay` at 0 this is the paper's method alone. Otherwise `Replay` trains the same
network, and an `Explorer` draws from the same softmax.
"""

from collections.abc import Collection, Iterable

import numpy as np

from nsl_ros.errors import Diverged, NslError
from nsl_ros.learning.envelope import confine, narrowed, share_by_time
from nsl_ros.learning.learner import Arrays, Learner
from nsl_ros.learning.sarsa import softmax
from nsl_ros.learning.sarsa.action_code import COARSE_LEVELS, FINE_LEVELS, ActionCode
from nsl_ros.learning.sarsa.exploration import Explorer
from nsl_ros.learning.sarsa.inputs import InputFitter, declared_inputs
from nsl_ros.learning.sarsa.network import Evaluation, Network
from nsl_ros.learning.sarsa.replay import Replay, beat_of
from nsl_ros.learning.sarsa.schedule import Schedule
from nsl_ros.learning.sarsa.settings import SarsaSettings
from nsl_ros.task import TERMINAL, Array, Task, Transition, Vector

DEFAULT_DISCOUNT = 0.99  # with replay, for each beat
_DIVERGED = 1e50
_NOT_EVALUATED: Evaluation = ((), np.empty(0), 1.0, [0.0])
# Where no centres are given, the state gets this many units, or fewer to keep to the weights.
_UNITS, _WEIGHTS = 1500, 20_000
_FEW_ACTIONS = 3  # variables, which then get three centres each and not two


class Sarsa(Learner):
    """Linear Sarsa with softmax. `action_as_input` is true for NSL.

    The centres of a state variable that is named in `fixed` always span its declared range.
    """

    def __init__(
        self,
        task: Task,
        settings: SarsaSettings,
        discount: float | None = None,
        action_as_input: bool = True,
        fixed: Collection[str] = (),
    ) -> None:
        self._task = task
        self._settings = settings = settings.completed(task)
        assert settings.width is not None
        beat = beat_of(task) if settings.replay else 1
        self.discount = DEFAULT_DISCOUNT ** (1 / beat) if discount is None else discount
        on_state, on_action = _centres(task, settings)
        has_targets = any(action.position for action in task.action)  # each level is a pose
        levels = FINE_LEVELS if settings.centres or has_targets else COARSE_LEVELS
        self._code = code = ActionCode(
            task.action, on_action, settings.width, action_as_input, levels
        )
        self._known = code.known  # saves the paper's short step two calls
        self._replay: Replay | None = None
        if settings.replay:
            fixed = fixed if settings.fit_inputs else task.state_names
            fitter = InputFitter(task, on_state, min(_UNITS, _WEIGHTS // code.size), fixed)
            self._network = Network(fitter.first(), code, settings.width, factored=True)
            self._replay = Replay(task, settings, self.discount, self._network, fitter)
        else:
            inputs = declared_inputs(task, on_state)
            self._network = Network(inputs, code, settings.width, factored=False)
        self.schedule = Schedule(settings)
        self._explorer = Explorer(settings.persistence, beat)
        self._learning = True
        self._random = np.random.default_rng(0)
        self._drawn: list[float] = []
        self._steps_driven = 0  # counted until the soft start is over
        self._is_soft = task.is_robot
        self._before = self._latest = _NOT_EVALUATED
        self._latest_is_current = False

    @property
    def weights(self) -> Array:
        return self._network.weights

    @property
    def greedy_network(self) -> Network:
        return self._replay.average if self._replay else self._network

    @property
    def has_policy(self) -> bool:
        return bool(self.greedy_network.weights.any())

    def begin_episode(self, random: np.random.Generator, learning: bool) -> None:
        self._random, self._drawn, self._learning = random, [], learning
        if learning:
            self.schedule.advance()
        self.temperature = self.schedule.temperature
        if self._replay:
            self._replay.memory.interrupt()
            self._explorer.begin_episode()

    def act(self, state: Vector, previous: Vector) -> Vector:
        self._before = self._latest
        _, _, total, scaled_values = self._latest = self._network.evaluate(state)
        self._latest_is_current = True
        if self._replay:
            action = self._code.choices[self._explore(self._replay, np.array(scaled_values))]
        else:
            index = softmax.draw(scaled_values, self.schedule.temperature * total, self._uniform())
            action = self._code.choices[index]
            if self._code.continuous:
                action = self._code.scatter(action, self._uniform)
        return self._softened(action, previous) if self._is_soft else action

    def observe(self, transition: Transition, next_action: Vector) -> None:
        """δ = r + γ Q(s′, a′) − Q(s, a), then w += η δ φ(s, a): equations 17 and 20."""
        if self._replay:
            transition = self._replay_after(self._replay, transition)
            if not self.schedule.step_size:
                return
        state, action, target, next_state, outcome, _ = transition
        network = self._network
        if outcome not in TERMINAL:
            target += self.discount * self._value(next_state, next_action)
        # `act` has seen this state one step ago: its heights still hold, but its values do not.
        _, heights, total, _ = self._before if self._before[0] is state else network.evaluate(state)
        gradient = (
            (self._known.get(action) or self._code.look_up(action))[2].dot(heights[None]).ravel()
        )
        self.td_error = error = target - float(network.flat_weights.dot(gradient)) / total
        change = self.schedule.step_size * error
        if not -_DIVERGED < change < _DIVERGED:
            raise Diverged("the values have diverged; lower sarsa.step_size")
        network.flat_weights += gradient.dot(change / total)  # quicker than *, on so few numbers
        self._latest_is_current = False

    def absorb(self, transitions: Iterable[tuple[Transition, Vector]]) -> None:
        if not self._replay:
            super().absorb(transitions)
            return
        beats = sum(self._replay.remember(transition) for transition, _ in transitions)
        self._replay.catch_up(beats, self._random)
        self._adopt(self._replay.network)

    def greedy(self, state: Vector, previous: Vector) -> Vector:
        values = self.greedy_network.evaluate(state)[3]
        return self._code.choices[values.index(max(values))]

    def values(self, states: Array) -> tuple[Array, Array]:
        q = self.action_values(states)
        return q.max(axis=1), np.array(self._code.choices)[q.argmax(axis=1)]

    def action_values(self, states: Array) -> Array:
        """Return Q with a row for each state and a column for each choice of action."""
        q = self.greedy_network.action_values(states)
        return self._replay.offset + self._replay.unit * q if self._replay else q

    def save(self) -> Arrays:
        arrays = {"weights": self.weights.copy(), "episode": np.array(self.schedule.episode)}
        if self._is_soft:
            arrays["steps_driven"] = np.array(self._steps_driven)
        if self._replay:
            arrays.update(self._replay.save(), gap=np.array(self._explorer.gap))
        return arrays

    def restore(self, arrays: Arrays) -> None:
        if ("memory" in arrays) != bool(self._replay):
            kind = "without replay; set sarsa.replay=0" if self._replay else "with sarsa.replay"
            raise NslError(f"it learned {kind}")
        if self._replay:
            self._replay.restore(arrays)
            self._explorer.gap = float(arrays["gap"])
            self._network = self._replay.network
        self._network.load(arrays["weights"])
        self.schedule = Schedule(self._settings, int(arrays["episode"]))
        self._is_soft = self._task.is_robot and "steps_driven" in arrays
        self._steps_driven = int(arrays.get("steps_driven", 0))
        self._forget_evaluations()

    def inherit(self, arrays: Arrays) -> None:
        self.restore(arrays)
        self._is_soft, self._steps_driven = self._task.is_robot, 0
        if self._replay:
            self._replay.memory.inherited = len(self._replay.memory)

    def _explore(self, replay: Replay, values: Array) -> int:
        boldness, unit = replay.boldness, replay.unit
        if self._settings.temperature is None:
            usual = self._explorer.temperature(values, boldness, self._learning)
            self.temperature = unit * usual * (1 if self._settings.centres else replay.warmth)
        return self._explorer.draw(values, self.temperature / unit, boldness, self._random)

    def _softened(self, action: Vector, previous: Vector) -> Vector:
        share = share_by_time(self._task, self._steps_driven)
        self._steps_driven += 1
        self._is_soft = share < 1
        return confine(narrowed(self._task, share), action, previous)

    def _replay_after(self, replay: Replay, transition: Transition) -> Transition:
        """Remember a step, and learn. Return it in the network's units, for the paper's update."""
        if replay.remember(transition):
            if (error := replay.learn(self._random)) is not None:
                self.td_error, self._latest_is_current = error, False
            self._adopt(replay.network)
        if not self.schedule.step_size:
            return transition
        onward = 0 if transition.outcome in TERMINAL else self.discount
        reward = (transition.reward - (1 - onward) * replay.offset) / replay.unit
        return transition._replace(reward=reward)

    def _adopt(self, network: Network) -> None:
        if network is not self._network:
            self._network = network
            self._forget_evaluations()

    def _forget_evaluations(self) -> None:
        self._before = self._latest = _NOT_EVALUATED
        self._latest_is_current = False

    def _uniform(self) -> float:
        """The generator's own sequence, in blocks: a call for each number costs far more."""
        if not self._drawn:
            self._drawn = self._random.random(64).tolist()[::-1]
        return self._drawn.pop()

    def _value(self, state: Vector, action: Vector) -> float:
        fresh = self._latest_is_current and self._latest[0] is state
        _, heights, total, scaled_values = self._latest if fresh else self._network.evaluate(state)
        index, code, _ = self._known.get(action) or self._code.look_up(action)
        if index < 0:
            return float(code.dot(self.weights.dot(heights))) / total
        return scaled_values[index] / total


def _centres(task: Task, settings: SarsaSettings) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return the counts on the state's variables, unless the data decide, and on the action's."""
    centres, names = settings.centres, task.state_names + task.action_names
    if not centres:
        most = 3 if len(task.action) <= _FEW_ACTIONS else 2
        return (), tuple(min(len(action.values) or most, most) for action in task.action)
    if len(centres) == 1:
        centres *= len(names)
    if len(centres) != len(names):
        raise NslError(
            f"sarsa.centres has {len(centres)} numbers; it needs one, "
            f"or one for each of {', '.join(names)}"
        )
    return centres[: len(task.state)], centres[len(task.state) :]
