"""The planner learns tasks of each kind with its defaults, on a coarser grid to save time."""

import dataclasses
import math

import numpy as np
import pytest
from planner.lab import Puck, new_planner, teach, trial

from nsl_ros.errors import NslError
from nsl_ros.learning.planner.actions import action_set
from nsl_ros.plants.gym_plant import GymPlant
from nsl_ros.task import Action, Outcome, Task, Variable


def settles(planner, plant):
    trial(planner, plant)
    return plant.x == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    "bounds", [(-math.inf, math.inf), (-3.4e38, 3.4e38), (0.0, 0.0), (-0.45, 0.45)], ids=str
)
def test_bounds_may_be_absent_or_wrong(bounds):
    plant = Puck(bounds=bounds)
    assert settles(teach(new_planner(plant), plant, range(4)), plant)


@pytest.mark.parametrize(("unit", "pay"), [(1e6, 1e-9), (1e-6, 1e9)])
def test_units_do_not_matter(unit, pay):
    plant = Puck(unit=unit, pay=pay)
    assert settles(teach(new_planner(plant), plant, range(4)), plant)


@pytest.mark.parametrize("late", [0, 1])
def test_the_previous_action_matters_only_with_a_delay(late):
    plant = Puck(late=late)
    planner = teach(new_planner(plant), plant, range(4))
    assert settles(planner, plant)
    answers = {planner.greedy((0.5, 0.0), (previous,)) for previous in (-1.0, 1.0)}
    assert planner.needs_previous == (len(answers) == 2) == bool(late)


@pytest.mark.parametrize(
    ("name", "episodes", "needed"),
    [
        ("MountainCar-v0", 4, -115),
        ("MountainCarContinuous-v0", 2, 90),
        ("Acrobot-v1", 6, -120),
        ("CartPole-v1", 10, 300),
    ],
)
def test_standard_tasks_take_a_few_episodes(name, episodes, needed):
    pytest.importorskip("gymnasium")
    plant = GymPlant(f"gym:{name}")
    planner = teach(new_planner(plant), plant, range(episodes))
    planner.finish()
    returns = [sum(step.reward for step in trial(planner, plant, seed)) for seed in range(90, 93)]
    assert np.mean(returns) > needed


class Ledge:
    """Gusts push a walker about. The straight way to the goal runs along a drop."""

    MOVES = ((0, 1), (1, 0), (0, -1), (-1, 0))
    task = Task(1, (Variable("x"), Variable("y")), (Action.among("way", range(4), ordered=False),))
    episode_steps = 100

    def reset(self, random):
        self.random, self.place = random, np.array([0.5, 0.5])
        return tuple(self.place)

    def step(self, action):
        gust = self.random.normal(0, 0.2, 2)
        x, y = self.place = np.clip(self.place + self.MOVES[int(action[0])] + gust, 0, 10)
        if 2 < x < 8 and y < 2:
            return (x, y), -100.0, Outcome.FAILURE
        return (x, y), -1.0, Outcome.GOAL if x > 8.5 and y < 1.5 else Outcome.RUNNING


def test_a_hidden_goal_is_found_and_reached_at_a_safe_distance_from_a_failure():
    planner = teach(new_planner(Ledge), Ledge(), range(30))
    ends = [trial(planner, Ledge(), seed)[-1].outcome for seed in range(100, 120)]
    assert ends.count(Outcome.GOAL) >= 18


class Plotter:
    """Two speeds, one continuous and one in steps, bring a pen to a point."""

    task = Task(
        0.1, (Variable("x"), Variable("y")), (Action("u", -1, 2), Action.among("w", (-1, 0, 1)))
    )
    episode_steps = 30

    def reset(self, random):
        self.place = random.uniform(-1, 1, 2)
        return tuple(self.place)

    def step(self, action):
        self.place = self.place + 0.1 * np.array(action)
        return tuple(self.place), -np.sum((self.place - (0.3, -0.2)) ** 2), Outcome.RUNNING


def test_two_action_variables():
    steps = trial(teach(new_planner(Plotter), Plotter(), range(5)), Plotter())
    assert steps[-1].next_state == pytest.approx((0.3, -0.2), abs=0.08)
    assert all(-1 <= u <= 2 and w in (-1, 0, 1) for u, w in (step.action for step in steps))


def test_the_greedy_action_lies_between_the_values_that_the_grid_compares():
    plant = Slider(lambda s, u, r: {}, reach=0.5)
    planner = teach(new_planner(plant, effort=1.0), plant, range(4))
    places = np.linspace(0.3, 0.7, 41)
    actions = np.array([planner.greedy((x,), (0.0,))[0] for x in places])
    # The 25 values are 0.083 apart, so the nearest would be 0.02 off on average.
    assert np.abs(actions - 2 * (0.5 - places)).mean() < 0.012


class Slider:
    """Paid for being near 0.5; `twist` may change each step's result."""

    task = Task(0.1, (Variable("x"),), (Action("u", -1, 1),))
    episode_steps = 30

    def __init__(self, twist, reach=0.1):
        self.twist, self.reach, self.steps = twist, reach, 0

    def reset(self, random):
        self.x = random.uniform(-1, 1)
        return (self.x,)

    def step(self, action):
        self.x, self.steps = self.x + self.reach * action[0], self.steps + 1
        usual = {"seen": self.x, "reward": -((self.x - 0.5) ** 2), "outcome": Outcome.RUNNING}
        seen, reward, outcome = (usual | self.twist(self, action[0], usual["reward"])).values()
        return (seen,), reward, outcome


