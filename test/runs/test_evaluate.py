import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import ROOT

from nsl_ros import SavedRun

SHORT = ("--set", "episode_steps=25")


def evaluation(folder):
    return json.loads(Path(folder, "evaluation.json").read_text())


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.fixture
def pendulum(nsl):
    assert nsl("train", "pendulum_rig", "--steps", 50, "--out", "run", *SHORT)[0] == 0
    return "run"


def test_it_plays_the_episodes_of_a_frozen_run_and_leaves_the_folder_alone(nsl, pendulum):
    before = files(pendulum)
    options = ("--episodes", 3, "--seed", 5)
    code, output = nsl("evaluate", pendulum, *options)
    nsl("train", "pendulum_rig", "--from", pendulum, "--frozen", "--out", "cold", *options, *SHORT)
    returns = [episode.total_reward for episode in SavedRun("cold").episodes()]
    result = evaluation(pendulum)
    assert code == 0
    assert result["returns"] == returns
    assert result["episodes"] == 3
    assert result["mean_return"] == pytest.approx(np.mean(returns))
    margin = 4.303 * np.std(returns, ddof=1) / 3**0.5
    assert result["interval"][1] - result["mean_return"] == pytest.approx(margin, rel=1e-3)
    assert f"Return over 3 episodes: {np.mean(returns):.5g} ±" in output
    assert {k: v for k, v in files(pendulum).items() if k != "evaluation.json"} == before

    nsl("evaluate", pendulum, *options, "--set", "mock.mass=1.3")
    assert evaluation(pendulum)["changes"] == {"mock.mass": 1.3}
    assert evaluation(pendulum)["returns"] != returns
    nsl("evaluate", pendulum, *options, "--set", "failure=omega**2 >= 0")
    assert (evaluation(pendulum)["goals"], evaluation(pendulum)["failures"]) == (0, 3)


def test_every_episode_counts_whatever_ended_the_run(nsl):
    nsl("train", "mountain_car", "--set", "successes=10", "--out", "run")
    nsl("evaluate", "run", "--episodes", 30)
    result = evaluation("run")
    assert result["episodes"] == len(result["returns"]) == 30
    assert result["goals"] == result["endings"].count("goal") > 0
    nsl("evaluate", "run", "--episodes", 1)
    assert evaluation("run")["interval"] is None


@pytest.mark.parametrize("name", ["format_1/nsl", "format_1/robot", "format_2/gradient"])
def test_old_folders_can_be_evaluated(nsl, name):
    shutil.copytree(ROOT / "test/runs" / name, "run")
    assert nsl("evaluate", "run", "--episodes", 1, *SHORT)[0] == 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--episodes", 0), "episodes must be a whole number from 1"),
        (("--set", "steps=5"), "steps cannot be set for an evaluation"),
        (("--set", "mock.mass=2"), "mock.mass describes a robot"),
        (("--set", "plant=acrobot"), "its period is"),
    ],
)
def test_a_request_that_cannot_be_met_writes_nothing(nsl, words, cause):
    shutil.copytree(ROOT / "test/runs/format_1/nsl", "run")
    code, output = nsl("evaluate", "run", *words)
    assert (code, output.count("\n")) == (1, 1)
    assert cause in output
    assert not Path("run/evaluation.json").exists()
