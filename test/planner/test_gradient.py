"""The gradient solver: its gradients, and what the planner learns with it."""

import dataclasses
import math

import numpy as np
import pytest
from planner.lab import Chain, Puck, new_planner, teach, trial, wander

from nsl_ros.learning.planner.capacity import choose_solver
from nsl_ros.learning.planner.plan import Solver
from nsl_ros.learning.planner.settings import PlannerSettings
from nsl_ros.learning.planner.solvers.gradient import returns, rollout, solve
from nsl_ros.task import Action, Outcome, Task, Variable

PUSH, KEY = Action("u", -1, 1), Action.among("key", range(3), ordered=False)


@pytest.mark.parametrize(
    ("variables", "action", "asked", "solver"),
    [
        (4, [PUSH] * 2, "auto", Solver.GRID),
        (5, [PUSH], "auto", Solver.GRADIENT),
        (2, [PUSH] * 3, "auto", Solver.GRADIENT),
        (6, [KEY], "auto", Solver.GRID),
        (7, [KEY], "auto", Solver.GRADIENT),
        (6, [PUSH], "grid", Solver.GRID),
        (1, [KEY], "gradient", Solver.GRADIENT),
    ],
)
def test_the_solver_suits_the_task(variables, action, asked, solver):
    named = tuple(dataclasses.replace(a, name=f"u{i}") for i, a in enumerate(action))
    task = Task(1, (Variable("x"),), named)
    assert choose_solver(task, variables, PlannerSettings(solver=asked)) == solver


@pytest.mark.parametrize(
    ("asked", "solver"), [("auto", Solver.GRID), ("gradient", Solver.GRADIENT)]
)
def test_a_run_that_began_on_a_grid_stays_there_unless_told(asked, solver):
    plant = Puck()
    spare = (Action("a", -1, 1), Action("b", -1, 1))
    plant.task = dataclasses.replace(plant.task, action=plant.task.action + spare)
    planner = new_planner(plant, solver=asked, effort=0.02)
    planner.restore(teach(new_planner(plant, solver="grid", effort=0.02), plant, [0]).save())
    planner.finish()
    assert planner.save()["plan.solver"] == solver


class Pendulum:
    """Its angle wraps, its motor is late, and it fails if it turns too fast."""

    task = Task(0.1, (Variable("angle", angle=True), Variable("speed")), (PUSH,))
    episode_steps = 30

    def reset(self, random):
        self.angle, self.speed, self.torque = random.uniform(-3, 3), 0.0, 0.0
        return self.angle, self.speed

    def step(self, action):
        self.speed += 0.2 * (action[0] + self.torque - math.tanh(2 * math.sin(self.angle)))
        self.angle, self.torque = self.angle + 0.2 * self.speed, action[0]
        outcome = Outcome.FAILURE if self.speed > 1.5 else Outcome.RUNNING
        return (self.angle, self.speed), 2 + math.cos(self.angle - 1) - self.torque**2, outcome


class Servo:
    """A robot's late joint follows a position target. Its file pays for being at 0.6, calmly."""

    joint = Action("p", -4, 4, max_rate=2, position="q")
    reward = "-(q - 0.6) ** 2 - 2 * (p - previous(p)) ** 2"
    task = Task(0.1, (Variable("q"),), (joint,), formulas={"reward": reward})
    episode_steps = 30

    def reset(self, random):
        self.q = self.target = random.uniform(-0.5, 0.5)
        return (self.q,)

    def step(self, action):
        self.q += 0.3 * (action[0] + self.target - 2 * self.q)
        moved, self.target = action[0] - self.target, action[0]
        return (self.q,), -((self.q - 0.6) ** 2) - 2 * moved**2, Outcome.RUNNING


