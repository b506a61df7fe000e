"""How every learner is scored. The peers import this too, so it needs only Gymnasium."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium
import numpy as np

# Starts are the same for every policy, and no run is trained on them.
_FIRST_START = 7_000_000
CURVE_STARTS = 20


class Score(NamedTuple):
    mean_return: float
    successes: float  # the share of episodes whose last step reports `is_success`


class Point(NamedTuple):
    """A point on a learning curve. The CPU time leaves out the scoring."""

    steps: int
    cpu_seconds: float
    mean_return: float


def score(policy: Callable[..., Any], name: str, starts: int, repeat: int = 1) -> Score:
    """Each action is held for `repeat` steps."""
    if name.startswith("dm_control/"):
        os.environ.setdefault("MUJOCO_GL", "disable")
        name = f"shimmy:{name}"
    env = gymnasium.make(name)
    returns, successes = [], 0
    for start in range(starts):
        observation, _ = env.reset(seed=_FIRST_START + start)
        total, over, steps = 0.0, False, 0
        act = policy.start() if hasattr(policy, "start") else policy
        while not over:
            if steps % repeat == 0:
                action = act(observation)
            observation, reward, terminated, truncated, info = env.step(action)
            total, over, steps = total + float(reward), terminated or truncated, steps + 1
        returns.append(total)
        successes += bool(info.get("is_success"))
    return Score(float(np.mean(returns)), successes / starts)


def curve_steps(first: int, last: int) -> list[int]:
    """Return the counts at which a curve is scored: each about a quarter more than the last."""
    counts = np.geomspace(100, 1e6, 41).round(-1).astype(int).tolist()
    return [count for count in counts if first <= count <= last]
