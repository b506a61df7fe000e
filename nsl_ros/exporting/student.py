"""A small network that learns to give a policy's actions, on whatever episodes it is shown."""

import itertools
import math

import numpy as np

from nsl_ros.exporting.frame import Rule, Window, framed, largest_changes, on_episode
from nsl_ros.exporting.graph import Node, Singles, apply, if_below, join
from nsl_ros.exporting.networks import actor_rule, perceptron
from nsl_ros.exporting.parts import parts_of
from nsl_ros.learning.planner.regression.optimiser import Optimiser
from nsl_ros.learning.planner.regression.perceptron import Pass, Perceptron, weight_gradients
from nsl_ros.runs.policy import Policy
from nsl_ros.task import Action, Array

_WIDEST, _MOST_WEIGHTS = 96, 15_000  # which leave a C header within its limit
_FEWEST_WEIGHTS = 1500  # that an actor must leave for its corrections
_BATCH, _RATE = 256, 0.006
# Beyond this miss, in half ranges, a larger one pulls no harder: where the policy jumps from one
# action to another, the network then takes sides and does not average them.
_SMALL_MISS = 0.05
# An action with no more listed values than this gets a score for each.
_FEW_VALUES = 9
_WILDEST = 100.0  # of the inputs, which span about ±1


class Student:
    """`states` are typical of what it will see.

    Where the learner has an actor network, the student keeps it, and learns only corrections.
    """

    def __init__(self, policy: Policy, states: Array, random: np.random.Generator) -> None:
        self._learner, _, plan = parts_of(policy)
        self._random, self._actor = random, actor_rule(plan)
        self._task = task = (plan and plan.allowed) or policy.task
        self._centre = (states.max(axis=0) + states.min(axis=0)) / 2
        self._radius = np.ptp(states, axis=0) / 2
        self._radius[self._radius == 0] = 1
        self._low, self._high = np.array([(a.low, a.high) for a in task.action]).T
        half = (self._high - self._low) / 2
        # An output of 1 is half the range, or where the rate limit is tighter, a full step.
        self._is_stepped = largest_changes(task) < half
        self._gain = np.where(half > 0, np.minimum(largest_changes(task), half), 1)
        ends = np.cumsum([len(a.values) if _is_scored(a) else 1 for a in task.action])
        self._outputs = [slice(*pair) for pair in itertools.pairwise([0, *ends])]
        self._room = _MOST_WEIGHTS - framed(policy, lambda window: self._view(window)[0]).size
        if self._room < _FEWEST_WEIGHTS:
            self._actor, self._room = None, _MOST_WEIGHTS
        self._inputs_on = on_episode(policy, lambda window: join(self._view(window)))
        self._lessons: list[tuple[Singles, Singles, Array, Array]] = []
        self._network: Perceptron | None = None

    def show(self, states: Array, previous: Array) -> None:
        """Ask the policy what it would do at each step of an episode, and keep its answers."""
        greedy = self._learner.start()
        steps = zip(states.tolist(), previous.tolist(), strict=True)
        wanted = np.array([greedy(tuple(state), tuple(action)) for state, action in steps])
        origins, inputs = np.hsplit(self._inputs_on(states, previous), [wanted.shape[1]])
        self._lessons.append((inputs, origins, previous, wanted))

    def study(self, updates: int) -> Rule:
        """Fit all that it has been shown, and return the result."""
        inputs, *known = map(np.concatenate, zip(*self._lessons, strict=True))
        if self._network is None:
            count, outputs = inputs.shape[1], self._outputs[-1].stop
            width = _width(count, outputs, self._room)
            self._network = Perceptron.untrained(inputs, width, outputs, self._random)
        network = self._network
        optimiser = Optimiser(network.layers, _RATE, updates)
        for _ in range(updates):
            rows = self._random.integers(len(inputs), size=_BATCH)
            attempt = Pass(network, inputs[rows])
            attempt.pull_back(self._slopes(attempt.outputs, *(x[rows] for x in known)) / _BATCH)
            optimiser.descend(weight_gradients([attempt]))
        learned = Perceptron(network.scaling, [layer.copy() for layer in network.layers])
        return lambda window: self._action(learned, window)

    def _view(self, window: Window) -> tuple[Node, Node]:
        """Return the action that outputs of 0 stand for, and the network's inputs.

        An earlier state enters by its difference from the next, so that a speed is plain.
        """
        states = [self._features(state) for state in window.states]
        changes = [later - earlier for later, earlier in itertools.pairwise(states)]
        middle, half = (self._high + self._low) / 2, (self._high - self._low) / 2
        actions = list(window.actions)
        if self._actor:
            origin = self._actor(window)
            actions.append(origin)
        elif self._is_stepped.any():
            origin = if_below(self._is_stepped, 0.5, middle, actions[0])
        else:
            origin = window.states[0][0] * 0 + middle
        scaled = [(action - middle) / np.where(half, half, 1) for action in actions]
        return origin, join([states[0], *changes, *scaled]).clip(-_WILDEST, _WILDEST)

    def _features(self, state: Node) -> Node:
        is_angle = np.array([variable.angle for variable in self._task.state])
        plain: Node = (state - self._centre) / self._radius
        if not is_angle.any():
            return plain
        angles = state[is_angle]
        return join([plain[~is_angle], apply("sin", join([angles + math.pi / 2, angles]))])

    def _action(self, network: Perceptron, window: Window) -> Node:
        origin, inputs = self._view(window)
        outputs = perceptron(network, inputs)
        return join(
            outputs[own].choose(action.values)
            if _is_scored(action)
            else outputs[own] * self._gain[i] + origin[i]
            for i, (action, own) in enumerate(zip(self._task.action, self._outputs, strict=True))
        )

    def _slopes(self, outputs: Singles, origin: Singles, previous: Array, wanted: Array) -> Array:
        """Return the loss's gradient. An output may pass a limit that the policy sits at."""
        change, limits = largest_changes(self._task), (self._low, self._high)
        low, high = (np.clip(x, previous - change, previous + change) for x in limits)
        slopes = np.empty(outputs.shape)
        for i, (action, own) in enumerate(zip(self._task.action, self._outputs, strict=True)):
            if _is_scored(action):
                odds = np.exp(outputs[:, own] - outputs[:, own].max(axis=1, keepdims=True))
                is_wanted = wanted[:, i, None] == action.values
                slopes[:, own] = odds / odds.sum(axis=1, keepdims=True) - is_wanted
                continue
            target = np.clip(wanted[:, i], low[:, i], high[:, i])
            miss = outputs[:, own.start] - (target - origin[:, i]) / self._gain[i]
            is_free = np.where(miss > 0, target >= high[:, i], target <= low[:, i])
            slopes[:, own.start] = np.clip(miss / _SMALL_MISS, -1, 1) * ~is_free
        return slopes


def _is_scored(action: Action) -> bool:
    return bool(action.values) and (not action.ordered or len(action.values) <= _FEW_VALUES)


def _width(inputs: int, outputs: int, room: int) -> int:
    """Return the widest hidden layers that fit, in the multiples that a processor likes."""
    fitting = (w for w in range(_WIDEST, 8, -8) if (w + inputs) * (w + outputs) <= room)
    return next(fitting, 8)
