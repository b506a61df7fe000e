"""Both sides of the protocol, joined by a wire that the test controls."""

import dataclasses
import heapq
import itertools
import math
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nsl_ros.errors import NslError
from nsl_ros.loop.controller_side import ControllerSide
from nsl_ros.loop.plant_side import PlantSide
from nsl_ros.plants.plant import Plant
from nsl_ros.runs.request import resolve
from nsl_ros.runs.run import Run
from nsl_ros.runs.train import simulation, train
from nsl_ros.task import Action, Outcome, Task, Variable

TASK = Task(0.1, (Variable("x", 0, 1),), (Action.among("u", (-1, 1)),))


class Scribe:
    """An agent that always answers 1, and a controller around it."""

    finished = False

    def __init__(self, **changes):
        self.time = 0.0
        self.answers, self.steps, self.endings = [], [], []
        task = dataclasses.replace(TASK, **changes)
        self.side = ControllerSide(task, self, self.answers.append, lambda: self.time)

    def begin_episode(self, whole):
        pass

    def act(self, state, previous):
        return (1.0,)

    def record(self, step, next_action):
        self.steps.append(step)

    def end_episode(self, outcome):
        self.endings.append(outcome)

    def hear(self, episode, step, x=0.5, outcome=0, applied=1.0):
        if step:
            self.side.hear_reward((episode, step, -1.0, outcome, applied))
        self.side.hear_state((episode, step, x))

    @property
    def moves(self):
        return [(step.transition.state[0], step.transition.next_state[0]) for step in self.steps]


def new_run(task, options):
    request = resolve([task], options)
    plant = simulation(request.settings)
    return Run(request, plant.task, recording=False), plant


@settings(max_examples=6)
@given(st.sampled_from(["mountain_car", "acrobot"]), st.integers(0, 1000))
def test_delayed_swapped_doubled_and_lost_messages_change_nothing(task, seed):
    options = {"episodes": 4, "episode_steps": 60, "seed": seed}
    expected, plant = new_run(task, options)
    train(expected, plant)

    run, plant = new_run(task, options)
    chance, wire, order, now = random.Random(seed), [], itertools.count(), 0

    def send(deliver, message):
        for _ in range(chance.choice([0, 1, 1, 2, 3])):
            heapq.heappush(wire, (now + chance.expovariate(0.3), next(order), deliver, message))

    answer = lambda message: send(plant.hear_action, message)  # noqa: E731
    controller = ControllerSide(plant.task, run, answer, lambda: now * 1e-3)
    while not run.finished:
        if plant.answered:
            plant.advance()
        send(controller.hear_state, plant.state)
        if plant.reward:
            send(controller.hear_reward, plant.reward)
        now += 1
        while wire and wire[0][0] <= now:
            _, _, deliver, message = heapq.heappop(wire)
            deliver(message)
    assert list(run.recent) == list(expected.recent)
    assert np.array_equal(run.learner.weights, expected.learner.weights)


def test_a_state_of_the_old_episode_is_dropped_after_a_reset():
    scribe = Scribe()
    scribe.hear(1, 0, x=0.1)
    scribe.hear(1, 1, x=0.9, outcome=Outcome.GOAL)
    scribe.hear(2, 0, x=0.2)
    scribe.hear(1, 1, x=0.9, outcome=Outcome.GOAL)
    scribe.hear(2, 1, x=0.3)
    assert scribe.moves == [(0.1, 0.9), (0.2, 0.3)]
    assert scribe.endings == [Outcome.GOAL]
    assert [answer[:2] for answer in scribe.answers] == [(1, 0), (1, 1), (2, 0), (2, 1)]


class Corridor(Plant):
    task = Task(0.1, (Variable("x", 0, 1),), (Action.among("u", (0,)),))
    episode_steps = 5

    def __init__(self, goal_at=None):
        self.goal_at = goal_at

    def reset(self, random):
        self.steps = 0
        return (0.5,)

    def step(self, action):
        self.steps += 1
        return (0.5,), -1.0, Outcome.GOAL if self.steps == self.goal_at else Outcome.RUNNING


def test_an_action_of_the_old_episode_is_dropped_after_a_reset():
    plant = PlantSide(Corridor(goal_at=1), seed=0)
    for step in (0, 1):
        assert plant.hear_action((1, step, 0.0))
        plant.advance()
    assert not any(plant.hear_action((1, step, 0.0)) for step in (0, 1))
    assert (plant.state[:2], plant.answered) == ((2, 0), False)


