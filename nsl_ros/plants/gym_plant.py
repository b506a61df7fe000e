"""A Gymnasium environment as a plant."""

import importlib.util
import math
import numbers
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from nsl_ros.errors import NslError, shown
from nsl_ros.form import flatten
from nsl_ros.plants.gym_settings import GymSettings
from nsl_ros.plants.plant import Plant
from nsl_ros.task import Outcome, Task, Vector

PREFIX = "gym:"
_DM_CONTROL = "dm_control/"
_DEFAULT_PERIOD = 0.02
_DEFAULT_EPISODE_STEPS = 1000
_CLEARLY = 1.5


class GymPlant(Plant):
    """Observations and actions are flattened into named numbers.

    An `env` that is given, in place of the one that the name would make, is never closed.
    """

    def __init__(
        self,
        name: str,
        episode_steps: int | None = None,
        settings: GymSettings | None = None,
        env: Any = None,
    ) -> None:
        self._name = name
        self._settings = settings = settings or GymSettings()
        self._is_borrowed = env is not None
        if env is None:
            env = _make(name, episode_steps, settings.keywords())
        self._env = env
        self._rewards: list[float] = []
        try:
            self.task = self._describe()
        except BaseException as error:
            self.close_after(error)
            raise
        self.episode_steps = (env.spec and env.spec.max_episode_steps) or _DEFAULT_EPISODE_STEPS

    def reset(self, random: np.random.Generator) -> Vector:
        self._rewards.clear()
        try:
            result = self._env.reset(seed=int(random.integers(2**31)))
        except Exception as error:
            raise self._blame("reset", error) from error
        is_pair = isinstance(result, tuple | list) and len(result) == 2
        if not (is_pair and isinstance(result[1], Mapping | None)):
            raise NslError(
                f"{self._name}: reset must return a pair (observation, info), not {shown(result)}"
            )
        return self._state(result[0], "reset")

    def step(self, action: Vector) -> tuple[Vector, float, Outcome]:
        try:
            result = self._env.step(self._action_form.pack(action))
            observation, paid, terminated, truncated, info = result
            reward = float(np.asarray(paid).item())
        except Exception as error:
            if "values to unpack (expected 5" in str(error):  # here, or in one of its wrappers
                raise NslError(
                    f"{self._name}: step must return "
                    f"(observation, reward, terminated, truncated, info): {error}"
                ) from error
            raise self._blame("step", error) from error
        outcome = Outcome.TIMEOUT if truncated else Outcome.RUNNING
        if terminated:
            outcome = self._kind_of_end(reward, info or {})
        self._rewards.append(reward)
        return self._state(observation, "step"), reward, outcome

    def close(self) -> None:
        env, self._env = self._env, None
        try:
            if env is not None and not self._is_borrowed:
                env.close()
        except Exception as error:
            raise self._blame("close", error) from error

    def _describe(self) -> Task:
        from nsl_ros.plants import gym_spaces  # it needs Gymnasium

        env, settings = self._env, self._settings
        try:
            actions, self._action_form = gym_spaces.describe_actions(env.action_space, settings)
            state, state_form = gym_spaces.describe_state(env.observation_space)
            return Task(
                name=self._name,
                period=settings.period or _period(env.unwrapped),
                state=state,
                action=actions,
                state_form=state_form,
                action_form=self._action_form,
            )
        except (NslError, AttributeError) as error:
            raise NslError(f"{self._name}: {error}") from None

    def _state(self, observation: Any, call: str) -> Vector:
        try:
            return flatten(observation, self.task.state_form)
        except (TypeError, ValueError) as error:
            raise NslError(
                f"{self._name}: the observation from {call} does not fit observation_space: {error}"
            ) from None

    def _kind_of_end(self, reward: float, info: Mapping[str, Any]) -> Outcome:
        if "is_success" in info:
            return Outcome.GOAL if info["is_success"] else Outcome.FAILURE
        if self._settings.ends:
            return Outcome[self._settings.ends.upper()]
        return _judge_end(reward, self._rewards)

    def _blame(self, call: str, error: Exception) -> NslError:
        return NslError(f"{self._name} failed in {call}: {_summary(error)}")


