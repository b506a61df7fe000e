import csv
import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from support import NSL, episode_rows, wait_for

import nsl_ros
from nsl_ros import NslError, SavedRun, load_policy
from nsl_ros.plants.mountain_car import MountainCar


def mean_length(folder):
    return np.mean([episode.steps for episode in SavedRun(folder).episodes()])


def test_a_run_learns_and_leaves_a_whole_folder(nsl):
    code, output = nsl("train", "mountain_car", "--out", "run")
    saved = SavedRun("run")
    rows, episodes = saved.transitions(), saved.episodes()
    assert code == 0
    assert [episode.outcome for episode in episodes[-40:]] == [1] * 40
    assert Path("run/episodes.csv").read_text().startswith("episode,steps,return,outcome,")
    for episode in episodes:
        own = rows[rows["episode"] == episode.number]
        assert own["step"].tolist() == list(range(1, episode.steps + 1))
        assert own["reward"].sum() == episode.total_reward
        assert np.array_equal(own["state"][1:], own["next_state"][:-1])
    about = json.loads(Path("run/run.json").read_text())
    assert about["nsl_ros"] == nsl_ros.__version__
    assert np.fromfile("run/transitions.bin").size == len(rows) * len(about["transition_columns"])
    assert output.count("\nepisode ") == len(episodes) - 1
    assert f"{len(rows):,} steps, {len(rows) * 0.02:,.1f} s of plant time" in output
    assert "(95% interval)" in output
    assert output.endswith("Run folder: run\n")
    with np.load("run/checkpoint.npz", allow_pickle=False) as arrays:
        assert dict(arrays)["format_version"] == 3


def test_the_saved_settings_repeat_the_run(nsl):
    nsl("train", "acrobot", "--episodes", 2, "--seed", 5, "--set", "discount=0.9", "--out", "a")
    nsl("train", "a/settings.yaml", "--out", "b")
    assert Path("a/transitions.bin").stat().st_size > 0
    assert np.array_equal(*(SavedRun(name).transitions()["next_state"] for name in "ab"))


def test_a_step_budget_is_exact_and_lists_only_finished_episodes(nsl):
    nsl("train", "acrobot", "--steps", 250, "--out", "run")
    assert (len(SavedRun("run").transitions()), len(episode_rows("run"))) == (250, 1)


def test_an_occupied_folder_is_never_overwritten(nsl):
    nsl("train", "acrobot", "--episodes", 1, "--out", "run")
    before = {path: path.read_bytes() for path in Path("run").iterdir()}
    code, output = nsl("train", "mountain_car", "--out", "run")
    assert (code, output.count("\n")) == (1, 1)
    assert "--resume" in output
    assert before == {path: path.read_bytes() for path in Path("run").iterdir()}


def test_a_learned_policy_is_put_to_work(nsl):
    nsl("train", "mountain_car", "--set", "sarsa.centres=4", "--episodes", 150, "--out", "learned")
    for name, flags in (("frozen", ["--frozen"]), ("warm", [])):
        command = ("train", "mountain_car", "--episodes", 20, "--seed", 9, "--out", name)
        assert nsl(*command, "--from", "learned", *flags)[0] == 0
    nsl("train", "mountain_car", "--episodes", 20, "--seed", 9, "--out", "cold")
    assert max(mean_length("frozen"), mean_length("warm")) < mean_length("cold") / 2

    policy, rows = load_policy("learned"), SavedRun("frozen").transitions()
    assert np.array_equal([policy(state) for state in rows["state"]], rows["applied"])
    learned, frozen = (SavedRun(name).checkpoint.latest.arrays for name in ("learned", "frozen"))
    assert np.array_equal(learned["weights"], frozen["weights"])
    assert MountainCar().step(policy([-0.5, 0.0]))[1] == -1
    with pytest.raises(NslError, match="a finite number for each of x, v"):
        policy([0.0, float("nan")])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["acrobot", "--from", "car"], "cannot start from car: its period is 0.02 s, not 0.2 s"),
        (["mountain_car", "--from", "car", "--set", "sarsa.centres=5"], "has 27 weights"),
        (["mountain_car", "--from", "car", "--frozen", "--learner", "framling"], "with nsl"),
        (["mountain_car", "--from", "nowhere"], "nowhere is not a run folder"),
        (["mountain_car", "--frozen"], "--frozen needs --from"),
        (["mountain_car", "--resume"], "there is no folder new; to start a new run"),
        (["mountain_car", "--episodes", "0"], "episodes must be a whole number from 1"),
        (["mountain_car", "--set", "bounds.y=[0,1]"], "bounds.y names no state variable"),
        (["mountain_car", "--set", "discount"], "--set needs NAME=VALUE"),
        ([], "give a task"),
    ],
)
def test_a_bad_request_is_one_line_and_leaves_no_folder(nsl, words, cause):
    nsl("train", "mountain_car", "--episodes", 1, "--out", "car")
    code, output = nsl("train", *words, "--out", "new")
    assert (code, output.count("\n"), Path("new").exists()) == (1, 1, False)
    assert cause in output


