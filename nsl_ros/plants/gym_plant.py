"""A Gymnasium environment as a plant."""

from typing import Any

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.plants.plant import Plant
from nsl_ros.task import (
    MAX_STATE_VARIABLES,
    Action,
    ActionForm,
    Outcome,
    Task,
    Variable,
    Vector,
)

PREFIX = "gym:"
_DEFAULT_PERIOD = 0.02
_DEFAULT_EPISODE_STEPS = 1000
_CLEARLY = 1.5


class GymPlant(Plant):
    """Box observations, named obs0, obs1, ..., and Discrete or Box actions."""

    def __init__(self, name: str, episode_steps: int | None = None) -> None:
        try:
            import gymnasium
        except ImportError:
            raise NslError(f"{name} needs Gymnasium: pip install gymnasium") from None
        try:
            self._env = gymnasium.make(name.removeprefix(PREFIX), max_episode_steps=episode_steps)
        except (gymnasium.error.Error, ImportError, ValueError, TypeError) as error:
            raise NslError(f"cannot make {name}: {error}") from None
        except Exception as error:
            raise NslError(f"cannot make {name}: {_summary(error)}") from error
        actions, self._form = _describe_actions(name, self._env.action_space)
        self.task = Task(
            name=name,
            period=_period(self._env.unwrapped),
            state=_describe_state(name, self._env.observation_space),
            action=actions,
            action_form=self._form,
        )
        spec = self._env.spec
        self.episode_steps = (spec and spec.max_episode_steps) or _DEFAULT_EPISODE_STEPS
        self._return, self._steps = 0.0, 0

    def reset(self, random: np.random.Generator) -> Vector:
        self._return, self._steps = 0.0, 0
        try:
            return _flatten(self._env.reset(seed=int(random.integers(2**31)))[0])
        except Exception as error:
            raise self._blame("reset", error) from error

    def step(self, action: Vector) -> tuple[Vector, float, Outcome]:
        try:
            observation, paid, terminated, truncated, info = self._env.step(self._form.pack(action))
            state, reward = _flatten(observation), float(np.asarray(paid).item())
        except Exception as error:
            raise self._blame("step", error) from error
        outcome = Outcome.TIMEOUT if truncated else Outcome.RUNNING
        if terminated:
            # Unless `is_success` says which kind of end it was, a goal is one that pays clearly
            # more than the usual step, or that stops a stream of costs without a larger one.
            welcome = reward > _CLEARLY * self._return / max(self._steps, 1)
            outcome = Outcome.GOAL if info.get("is_success", welcome) else Outcome.FAILURE
        self._return += reward
        self._steps += 1
        return state, reward, outcome

    def _blame(self, call: str, error: Exception) -> NslError:
        return NslError(f"{self.task.name} failed in {call}: {_summary(error)}")


def _summary(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}"


def _flatten(observation: Any) -> Vector:
    return tuple(np.asarray(observation, dtype=float).ravel().tolist())


def _period(env: Any) -> float:
    """Gymnasium has no standard period; these are the names that its own environments use."""
    for name in ("dt", "tau"):
        value = getattr(env, name, None)
        if isinstance(value, float) and value > 0:
            return value
    frames = env.metadata.get("render_fps")
    return 1 / frames if frames else _DEFAULT_PERIOD


def _describe_state(name: str, space: Any) -> tuple[Variable, ...]:
    from gymnasium.spaces import Box

    if not isinstance(space, Box):
        raise NslError(f"{name} has {type(space).__name__} observations; only Box is supported")
    if space.low.size > MAX_STATE_VARIABLES:
        raise NslError(
            f"{name} has {space.low.size} numbers in an observation; "
            f"the limit is {MAX_STATE_VARIABLES}"
        )
    bounds = zip(_flatten(space.low), _flatten(space.high), strict=True)
    return tuple(Variable(f"obs{i}", low, high) for i, (low, high) in enumerate(bounds))


def _describe_actions(name: str, space: Any) -> tuple[tuple[Action, ...], ActionForm]:
    from gymnasium.spaces import Box, Discrete

    if isinstance(space, Discrete):
        values = range(int(space.start), int(space.start + space.n))
        return (Action.among("action", values, ordered=False),), ActionForm(str(space.dtype), None)
    if not isinstance(space, Box):
        raise NslError(
            f"{name} has {type(space).__name__} actions; only Discrete and Box are supported"
        )
    whole = not np.issubdtype(space.low.dtype, np.floating)
    if whole and not space.is_bounded():
        raise NslError(f"{name} has whole-number actions without bounds")
    bounds = zip(_flatten(space.low), _flatten(space.high), strict=True)
    actions = tuple(
        Action.among(f"action{i}", range(int(low), int(high) + 1))
        if whole
        else Action(f"action{i}", low, high)
        for i, (low, high) in enumerate(bounds)
    )
    return actions, ActionForm(str(space.dtype), space.shape)
