import contextlib
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from workbench import settings_of

from nsl_ros.errors import NslError
from nsl_ros.formula import FUNCTIONS, Formula
from nsl_ros.robot.meaning import Meaning

NAMES = {"x": 2.0, "zero": 0.0, "time": 0.0}


def value(text):
    return Formula("reward", text, NAMES).evaluate(dict(NAMES))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x**2 + 7 % 4 / 2", -2.5),
        ("1 < x <= 2 and not zero", 1),
        ("1 < x < 2 or false", 0),
        ("10 * (x > 1)\n + 1e-3", 10.001),
        ("1 / zero if zero else clip(x, -1, 1)", 1),
        ("wrap(3 * pi / 2) + sign(-x) + hypot(3, 4) + min(x, 3, 4)", 6 - math.pi / 2),
    ],
)
def test_a_formula_has_its_ordinary_value(text, expected):
    assert value(text) == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    ["1 / zero > 1", "not sqrt(-x)", "min(1, log(zero))", "9**9**9**9", "(-x) ** 0.5", "1e999"],
)
def test_what_has_no_answer_is_nan_and_never_false(text):
    assert math.isnan(value(text))


def test_held_needs_an_unbroken_stretch():
    formula, scope, results = Formula("goal", "held(x > 0, 2)", NAMES), {}, []
    for time, x in enumerate([1, 1, 0, 1, 1, 1, 1]):
        scope.update(time=time, x=x)
        results.append(formula.evaluate(scope))
    assert results == [0, 0, 0, 0, 0, 1, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("__import__('os')", "not allowed"),
        ("x.real", "not allowed"),
        ("[x for x in ()]", "not allowed"),
        ("(lambda: 1)()", "not allowed"),
        ("open(x)", "'open' is not a function"),
        ("x ^ 2", "write ** for a power"),
        ("zerro", "did you mean zero?"),
        ("sin(x, x)", "sin takes 1 arguments, not 2"),
        ("uniform(0, 1)", "only under `draw`"),
        ("x −1", "cannot read"),
        ("-" * 1999 + "x", "nested more than 50 deep"),
        ("9" * 1999, "too large"),
    ],
    ids=lambda text: text[:20],
)
def test_anything_else_is_refused_by_name(text, cause):
    with pytest.raises(NslError, match=r"^reward: ") as caught:
        value(text)
    assert cause in str(caught.value)


operators = st.sampled_from(["+", "-", "*", "/", "%", "**", "<", "==", "and", "or", "if x else"])
formulas = st.recursive(
    st.sampled_from([*NAMES, "1e308", "-1", "0.5", "true"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, operators, inner)
        | st.builds(
            lambda name, arguments: f"{name}({', '.join(arguments)})",
            st.sampled_from([*FUNCTIONS, "held"]),
            st.lists(inner, min_size=1, max_size=3),
        )
    ),
    max_leaves=12,
)


@settings(max_examples=500)
@given(formulas | st.text(max_size=20) | st.text("x01.e()[],*-<=:'j \0", max_size=12))
def test_any_text_gives_a_finite_float_or_nan_or_a_clean_refusal(text):
    with contextlib.suppress(NslError):
        result = value(text)
        assert type(result) is float
        assert not math.isinf(result)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"failure_reward": ""}, "need failure_reward"),
        ({"actions__torque__high": -2}, "actions.torque needs its limits"),
        ({"actions__torque__low": 0.5}, "must allow 0"),
        ({"actions__torque__values": [0, 2]}, "must lie from -1.5 to 1.5"),
        ({"command__kind": "position"}, "must name the signal to hold"),
        ({"define__a": "b", "define__b": "a + 1"}, "define.a: it depends on itself"),
        ({"command__kind": "twist"}, "actions.torque.field"),
        ({"command__topic": ""}, "needs command.topic"),
        ({"guard__when": "true"}, "needs guard.command"),
        ({"stop_when__cable": "abs(theta) > 7"}, "stop_when.cable can never be true"),
        ({"define__theta": "1"}, "'theta' is taken"),
        ({"reset__command": ["min(1", "2)"]}, "put quotes around"),
    ],
)
def test_a_file_that_is_incomplete_or_contradicts_itself_is_refused(options, cause):
    with pytest.raises(NslError, match=cause):
        Meaning(settings_of("pendulum_robot", **options))
