"""However a run ends, its plant is closed, it is saved if it can be, and it says why."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import NSL, PATIENCE, ROOT, episode_rows, node_command, wait_for

from nsl_ros import SavedRun
from nsl_ros.runs.episode_table import HEADER

PUCK = ("gym:pucks:Puck-v0", "--learner", "nsl")
ENDLESS = ("--episodes", 10**6, "--out", "run")
# Unlike `python -m`, the installed `nsl` does not have the working directory on its path.
INSTALLED = (
    sys.executable,
    "-c",
    "import sys; del sys.path[0]; import nsl_ros.cli as c; sys.exit(c.main())",
)


@pytest.fixture
def log():
    """Put the pucks in the working directory, and return what reads their log."""
    pytest.importorskip("gymnasium")
    shutil.copy(ROOT / "test/runs/pucks.py", ".")
    Path("log").touch()
    return lambda: Path("log").read_text().split()


def command_words(command, namespace):
    if command == "sim":
        pytest.importorskip("rclpy")
        return ("sim", "--speed", "max", "--namespace", namespace)
    return ("sweep", "--seeds", 1) if command == "sweep" else (command,)


@pytest.mark.parametrize("command", ["train", "sim", "sweep"])
@pytest.mark.parametrize("number", [None, signal.SIGINT, signal.SIGTERM])
def test_a_task_in_the_working_directory_runs_and_is_closed(start, namespace, log, command, number):
    budget = ENDLESS if number else ("--steps", 30)
    program = start(*INSTALLED, *command_words(command, namespace), *PUCK, *budget)
    if number:
        wait_for(lambda: "stepped" in log())
        program.signal_group(number)
    assert program.wait() == (130 if number and command == "sweep" else 0)
    trial = ["opened", "closed"] if command == "sweep" else []
    assert log() == [*trial, "opened", "stepped", "closed"]
    assert "Traceback" not in program.output


def test_a_killed_sweep_still_closes_its_plants(start, log):
    program = start(*NSL, "sweep", "--seeds", 1, *PUCK, *ENDLESS)
    wait_for(lambda: "stepped" in log())
    program.signal(signal.SIGKILL)
    wait_for(lambda: log()[-2:] == ["stepped", "closed"])


@pytest.mark.parametrize(
    ("command", "setting", "cause"),
    [
        ("train", "gym.arguments=fails=space", "it has a Text space"),
        ("train", "gym.arguments=fails=reset", "failed in reset"),
        ("train", "gym.arguments=fails=step", "failed in step"),
        ("train", "gym.arguments=fails=close", "failed in close"),
        ("train", "gym.arguments=fails=step+close", "; then gym:pucks:Puck-v0 failed in close"),
        ("train", "bounds.typo=[0, 1]", "names no state variable"),
        ("sim", "gym.arguments=fails=step", "failed in step"),
    ],
)
def test_a_plant_is_closed_once_after_an_error(start, namespace, log, command, setting, cause):
    words = command_words(command, namespace)
    program = start(*NSL, *words, *PUCK, "--steps", 5, "--set", "repeat=2", "--set", setting)
    assert program.wait() == 1
    assert cause in program.output
    assert log().count("closed") == 1


@contextlib.contextmanager
def unread(*command):
    """Run a program whose output and errors go to a pipe that is full."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writer, bytes(4096))
    os.set_blocking(writer, True)
    words = list(map(str, command))
    process = subprocess.Popen(words, stdout=writer, stderr=writer, start_new_session=True)
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        os.close(reader)
        os.close(writer)


def assert_ends_saved(process, number):
    process.send_signal(number)
    assert process.wait(PATIENCE / 2) == 0
    saved = SavedRun("run")
    assert saved.checkpoint.closed
    assert saved.checkpoint.latest.progress.steps == len(saved.transitions()) > 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("command", ["train", "sim", "controller"])
def test_output_that_nobody_reads_does_not_keep_a_run_alive(start, namespace, command, number):
    words = (*command_words(command, namespace), "mountain_car")
    if command == "controller":
        pytest.importorskip("rclpy")
        start(*node_command("plant", namespace, plant="mountain_car", speed="max"))
        words += ("--namespace", namespace)
    with unread(*NSL, *words, *ENDLESS) as process:
        wait_for(lambda: episode_rows("run"))
        assert_ends_saved(process, number)


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_nor_does_a_plant_that_prints_to_it(log, stream):
    with unread(
        *NSL, "train", *PUCK, *ENDLESS, "--set", f"gym.arguments=talks={stream}"
    ) as process:
        wait_for(lambda: "stepped" in log())
        assert_ends_saved(process, signal.SIGTERM)
    assert log()[-1] == "closed"


def empty_the_folder():
    for path in Path("run").iterdir():
        path.unlink(missing_ok=True)


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (empty_the_folder, " was removed"),
        (lambda: Path("run").rename("elsewhere"), "nsl: run was removed"),
        (lambda: Path("run/episodes.csv").unlink(), "run/episodes.csv was removed"),
        (lambda: os.truncate("run/episodes.csv", 0), "run/episodes.csv was emptied"),
        (lambda: os.truncate("run/transitions.bin", 0), "run/transitions.bin was emptied"),
        (
            lambda: Path("run/.checkpoint.npz.part").symlink_to("/dev/full"),
            "cannot write to run: No space left on device",
        ),
    ],
)
def test_a_folder_that_is_lost_or_full_ends_the_run_with_its_path(start, harm, cause):
    program = start(*NSL, "train", "mountain_car", *ENDLESS)
    wait_for(lambda: episode_rows("run"))
    harm()
    assert program.wait() == 1
    assert cause in program.output.splitlines()[-1]
    table = Path("run/episodes.csv")
    text = table.read_text() if table.exists() else ""
    assert not text or text.startswith(HEADER)


@pytest.mark.parametrize("name", ["checkpoint.npz", "run.json", "episodes.csv"])
def test_a_disk_that_is_full_at_the_start_is_named_and_leaves_nothing_in_the_way(nsl, name):
    Path("run").mkdir()
    Path(f"run/.{name}.part").symlink_to("/dev/full")
    words = ("train", "mountain_car", "--steps", 5, "--out", "run")
    assert nsl(*words) == (1, "nsl: cannot write to run: No space left on device\n")
    assert nsl(*words)[0] == 0
