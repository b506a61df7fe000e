"""What the planner does on a robot: known limits, a soft start, smooth commands, and change."""

import dataclasses
import math

import numpy as np
import pytest
from planner.lab import Puck, episode, new_planner, teach, trial, wander

from nsl_ros.learning.planner.experience import Past
from nsl_ros.learning.planner.planner import Planner
from nsl_ros.learning.planner.settings import PlannerSettings
from nsl_ros.runs.request import resolve
from nsl_ros.runs.run import Run
from nsl_ros.runs.train import simulation, train
from nsl_ros.task import Action, Outcome, Variable, wrap


def rehearse(file, steps, **options):
    request = resolve([file], {"steps": steps, **options}, owns_folder=False)
    with simulation(request.settings) as plant:
        run, seen = Run(request, plant.task, recording=False), {}
        train(run, plant, lambda: seen.update({run.progress.steps: run.latest_step}))
    return run, [step for step in seen.values() if step]


@pytest.fixture(scope="module")
def cart():
    return rehearse("cartpole_robot", 120, seed=3, **{"planner.effort": 0.5})


def test_a_cart_starts_softly_and_balances_calmly_in_its_first_episode(cart):
    moves = [step.transition for step in cart[1]]
    forces = np.array([move.action[0] for move in moves])
    assert not any(move.outcome == Outcome.FAILURE for move in moves)
    assert np.abs(forces[:20]).max() <= 3
    assert np.abs(forces).max() > 9
    assert all(abs(wrap(move.next_state[2] - math.pi)) < 0.3 for move in moves[-30:])
    assert np.abs(np.diff(forces[-30:])).mean() < 0.04 * 20


def test_a_push_toward_a_near_limit_is_turned_into_braking(cart):
    plan = cart[0].learner.plan

    def sent(state):
        return plan.act(state, (0.0,), Past.at_rest(state, (0.0,)), lambda *_: (10.0,))[0]

    assert sent((0.0, 0.0, 0.0, 0.0)) == 10
    assert sent((0.5, 1.3, 0.0, 0.0)) < 0
    assert sent((0.45, -1.2, 0.0, 0.0)) == 10


class FencedPuck(Puck):
    """A robot whose reward peaks beyond its limit. Its formulas say so."""

    def __init__(self, gain=1.0, action=None, reward="-(x - 0.5) ** 2"):
        super().__init__(gain)
        formulas = {"reward": reward, "failure": "x > 0.4", "failure_reward": "-200"}
        actions = (action,) if action else self.task.action
        self.task = dataclasses.replace(self.task, formulas=formulas, action=actions)

    def reset(self, random):
        self.x, self.v, self.force = random.uniform(-1, -0.3), 0.0, 0.0
        return self.x, 0.0

    def step(self, action):
        state, reward, outcome = super().step(action)
        return (state, -200.0, Outcome.FAILURE) if self.x > 0.4 else (state, reward, outcome)


@pytest.mark.parametrize("solver", ["grid", "gradient"])
def test_a_known_limit_is_approached_and_never_crossed(solver):
    plant = FencedPuck()
    planner = teach(new_planner(plant, solver=solver, effort=0.5), plant, range(7))
    saved = planner.save()
    assert Outcome.FAILURE not in np.vstack([saved["memory"], saved["backlog"]])[:, -3]
    last = trial(planner, plant)[-1]
    assert last.outcome == Outcome.TIMEOUT
    assert 0.1 < last.next_state[0] < 0.4


def shielded(plant, state, previous, asked, task=None):
    """Return what is sent in place of `asked`, after some random steps."""
    planner = new_planner(plant)
    planner.absorb(wander(plant, 3))
    if task:
        saved, planner = planner.save(), Planner(task, PlannerSettings(), None)
        planner.restore(saved)
    past = Past.at_rest(state, (previous,))
    return planner.plan.act(state, (previous,), past, lambda *_: (asked,))[0]


