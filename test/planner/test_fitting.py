"""What the model learns from data: motion, angles, walls, delay, noise and ends."""

import math

import numpy as np
import pytest
from planner.lab import Puck, rows_of, wander

from nsl_ros.learning.planner.experience import Experience, thin, without_glitches
from nsl_ros.learning.planner.model.coordinates import find_coordinates
from nsl_ros.learning.planner.model.dataset import NO_DELAY, Dataset
from nsl_ros.learning.planner.model.fit_gaussian import fit_gaussian_dynamics
from nsl_ros.learning.planner.objective.fit import fit_objective
from nsl_ros.learning.planner.objective.sparse_reward import refit_sparse_reward
from nsl_ros.learning.planner.regression.evidence import Prior, cost_and_gradient
from nsl_ros.learning.planner.regression.gaussian_process import GaussianProcess
from nsl_ros.learning.planner.regression.rbf import RbfNetwork
from nsl_ros.learning.planner.solvers.grid.grid import product
from nsl_ros.learning.planner.solvers.grid.transitions import Transitions
from nsl_ros.plants.mountain_car import MountainCar
from nsl_ros.task import Action, Outcome, Task, Transition, Variable


def model_of(task, pairs):
    seen = Experience.of(rows_of(pairs), task)
    coordinates = find_coordinates(task, seen.state, seen.next_state)
    data, random = Dataset(task, seen, coordinates), np.random.default_rng(0)
    dynamics, hindsight = fit_gaussian_dynamics(data, NO_DELAY, random)
    return Transitions(dynamics, fit_objective(data, hindsight, random, quadratic=False))


def plain_task(variables):
    return Task(1, tuple(Variable(f"x{i}") for i in range(variables)), (Action("u", -1, 1),))


def test_the_gradient_of_the_evidence_matches_finite_differences():
    random = np.random.default_rng(0)
    data, point = (random.normal(size=(15, 3)), random.normal(size=15)), random.normal(0, 0.5, 8)

    def cost(logarithms):
        return cost_and_gradient(Prior.from_logarithms(logarithms, 3), *data)

    slopes = [(cost(point + h)[0] - cost(point - h)[0]) / 2e-6 for h in 1e-6 * np.eye(8)]
    assert cost(point)[1] == pytest.approx(slopes, rel=1e-4, abs=1e-6)


def test_a_network_is_the_same_on_a_product_and_with_inputs_fixed():
    random = np.random.default_rng(0)
    network = RbfNetwork(*(random.normal(size=s) for s in [(5, 2), (5, 2), (5, 3), (2, 3), 3]))
    xs, ys = random.normal(size=4), random.normal(size=3)
    expected = network(product([xs, ys]))
    left, right = product([xs, ys[:1]]), product([xs[:1], ys])
    assert pytest.approx(expected) == network.on_product(left, right, np.array([True, False])).T
    assert network.given(ys[:, None])(xs[:, None]).reshape(-1, 3) == pytest.approx(expected)


def test_a_robust_fit_ignores_a_few_glitches():
    random = np.random.default_rng(0)
    inputs = random.uniform(-1, 1, (150, 2))
    truth = np.sin(3 * inputs[:, 0])
    targets = truth + 2 * (np.arange(150) % 50 == 0)
    network = GaussianProcess(inputs, targets, np.arange(150), robust=True).fit(inputs, random)
    assert network(inputs)[:, 0] == pytest.approx(truth, abs=0.03)


@pytest.mark.parametrize("noise", [0, 0.02])
def test_a_cosine_and_its_sine_become_one_angle_and_a_constant_goes(noise):
    random = np.random.default_rng(0)
    angle, speed = random.uniform(2, 4.5, 100), random.uniform(-1, 1, 100)
    circle = np.array([np.cos(angle), np.sin(angle)]) + random.normal(0, noise, (2, 100))
    observations = np.column_stack([circle[0], speed, np.full(100, 7.0), circle[1]])
    coordinates = find_coordinates(plain_task(4), observations[:-1], observations[1:])
    assert coordinates.angle.tolist() == [True, False]
    assert coordinates.of(observations)[:, 0] % math.tau == pytest.approx(angle, abs=0.1)
    assert coordinates.radius[0] == pytest.approx(1.25, abs=0.1)


@pytest.mark.parametrize("turn", [math.tau, 360])
def test_a_reading_that_wraps_is_an_angle_and_one_that_jumps_is_not(turn):
    sweep = np.arange(60) * 0.05
    readings = np.column_stack([sweep % 1 - 0.5, (sweep + 0.31) % 1 * 0.7]) * turn
    coordinates = find_coordinates(plain_task(2), readings[:-1], readings[1:])
    assert coordinates.angle.tolist() == [True, False]
    points = coordinates.of(readings)
    assert coordinates.difference(points[1:], points[:-1])[:, 0] == pytest.approx(0.05 * math.tau)


def test_an_oscillator_is_not_taken_for_an_angle():
    steps = np.arange(60)
    states = (1 - steps / 2000)[:, None] * np.column_stack([np.cos(steps / 5), np.sin(steps / 5)])
    assert not find_coordinates(plain_task(2), states[:-1], states[1:]).angle.any()


@pytest.mark.parametrize("late", [0, 0.4, 1])
def test_the_delay_is_found(late):
    plant = Puck(late=late)
    assert model_of(plant.task, wander(plant, 3)).dynamics.delay[0] == pytest.approx(late)


