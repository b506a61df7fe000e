"""A learner whose every action passes the baseline. It learns from what was really applied."""

import bisect
from collections.abc import Iterable

import numpy as np

from nsl_ros.learning.baseline.authority import STANDING, Authority
from nsl_ros.learning.baseline.blend import Blend
from nsl_ros.learning.baseline.formulas import read_formulas
from nsl_ros.learning.baseline.settings import BaselineSettings
from nsl_ros.learning.doublets import doublets
from nsl_ros.learning.learner import Actor, Arrays, Learner, Model, Recall
from nsl_ros.task import Action, Array, Task, Transition, Vector


class WithBaseline(Learner):
    def __init__(self, learner: Learner, task: Task, settings: BaselineSettings) -> None:
        self.learner, self._task = learner, task
        self.discount, learner.is_guided = learner.discount, True
        self.formulas = read_formulas(task, settings)
        self.authority = Authority(task, self.formulas, settings)
        self._begin(np.random.default_rng(0))

    @property
    def has_policy(self) -> bool:
        """The baseline is one."""
        return True

    @property
    def share(self) -> float:
        """Of an action's range, by which the greedy policy may depart from the baseline."""
        is_trusted = self.learner.has_policy and not self.authority.is_forfeit
        return self.authority.shares[0] if is_trusted else 0.0

    @property
    def needs_previous(self) -> bool:  # type: ignore[override]
        first = len(self._task.state) + len(self.formulas.windups)
        reads_action = max(self.formulas.commands.columns, default=0) >= first
        return self.learner.needs_previous or reads_action

    @property
    def recall(self) -> Recall:  # type: ignore[override]
        own, remembers = self.learner.recall, bool(self.formulas.windups or self.formulas.limits)
        return own._replace(states=max(own.states, remembers))

    @property
    def concerns(self) -> tuple[str, ...]:  # type: ignore[override]
        unwatched = ", ".join(self.formulas.unwatched)
        blind = (
            f"the baseline cannot take over near {unwatched}, which needs more than the state; "
            "give baseline.limit, or add to the state"
        )
        is_blind = bool(unwatched) and not self.formulas.limits
        return (*self.learner.concerns, *[blind] * is_blind)

    def begin_episode(self, random: np.random.Generator, learning: bool) -> None:
        self._begin(random)
        self.learner.begin_episode(random, learning)

    def act(self, state: Vector, previous: Vector) -> Vector:
        wish, (share, probe) = self.learner.act(state, previous), self.authority.shares
        command, reach = self._blend(state, previous, self.authority.gauge)
        if not share + probe:
            return self._nearest(command)
        action = np.clip(wish, command - share * reach, command + share * reach)
        action += probe * reach * [next(own) for own in self._probes]
        return tuple(map(self._either_side, self._task.action, action.tolist()))

    def observe(self, transition: Transition, next_action: Vector) -> None:
        self.authority.hear(transition)
        self.learner.observe(transition, next_action)
        self.td_error, self.temperature = self.learner.td_error, self.learner.temperature

    def watch(self, transition: Transition) -> None:
        self.learner.watch(transition)

    def greedy(self, state: Vector, previous: Vector) -> Vector:
        return self.start()(state, previous)

    def start(self) -> Actor:
        blend, greedy = Blend(self._task, self.formulas), self.learner.start()

        def act(state: Vector, previous: Vector) -> Vector:
            command, reach = blend(state, previous, self.authority.gauge)
            reach *= self.share
            return self._nearest(np.clip(greedy(state, previous), command - reach, command + reach))

        return act

    def values(self, states: Array) -> tuple[Array, Array]:
        return self.learner.values(states)

    def fit_model(self, transitions: Iterable[tuple[Transition, Vector]]) -> Model | None:
        return self.learner.fit_model(transitions)

    def save(self) -> Arrays:
        return {**self.learner.save(), **self.authority.save()}

    def restore(self, arrays: Arrays) -> None:
        """A policy that was learned without a baseline has earned no authority over one."""
        self.learner.restore(arrays)
        if STANDING in arrays:
            self.authority.restore(arrays)

    def inherit(self, arrays: Arrays) -> None:
        """On what may be another plant, authority is earned anew."""
        self.learner.inherit(arrays)

    def absorb(self, transitions: Iterable[tuple[Transition, Vector]]) -> None:
        self.learner.absorb(transitions)

    def finish(self) -> None:
        self.learner.finish()

    def close(self) -> None:
        self.learner.close()

    def _begin(self, random: np.random.Generator) -> None:
        self._random, self._blend = random, Blend(self._task, self.formulas)
        self._probes = [doublets(self._task.period, random) for _ in self._task.action]
        self.authority.begin_episode()

    def _nearest(self, action: Array) -> Vector:
        return tuple(map(Action.nearest, self._task.action, action.tolist()))

    def _either_side(self, action: Action, value: float) -> float:
        """Draw between the two nearest listed values, so that a small authority counts too."""
        if not action.values:
            return action.nearest(value)
        values = sorted(action.values)
        index = min(max(bisect.bisect(values, value), 1), len(values) - 1)
        low, high = values[index - 1], values[index]
        return high if self._random.random() * (high - low) < value - low else low
