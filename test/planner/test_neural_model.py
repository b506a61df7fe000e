"""What the gradient solver's model learns: motion, its own doubt, delay, and better variables."""

import dataclasses
import math

import numpy as np
import pytest
from planner.lab import Chain, rows_of, wander

from nsl_ros.learning.planner.experience import Experience
from nsl_ros.learning.planner.model.coordinates import find_coordinates
from nsl_ros.learning.planner.model.dataset import NO_DELAY, Dataset
from nsl_ros.learning.planner.model.derived import with_derived
from nsl_ros.learning.planner.model.fit_neural import fit_neural_dynamics
from nsl_ros.learning.planner.model.periodic import with_turning
from nsl_ros.task import Action, Outcome, Task, Variable


class Plant:
    """`move` takes a state and an action to the next state, and `read` a state to observations."""

    episode_steps = 30

    def __init__(self, move, read=tuple, reach=1.0):
        self.move, self.read, self.reach = move, read, reach
        state = tuple(Variable(f"x{i}") for i in range(len(read(np.zeros(2)))))
        self.task = Task(0.1, state, (Action("u", -1, 1), Action("w", -1, 1)))

    def reset(self, random):
        self.random, self.x = random, random.uniform(-self.reach, self.reach, 2)
        return self.read(self.x)

    def step(self, action):
        self.x = self.move(self.x, np.array(action), self.random)
        return self.read(self.x), 0.0, Outcome.RUNNING


def drift(x, u, _):
    return x + 0.2 * u


def experience(plant, episodes=10):
    seen = Experience.of(rows_of(wander(plant, episodes)), plant.task)
    return seen, find_coordinates(plant.task, seen.state, seen.next_state)


def model_of(plant, episodes=10):
    data = Dataset(plant.task, *experience(plant, episodes))
    return fit_neural_dynamics(data, NO_DELAY, None, 80, np.random.default_rng(0))[0]


def test_the_network_learns_what_no_polynomial_holds():
    def sticky(x, u, _):
        return x + 0.2 * u - 0.1 * np.tanh(5 * x[::-1])

    points, actions = np.random.default_rng(1).uniform(-0.7, 0.7, (2, 50, 2))
    model = model_of(Plant(sticky), 20)
    polynomial = dataclasses.replace(model, trust=np.zeros(2))
    truth = np.array([sticky(x, u, None) for x, u in zip(points, actions, strict=True)])
    both, alone = (
        np.abs(m.predict(points, actions)[0] - truth).mean() for m in (model, polynomial)
    )
    assert both < alone / 3


def test_the_spread_is_the_noise_among_the_data_and_grows_away_from_them():
    model = model_of(Plant(lambda x, u, random: 0.9 * x + 0.2 * u + random.normal(0, 0.02, 2)))
    _, (near, far) = model.predict(np.array([[0.0, 0], [30, -30]]), np.zeros((2, 2)))
    assert near == pytest.approx([0.02, 0.02], rel=0.25)
    assert (far > 2 * near).all()


@pytest.mark.parametrize("late", [0, 0.4, 1])
def test_the_delay_is_found(late):
    assert model_of(Chain(late), 3).delay[0] == pytest.approx(late)


def test_copies_and_sums_are_no_variables():
    plant = Plant(drift, lambda x: (*x, 1000 * x[0], x[1], x[0] - 2 * x[1] + 5))
    assert experience(plant)[1].column.tolist() == [0, 1]


def test_an_arms_tip_is_a_feature_and_no_variable():
    def read(x):
        return (*np.cos(x), *np.sin(x), math.cos(x[0]) + 0.7 * math.cos(x.sum()))

    plant = Plant(drift, read, reach=3)
    seen, found = experience(plant)
    coordinates = with_derived(found, plant.task, seen)
    assert (len(found), len(coordinates), coordinates.width) == (3, 2, 5)
    features = coordinates.features(coordinates.of(seen.state))
    assert np.corrcoef(features[:, -1], seen.state[:, -1])[0, 1] == pytest.approx(1)


def test_variables_that_move_apart_are_not_derived():
    plant = Chain()
    seen, coordinates = experience(plant, 4)
    assert len(with_derived(coordinates, plant.task, seen)) == 8


@pytest.mark.parametrize(("pull", "turning"), [(np.sin, True), (lambda x: x / 8, False)])
def test_an_angle_that_never_wraps_shows_in_the_motion(pull, turning):
    def move(x, u, _):
        return np.array([x[0] + 0.5 * u[0], 0.5 * x[1] + 0.1 * u[1] + 0.2 * pull(x[0])])

    plant = Plant(move, reach=8)
    seen, coordinates = experience(plant)
    assert with_turning(coordinates, plant.task, seen).turning.tolist() == [turning, False]