def test_a_wall_stops_the_car_and_does_not_spoil_the_fit():
    plant = MountainCar()
    plant.episode_steps = 12
    model = model_of(plant.task, wander(plant, 40))
    points = np.array([[-1.19, -0.05], [-1.1, -0.05]])
    arrivals, _ = model.predict(points, model.options(np.zeros((1, 1))))
    speed = -0.05 - 0.0025 * math.cos(-3.3)
    assert arrivals == pytest.approx(np.array([[-1.2, 0], [-1.1 + speed, speed]]), abs=1e-4)


def test_a_disturbance_counts_as_noise_and_a_sensor_does_not():
    random = np.random.default_rng(0)
    actions = random.uniform(-1, 1, 600)
    pushed, misread = random.normal(0, 0.1, (2, 601))
    path = np.r_[0, np.cumsum(actions)]
    states = list(
        zip(path + np.cumsum(pushed), np.sin(np.arange(601) / 200) + path + misread, strict=True)
    )
    pairs = [
        (Transition(states[i], (u,), 0, states[i + 1], Outcome.RUNNING, (0,)), (0,))
        for i, u in enumerate(actions)
    ]
    disturbed, sensed = model_of(plain_task(2), pairs).dynamics.noise
    assert disturbed == pytest.approx(0.1, rel=0.3)
    assert sensed < 0.07


def test_a_reward_in_a_small_patch_of_a_wide_range_is_kept():
    random = np.random.default_rng(0)
    far, near = random.uniform(0, 1000, (1000, 2)), random.uniform(285, 315, (150, 2))
    states = np.vstack([far, near])
    rewards = 1.0 * (np.abs(states - 300).max(axis=1) < 5)
    pairs = [
        (Transition(state, (0,), reward, state, Outcome.RUNNING, (0,)), (0,))
        for state, reward in zip(map(tuple, states), rewards, strict=True)
    ]
    points = np.array([[300.0, 300], [312, 300], [300, 288], [800, 100]])
    paid = model_of(plain_task(2), pairs).objective.state_rewards(points)
    assert paid == pytest.approx([1, 0, 0, 0], abs=0.3)


def test_rewards_that_fall_by_chance_are_not_taken_for_a_patch():
    random = np.random.default_rng(0)
    inputs, rewards = random.uniform(-1, 1, (150, 2)), 1.0 * (random.random(150) < 0.05)
    network = RbfNetwork.constant(2, rewards.mean())
    assert refit_sparse_reward(network, inputs, rewards, 2, random) is network


class EndingPuck(Puck):
    def reset(self, random):
        super().reset(random)
        self.x *= 0.7
        return self.x, 0.0

    def step(self, action):
        (x, v), reward, outcome = super().step(action)
        if abs(v) > 0.6:
            return (x, v), -9.0, Outcome.FAILURE
        return ((x, v), 5.0, Outcome.GOAL) if x < -0.75 else ((x, v), reward, outcome)


def test_each_end_is_learned_with_its_pay_and_a_failure_overrides_a_goal():
    model = model_of(Puck().task, wander(EndingPuck(), 60))
    chance, pay = model.objective.ending(
        np.array([[0, 0], [-0.8, -0.3], [0, 0.7], [-0.8, -0.7]]), np.zeros((1, 1))
    )
    assert chance == pytest.approx([0, 1, 1, 1], abs=0.05)
    assert np.sign(pay.round()).tolist() == [0, 1, -1, -1]


def test_a_failure_is_blamed_on_the_answer_and_not_on_the_brake():
    before = Transition((0.0,), (0.5,), 0, (1.0,), Outcome.RUNNING, (0.0,))
    braked = Transition((1.0,), (-0.7,), -1, (2.0,), Outcome.FAILURE, (0.5,))
    seen = Experience.of(rows_of([(before, (1.0,)), (braked, (0.0,))]), plain_task(1))
    assert seen.action.tolist() == [[0.5], [1.0]]
    assert seen.first.tolist() == [1, 0]


def test_thinning_keeps_the_rare_and_the_ends():
    def step(x, outcome=Outcome.RUNNING):
        return Transition((x,), (0,), 0, (x,), outcome, (0,)), (0,)

    pairs = [step(0.0, Outcome.GOAL), *map(step, np.linspace(1, 9, 50)), *[step(0.0)] * 5000]
    task = plain_task(1)
    kept = Experience.of(thin(rows_of(pairs), task, 200, np.random.default_rng(0)), task)
    assert (len(kept.state), np.sum(kept.state > 0), kept.ended.sum()) == (200, 50, 1)


def test_a_wild_reading_is_left_out():
    plant = Puck()
    rows = rows_of(wander(plant, 2))
    rows[10, 2] = rows[11, 0] = 1e6
    assert np.array_equal(without_glitches(rows, plant.task), np.delete(rows, [10, 11], axis=0))


def test_an_end_with_a_wild_reading_is_kept_with_the_reading_before():
    task, rows = Puck().task, rows_of(wander(Puck(), 2))
    seen = Experience.of(rows, task)
    seen.outcome[39], seen.next_state[39, 0] = Outcome.FAILURE, 3.4e38
    tame = Experience.of(without_glitches(rows, task), task)
    assert np.flatnonzero(tame.ended).tolist() == [39]
    assert tame.next_state[39].tolist() == [seen.state[39, 0], seen.next_state[39, 1]]
    assert seen.next_state[39, 0] == 3.4e38
