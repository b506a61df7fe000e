"""One learning curve of a peer, as JSON. This runs in the peers' own environment.

Usage: python -m benchmarks.learning.peers LEARNER TASK SEED NEEDED CPU_CAP
"""

import json
import math
import sys
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from benchmarks.learning.scoring import CURVE_STARTS, Point, curve_steps, score

# The settings that RL Baselines3 Zoo (DLR-RM/rl-baselines3-zoo) tuned for each task.
_DQN_NAMES = (
    *("learning_rate", "batch_size", "buffer_size", "learning_starts", "gamma"),
    *("target_update_interval", "train_freq", "gradient_steps"),
    *("exploration_fraction", "exploration_final_eps"),
)
_DQN = {
    "MountainCar-v0": (120_000, (4e-3, 128, 10_000, 1000, 0.98, 600, 16, 8, 0.2, 0.07)),
    "Acrobot-v1": (100_000, (6.3e-4, 128, 50_000, 0, 0.99, 250, 4, -1, 0.12, 0.1)),
    "CartPole-v1": (50_000, (2.3e-3, 64, 100_000, 1000, 0.99, 10, 256, 128, 0.16, 0.04)),
}
_SAC: dict[str, tuple[int, dict[str, Any]]] = {
    "Pendulum-v1": (20_000, {"learning_rate": 1e-3}),
    # The library's own defaults. The Zoo's would spend the first 10,000 steps at random.
    "Reacher-v5": (100_000, {}),
    "InvertedDoublePendulum-v5": (100_000, {}),
    "MountainCarContinuous-v0": (
        50_000,
        {
            **{"learning_rate": 3e-4, "buffer_size": 50_000, "batch_size": 512, "ent_coef": 0.1},
            **{"train_freq": 32, "gradient_steps": 32, "gamma": 0.9999, "tau": 0.01},
            **{"learning_starts": 0, "use_sde": True},
            "policy_kwargs": {"log_std_init": -3.67, "net_arch": [64, 64]},
        },
    ),
}
# Tiles along each variable, and each variable's reach. The acrobot is given its angles.
_TILES = {
    "MountainCar-v0": (10, [-1.2, -0.07], [0.6, 0.07]),
    "Acrobot-v1": (6, [-3.2, -3.2, -12.6, -28.3], [3.2, 3.2, 12.6, 28.3]),
    "CartPole-v1": (6, [-2.4, -3, -0.21, -3.5], [2.4, 3, 0.21, 3.5]),
}
_TILINGS = 10


class Curve:
    """Scores a policy when that is due, off the clock."""

    def __init__(self, task: str, needed: float, cpu_cap: float) -> None:
        self.points: list[Point] = []
        self._task, self._needed, self._cpu_cap = task, needed, cpu_cap
        self._waiting = curve_steps(1000, 10**6)
        self._started = 0.0

    def goes_on(self, steps: int, policy: Callable[[Any], Any]) -> bool:
        now = time.process_time()
        if steps == 1:
            self._started = now
        spent = now - self._started
        if steps < self._waiting[0] and spent < self._cpu_cap:
            return True
        self._waiting.pop(0)
        self.points.append(Point(steps, spent, score(policy, self._task, CURVE_STARTS).mean_return))
        self._started += time.process_time() - now
        return self.points[-1].mean_return < self._needed and spent < self._cpu_cap


def stable_baselines(task: str, seed: int, curve: Curve) -> None:
    import torch
    from stable_baselines3 import DQN, SAC

    torch.set_num_threads(1)
    if task in _DQN:
        budget, values = _DQN[task]
        options = dict(zip(_DQN_NAMES, values, strict=True), policy_kwargs={"net_arch": [256, 256]})
        agent = DQN("MlpPolicy", task, seed=seed, **options)
    else:
        budget, options = _SAC[task]
        agent = SAC("MlpPolicy", task, seed=seed, **options)

    def greedy(observation: Any) -> Any:
        return agent.predict(observation, deterministic=True)[0]

    agent.learn(budget, callback=lambda *_: curve.goes_on(agent.num_timesteps, greedy))


def mushroom(task: str, seed: int, curve: Curve) -> None:
    """True online Sarsa(λ) on tiles, as in MushroomRL's mountain car example."""
    from mushroom_rl.algorithms.value import TrueOnlineSARSALambda
    from mushroom_rl.core import MDPInfo
    from mushroom_rl.features import Features
    from mushroom_rl.features.tiles import Tiles
    from mushroom_rl.policy import EpsGreedy
    from mushroom_rl.utils.parameters import Parameter
    from mushroom_rl.utils.spaces import Box, Discrete

    def state(seen: Any) -> Any:
        return np.r_[np.arctan2(seen[1:4:2], seen[:4:2]), seen[4:]] if len(seen) == 6 else seen

    def greedy(seen: Any) -> int:
        return int(agent.Q.predict(features(state(seen))).argmax())

    np.random.seed(seed)
    env: Any = gymnasium.make(task)
    actions = int(env.action_space.n)
    count, low, high = map(np.array, _TILES[task])
    features = Features(tilings=Tiles.generate(_TILINGS, [int(count)] * len(low), low, high))
    info = MDPInfo(Box(low, high), Discrete(actions), 1.0, math.inf)
    shapes = {"input_shape": (features.size,), "output_shape": (actions,), "n_actions": actions}
    # The example relies on zero being optimistic, which it is not where rewards are positive.
    policy = EpsGreedy(0.05 if task == "CartPole-v1" else 0.0)
    agent = TrueOnlineSARSALambda(info, policy, Parameter(0.1 / _TILINGS), 0.9, features, shapes)
    seen, _ = env.reset(seed=seed)
    steps = 1
    while curve.goes_on(steps, greedy):
        action = agent.draw_action(state(seen))
        after, reward, terminated, truncated, _ = env.step(int(action[0]))
        agent.fit([(state(seen), action, reward, state(after), terminated, truncated)])
        seen, steps = after, steps + 1
        if terminated or truncated:
            seen, _ = env.reset()
            agent.episode_start()
            agent.next_action = None


if __name__ == "__main__":
    learner, task, seed, needed, cpu_cap = sys.argv[1:]
    curve = Curve(task, float(needed), float(cpu_cap))
    (mushroom if learner == "MushroomRL" else stable_baselines)(task, int(seed), curve)
    print(json.dumps(curve.points))
