"""The launch files under the genuine `ros2 launch`, where there is one."""

import shutil
import signal
from pathlib import Path

import pytest
from support import ROOT, contents, episode_rows, wait_for

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="needs the ros2 program")


@pytest.fixture
def launch(start, namespace):
    def launch(name, *arguments):
        file = ROOT / "launch" / f"{name}.launch.py"
        return start("ros2", "launch", file, f"namespace:={namespace}", "rviz:=false", *arguments)

    return launch


@pytest.mark.parametrize("task", ["mountain_car", "acrobot"])
def test_a_launch_ends_with_its_run_which_equals_train(launch, nsl, task):
    text = "# گام\n/**:\n  ros__parameters:\n    discount: 1\n    sarsa.step_size: 1e-3\n"
    Path("my file.yaml").write_text(text, "utf-8-sig", newline="\r\n")
    arguments = ("params_file:=my file.yaml", "set:=sarsa.temperature=1e-3", "episodes:=3")
    program = launch(task, *arguments, "speed:=max", "seed:=2", "out:=a run")
    options = ("--set", "sarsa.temperature=1e-3", "--episodes", 3, "--seed", 2)
    nsl("train", task, "my file.yaml", *options, "--out", "train")
    assert (program.wait(), program.members()) == (0, {})
    assert contents("a run") == contents("train")


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("params_file:=missing.yaml", "there is no parameter file missing.yaml"),
        ("episode:=3", "did you mean episodes?"),
        ("speed:=true", "speed must be a number from 0.001"),
        ("set:=sarsa.step_size=50", "the values have diverged"),
    ],
)
def test_a_failure_exits_non_zero_and_names_its_cause(launch, argument, cause):
    program = launch("mountain_car", "speed:=max", argument)
    assert (program.wait(), program.members()) == (1, {})
    assert cause in program.output


def test_the_robot_launch_rehearses_and_stops_on_ctrl_c(launch):
    settings = "set:=episode_steps=10 safety.timeout=2"
    arguments = ("params_file:=pendulum_robot", "mock:=true", "arm:=true", "learner:=nsl", settings)
    program = launch("robot", *arguments, "out:=run")
    wait_for(lambda: episode_rows("run"))
    program.signal_group(signal.SIGINT)
    assert (program.wait(), program.members()) == (0, {})
    assert "Run folder: run" in program.output