def test_listed_values_are_braked_under_a_rate_limit():
    gears = dataclasses.replace(Action.among("force", [-1, 0, 1]), max_rate=2.0)
    assert shielded(FencedPuck(action=gears), (0.0, 1.0), 1.0, 1.0) < 1


def test_a_frozen_policy_obeys_a_limit_that_was_tightened():
    plant = FencedPuck()
    tighter = dataclasses.replace(plant.task, formulas={"failure": "x > -0.2"})
    assert shielded(plant, (-0.42, 1.0), 1.0, 1.0) == 1
    assert shielded(plant, (-0.42, 1.0), 1.0, 1.0, tighter) < 1


class PuckWithDial(FencedPuck):
    """It has a third reading, which no action moves."""

    def __init__(self, failure, noise):
        super().__init__()
        formulas = {**self.task.formulas, "failure": failure}
        state = (*self.task.state, Variable("dial"))
        self.task, self.noise = (
            dataclasses.replace(self.task, state=state, formulas=formulas),
            noise,
        )

    def reset(self, random):
        self.random = random
        return *super().reset(random), 0.9

    def step(self, action):
        state, *rest = Puck.step(self, action)
        return (*state, 0.9 + self.random.normal(0, self.noise)), *rest


def test_a_limit_that_no_action_moves_changes_no_action():
    assert shielded(PuckWithDial("dial > 0.95", 0.01), (0.0, 0.0, 0.94), 0.0, 0.1) == 0.1


def test_a_reading_that_was_constant_counts_as_it_is_now():
    assert shielded(PuckWithDial("x > dial", 0.0), (-0.22, 1.0, 0.0), 1.0, 1.0) < 1


def test_the_soft_start_reaches_a_listed_value_that_lies_far_out():
    plant = FencedPuck(action=Action.among("force", [-1, -0.2, 0, 0.2, 1]))
    assert teach(new_planner(plant), plant, range(2)).plan.power.share == 1


def test_the_grid_plans_within_a_rate_limit():
    plant = FencedPuck(action=Action("force", -1, 1, max_rate=2.0))
    planner, asked = teach(new_planner(plant), plant, range(6)), []

    def choose(state, previous):
        asked.append(planner.plan.policy.choose(state, previous, False)[0] - previous[0])
        return planner.greedy(state, previous)

    last, _ = list(episode(plant, choose, 1000))[-1]
    assert last.outcome == Outcome.TIMEOUT
    assert 0.1 < last.next_state[0] < 0.4
    assert np.abs(asked[:8]).max() <= 0.2 + 1e-9


def test_a_formula_can_put_a_price_on_change():
    reward = "-(torque - previous(torque))**2"
    _, steps = rehearse("pendulum_robot", 15, reward=reward, failure_reward="-1000")
    moves = [step.transition for step in steps]
    assert [m.reward for m in moves] == [-((m.action[0] - m.previous[0]) ** 2) for m in moves]
    assert min(move.reward for move in moves) < 0


def watched(planner, plant):
    planner.begin_episode(np.random.default_rng(0), learning=False)
    for seed in range(1000, 1004):
        for transition in trial(planner, plant, seed):
            planner.watch(transition)
            if planner.concerns:
                return planner.concerns
    return ()


def test_a_change_is_reported_when_frozen_and_learned_otherwise():
    planner = teach(new_planner(FencedPuck()), FencedPuck(), range(10))
    assert not watched(planner, FencedPuck())
    loaded = FencedPuck(gain=0.5)
    (concern,) = watched(planner, loaded)
    assert "no longer moves as its model predicts" in concern
    teach(planner, loaded, range(10, 12))
    states, pushes = np.zeros((2, 2)), np.ones((1, 1))
    speed = planner.plan.predictor.forecast(states, pushes, [0], 1)[0, 0, 1]
    assert speed == pytest.approx(0.15, rel=0.05)
