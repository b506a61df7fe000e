import contextlib
import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from nsl_ros.errors import NslError
from nsl_ros.loop.heartbeat import Beat
from nsl_ros.loop.task_message import decode_task, encode_task
from nsl_ros.loop.timing import Timing
from nsl_ros.task import Action, Task, Variable

LEAST = {"period": 0.02, "state": [{"name": "x"}], "action": [{"name": "f", "values": [-1, 1]}]}
KEYS = ["period", "state", "action", "name", "low", "high", "values", "angle", "instance"]
KEYS += ["action_form", "dtype", "shape", "signals", "formulas", "lock_step"]
KEYS += ["state_form", "parts", "keys"]
anything = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=8,
)


def test_the_least_task_takes_the_defaults():
    expected = Task(0.02, (Variable("x"),), (Action.among("f", (-1, 1)),), lock_step=True)
    assert decode_task(json.dumps({**LEAST, "colour": "red"})) == expected


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"period": 0}, "period must be a number of seconds above 0"),
        ({"period": True}, '"period" must be a number, not True'),
        ({"state": []}, "0 state variables"),
        ({"state": [{"name": "x"}] * 2}, "uses a name twice"),
        ({"state": [{"name": f"x{i}"} for i in range(65)]}, "it needs 1 to 64"),
        ({"state": [{"name": "x", "low": 1, "high": 0}]}, "low 1.0 above high 0.0"),
        ({"action": [{"name": "f"}]}, 'an action has no "low"'),
        ({"action": [{"name": "f", "values": list(range(2000))}]}, "it needs 1 to 1024"),
        ({"state_form": {"dtype": "int8", "shape": [2]}}, '"state_form" holds 2 numbers, not 1'),
        ({"action_form": {"parts": [{"dtype": "int8"}], "keys": []}}, "parts need a key each"),
        ({"lockStep": False}, "did you mean lock_step"),
        ({"name": "x" * 300_000}, "the limit is 262,144"),
    ],
)
def test_a_bad_task_names_its_fault(change, cause):
    with pytest.raises(NslError, match=cause):
        decode_task(json.dumps({**LEAST, **change}))


@pytest.mark.parametrize("text", ["", "{", "[" * 100_000, "null"])
def test_what_is_no_json_object_is_refused(text):
    with pytest.raises(NslError, match="bad task description"):
        decode_task(text)
    assert Beat.decode(text) is None


@settings(max_examples=200)
@given(st.sampled_from(KEYS), anything)
@example("action_form", {})
def test_any_value_is_read_or_refused_cleanly(key, value):
    with contextlib.suppress(NslError):
        task = decode_task(json.dumps({**LEAST, key: value}))
        assert decode_task(encode_task(task)) == task


def test_timing_counts_missed_deadlines_and_latency():
    timing = Timing()
    for step in range(100):
        timing.asked(step)
        if step != 50:
            timing.answered(step + (0.5 if step == 7 else 0.001))
    assert (timing.steps, timing.missed, timing.worst) == (100, 1, 0.5)
    assert timing.quantile(0.5) == pytest.approx(0.001, rel=0.03)
