"""`nsl import` makes an ordinary run, and says where its data are thin."""

import json
from pathlib import Path

import numpy as np
import pytest
from bags import COMMANDS, JOINTS, command, drive_pendulum, joint_state, write_bag
from workbench import Workbench, request_of

from nsl_ros import SavedRun, load_policy

# The hand controller scores about 100 in the 160 steps, and the best policy about 123.
SWUNG_UP = 110


def score(nsl, folder):
    assert nsl("evaluate", folder, "--episodes", 2)[0] == 0
    return json.loads(Path(folder, "evaluation.json").read_text())["mean_return"]


def test_a_minute_by_hand_gives_a_run_that_acts_learns_on_and_takes_a_new_reward(nsl):
    code, said = nsl(
        "import", "pendulum_robot", write_bag("hand", drive_pendulum(60)), "--out", "run"
    )
    assert code == 0
    assert said.startswith("hand: used 60.0 s, as 1,200 steps in 8 episodes.")
    assert "Mind the data" not in said
    assert score(nsl, "run") > SWUNG_UP
    saved = SavedRun("run")
    assert [episode.steps for episode in saved.episodes()] == [160] * 7 + [80]
    assert saved.transitions()["time"] == pytest.approx(0.05 * np.arange(1, 1201))

    hanging = ("--set", "reward=-abs(wrap(theta - 0.3))", "--set", "planner.effort=0.3")
    assert nsl("train", "pendulum_robot", "--from=run", *hanging, "--steps=30", "--out=new")[0] == 0
    new = SavedRun("new")
    assert len(new.inherited()) == 1200
    assert new.transitions()["state"][-5:, 0] == pytest.approx(0.3, abs=0.15)


def test_a_bag_of_the_bridge_at_work_gives_the_transitions_that_it_reported(read):
    """The bag holds the proof, the resets and the episodes, each on a beat of its own."""
    bench, messages, random = Workbench(episode_steps=30), [], np.random.default_rng(0)
    send = bench.driver.command
    bench.driver.command = lambda values: (
        messages.append(command(bench.now, *values)),
        send(values),
    )
    bench.tamper = lambda m: messages.append(joint_state(bench.now, m.name, m.position, m.velocity))
    bench.policy = lambda state: (random.uniform(-1.5, 1.5),)
    bench.arm().run_until(lambda: len(bench.endings) == 3)
    bench.run(0.2)
    reports = {report.state[:2]: report for report in bench.reports}
    live = {
        (*reports[episode, step - 1].signals[2:], *report.signals[2:], *report.reward[4:])
        for (episode, step), report in reports.items()
        if step and episode <= 3
    }
    rows, _ = read(write_bag("live", messages))
    steps = np.hstack([rows["signals"], rows["next_signals"], rows["applied"]])
    assert len(live) == 90
    assert live <= set(map(tuple, steps.tolist()))


def commanding(messages, law):
    changed, state = [], None
    for m in messages:
        if m.topic == JOINTS:
            state = m.fields["position"] + m.fields["velocity"]
        elif m.topic == COMMANDS:
            m = m._replace(fields={"data": [law(m.fields["data"][0], *state)]})
        changed.append(m)
    return changed


@pytest.mark.parametrize(
    ("law", "finding"),
    [
        (lambda *_: 0.4, "torque never varied from 0.4"),
        (lambda torque, *_: torque / 10, "torque varied only from -0.15 to 0.15, of -1.5 to 1.5"),
        (lambda torque, *_: 2 * torque, "torque ran from -3 to 3, outside -1.5 to 1.5"),
        (lambda _, theta, omega: np.sin(theta) - 0.1 * omega, "torque followed from the state"),
    ],
)
def test_thin_data_are_named(read, swings, law, finding):
    assert finding not in read(write_bag("varied", swings))[1]
    assert finding in read(write_bag("thin", commanding(swings, law)))[1]


@pytest.mark.parametrize(
    ("law", "most"), [(lambda *_: 0.4, 0.002), (lambda torque, *_: torque / 10, 0.301)]
)
def test_the_policy_stays_near_the_commands_that_were_recorded(nsl, swings, law, most):
    bag, brief = write_bag("thin", commanding(swings, law)), "--set=planner.effort=0.1"
    assert nsl("import", "pendulum_robot", bag, "--out=run", brief)[0] == 0
    act = load_policy("run").start()
    torques = [act([theta, omega]) for theta in (-3, -1, 0, 1, 3) for omega in (-5, 0, 5)]
    assert np.abs(torques).max() <= most
    assert nsl("train", "pendulum_robot", "--from=run", "--steps=50", "--out=on", brief)[0] == 0
    assert np.abs(SavedRun("on").transitions()["applied"]).max() > 0.31


def test_a_command_that_never_varied_is_not_let_loose_by_one_that_did(nsl):
    """The base drives straight, at any speed."""
    speeds = np.random.default_rng(0).uniform(-0.22, 0.22, 60)
    places = np.r_[0, 0.2 * np.cumsum(speeds)]
    settings = request_of("base_robot").settings.robot
    drive, turn = settings.actions
    blank = dict.fromkeys(settings.signals, 0 * speeds)
    columns = {
        "time": 0.2 * np.arange(60),
        **blank,
        "x": places[:-1],
        drive: speeds,
        turn: 0 * speeds,
    }
    np.savetxt("t.csv", np.transpose([*columns.values()]), header=" ".join(columns))
    assert nsl("import", "base_robot", "t.csv", "--out=run", "--set=planner.effort=0.05")[0] == 0
    act, states = load_policy("run").start(), SavedRun("run").transitions()["state"]
    fastest, sharpest = np.abs([act(state) for state in states[::4]]).max(axis=0)
    assert fastest > 0.05
    assert sharpest < 0.002


def test_steps_past_a_limit_end_the_episode_once_and_are_left_out(read, swings):
    rows, said = read(write_bag("a", swings), settings={"failure": "abs(omega) > 4"})
    assert np.abs(rows["state"][:, 1]).max() <= 4
    assert ((rows["reward"] == -20) == (np.abs(rows["next_state"][:, 1]) > 4)).all()
    assert f"Left out {(120 - len(rows)) / 20:.2f} s past a limit or in a failure" in said


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("pendulum_robot", "absent"), "there is no bag or table absent"),
        (("pendulum_robot", "."), ". holds no bag"),
        (("mountain_car", "a"), "import needs a robot's file"),
        (("pendulum_robot", "a"), "10 steps are too few to learn a policy from"),
        (("pendulum_robot", "a", "--topic", "/joint=/j"), "did you mean /joint_states?"),
        (("pendulum_robot", "a", "--column", "theta"), "--column needs two names joined by ="),
        (("pendulum_robot", "a", "--hold", "nan"), "--hold must be a number of seconds above 0"),
    ],
)
def test_what_cannot_be_imported_is_one_line_and_leaves_no_folder(nsl, swings, words, cause):
    write_bag("a", [m for m in swings if m.time <= 0.5])
    code, said = nsl("import", *words, "--out", "run")
    assert code == 1
    assert cause in said.splitlines()[-1]
    assert not Path("run").exists()


def test_a_run_is_never_written_into_its_bag(nsl, swings):
    before = sorted(Path(write_bag("a", swings)).iterdir())
    code, said = nsl("import", "pendulum_robot", "a/metadata.yaml", "--out", "a/")
    assert (code, "--out is the recording a itself" in said) == (1, True)
    assert sorted(Path("a").iterdir()) == before
