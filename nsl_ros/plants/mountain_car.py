"""The paper's mountain car: too weak to climb the hill without first backing away from it."""

import math

import numpy as np

from nsl_ros.plants.plant import Plant
from nsl_ros.task import Action, Outcome, Task, Variable, Vector

LEFT_WALL = -1.2
GOAL = 0.5
MAX_SPEED = 0.07
THRUST = 0.001
GRAVITY = 0.0025


class MountainCar(Plant):
    """State (x, v), force -1, 0 or 1. The reward is +1 at the goal and -1 before it."""

    task = Task(
        name="mountain_car",
        period=0.02,
        state=(Variable("x", LEFT_WALL, GOAL), Variable("v", -MAX_SPEED, MAX_SPEED)),
        action=(Action.among("force", (-1, 0, 1)),),
    )
    episode_steps = 700

    def __init__(self) -> None:
        self.state: Vector = (-0.5, 0.0)

    def reset(self, random: np.random.Generator) -> Vector:
        self.state = (random.uniform(LEFT_WALL, GOAL), random.uniform(-MAX_SPEED, MAX_SPEED))
        return self.state

    def step(self, action: Vector) -> tuple[Vector, float, Outcome]:
        x, v = self.state
        v += THRUST * action[0] - GRAVITY * math.cos(3 * x)
        v = min(max(v, -MAX_SPEED), MAX_SPEED)
        x += v
        if x >= GOAL:
            self.state = (GOAL, v)
            return self.state, 1.0, Outcome.GOAL
        self.state = (x, v) if x > LEFT_WALL else (LEFT_WALL, 0.0)
        return self.state, -1.0, Outcome.RUNNING
