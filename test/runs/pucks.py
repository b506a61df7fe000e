"""Gymnasium tasks as people write them. Tests copy this file to the working directory."""

import sys
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces


class Puck(gymnasium.Env):
    """Notes in `log` when it is opened, stepped for the first time, and closed."""

    dt = 0.05
    observation_space = spaces.Box(-9, 9, (2,), np.float64)
    action_space = spaces.Box(-1, 1, (1,), np.float64)

    def __init__(self, fails="", talks=""):
        self.fails, self.talks, self.steps = fails, talks, 0
        self.note("opened")
        if fails == "space":
            self.action_space = spaces.Text(3)

    def note(self, event):
        with Path("log").open("a") as log:
            log.write(f"{event}\n")

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        assert "reset" not in self.fails
        self.x, self.v = self.np_random.uniform(-1, 1), 0.0
        return np.array([self.x, self.v]), {}

    def step(self, action):
        assert "step" not in self.fails
        if not self.steps:
            self.note("stepped")
        if self.talks:
            print("a step", file=getattr(sys, self.talks), flush=True)
        self.steps += 1
        self.v += self.dt * (2 * action[0] - 0.2 * self.v)
        self.x += self.dt * self.v
        return np.array([self.x, self.v]), -(self.x**2), False, False, {}

    def close(self):
        self.note("closed")
        assert "close" not in self.fails


gymnasium.register("Puck-v0", Puck, max_episode_steps=20)
