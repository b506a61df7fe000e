"""Folders that a release saved. Every later version must open them whole; never regenerate them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from nsl_ros import SavedRun, load_policy
from nsl_ros.errors import NslError

CAR = [[-0.5, 0.02], [-0.9, -0.03], [0.2, 0.01]]
PENDULUM = [[0.0, 0.0], [0.3, 1.0], [-0.3, -1.0]]


@pytest.fixture(autouse=True)
def copies(in_scratch_folder):
    for release in ("format_1", "format_2", "format_3"):
        shutil.copytree(Path(__file__).with_name(release), ".", dirs_exist_ok=True)


@pytest.mark.parametrize(
    ("name", "states", "actions", "values"),
    [
        ("nsl", CAR, [0, 0, 1], [-0.3764, -0.437, -0.6366]),
        ("planner", CAR, [1, -1, -1], [-69.6998, -41.2859, -60.9991]),
        ("robot", PENDULUM, [0, 0, 0], [-0.0126, -0.0123, -0.0123]),
        ("grid", CAR, [1, -1, -1], [-61.3012, -27.4543, -50.0861]),
        ("gradient", CAR, [1, 1, 1], [-19.3523, -13.8887, -21.2469]),
    ],
)
def test_the_policy_is_the_one_that_was_saved(name, states, actions, values):
    policy = load_policy(name)
    assert [policy(state)[0] for state in states] == actions
    assert policy.learner.values(np.array(states))[0] == pytest.approx(values, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "actions", "values"),
    [
        ("cart", [-10, 4.5833, 10], [8.4423, 8.4087]),
        ("late", [-1.5, -1.5, -1.5], [13.3753, 13.239]),
        ("model", [-0.04, -0.0384, -0.0343], [-2.2397, -2.265]),
        ("baseline", [1, 1, 1], [-0.2739, -0.2748]),
        ("replay", [0, 0, 0], [-49.325, -49.91]),
    ],
)
def test_a_policy_of_format_3_acts_as_it_did_and_resumes(nsl, name, actions, values):
    policy, rows = load_policy(name), SavedRun(name).transitions()
    act, states = policy.start(), rows["state"][:8]
    assert [act(state)[0] for state in states][-3:] == pytest.approx(actions, abs=1e-3)
    assert policy.learner.values(states[:2])[0] == pytest.approx(values, abs=1e-3)
    assert nsl("train", "--resume", "--out", name, "--steps", len(rows) + 5)[0] == 0
    assert len(SavedRun(name).transitions()) == len(rows) + 5


@pytest.mark.parametrize(
    ("name", "episodes", "last_state", "inherited"),
    [
        ("nsl", [(20, 3), (20, 3), (4, 1)], [0.0458194, -0.0461232], 0),
        ("robot", [(10, 3), (10, 3), (5, 4)], [-0.01368, 0.1566148], 20),
    ],
)
def test_the_records_are_whole(name, episodes, last_state, inherited):
    saved = SavedRun(name)
    assert [(episode.steps, episode.outcome) for episode in saved.episodes()] == episodes
    assert saved.transitions()["next_state"][-1] == pytest.approx(last_state, abs=1e-6)
    assert len(saved.inherited()) == inherited


@pytest.mark.parametrize("name", ["nsl", "planner", "grid", "gradient"])
def test_a_simulation_resumes(nsl, name):
    before = SavedRun(name).episodes()
    assert nsl("train", "--resume", "--out", name, "--steps", 55)[0] == 0
    assert (SavedRun(name).episodes()[:3], len(SavedRun(name).transitions())) == (before, 55)


def test_a_format_1_plan_that_lacks_a_part_is_called_damaged():
    arrays = dict(np.load("planner/checkpoint.npz"))
    del arrays["latest/plan.model.motion.weights"]
    np.savez("planner/checkpoint.npz", **arrays)
    with pytest.raises(NslError, match=r"is damaged: it lacks 'plan.model.motion.weights'"):
        load_policy("planner")


def test_a_robots_time_carries_into_a_new_task(nsl):
    command = (
        "train",
        "robot/settings.yaml",
        "--from",
        "robot",
        "--set",
        "reward=2",
        "--out",
        "new",
    )
    assert nsl(*command)[0] == 0
    assert SavedRun("new").inherited()["reward"].tolist() == [2.0] * 45
