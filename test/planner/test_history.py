"""Delays of several periods, and state that only the recent past shows."""

import collections
import dataclasses

import numpy as np
import pytest
from planner.lab import Chain, Puck, episode, new_planner, rows_of, teach, wander

from nsl_ros.learning.planner.experience import PAST_ACTIONS
from nsl_ros.learning.planner.migration import from_format_2


def delayed(plant, periods):
    """Make a plant's commands arrive this many periods late."""
    reset, step, waiting = plant.reset, plant.step, collections.deque()

    def reset_all(random):
        waiting.clear()
        waiting.extend([plant.task.rest] * periods)
        return reset(random)

    plant.reset = reset_all
    plant.step = lambda action: step(waiting.append(action) or waiting.popleft())
    return plant


class BlindPuck(Puck):
    def __init__(self):
        super().__init__()
        self.task = dataclasses.replace(self.task, state=self.task.state[:1])

    def reset(self, random):
        return super().reset(random)[:1]

    def step(self, action):
        state, *rest = super().step(action)
        return state[:1], *rest


class SluggishPuck(Puck):
    """Its motor takes about four steps to follow."""

    def step(self, action):
        return super().step((self.force + 0.25 * (action[0] - self.force),))


def model_of(plant, episodes=4):
    return new_planner(plant).fit_model(wander(plant, episodes))


@pytest.mark.parametrize(("whole", "part"), [(0, 0), (1, 0.5), (3, 0), (4, 0.3), (5, 0)])
def test_a_delay_is_found_and_nothing_is_taken_for_hidden(whole, part):
    model = model_of(delayed(Puck(late=part), whole))
    assert model.delay == pytest.approx(whole + part, abs=0.1)
    assert (model.hidden, model.delay_is_too_long) == ((), False)


def test_the_gradient_solvers_model_finds_it_too():
    model = model_of(delayed(Chain(), 3))
    assert (model.delay, model.hidden) == (pytest.approx(3, abs=0.1), ())


def test_a_delay_beyond_the_limit_is_reported():
    plant = delayed(Puck(), 8)
    (concern,) = teach(new_planner(plant), plant, range(3)).concerns
    assert "commands take 8 periods" in concern


@pytest.mark.parametrize(
    ("plant", "recall"),
    [(delayed(Puck(late=0.5), 3), (0, 3)), (BlindPuck(), (1, 0)), (SluggishPuck(), None)],
)
def test_a_policy_that_remembers_settles_on_its_target(plant, recall):
    planner = teach(new_planner(plant), plant, range(7))
    assert planner.recall == recall if recall else planner.recall.states
    places = [move.next_state[0] for move, _ in episode(plant, planner.start(), 1000)]
    np.testing.assert_allclose(places[-8:], 0.5, atol=0.05)


def test_rows_of_format_2_are_given_their_past():
    plant = Puck()
    rows = rows_of(wander(plant, 2))
    old = np.delete(rows, np.s_[6 : 8 + PAST_ACTIONS], axis=1)
    np.testing.assert_array_equal(from_format_2({"memory": old}, plant.task)["memory"], rows)