@pytest.mark.parametrize(("goal_at", "ending"), [(None, Outcome.TIMEOUT), (5, Outcome.GOAL)])
def test_a_timeout_bootstraps_and_the_goal_wins_over_it(goal_at, ending):
    plant = PlantSide(Corridor(goal_at), seed=0)
    request = resolve([], {"discount": 0.9, "episodes": 400, "sarsa.centres": 1, "sarsa.replay": 0})
    run = Run(request, plant.task, recording=False)
    train(run, plant)
    value = run.learner.values(np.array([[0.5]]))[0][0]
    assert {(episode.steps, episode.outcome) for episode in run.recent} == {(5, ending)}
    assert value == pytest.approx(-10) if goal_at is None else value > -4


def test_in_lock_step_only_a_whole_pair_is_answered_and_a_repeat_is_learned_once():
    scribe = Scribe()
    scribe.hear(1, 0)
    scribe.side.hear_state((1, 1, 0.6))
    assert len(scribe.answers) == 1
    scribe.side.hear_reward((1, 1, -1.0, 0, 1.0))
    scribe.hear(1, 1, x=0.6)
    assert scribe.answers[1:] == [(1, 1, 1.0)] * 2
    assert scribe.moves == [(0.5, 0.6)]


def test_otherwise_a_state_is_answered_at_once_and_the_applied_action_is_credited():
    scribe = Scribe(lock_step=False)
    for step in range(3):
        scribe.side.hear_state((1, step, step / 10))
    assert len(scribe.answers) == 3
    scribe.side.hear_reward((1, 1, -1.0, 0, -1.0))
    (step,) = scribe.steps
    assert (step.asked, step.transition.action) == ((1.0,), (-1.0,))
    assert scribe.moves == [(0.0, 0.1)]


def test_a_step_across_a_gap_has_no_state_to_learn_from():
    scribe = Scribe(lock_step=False)
    for step in (0, 2, 3):
        scribe.hear(1, step, x=step / 10)
    assert math.isnan(scribe.moves[0][0])
    assert scribe.moves[1] == (0.2, 0.3)


def test_a_plant_that_does_not_wait_keeps_the_action_in_force_and_drops_a_late_one():
    plant = simulation(resolve(["mountain_car"], {}).settings, lock_step=False)
    plant.hear_action((1, 0, 1.0))
    plant.advance()
    plant.advance()
    assert not plant.hear_action((1, 1, -1.0))
    plant.advance()
    assert plant.reward[4] == 1.0


def test_an_old_first_step_that_keeps_coming_is_a_restart_but_a_burst_of_copies_is_not():
    scribe = Scribe()
    for step in range(3):
        scribe.hear(4, step)
    for _ in range(10):
        scribe.hear(1, 0)
    assert scribe.endings == []
    scribe.time += 0.5
    scribe.hear(1, 0, x=0.1)
    scribe.hear(1, 1, x=0.2)
    assert scribe.endings == [Outcome.ABORTED]
    assert scribe.moves[-1] == (0.1, 0.2)


def test_a_rival_that_has_not_yet_been_refused_does_not_end_the_run():
    scribe = Scribe(replayable=True)
    for step in range(3):
        scribe.hear(2, step)
        scribe.side.hear_state((1, 0, 0.5, 0.5))
        scribe.side.hear_reward((9, 9, -1.0, 0, 1.0, 1.0))
        scribe.hear(7, 0)
    assert (len(scribe.steps), scribe.endings) == (2, [])


@pytest.mark.parametrize(
    ("topic", "message", "cause"),
    [
        ("reward", (1, 7, math.nan, 0, 1), "the reward of episode 1, step 7 is not finite"),
        ("state", (1, 7, math.inf), "the state of episode 1, step 7 is not finite"),
        ("state", (1, 7, 0.5, 0.5), "has length 2 after its episode and step; the task needs 1$"),
        ("state", (), "a state message is too short to start with its episode and step"),
        ("reward", (1, 7, 0, 0), "length 0 after its episode, step, reward and outcome; .* 1$"),
        ("reward", (1, 7, 0, 9, 1), "step 7 has outcome 9, not 0 to 5"),
    ],
)
def test_a_malformed_message_names_its_step_and_cause(topic, message, cause):
    with pytest.raises(NslError, match=cause):
        getattr(Scribe().side, f"hear_{topic}")(message)


def test_a_simulation_is_answered_only_once_its_signals_have_come_too():
    scribe = Scribe(replayable=True, signals=("s",))
    scribe.side.hear_state((1, 0, 0.5))
    assert scribe.answers == []
    scribe.side.hear_signals((1, 0, 0.25))
    scribe.side.hear_state((1, 0, 0.5))
    assert scribe.answers == [(1, 0, 1.0)]
