"""The paper's acrobot, with the equations of Sutton and Barto's book."""

import math
from collections.abc import Sequence

import numpy as np

from nsl_ros.plants.plant import Plant, runge_kutta
from nsl_ros.plants.two_links import Link, TwoLinks
from nsl_ros.task import Action, Outcome, Task, Variable, Vector, wrap

# The paper's inertia of 1 is about the centre of mass.
LINK = Link(mass=1.0, length=1.0, centre=0.5, inertia=1.25)
BODY = TwoLinks(LINK, LINK, gravity=9.8)
GOAL_HEIGHT = 1.0
MAX_SPEED1 = 4 * math.pi
MAX_SPEED2 = 9 * math.pi
INTEGRATION_STEP = 0.05
PERIOD = 0.2


class Acrobot(Plant):
    """Torque -1, 0 or 1 at the elbow. The reward is +1 with the tip at the goal, else -1."""

    task = Task(
        name="acrobot",
        period=PERIOD,
        state=(
            Variable("theta1", -math.pi, math.pi, angle=True),
            Variable("theta2", -math.pi, math.pi, angle=True),
            Variable("omega1", -MAX_SPEED1, MAX_SPEED1),
            Variable("omega2", -MAX_SPEED2, MAX_SPEED2),
        ),
        action=(Action.among("torque", (-1, 0, 1)),),
    )
    episode_steps = 200

    def __init__(self) -> None:
        self.state: Vector = (0.0, 0.0, 0.0, 0.0)

    def reset(self, random: np.random.Generator) -> Vector:
        self.state = (0.0, 0.0, 0.0, 0.0)
        return self.state

    def step(self, action: Vector) -> tuple[Vector, float, Outcome]:
        def rates(state: Sequence[float]) -> list[float]:
            return BODY.rates(state, 0.0, action[0])

        state: Sequence[float] = self.state
        for _ in range(round(PERIOD / INTEGRATION_STEP)):
            state = runge_kutta(rates, state, INTEGRATION_STEP)
        theta1, theta2, omega1, omega2 = state
        self.state = (
            wrap(theta1),
            wrap(theta2),
            min(max(omega1, -MAX_SPEED1), MAX_SPEED1),
            min(max(omega2, -MAX_SPEED2), MAX_SPEED2),
        )
        if BODY.tip_height(theta1, theta2) >= GOAL_HEIGHT:
            return self.state, 1.0, Outcome.GOAL
        return self.state, -1.0, Outcome.RUNNING
