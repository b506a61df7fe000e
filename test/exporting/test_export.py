"""Whole exports, compiled and under onnxruntime, in closed loop."""

import dataclasses
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from exports import exported, returns, share_kept
from support import ROOT

import nsl_ros
from nsl_ros import load_policy
from nsl_ros.exporting import closed_loop, imitation
from nsl_ros.exporting.closed_loop import recorded_traces
from nsl_ros.exporting.stand_in import stand_in
from nsl_ros.learning.baseline.authority import STANDING, Standing

BOTH = ("--policy", "c", "--policy", "onnx")


def assert_keeps_the_return(folder, episodes):
    original = returns(folder, load_policy(folder), episodes)
    for export in exported(folder):
        assert share_kept(original, returns(folder, export, episodes)) >= 0.98
    assert Path(folder, "export/policy.h").stat().st_size <= 256 * 1024
    return original.mean()


def about(folder):
    metadata = exported(folder)[1].session.get_modelmeta().custom_metadata_map
    return {key: json.loads(text) for key, text in metadata.items()}


@pytest.mark.parametrize(
    "task", [["mountain_car"], ["mountain_car", "--learner", "framling"], ["acrobot"]], ids=" ".join
)
def test_the_papers_learners_are_exported_exactly(nsl, task):
    nsl("train", *task, "--out", "run")
    code, output = nsl("export", "run", *BOTH)
    assert code == 0
    assert "the learner's own network" in output
    assert_keeps_the_return("run", 10)
    assert [port.name for port in exported("run")[1].session.get_inputs()] == ["observation"]


@pytest.fixture
def few_episodes(monkeypatch):
    monkeypatch.setattr(closed_loop, "_FEWEST_STEPS", 0)
    monkeypatch.setattr(closed_loop, "_FEWEST_EPISODES", 4)


def test_nsl_is_exported_with_the_inputs_that_it_fitted(nsl):
    nsl("train", "gym:Pendulum-v1", "--learner", "nsl", "--steps", 1000, "--out", "run")
    assert nsl("export", "run", "--policy", "onnx")[0] == 0
    policy, states = nsl_ros.load_policy("run"), nsl_ros.SavedRun("run").transitions()["state"]
    angle, speed = policy.learner.greedy_network.inputs
    assert (angle.ring, angle.sine, speed.scale > 0) == (True, 1, True)
    session = onnxruntime.InferenceSession("run/export/policy.onnx")
    actions = session.run(["action"], {"observation": states.astype(np.float32)})[0]
    assert np.isclose(actions, [policy(state) for state in states]).mean() > 0.99


@pytest.fixture(scope="module")
def swinging(tmp_path_factory):
    return nsl_ros.train("pendulum_rig", steps=320, out=tmp_path_factory.mktemp("run")).folder


def test_a_search_on_a_grid_is_imitated_and_the_robots_terms_travel_with_it(
    nsl, swinging, few_episodes, monkeypatch
):
    # It practises less before each comparison, to save time.
    monkeypatch.setattr(imitation, "_ROUNDS", (2, 4, 8))
    monkeypatch.setattr(imitation, "_ROUND_STEPS", 800)
    monkeypatch.setattr(imitation, "_UPDATES", 500)
    shutil.copytree(swinging, "run")
    code, output = nsl("export", "run", *BOTH)
    assert code == 0
    assert "an imitation, which on the mock keeps" in output
    assert assert_keeps_the_return("run", 3) > 100  # it swings up; hanging earns nothing
    told = about("run")
    assert told["period"] == 0.05
    assert [(each["formula"], each["unit"]) for each in told["observations"]] == [
        ("wrap(theta)", "rad"),
        ("omega", "rad/s or m/s"),
    ]
    assert told["actions"][0]["range"] == [-1.5, 1.5]
    assert told["signals"]["omega"]["joint"] == "pendulum"


def test_a_poor_imitation_is_refused_and_an_earlier_export_stays(
    nsl, swinging, few_episodes, monkeypatch
):
    shutil.copytree(swinging, "run")
    Path("run/export").mkdir()
    Path("run/export/policy.h").write_text("earlier")
    monkeypatch.setattr(imitation, "_UPDATES", 0)  # a student that never studies
    monkeypatch.setattr(imitation, "_ROUNDS", (0,))
    code, output = nsl("export", "run", "--policy", "c")
    assert code == 1
    assert "nothing is written: on the mock, the export keeps only" in output
    assert Path("run/export/policy.h").read_text() == "earlier"


