import dataclasses
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nsl_ros.errors import NslError
from nsl_ros.formula import PREVIOUS, Formula
from nsl_ros.learning.envelope import confine, narrowed, share_by_time
from nsl_ros.learning.known.terms import known_terms
from nsl_ros.task import Action, Task, Variable

STATE = (Variable("x"), Variable("theta", angle=True), Variable("gap"))
TASK = Task(0.05, STATE, (Action("u", -2, 4),), signals=("x", "turns", "goal", "tip", "heat"))
SHOWN = {"state.x": "x", "state.theta": "turns", "state.gap": "goal - tip"}
# x, theta, gap, u, and the previous u
ROW = np.array([[0.5, 1.0, -0.25, 2.0, 3.0]])


def terms(**formulas):
    return known_terms(TASK, {**SHOWN, **{k.replace("__", "."): v for k, v in formulas.items()}})


def combined(parts):
    one = st.sampled_from(["sin", "cos", "atan", "tanh", "abs", "sign", "wrap", "exp", "-", "+"])
    two = ["{} + {}", "{} - {}", "{} * {}", "{} / (2 + sin({}))", "atan2({}, 3 + {})"]
    two += ["min({}, {})", "max({}, 0.3, {})", "hypot({}, {}, 1)", "(2 + cos({})) ** {}"]
    two += ["clip({}, -0.7, {})", "{} if x > 0 else {}", "({} < {} <= 1)", "(not {} or {})"]
    return st.one_of(
        st.builds("{}({})".format, one, parts),
        st.builds(lambda form, a, b: f"({form.format(a, b)})", st.sampled_from(two), parts, parts),
    )


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.recursive(st.sampled_from(["x", "gap", "u", "previous(u)", "1.7"]), combined, max_leaves=5)
)
def test_a_program_agrees_with_the_bridge_and_with_finite_differences(text):
    row = np.array([[0.37, 0.0, -0.61, 0.83, -0.19]])
    scope = {"x": 0.37, "gap": -0.61, "u": 0.83, (PREVIOUS, "u"): -0.19}
    expected = Formula("reward", text, scope, actions=["u"]).evaluate(scope)
    program = terms(reward=text).reward
    value, pull_back = program.differentiate(row)
    assert value[0, 0] == pytest.approx(expected)
    steps = 1e-6 * np.eye(5)
    left, right = ((program(row + s * steps) - value)[:, 0] / (s * 1e-6) for s in (-1, 1))
    smooth = np.isclose(left, right, rtol=1e-3, atol=1e-4)
    found = pull_back(np.ones((1, 1)))[0]
    np.testing.assert_allclose(found[smooth], right[smooth], rtol=1e-3, atol=1e-4)


def test_a_state_variable_stands_for_its_formula():
    known = terms(define__miss="abs(goal - tip)", reward="cos(turns + x) - miss")
    assert known.reward(ROW)[0, 0] == pytest.approx(math.cos(1.5) - 0.25)


@pytest.mark.parametrize(
    "text",
    ["heat > 3", "turns > 9", "time > 5", "held(x > 1, 2)", "x == 1", "x +", "loop > 0"],
)
def test_a_limit_that_needs_more_than_the_state_is_left_to_be_learned(text):
    assert not terms(failure=text, define__loop="loop + 1").limits


@pytest.mark.parametrize(
    ("state", "limit", "margin"),
    [
        ({"state.x": "-1000 * heat / 2"}, "heat > 1", 1.001),
        ({"state.x": "goal"}, "tip > 1", 0.25),
        ({}, "abs(turns - 6) > 2", 2 - (math.tau - 5)),
        ({"state.x": "cos(heat)", "state.gap": "sin(heat)"}, "abs(heat) > 1", 1 - math.atan(0.5)),
    ],
)
def test_a_signal_is_recovered_from_the_state_that_shows_it(state, limit, margin):
    assert terms(**state, failure=limit).limits(ROW)[0, 0] == pytest.approx(margin)


def test_each_side_of_an_or_has_its_own_margin():
    known = terms(
        failure="abs(x) > 2 or heat > 3 or not -1 < gap < 1",
        guard__when="held(x > 0.4 and u > 1.5, 0.1)",
        goal="abs(theta) < 0.25",
    )
    assert known.limit_names == ("failure", "failure", "guard.when")
    np.testing.assert_allclose(known.limits(ROW), [[1.5, 0.75, -0.1]])
    np.testing.assert_allclose(known.goal(ROW), [[0.75]])


def test_previous_takes_only_an_action():
    with pytest.raises(NslError, match="previous takes an action's name, not 'x'; did you mean u"):
        Formula("reward", "previous(x)", ["x", "u"], actions=["u"])


def test_a_soft_start_stays_near_the_safe_command_or_the_pose():
    actions = (
        Action("thrust", 2, 8, safe=3.0),
        Action.among("gear", [-3, -2, 0, 1, 5]),
        Action("joint", -3, 3, max_rate=2.0, position="joint"),
    )
    robot = dataclasses.replace(TASK, action=actions, formulas=SHOWN)
    soft = narrowed(robot, share_by_time(robot, 19))
    assert confine(soft, (8, 5, 3), (3, 0, 1)) == pytest.approx((4.5, 1, 1.03))
    assert confine(soft, (2, -3, -3), (3, 0, 1)) == pytest.approx((2.7, -2, 0.97))
    assert share_by_time(robot, 100) == share_by_time(TASK, 0) == 1