@pytest.mark.parametrize("plant", [Pendulum, Servo])
def test_the_actors_gradient_matches_finite_differences(monkeypatch, plant):
    made = []

    def spy(name, kind):
        monkeypatch.setattr(solve, name, lambda *given: made.append(given) or kind(*given))

    spy("Rollout", rollout.Rollout)
    spy("Returns", returns.Returns)
    new_planner(plant, solver="gradient", effort=0.1).absorb(wander(plant(), 12))
    (world, actor, starts, _), (_, critic, _) = made[-2:]
    assert world.dynamics.delay[0] == 0.5
    assert world.payoff.has_events if plant is Pendulum else world.dynamics.servos.present.all()
    # Without the deliberate departures from the true gradient.
    monkeypatch.setattr(rollout, "_restraint", lambda _: 1)
    monkeypatch.setattr(returns, "_believed", lambda values, *_: (values, np.ones(values.shape)))
    monkeypatch.setattr(rollout, "_SATURATION", 0)
    monkeypatch.setattr("nsl_ros.learning.planner.solvers.gradient.payoff._BLUR", 0)
    quiet = dataclasses.replace(world.dynamics, noise=0 * world.dynamics.noise)
    world = dataclasses.replace(world, dynamics=quiet)

    def imagined():
        episodes = rollout.Rollout(world, actor, starts, np.random.default_rng(0))
        return episodes, returns.Returns(world, critic, episodes)

    def loss():
        values = imagined()[1].targets[0] @ [1, *world.payoff.stakes]
        return -values.mean() / (1 - world.discount**world.stride)

    episodes, worth = imagined()
    gradients = episodes.actor_gradients(worth.sensitivity())
    for layer, gradient in zip(actor.layers, gradients, strict=True):
        length = np.linalg.norm(gradient)
        nudge, losses = 2e-3 * gradient / length, []
        for move in (nudge, -2 * nudge):
            layer += move
            losses.append(loss())
        layer += nudge
        assert (losses[0] - losses[1]) / 4e-3 == pytest.approx(length, rel=0.05)


def test_a_position_target_goes_in_steps_that_the_rate_limit_allows_and_then_stands():
    plant = Servo()
    planner = new_planner(plant, solver="gradient", effort=0.4)
    planner.absorb(wander(plant, 8))
    steps = trial(planner, plant)
    asked = np.array([planner.greedy(step.state, step.previous)[0] for step in steps])
    moves = np.abs(asked - [step.previous[0] for step in steps])
    assert 0.1 < moves.max() <= 0.2
    assert moves[-5:].max() < 0.002
    assert steps[-1].next_state[0] == pytest.approx(0.6, abs=0.03)


def test_a_formulas_price_on_change_is_imagined(monkeypatch):
    worlds = []
    monkeypatch.setattr(
        solve, "best_actor", lambda world, all_, *_: worlds.append(world) or all_[0]
    )
    new_planner(Servo, solver="gradient", effort=0.01).absorb(wander(Servo(), 3))
    payoff, previous = worlds[0].payoff, np.array([[0.0], [0.01]])
    (held, moved), _ = payoff.rewards(np.zeros((2, 1)), 0 * previous, previous)
    assert (held - moved) * payoff.scale == pytest.approx(2 * (4 * 0.01) ** 2)


class NoisyPuck(Puck):
    def __init__(self, **limits):
        super().__init__(gain=3)
        force = Action("force", -1, 1, **limits)
        self.task = dataclasses.replace(self.task, action=(force,), formulas={"state.x": "x"})
        self.noise = np.random.default_rng(0)

    def step(self, action):
        state, reward, outcome = super().step(action)
        return tuple(state + self.noise.normal(0, 0.03, 2)), reward, outcome


@pytest.mark.parametrize("max_rate", [math.inf, 1.0])
def test_a_robot_holds_its_place_smoothly(max_rate):
    plant = NoisyPuck(max_rate=max_rate)
    planner = new_planner(plant, solver="gradient", effort=0.5)
    planner.absorb(wander(plant, 8))
    hold = trial(planner, plant)[-12:]
    assert np.mean([abs(step.next_state[0] - 0.5) for step in hold]) < 0.15
    assert np.mean([abs(step.action[0] - step.previous[0]) / 2 for step in hold]) < 0.04


def miss(planner, plant, seed=1000):
    trial(planner, plant, seed)
    return abs(plant.x[-1] - 0.3)


@pytest.mark.parametrize("late", [0, 1])
def test_eight_coupled_variables_in_odd_units(late):
    plant = Chain(late)
    planner = teach(new_planner(plant, effort=0.6), plant, range(7))
    planner.finish()
    assert np.mean([miss(planner, plant, seed) for seed in range(100, 104)]) < 0.05
    assert planner.needs_previous == bool(late)
    steps = trial(planner, plant)
    assert len({step.action[0] for step in steps}) == len(steps)
    values, actions = planner.values(np.array([steps[0].state, steps[-1].state]))
    assert values[0] < values[1]
    assert actions[0] == pytest.approx(steps[0].action, abs=1e-4)


