"""`--from` with a robot's file: old transitions keep their worth, and never two meanings."""

import numpy as np
import pytest

from nsl_ros import SavedRun

TRAIN = ("train", "pendulum_robot", "--learner", "nsl", "--set", "episode_steps=30")


@pytest.fixture
def again(nsl):
    nsl(*TRAIN, "--steps", 90, "--out", "old")

    def again(*settings, source="old", out="new", flags=()):
        words = [word for setting in settings for word in ("--set", setting)]
        return nsl(*TRAIN, "--steps", 5, "--from", source, "--out", out, *words, *flags)

    return again


def test_a_changed_reward_goal_and_state_are_recomputed_from_raw_signals(again):
    changes = (
        "reward=10 + omega * torque",
        "goal=held(time > 0.5, 0.1)",
        "state.omega.formula=2*omega",
    )
    assert again(*changes)[0] == 0
    old, new = SavedRun("old").transitions(), SavedRun("new").inherited()
    assert new["next_state"] == pytest.approx(old["next_state"] * [1, 2])
    assert new["state"] == pytest.approx(old["state"] * [1, 2])
    assert new["reward"] == pytest.approx(10 + 2 * old["next_state"][:, 1] * old["applied"][:, 0])
    assert np.array_equal(new["outcome"] == 1, old["step"] >= 13)
    assert SavedRun("new").checkpoint.latest.arrays["weights"].max() > 1  # it learned from them


def test_robot_time_adds_up_along_a_chain_of_runs(again):
    again(out="middle")
    assert again("reward=1", source="middle")[0] == 0
    assert SavedRun("new").inherited()["reward"].tolist() == [1.0] * 95


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (["period=0.04"], "its period is 0.05 s, not 0.04 s"),
        (["draw.target=uniform(0, 1)", "reward=abs(theta - target)"], "did not record the signal"),
        (["signals.theta.field=velocity", "signals.omega.field=position"], "now reads what"),
    ],
)
def test_what_cannot_be_recomputed_is_refused_with_the_reason(again, settings, cause):
    code, output = again(*settings)
    assert code == 1
    assert cause in output


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("period=0.04", "its period"),
        ("state.omega.formula=2*omega", "its state.omega is omega, not 2 * omega"),
        ("actions.torque.high=2", "its actions are"),
        ("reward=1", ""),
    ],
)
def test_a_frozen_policy_needs_its_own_period_state_and_actions(again, setting, cause):
    code, output = again(setting, "episodic=false", flags=["--frozen"])
    assert code == bool(cause)
    assert cause in output


def test_swapped_actions_are_another_meaning(nsl):
    train = ("train", "base_robot", "--learner", "nsl", "--steps", 5)
    nsl(*train, "--out", "old")
    swap = ("--set", "actions.forward.field=angular.z", "--set", "actions.turn.field=linear.x")
    assert (
        "its command.forward.target is linear.x"
        in nsl(*train, "--from", "old", "--frozen", *swap)[1]
    )
