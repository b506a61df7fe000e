"""`nsl controller` against the plant on the docs page, which knows nothing of this package."""

import re
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import NSL, ROOT, episode_rows, wait_for

from nsl_ros import SavedRun, load_policy

pytest.importorskip("rclpy")

from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Float64MultiArray, MultiArrayDimension

from nsl_ros.nodes import messages

EXAMPLE = re.search(r"```python\n(.*?)```", (ROOT / "docs/protocol.md").read_text(), re.DOTALL)[1]


@pytest.fixture
def puck(start, namespace):
    def puck(source=EXAMPLE):
        Path("puck.py").write_text("import random\nrandom.seed(0)\n" + source)
        return start(sys.executable, "puck.py", "--ros-args", "-r", f"__ns:={namespace}")

    return puck


@pytest.fixture
def controller(start, namespace):
    return lambda *words: start(
        *NSL, "controller", "--namespace", namespace, "--out", "run", *words
    )


def assert_learned():
    assert np.mean([episode.steps for episode in SavedRun("run").episodes()[-10:]]) < 12
    assert [load_policy("run")([x]) for x in (0.1, 0.5, 0.9)] == [[1], [1], [1]]


def test_it_learns_a_reliable_plant_that_starts_late(puck, controller, namespace):
    program = controller("--episodes", 60)
    program.expect(f"waiting for a plant to describe itself on {namespace}/task")
    puck()
    assert program.wait() == 0
    assert_learned()


def test_it_learns_a_best_effort_plant_that_started_long_before(puck, controller, ros):
    from rclpy.qos import qos_profile_sensor_data

    states = ros.collect(Float64MultiArray, "state", qos_profile_sensor_data)
    puck(EXAMPLE.replace(", 10)", ", rclpy.qos.qos_profile_sensor_data)"))
    wait_for(lambda: len(states) >= 50)  # five seconds of repeats
    assert controller("--episodes", 60).wait() == 0
    assert_learned()


def test_it_goes_on_when_a_plant_with_no_instance_restarts(puck, controller, namespace):
    program, plant = controller(), puck()
    wait_for(lambda: len(episode_rows("run")) > 3)
    plant.kill()
    program.expect(f"waiting for the plant on {namespace}/state")
    before = len(episode_rows("run"))
    puck()
    wait_for(lambda: len(episode_rows("run")) > before + 3)
    program.signal(signal.SIGINT)
    assert program.wait() == 0
    numbers = [episode.number for episode in SavedRun("run").episodes()]
    assert numbers == list(range(1, len(numbers) + 1))


def test_one_nan_reward_ends_the_run_by_name_and_keeps_what_was_learned(puck, controller):
    puck(EXAMPLE.replace("self.step, -1,", 'self.step, -1 if self.episode < 60 else "nan",'))
    program = controller()
    assert program.wait() == 1
    assert "the reward of episode 60, step 1 is not finite" in program.output.splitlines()[-1]
    assert_learned()


def test_ctrl_c_with_no_traffic_is_quiet(controller):
    program = controller()
    program.expect("waiting for a plant")
    program.signal(signal.SIGINT)
    program.signal(signal.SIGINT)
    assert program.wait() == 0
    assert "Traceback" not in program.output


@given(st.lists(st.floats(allow_nan=False), max_size=12), st.text("ab", max_size=9), st.booleans())
def test_our_arrays_are_those_of_rclpy_whatever_the_layout(numbers, label, with_layout):
    message = Float64MultiArray(data=numbers)
    if with_layout:
        message.layout.dim = [MultiArrayDimension(label=label, size=len(numbers))]
    assert messages.unpack(serialize_message(message)) == tuple(numbers)
    if numbers:
        assert list(deserialize_message(messages.pack(numbers), Float64MultiArray).data) == numbers
