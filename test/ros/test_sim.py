"""`nsl sim` and its nodes, as real processes on real rclpy."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest
import yaml
from support import (
    NSL,
    SHORT_EPISODES,
    contents,
    episode_rows,
    kill_past_a_checkpoint,
    node_command,
    wait_for,
)

from nsl_ros import SavedRun
from nsl_ros.learning.registry import LEARNERS
from nsl_ros.runs.request import resolve

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from std_msgs.msg import Float64MultiArray, String


@pytest.fixture
def sim(start, namespace):
    return lambda *words: start(*NSL, "sim", "--namespace", namespace, *words)


def steps(folder):
    return len(SavedRun(folder).transitions()) if Path(folder, "checkpoint.npz").exists() else 0


@pytest.mark.parametrize(
    ("speed", "task"),
    [
        ("max", "mountain_car --episodes 12"),
        ("max", "acrobot --episodes 8"),
        ("max", "pendulum_rig --learner nsl --episodes 2"),
        ("max", "gym:Pendulum-v1 --learner nsl --episodes 2"),
        ("max", "mountain_car --learner planner --steps 150"),
        ("1", "mountain_car --episodes 3 --set episode_steps=30"),
        ("1", "acrobot --episodes 2 --set episode_steps=5"),
    ],
)
def test_a_simulation_over_topics_equals_train(sim, nsl, speed, task):
    program = sim(*task.split(), "--seed", 7, "--speed", speed, "--out", "sim")
    nsl("train", *task.split(), "--seed", 7, "--out", "train")
    assert program.wait() == 0
    assert contents("sim") == contents("train")
    assert "Run folder: sim" in program.output
    assert not program.members()
    if speed == "1":
        saved = SavedRun("sim")
        assert np.ptp(saved.transitions()["time"]) > 0.7 * (steps("sim") - 1) * saved.task.period


@pytest.mark.parametrize(
    ("signals", "whole_group"),
    [([signal.SIGINT], True), ([signal.SIGTERM], False), ([signal.SIGINT] * 2, True)],
)
def test_an_interrupted_simulation_is_saved_whole_and_leaves_nothing(sim, signals, whole_group):
    program = sim("mountain_car", "--speed", 20, "--episodes", 10**6, "--out", "run")
    wait_for(lambda: steps("run"))
    for number in signals:
        (program.signal_group if whole_group else program.signal)(number)
    assert program.wait() == 0
    assert SavedRun("run").checkpoint.latest.progress.steps == steps("run")
    assert "Traceback" not in program.output
    assert not program.members()


def test_ctrl_c_while_the_nodes_start_is_quiet(sim):
    program = sim("mountain_car")
    wait_for(lambda: len(program.members()) > 2)
    program.signal_group(signal.SIGINT)
    assert (program.wait(), program.members()) == (0, {})
    assert "Traceback" not in program.output


def test_the_nodes_do_not_outlive_a_killed_launcher(sim):
    program = sim("mountain_car", "--out", "run")
    wait_for(lambda: steps("run"))
    program.signal(signal.SIGKILL)
    wait_for(lambda: not program.members())
    assert SavedRun("run").checkpoint.closed


def test_a_killed_node_fails_the_run_by_name(sim):
    program = sim("mountain_car", "--out", "run")
    wait_for(lambda: steps("run"))
    os.kill(program.node_pid("plant"), signal.SIGKILL)
    assert program.wait() == 1
    assert program.output.splitlines()[-1] == "nsl: the plant was killed by SIGKILL"


@pytest.mark.parametrize("learner", LEARNERS)
def test_resuming_after_a_kill_gives_the_same_run(sim, nsl, learner):
    task = (*SHORT_EPISODES, "--learner", learner)
    kill_past_a_checkpoint(sim(*task, "--out", "run"), "run")
    assert sim("--resume", "--speed", "max", "--out", "run").wait() == 0
    nsl("train", *task, "--out", "whole")
    assert contents("run") == contents("whole")


def test_a_controller_restarted_under_a_running_plant_gives_the_same_run(start, namespace, nsl):
    start(*node_command("plant", namespace, plant="acrobot", speed=150))
    controller = (*NSL, "controller", "acrobot", "--episodes", 12, "--namespace", namespace)
    first = start(*controller, "--out", "run")
    wait_for(lambda: len(episode_rows("run")) > 6)
    first.kill()
    assert start(*controller, "--out", "run", "--resume").wait() == 0
    nsl("train", "acrobot", "--episodes", 12, "--out", "whole")
    assert contents("run") == contents("whole")


def test_a_plant_restarted_under_a_running_controller_aborts_one_episode(start, namespace):
    controller = start(
        *NSL, "controller", "--episodes", 3, "--namespace", namespace, "--out", "run"
    )
    plant = start(*node_command("plant", namespace, plant="acrobot"))
    wait_for(lambda: steps("run"))
    plant.kill()
    start(*node_command("plant", namespace, plant="acrobot", speed="max", episode_steps=20))
    assert controller.wait() == 0
    assert [(e.number, e.outcome) for e in SavedRun("run").episodes()] == [(1, 4), (2, 3), (3, 3)]


def test_speed_and_learning_change_while_it_runs_and_nothing_else_does(sim, ros):
    def set_parameter(node, name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return ros.call(SetParameters, f"{node}/set_parameters", parameters=parameters).results[0]

    def weights_after(step):
        wait_for(lambda: SavedRun("run").checkpoint.latest.progress.steps > step)
        return SavedRun("run").checkpoint.latest.arrays["weights"].tolist()

    sim("acrobot", "--speed", 0.001, "--episodes", 10**6, "--out", "run")
    assert "from 0.001" in set_parameter("plant", "speed", 0).reason
    assert "read-only" in set_parameter("controller", "discount", 0.5).reason
    assert "read-only" in set_parameter("plant", "seed", 1).reason
    assert set_parameter("controller", "learning", False).successful
    assert set_parameter("plant", "speed", 100).successful
    wait_for(lambda: steps("run"))
    assert not np.any(weights_after(100))
    assert set_parameter("controller", "learning", True).successful
    assert np.any(weights_after(steps("run") + 500))


def test_a_plant_that_does_not_wait_reports_its_timing(sim, ros, namespace):
    reports = ros.collect(DiagnosticArray, "/diagnostics")
    sim("mountain_car", "--set", "lock_step=false", "--out", "run")
    wait_for(lambda: steps("run") > 60)

    def figures():
        own = [s for report in reports for s in report.status if s.name == f"{namespace}/plant"]
        return {pair.key: float(pair.value) for pair in own[-1].values} if own else {}

    wait_for(lambda: figures().get("steps", 0) > 50)
    assert figures()["rate_hz"] > 0
    assert 0 < figures()["latency_median_ms"] <= figures()["latency_worst_ms"]


def test_a_newcomer_is_refused_and_another_namespace_is_undisturbed(sim, start, nsl, namespace):
    task = ("mountain_car", "--episodes", 3, "--set", "episode_steps=100")
    first = sim(*task, "--out", "first")
    wait_for(lambda: steps("first"))
    rival = sim("acrobot", "--out", "rival")
    neighbour = start(*NSL, "sim", "acrobot", "--steps", 5, "--namespace", f"{namespace}_b")
    assert (rival.wait(), neighbour.wait(), first.wait()) == (1, 0, 0)
    assert rival.output.startswith(f"nsl: another plant is already running in {namespace}")
    nsl("train", *task, "--out", "alone")
    assert contents("first") == contents("alone")


@pytest.mark.parametrize("heard_late", [False, True])
def test_a_plant_that_holds_no_lock_is_noticed_by_its_traffic(start, ros, namespace, heard_late):
    def report():
        if tasks or not heard_late:
            states.publish(Float64MultiArray(data=[1.0, 0.0, 0.5]))

    tasks = ros.collect(String, "task")
    states = ros.node.create_publisher(Float64MultiArray, "state", 10)
    ros.node.create_timer(0.02, report)
    plant = start(*node_command("plant", namespace, plant="acrobot"))
    assert plant.wait() == 1
    assert "another plant is already running" in plant.output


def test_a_plant_that_has_been_answered_stays_when_another_speaks(start, ros, namespace):
    states, actions = (
        ros.node.create_publisher(Float64MultiArray, t, 10) for t in ("state", "action")
    )
    heard = ros.collect(Float64MultiArray, "state")

    def answer_and_intrude():
        actions.publish(Float64MultiArray(data=[1.0, 0.0, 0.0]))
        if any(message.data[1] == 1 for message in heard):
            states.publish(Float64MultiArray(data=[9.0, 9.0, 0.5]))

    ros.node.create_timer(0.02, answer_and_intrude)
    plant = start(*node_command("plant", namespace, plant="acrobot"))
    wait_for(lambda: sum(m.data[0] == 9 for m in heard) > 50 or plant.process.poll() is not None)
    assert plant.process.poll() is None


def test_a_node_refuses_a_misspelt_key_in_its_own_parameter_file(start, namespace):
    Path("a file.yaml").write_text("/**:\n  ros__parameters:\n    discont: 1\n")
    controller = start(*node_command("controller", namespace, "a file.yaml"))
    assert controller.wait() == 1
    assert "did you mean discount?" in controller.output


@pytest.mark.parametrize("prefix", ["", "plant:"])
def test_a_node_refuses_qos_overrides(start, namespace, prefix):
    override = f"{prefix}qos_overrides./state.publisher.depth:=3"
    plant = start(*node_command("plant", namespace, plant="acrobot"), "-p", override)
    assert plant.wait() == 1
    assert "qos_overrides would do nothing" in plant.output


@pytest.mark.parametrize("node", ["plant", "controller"])
def test_all_the_parameters_that_a_node_lists_load_again(start, ros, namespace, node):
    """`ros2 param dump` writes just these to a file."""
    from rcl_interfaces.srv import GetParameters, ListParameters
    from rclpy.parameter import parameter_value_to_python

    start(*node_command(node, namespace, include="acrobot", repeat=2, discount=0.5))
    names = wait_for(
        lambda: (
            "seed" in (x := ros.call(ListParameters, f"{node}/list_parameters").result.names) and x
        )
    )
    values = ros.call(GetParameters, f"{node}/get_parameters", names=names).values
    parameters = dict(zip(names, map(parameter_value_to_python, values), strict=True))
    Path("dump.yaml").write_text(
        yaml.dump({f"{namespace}/{node}": {"ros__parameters": parameters}})
    )
    settings = resolve(["dump.yaml"], {}, namespace).settings
    assert settings.repeat == 2 if node == "plant" else settings.discount == 0.5
