"""What a robot's signals mean: the task that its parameter file describes."""

import math
from collections.abc import Sequence

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.formula import PREVIOUS, RANDOM, TIME, BadFormula, Formula, Scope
from nsl_ros.robot.description import action_variable, checked_period, source_of, state_variable
from nsl_ros.robot.fault import Fault
from nsl_ros.robot.settings import RobotSettings
from nsl_ros.task import Outcome, Task, Vector, wrap

DEFAULT_EPISODE_SECONDS = 10.0


def value_of(formula: Formula, scope: Scope) -> float:
    value = formula.evaluate(scope)
    if not math.isfinite(value):
        raise Fault(f"{formula.setting} is not finite ({_inputs(formula, scope)})")
    return value


def _inputs(formula: Formula, scope: Scope) -> str:
    values = [f"{name} = {scope[name]:.4g}" for name in sorted(formula.names)]
    return ", ".join(values) or formula.text


def holds(formula: Formula | None, scope: Scope) -> bool:
    return formula is not None and bool(value_of(formula, scope))


class Meaning:
    """Every formula of a robot's file, checked. It keeps no state: a `Scope` does."""

    def __init__(self, settings: RobotSettings, name: str = "robot") -> None:
        period = checked_period(settings)
        self.settings = settings
        self.episode_steps = settings.episode_steps or math.ceil(DEFAULT_EPISODE_SECONDS / period)
        self._raw_names = (*settings.signals, *settings.draw)
        self._names = [TIME, *settings.signals]
        self._draws = self._introduce("draw", settings.draw, may_draw=True)
        self._names += settings.actions
        self._defines = self._introduce("define", settings.define)
        self._state = [
            (name, self._of_a_step(f"state.{name}", own.formula or name), own.angle)
            for name, own in settings.state.items()
        ]
        self._names += settings.state
        self.reward = self._of_a_step("reward", settings.reward)
        self.goal = self._optional("goal", settings.goal)
        self.goal_reward = self._optional("goal_reward", settings.goal_reward)
        self.failure = self._optional("failure", settings.failure)
        self.failure_reward = self._optional("failure_reward", settings.failure_reward)
        self.limits = [
            Formula(f"stop_when.{name}", text, self._names)
            for name, text in settings.stop_when.items()
        ]
        self.rest = self._optional("rest", settings.rest)
        self.guard = self._optional("guard.when", settings.guard.when)
        self.guard_until = self._optional("guard.until", settings.guard.until)
        self.guard_still = self._optional("guard.still", settings.guard.still)
        self.guard_command = self._each_action("guard.command", settings.guard.command)
        self.reset_until = self._optional("reset.until", settings.reset.until)
        self.reset_command = self._each_action("reset.command", settings.reset.command)
        self._check_reachable()
        self.task = Task(
            period=period,
            state=tuple(state_variable(name, own) for name, own in settings.state.items()),
            action=tuple(
                action_variable(name, own, settings) for name, own in settings.actions.items()
            ),
            name=name,
            lock_step=False,
            signals=self._raw_names,
            formulas=self._describe(),
        )

    def draw(self, signals: Vector, random: np.random.Generator) -> Vector:
        """Work out an episode's drawn values."""
        scope: Scope = {TIME: 0.0, RANDOM: random}
        scope.update(zip(self.settings.signals, signals, strict=True))
        for name, formula in self._draws:
            scope[name] = value_of(formula, scope)
        return tuple(scope[name] for name in self.settings.draw)

    def fill(self, scope: Scope, raw: Vector, applied: Vector, time: float) -> Vector:
        """Bring a scope up to date with the signals and drawn values, and return the state."""
        scope[TIME] = time
        scope.update(zip(self._raw_names, raw, strict=True))
        for name, value in zip(self.settings.actions, applied, strict=True):
            scope[PREVIOUS, name], scope[name] = scope.get(name, value), value
        for name, formula in self._defines:
            scope[name] = formula.evaluate(scope)
        state = [(value_of(formula, scope), angle) for _, formula, angle in self._state]
        values = tuple([wrap(value) if angle else value for value, angle in state])
        scope.update(zip(self.settings.state, values, strict=True))
        return values

    def judge(self, scope: Scope, failed: bool | None) -> tuple[float, Outcome]:
        """Return a step's reward and outcome. A failure wins over the goal."""
        if failed is None:
            failed = holds(self.guard, scope) or self.broken_limit(scope) is not None
        reward, reached = value_of(self.reward, scope), holds(self.goal, scope)
        if (holds(self.failure, scope) or failed) and self.failure_reward:
            return value_of(self.failure_reward, scope), Outcome.FAILURE
        if reached and self.settings.episodic:
            return value_of(self.goal_reward, scope) if self.goal_reward else reward, Outcome.GOAL
        return reward, Outcome.RUNNING

    def broken_limit(self, scope: Scope) -> Formula | None:
        return next((limit for limit in self.limits if holds(limit, scope)), None)

    def limit_against_arming(self, scope: Scope) -> Formula | None:
        """Their `time` counts from arming, so the limits that depend on it have to wait."""
        untimed = (limit for limit in self.limits if TIME not in self._names_behind(limit))
        return next((limit for limit in untimed if holds(limit, scope)), None)

    def unrest(self, scope: Scope) -> str:
        """Say that the robot is not in its rest pose."""
        assert self.rest is not None
        return (
            f"the robot is not in its rest pose, {self.rest.text} ({_inputs(self.rest, scope)}): "
            "an encoder's zero may have moved"
        )

    def check_incentive(self, scope: Scope, discount: float) -> None:
        """Refuse a task where, from here, failing at once would pay better than going on."""
        if not self.failure_reward:
            return
        horizon = 1 / (1 - discount) if discount < 1 else self.episode_steps
        going_on = horizon * value_of(self.reward, scope)
        crashing = value_of(self.failure_reward, scope)
        if crashing >= going_on:
            raise Fault(
                f"failure_reward is {crashing:.4g} and going on is worth {going_on:.4g} here, over "
                f"the {horizon:.0f} steps that the learner looks ahead, so it would learn to crash",
                remedy="make failure_reward lower than that",
            )

    def signals_behind(self, formula: Formula) -> list[str]:
        """Return the signals that a formula reads, by itself or through others."""
        return [name for name in self.settings.signals if name in self._names_behind(formula)]

    def _names_behind(self, formula: Formula) -> set[str]:
        names = set(formula.names)
        for name, inner in reversed([*self._defines, *(own[:2] for own in self._state)]):
            if name in names:
                names |= inner.names
        return names

    def _introduce(
        self, group: str, texts: dict[str, str], may_draw: bool = False
    ) -> list[tuple[str, Formula]]:
        """Return a group's formulas, each after those that it uses, whatever the keys' order."""
        self._names += texts
        waiting = {
            name: Formula(f"{group}.{name}", text, self._names, may_draw=True)
            if may_draw
            else self._of_a_step(f"{group}.{name}", text)
            for name, text in texts.items()
        }
        formulas = []
        while waiting:
            name = next((k for k, own in waiting.items() if own.names.isdisjoint(waiting)), None)
            if name is None:
                raise BadFormula(f"{group}.{next(iter(waiting))}", "it depends on itself")
            formulas.append((name, waiting.pop(name)))
        return formulas

    def _of_a_step(self, setting: str, text: str) -> Formula:
        return Formula(setting, text, self._names, actions=self.settings.actions)

    def _optional(self, setting: str, text: str) -> Formula | None:
        return Formula(setting, text, self._names) if text.strip() else None

    def _each_action(self, setting: str, texts: Sequence[str]) -> list[Formula]:
        if texts and len(texts) != len(self.settings.actions):
            raise NslError(
                f"{setting} has {len(texts)} formulas; it needs one for each of "
                f"{', '.join(self.settings.actions)} (put quotes around one that has a comma)"
            )
        return [Formula(setting, text, self._names) for text in texts]

    def _check_reachable(self) -> None:
        """An angle is wrapped, so a limit on its turns would never trip."""
        angles = {name for name, _, angle in self._state if angle}
        for formula in (*self.limits, self.guard, self.failure):
            if formula and len(formula.names) == 1 and formula.names <= angles:
                (name,) = formula.names
                tried = np.linspace(-math.pi, math.pi, 1441).tolist()
                if "held" not in formula.text and not any(
                    formula.evaluate({name: x}) for x in tried
                ):
                    raise NslError(
                        f"{formula.setting} can never be true, since {name} is wrapped to ±π; "
                        "to count turns, read the joint as a signal of another name too"
                    )

    def _describe(self) -> dict[str, str]:
        """All that gives a transition its meaning, so that another run can tell if it differs."""
        formulas = [
            *(formula for _, formula in self._defines),
            *(formula for _, formula, _ in self._state),
            *(self.reward, self.goal, self.goal_reward, self.failure, self.failure_reward),
            *(self.guard, *self.limits),
        ]
        sources = {f"signals.{name}": source_of(own) for name, own in self.settings.signals.items()}
        for name, own in self.settings.actions.items():
            sources[f"command.{name}.target"] = own.field or own.position
        texts = {formula.setting: formula.text for formula in formulas if formula}
        return {
            "command.kind": self.settings.command.kind.removesuffix("_stamped"),
            **sources,
            **texts,
        }