def describe_object(env: Any) -> dict[str, object]:
    """Return the settings that stand for an environment which a program has made itself."""
    spec = env.spec
    if spec is None:
        return {"plant": f"{PREFIX}<{type(env.unwrapped).__name__}>"}
    arguments = [
        f"{name}={value!r}"
        for name, value in spec.kwargs.items()
        if isinstance(value, int | float | str) and name != "render_mode"
    ]
    limit = {"episode_steps": spec.max_episode_steps} if spec.max_episode_steps else {}
    return {"plant": f"{PREFIX}<{spec.id}>", "gym.arguments": arguments, **limit}


def object_id(name: str) -> str:
    """Return the id or class of a plant that `describe_object` named, or "" for any other."""
    return name[len(PREFIX) + 1 : -1] if name.startswith(f"{PREFIX}<") else ""


def _judge_end(reward: float, earlier: Sequence[float]) -> Outcome:
    """Judge an end by its episode's rewards alone, so that a replay labels it the same."""
    # It pays clearly more than the usual step, or stops a stream of costs without a larger one.
    if reward > _CLEARLY * sum(earlier) / max(len(earlier), 1):
        return Outcome.GOAL
    if not earlier:
        return Outcome.ENDED
    least = min(earlier)
    is_fined = reward <= 0 and reward < _CLEARLY * least
    stops_a_wage = len(earlier) > 1 and least == max(earlier) > 0
    return Outcome.FAILURE if is_fined or stops_a_wage else Outcome.ENDED


def _make(name: str, episode_steps: int | None, keywords: dict[str, Any]) -> Any:
    if object_id(name):
        raise NslError(
            f"{name} was an object in a Python program, so only a program can give it again: "
            "pass it to nsl_ros.train, or as env= to nsl_ros.evaluate or nsl_ros.export_policy"
        )
    try:
        import gymnasium
    except ImportError:
        raise NslError(f"{name} needs Gymnasium: pip install gymnasium") from None
    identifier = name.removeprefix(PREFIX)
    if identifier.startswith(_DM_CONTROL):
        if not all(map(importlib.util.find_spec, ("shimmy", "dm_control"))):
            raise NslError(f"{name} needs Shimmy and dm_control: pip install shimmy dm_control")
        os.environ.setdefault("MUJOCO_GL", "disable")  # or it looks for a display
        identifier = f"shimmy:{identifier}"
    elif ":" in identifier and os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # last, so that no stray file there hides a library
    # The checker only warns, over many lines, of what this plant refuses in one.
    options = {"max_episode_steps": episode_steps, "disable_env_checker": True, **keywords}
    try:
        return gymnasium.make(identifier, **options)
    except (gymnasium.error.Error, ImportError, ValueError, TypeError) as error:
        cause = str(error).partition(" was raised from the environment creator")[0]
        if isinstance(error, TypeError) and "argument" in cause:
            cause += "; give its arguments as --set 'gym.arguments=[NAME=VALUE, ...]'"
        raise NslError(f"cannot make {name}: {cause}") from None
    except Exception as error:
        raise NslError(f"cannot make {name}: {_summary(error)}") from error


def _summary(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}"


def _period(env: Any) -> float:
    """Gymnasium has no standard period; these are the names that its own environments use."""
    for name in ("dt", "tau"):
        value = getattr(env, name, None)
        if isinstance(value, numbers.Real) and not isinstance(value, bool):
            seconds = float(str(value))  # a float32 of 0.05 means 0.05
            if 0 < seconds < math.inf:
                return seconds
    frames = env.metadata.get("render_fps")
    return float(1 / frames) if frames else _DEFAULT_PERIOD
