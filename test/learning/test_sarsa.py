import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nsl_ros.errors import NslError
from nsl_ros.learning.sarsa.sarsa import Sarsa
from nsl_ros.learning.sarsa.settings import SarsaSettings
from nsl_ros.task import Action, Outcome, Task, Transition, Variable

LINE = (Variable("x", 0, 1),)
SWITCH = Task(0.1, LINE, (Action.among("u", (0, 1)),))


def started(task, discount=0.9, as_input=True, **settings):
    learner = Sarsa(task, SarsaSettings(replay=0, **settings), discount, as_input)
    learner.begin_episode(np.random.default_rng(0), learning=True)
    return learner


@pytest.mark.parametrize(
    ("outcome", "target"),
    [(Outcome.RUNNING, -1 + 0.9 * 16), (Outcome.TIMEOUT, -1 + 0.9 * 16), (Outcome.GOAL, -1)],
)
def test_one_weight_update_worked_by_hand(outcome, target):
    """On a centre its neighbour has height 1/16, so each input gives the shares 16/17 and 1/17."""
    learner = started(SWITCH, centres=(2,), step_size=0.5)
    learner.weights[:] = [[0, 0], [17, 17]]  # by action, then state: Q(s, 0) = 1 and Q(s, 1) = 16
    start, end = (0.0,), (1.0,)
    learner.act(start, (0.0,))
    learner.act(end, (0.0,))
    learner.observe(Transition(start, (0.0,), -1.0, end, outcome, (0.0,)), next_action=(1.0,))
    error = target - 1
    features = np.array([[256, 16], [16, 1]]) / 289
    assert learner.td_error == pytest.approx(error)
    assert learner.weights == pytest.approx([[0, 0], [17, 17]] + 0.5 * error * features)


def test_the_baseline_changes_only_the_output_of_its_action():
    learner = started(SWITCH, as_input=False, centres=(2,), step_size=0.5)
    learner.observe(Transition((0.0,), (0.0,), 17.0, (1.0,), Outcome.GOAL, (0.0,)), (0.0,))
    assert learner.weights == pytest.approx(np.array([[8, 0.5], [0, 0]]))


def test_what_acting_remembers_never_changes_an_update():
    acting, told = started(SWITCH), started(SWITCH)
    random = np.random.default_rng(1)
    state = (0.3,)
    action = acting.act(state, (0.0,))
    for _ in range(50):
        following = (random.random(),)
        next_action = acting.act(following, action)
        step = Transition(state, action, random.normal(), following, Outcome.RUNNING, action)
        acting.observe(step, next_action)
        told.observe(step, next_action)
        state, action = following, next_action
    assert acting.weights == pytest.approx(told.weights)


@given(st.floats(-1e300, 1e300))
def test_any_finite_state_gets_an_allowed_action(x):
    assert started(SWITCH, width=0.01).act((x,), (0.0,)) in [(0.0,), (1.0,)]


def test_an_angle_means_the_same_on_every_turn():
    learner = started(Task(0.1, (Variable("a", angle=True),), SWITCH.action))
    learner.weights[:] = np.random.default_rng(0).normal(size=learner.weights.shape)
    values, _ = learner.values(np.array([[1.0], [1.0 + math.tau], [1.0 - 3 * math.tau], [2.0]]))
    assert values[0] == pytest.approx(values[1]) == values[2] != values[3]


def test_two_continuous_actions_find_an_inner_optimum():
    task = Task(0.1, LINE, (Action("u", -1, 1), Action("w", 0, 10)))
    learner, taken = started(task, centres=(2, 5, 5), temperature=0.5, step_size=0.5), set()
    for _ in range(3000):
        u, w = action = learner.act((0.5,), (0.0, 0.0))
        assert -1 <= u <= 1
        assert 0 <= w <= 10
        reward = -((u - 0.5) ** 2) - (w / 5 - 0.5) ** 2
        learner.observe(Transition((0.5,), action, reward, (0.5,), Outcome.GOAL, action), action)
        taken.add(action)
    assert len(taken) > 2000
    u, w = learner.greedy((0.5,), (0.0, 0.0))
    assert (u, w / 5) == pytest.approx((0.5, 0.5), abs=0.26)


def test_unordered_actions_share_nothing():
    learner = started(Task(0.1, LINE, (Action.among("gear", (1, 2, 3, 4), ordered=False),)))
    learner.observe(Transition((0.5,), (2.0,), 1.0, (0.5,), Outcome.GOAL, (1.0,)), (1.0,))
    assert (learner.action_values(np.array([[0.5]]))[0] > 0).tolist() == [False, True, False, False]


@pytest.mark.parametrize("bounds", [(-math.inf, math.inf), (-3.4e38, 3.4e38), (1.0, 1.0)])
def test_a_variable_with_no_range_is_named_with_its_setting(bounds):
    with pytest.raises(NslError, match=r"range for speed.*set bounds\.speed=\[LOW, HIGH\]"):
        started(Task(0.1, (Variable("speed", *bounds),), SWITCH.action))


def test_a_network_past_the_limit_is_refused_before_it_is_made():
    state = tuple(Variable(f"x{i}", 0, 1) for i in range(6))
    with pytest.raises(NslError, match="the limit is 100,000"):
        started(Task(0.1, state, SWITCH.action), centres=(1000,))


def test_the_most_state_variables_fit_if_most_have_one_centre():
    task = Task(1.0, tuple(Variable(f"x{i}", 0, 1) for i in range(64)), (Action("u", -1, 1),))
    assert Sarsa(task, SarsaSettings(centres=(3, *[1] * 63, 3))).weights.size == 9


def test_many_actions_with_many_features_are_refused():
    actions = tuple(Action.among(name, range(64)) for name in "uv")
    with pytest.raises(NslError, match="each of 4,096 actions 32,400 features; the limit"):
        Sarsa(Task(1.0, (Variable("x", 0, 1),), actions), SarsaSettings(centres=(3, 180, 180)))