class SwitchedChain(Chain):
    """One force has five levels. The other has three settings, in no order."""

    def __init__(self):
        levels = Action.among("near", (-2, -1, 0, 1, 2))
        super().__init__(action=(levels, Action.among("far", (7, 8, 9), ordered=False)))

    def forces(self, action):
        return np.array([action[0], {7: 1.0, 8: -1.0, 9: 0.0}[action[1]]])


def test_actions_from_lists():
    plant = SwitchedChain()
    planner = new_planner(plant, effort=0.6)
    planner.absorb(wander(plant, 4))
    # Held for good, the levels come no nearer than 0.05. Doing nothing misses by 0.3.
    assert miss(planner, plant) < 0.15
    assert all(step.action[0] in range(-2, 3) for step in trial(planner, plant))


class Brink(Puck):
    """It pays to go right, and just beyond 0.6 it ends in the given way."""

    def __init__(self, outcome, last):
        super().__init__()
        self.end = last, outcome

    def reset(self, random):
        super().reset(random)
        self.x *= 0.5
        return self.x, 0.0

    def step(self, action):
        state, _, outcome = super().step(action)
        return (state, *self.end) if self.x > 0.6 else (state, 1 + self.x, outcome)


def test_it_goes_close_to_a_failure_and_not_into_it():
    plant = Brink(Outcome.FAILURE, 0.0)
    planner = teach(new_planner(plant, solver="gradient", effort=0.6), plant, range(10))
    planner.finish()
    lasts = [trial(planner, plant, seed)[-1] for seed in range(100, 105)]
    assert all(last.outcome == Outcome.TIMEOUT and last.next_state[0] > 0.2 for last in lasts)


@pytest.mark.parametrize("solver", ["grid", "gradient"])
def test_an_end_of_unknown_kind_is_sought_if_it_pays(solver):
    plant = Brink(Outcome.ENDED, 500.0)
    planner = new_planner(plant, solver=solver, effort=0.4)
    planner.absorb(wander(plant, 12))
    assert all(trial(planner, plant, seed)[-1].outcome == Outcome.ENDED for seed in range(100, 105))


def test_a_wild_reading_gets_an_allowed_action():
    plant = Chain()
    planner = teach(new_planner(plant), plant, [0])
    assert np.abs(planner.greedy((1e300, -1e300) * 4, (0.0, 0.0))).max() <= 5


def test_a_simulators_rows_give_way_to_a_robot_that_is_wired_backwards():
    plant = Puck(gain=-1)
    plant.episode_steps = 15  # so that it does not run far off before it knows
    planner = new_planner(plant, solver="gradient", effort=0.6)
    planner.absorb(wander(Puck(), 10))
    assert trial(planner, Puck())[-1].next_state[0] == pytest.approx(0.5, abs=0.1)
    teach(planner, plant, range(7)).finish()
    assert trial(planner, Puck(gain=-1))[-1].next_state[0] == pytest.approx(0.5, abs=0.1)


class FinedPuck(Puck):
    def step(self, action):
        state, reward, outcome = super().step(action)
        return state, reward - 1000 * (self.x > 0.7), outcome


def test_it_keeps_clear_of_a_fine_that_lies_beside_the_best_place():
    plant = FinedPuck()
    planner = new_planner(plant, solver="gradient", effort=0.5)
    planner.absorb(wander(plant, 8))
    steps = trial(planner, plant, seed=3)
    assert min(step.reward for step in steps) > -100
    # The fine is 4,000 times the usual cost, so the margin is wide; but it does leave its start.
    assert steps[0].state[0] + 0.5 < steps[-1].next_state[0] < 0.45


def test_an_action_that_has_one_value_keeps_it():
    plant = Chain(action=(Action("near", 2, 2), Action.among("far", [1])))
    assert teach(new_planner(plant), plant, [0]).greedy(plant.readings(), (2.0, 1.0)) == (2, 1)