TWISTS = {
    "a fine": lambda s, u, r: {"reward": r - 1000 * (s.x < -0.7)},
    "one wild reward": lambda s, u, r: {"reward": -1e6 if s.steps == 45 else r},
    "one wild reading": lambda s, u, r: {"seen": 3.4e38} if s.steps == 45 else {},
    "a wild reading that ends an episode": lambda s, u, r: (
        {"seen": 1e3, "outcome": Outcome.FAILURE} if s.steps == 45 else {}
    ),
    "a constant": lambda s, u, r: {"reward": r + 1e5},
    "a force that breaks it": lambda s, u, r: (
        {"reward": -30.0, "outcome": Outcome.FAILURE} if u > 0.6 else {}
    ),
}


@pytest.mark.parametrize("twist", TWISTS)
def test_it_settles_in_spite_of(twist):
    plant = Slider(TWISTS[twist])
    planner = teach(new_planner(plant, effort=1.0), plant, range(25))
    plant.episode_steps = 80  # time to cross with a safe force
    for seed in range(100, 104):
        assert trial(planner, plant, seed)[-1].outcome == Outcome.TIMEOUT
        assert plant.x == pytest.approx(0.5, abs=0.05)


def test_episodes_of_one_step():
    plant = Slider(lambda *_: {"outcome": Outcome.GOAL}, reach=2)
    planner = teach(new_planner(plant, effort=1.0), plant, range(80))
    assert min(trial(planner, plant, seed)[0].reward for seed in range(100, 105)) > -(0.15**2)


def test_many_action_variables_give_a_small_set_that_moves_each():
    task = dataclasses.replace(Plotter.task, action=tuple(Action(f"u{i}", -1, 1) for i in range(8)))
    actions = action_set(task, 9).tolist()
    assert len(actions) < 64
    assert actions[0] == [0] * 8
    assert all(row in actions for row in np.vstack([np.eye(8), -np.eye(8)]).tolist())


def test_values_are_discounted_sums_of_rewards():
    plant = Puck()
    planner = teach(new_planner(plant), plant, range(4))
    steps = trial(planner, plant, seed=3)
    values, actions = planner.values(np.array([steps[0].state, (0.5, 0)]))
    paid = sum(0.99**i * step.reward for i, step in enumerate(steps))
    assert values[0] - values[1] == pytest.approx(paid, rel=0.3)
    assert actions[0] == pytest.approx(steps[0].action)
    planner.observe(steps[0], steps[1].action)
    usual = planner.td_error
    planner.observe(steps[0]._replace(reward=steps[0].reward + 5), steps[1].action)
    assert (usual, planner.td_error) == pytest.approx((0, 5), abs=0.3)


class Static:
    """Its observations are noise, or with no noise, all zero."""

    episode_steps = 110

    def __init__(self, variables, noise=1.0):
        state = tuple(Variable(f"x{i}") for i in range(variables))
        self.task, self.noise = Task(1, state, (Action("u", -1, 1),)), noise

    def reset(self, random):
        self.random = random
        return self.step(None)[0]

    def step(self, _):
        return tuple(self.random.normal(0, self.noise, len(self.task.state))), 0.0, Outcome.RUNNING


def test_a_plant_that_never_moves_or_pays_gets_the_rest_action():
    plant = Static(2, noise=0.0)
    assert teach(new_planner(plant), plant, [0]).greedy((0.0, 0.0), (0.0,)) == (0.0,)


def test_too_many_variables_are_refused_at_once():
    new_planner(Static(32))
    with pytest.raises(NslError, match=r"has 33 state variables, .* the planner takes 32$"):
        new_planner(Static(33))
    with pytest.raises(NslError, match=r"has 7 state variables, .* planner.solver grid takes 6$"):
        new_planner(Static(7), solver="grid")


def test_what_might_have_been_angles_is_learned_even_if_it_was_not():
    plant = Static(40)
    state = tuple(Variable(f"x{i}", -1, 1) for i in range(40))
    plant.task = dataclasses.replace(plant.task, state=state)
    assert teach(new_planner(plant), plant, [0]).has_policy


def test_too_many_unordered_actions_are_refused():
    plant = Puck()
    plant.task = dataclasses.replace(plant.task, action=(Action.among("key", range(65), False),))
    with pytest.raises(NslError, match=r"has 65 unordered action values; .* takes 64$"):
        new_planner(plant)


class Hurried(Puck):
    """The same mass, sampled at 1 kHz."""

    episode_steps = 3000

    def __init__(self):
        super().__init__()
        self.task = dataclasses.replace(self.task, period=0.001)

    def step(self, action):
        self.v += 0.001 * (3 * action[0] - self.v)
        self.x += 0.001 * self.v
        return (self.x, self.v), -((self.x - 0.5) ** 2), Outcome.RUNNING


def test_a_plant_that_is_sampled_very_fast_is_planned_for_at_its_own_pace():
    plant = Hurried()
    planner = teach(new_planner(plant), plant, [3])
    assert planner.discount == pytest.approx(1 - 0.001 / 4)
    assert trial(planner, plant, seed=3)[-1].next_state[0] == pytest.approx(0.5, abs=0.1)