def test_a_divergence_names_its_step_and_keeps_the_last_good_checkpoint(nsl):
    code, output = nsl("train", "mountain_car", "--set", "sarsa.step_size=50", "--out", "run")
    assert code == 1
    assert "in episode 1, step" in output
    assert "lower sarsa.step_size" in output
    assert np.abs(SavedRun("run").checkpoint.latest.arrays["weights"]).max() < 1e3


@pytest.mark.parametrize("signals", [[signal.SIGINT], [signal.SIGTERM], [signal.SIGINT] * 2])
def test_an_interrupted_run_is_saved_whole(start, signals):
    program = start(*NSL, "train", "mountain_car", "--episodes", 10**6, "--out", "run")
    wait_for(lambda: episode_rows("run"))
    for number in signals:
        program.signal(number)
    assert program.wait() == 0
    saved = SavedRun("run")
    assert saved.checkpoint.latest.progress.steps == len(saved.transitions())
    assert "Traceback" not in program.output
    with open("run/episodes.csv") as file:
        assert len(list(csv.DictReader(file))) == saved.checkpoint.latest.progress.episodes


def test_a_terminal_gets_a_bar_in_place_of_a_line_for_each_episode():
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "120"}
    subprocess.run([*NSL, "train", "mountain_car"], stdout=theirs, env=environment, check=True)
    screen = os.read(ours, 65536).decode()
    assert "━" in screen
    assert "episode 2:" not in screen


class Slider(gymnasium.Env):
    """Each push takes effect this many steps after it was asked for."""

    observation_space = action_space = gymnasium.spaces.Box(-1, 1, (1,), np.float64)

    def __init__(self, delay):
        self.delay = delay

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.pushes = self.np_random.uniform(-1, 1, 1), [0.0] * self.delay
        return self.x, {}

    def step(self, action):
        self.pushes.append(action[0])
        self.x = 0.9 * self.x + 0.1 * self.pushes.pop(0)
        return self.x, -(self.x[0] ** 2), False, False, {}


def heeds_the_previous_action(policy):
    states = SavedRun(policy.folder).transitions()["state"]
    return any(policy(state, [-1.0]) != policy(state, [1.0]) for state in states)


@pytest.mark.parametrize("delay", [0, 1])
def test_a_policy_needs_the_previous_action_only_if_the_plant_is_late(delay):
    policy = nsl_ros.train(Slider(delay), steps=80, settings={"episode_steps": 20})
    assert policy.needs_previous_action == heeds_the_previous_action(policy) == bool(delay)


def test_a_robots_policy_needs_the_previous_action_even_with_no_delay():
    policy = nsl_ros.train("pendulum_robot", steps=80, settings={"mock.delay": 0})
    assert policy.needs_previous_action
    assert heeds_the_previous_action(policy)


def test_training_and_policies_import_no_ros():
    program = (
        "import sys, nsl_ros.cli; nsl_ros.cli.main('train acrobot --steps 5 --out run'.split());"
        "nsl_ros.load_policy('run')([0, 0, 0, 0]); sys.exit('rclpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_without_ros_sim_says_what_to_install(nsl, monkeypatch):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    code, output = nsl("sim", "mountain_car")
    assert (code, output.count("\n")) == (1, 1)
    assert "[ros]" in output
