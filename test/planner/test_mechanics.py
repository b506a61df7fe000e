import math

import numpy as np
import pytest
from planner.lab import Puck, new_planner, wander

from nsl_ros.plants.rigs import RIGS
from nsl_ros.task import Action, Outcome, Task, Variable, wrap


class Swinging:
    """A rig with no delay. Its readings come in an odd order, and one speed in degrees."""

    def __init__(self, name, period, power, steps):
        self.name, self.episode_steps = name, steps
        state = (Variable("w"), Variable("p"), Variable("q", angle=True), Variable("v"))
        self.task = Task(period, state, (Action("u", -power, power),))

    def reset(self, random, state=(0.0, 0.0, 0.0, 0.0)):
        self.rig = RIGS[self.name](random, friction=0.5, delay=0)
        self.rig.state, self.rig.end_stop = list(state), math.inf
        return self.read()

    def read(self):
        p, q, v, w = self.rig.state
        return math.degrees(w), p, wrap(q), v

    def step(self, action):
        self.rig.input = action
        self.rig.integrate(self.task.period)
        return self.read(), 0.0, Outcome.RUNNING


@pytest.mark.parametrize(
    "plant", [Swinging("cartpole", 0.05, 4.0, 40), Swinging("furuta", 0.02, 0.01, 100)]
)
def test_small_swings_foretell_the_motion_near_the_top(plant):
    swings = wander(plant, 1)
    assert max(abs(move.next_state[2]) for move, _ in swings) < 1.3
    model = new_planner(plant).fit_model(swings)
    push = (plant.task.action[0].high,)
    start = plant.reset(np.random.default_rng(0), (0.0, 2.8, 0.0, 1.0))
    truth = np.subtract(plant.step(push)[0], start)
    predicted = model.forecast(np.array([start]), np.array([push]), [0], 1)[0, 0] - start
    np.testing.assert_allclose(predicted[[0, 3]], truth[[0, 3]], rtol=0.15)


class TwoPucks(Puck):
    """Four variables that are no link on a carrier: one puck drags the other by a cubic spring."""

    def __init__(self):
        super().__init__()
        self.task = Task(0.1, tuple(map(Variable, "xvyw")), self.task.action)

    def reset(self, random):
        self.y = self.w = 0.0
        return *super().reset(random), 0.0, 0.0

    def step(self, action):
        state, *rest = super().step(action)
        self.w += 0.1 * (4 * math.sin(6 * (self.x - self.y)) - self.w)
        self.y += 0.1 * self.w
        return (*state, self.y, self.w), *rest


def test_another_kind_of_machine_gets_no_such_equations():
    plant = TwoPucks()
    assert new_planner(plant).fit_model(wander(plant, 3)).dynamics.mechanics is None