def test_a_network_too_large_for_a_header_is_still_exact_in_onnx(nsl):
    nsl(
        "train",
        "mountain_car",
        "--steps",
        1500,
        "--set",
        "sarsa.centres=[110, 110, 3]",
        "--out=run",
    )
    assert "own network" in nsl("export", "run", "--policy", "onnx")[1]
    assert Path("run/export/policy.onnx").stat().st_size > 4 * 110 * 110 * 3


def assert_acts_alike(folder, tolerance):
    states = nsl_ros.SavedRun(folder).transitions()["state"]
    expected = list(map(load_policy(folder).start(), states))
    assert np.ptp(expected) > 100 * tolerance
    for export in exported(folder):
        np.testing.assert_allclose(list(map(export.start(), states)), expected, atol=tolerance)


def test_position_targets_of_format_1_are_exported(nsl):
    shutil.copytree(ROOT / "test/runs/format_1/arm", "run")
    assert "own network" in nsl("export", "run", *BOTH)[1]
    assert_acts_alike("run", 1e-4)


def test_the_gradient_solvers_network_is_exact_whatever_its_weights(nsl):
    settings = {"planner.solver": "gradient", "planner.effort": 0.1, "episode_steps": 10}
    nsl_ros.train("gym:Pendulum-v1", steps=40, out="run", settings=settings)
    arrays, random = dict(np.load("run/checkpoint.npz")), np.random.default_rng(0)
    for layer in ("last", "direct"):
        weights = arrays[f"latest/plan.gradient.actor.{layer}"]
        weights += random.normal(0, 0.1, weights.shape)
    np.savez("run/checkpoint.npz", **arrays)
    assert "own network" in nsl("export", "run", *BOTH)[1]
    assert_acts_alike("run", 1e-4)


def test_a_baseline_is_exact_with_its_integral_and_its_limits(nsl):
    settings = {
        "baseline.command": ["0.3 * integral(1 - theta, 2) + 0.4 * sign(omega)"],
        "baseline.seconds": 1,
        "baseline.limit": "abs(omega) > 3",
        "episode_steps": 40,
    }
    nsl_ros.train("pendulum_rig", learner="nsl", steps=200, out="run", settings=settings)
    earned = dataclasses.astuple(Standing(earned=0.2, stages=20))
    np.savez(
        "run/checkpoint.npz", **{**np.load("run/checkpoint.npz"), f"latest/{STANDING}": earned}
    )
    assert 0.1 < load_policy("run").learner.share < 0.5
    assert "own network" in nsl("export", "run", *BOTH)[1]
    assert_acts_alike("run", 1e-4)


def test_the_learned_model_stands_in_for_a_real_robot(swinging):
    saved, policy = nsl_ros.SavedRun(swinging), load_policy(swinging)
    saved.task = dataclasses.replace(saved.task, simulated=False)
    trace = recorded_traces(saved)[-1]
    model, place = stand_in(saved, policy, [trace], None, None)
    assert place == "the planner's learned model"
    random = np.random.default_rng(0)
    assert any(model.reset(random) == tuple(trace.states[0]) for _ in range(20))
    for step in range(8):
        state, reward, _ = model.step(tuple(trace.previous[step + 1]))
        # The record's speed is noisy, by about 0.1 rad/s.
        assert (np.abs(state - trace.states[step + 1]) < (0.05, 0.4)).all()
        assert reward == pytest.approx(trace.rewards[step], abs=0.02)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--policy", "c", "--keep", "98"], "from 0 to 1, not 98"),
        (["--policy", "c", "--out", "policy.h"], "needs a folder"),
        (["--policy", "c", "--out", "run/run.json"], "is a file"),
        (["--keep", "0.9"], "are for --policy"),
        (["--policy", "onnx"], "pip install onnx"),
    ],
)
def test_what_cannot_be_exported_gets_one_line(nsl, monkeypatch, words, cause):
    monkeypatch.setitem(sys.modules, "onnx", None)
    shutil.copytree(ROOT / "test/runs/format_1/nsl", "run")
    code, output = nsl("export", "run", *words)
    assert (code, output.count("\n")) == (1, 1)
    assert cause in output
    assert not Path("run/export").exists()


def test_a_lost_record_is_not_taken_for_a_lack_of_learning():
    shutil.copytree(ROOT / "test/runs/format_1/nsl", "run")
    Path("run/transitions.bin").unlink()
    with pytest.raises(nsl_ros.NslError, match=r"transitions\.bin has no steps"):
        nsl_ros.export_policy("run", "c")


def test_a_run_that_has_learned_nothing_is_refused():
    nsl_ros.train("gym:CartPole-v1", steps=5, out="run")
    with pytest.raises(nsl_ros.NslError, match="has learned no policy"):
        nsl_ros.export_policy("run", "c")
