"""An arm from `nsl init`, on its mock: servos, limits, faults and run folders."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from support import ROOT

from nsl_ros import SavedRun
from nsl_ros.errors import NslError
from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.mock import make_mock
from nsl_ros.robot.rehearsal import Rehearsal
from nsl_ros.runs.request import resolve
from nsl_ros.task import Outcome

pytest.importorskip("mujoco")

ARM = ROOT / "config/models/arm.urdf"
KINDS = ("velocity", "position", "trajectory", "effort")
EFFORT = {"joints.max_effort": [1.0, 1.8, 0.5, 0.12, 0.12, 0.06], "mock.gravity_compensation": True}
TWO_LINKS = """<robot name="two">
  <link name="base"/><link name="no"/><link name="end: #1"/><link name="finger"/>
  <joint name="1" type="continuous"><parent link="base"/><child link="no"/>
    <axis xyz="0 0 1"/></joint>
  <joint name="if [é]" type="revolute"><parent link="no"/><child link="end: #1"/>
    <origin xyz="0.3 0 0"/><axis xyz="0 0 1"/>
    <limit lower="0.5" upper="1.5" velocity="0.3"/></joint>
  <joint name="gripper" type="prismatic"><parent link="end: #1"/><child link="finger"/>
    <origin xyz="0.2 0 0"/><limit upper="0.02"/></joint>
</robot>"""


def settings_of(file="arm_robot", kind="", **changes):
    options = {name.replace("__", "."): value for name, value in changes.items()}
    if kind:
        options = {"command.kind": kind, **(EFFORT if kind == "effort" else {}), **options}
    return resolve([file], options).settings.robot


def mock_of(*file, **changes):
    return make_mock(settings_of(*file, **changes), np.random.default_rng(0))


def follow(mock, command, seconds):
    """Return its state at every 10 ms."""
    mock.command(tuple(command))
    states = []
    for _ in range(round(100 * seconds)):
        mock.advance_to(mock.time + 0.01)
        states.append(mock.state)
    return np.array(states)


@pytest.mark.parametrize("robot", ["arm", "quadrotor"])
def test_the_shipped_files_are_what_init_writes(nsl, robot):
    shutil.copytree(ARM.parent, "models")
    assert nsl("init", f"models/{robot}.urdf", "--out", "new.yaml")[0] == 0
    written, shipped = Path("new.yaml").read_text(), ROOT / f"config/{robot}_robot.yaml"
    assert written == shipped.read_text()
    assert robot != "arm" or len(written.splitlines()) <= 40
    assert "exists already" in nsl("init", ARM, "--out", "new.yaml")[1]
    assert Path("new.yaml").read_text() == written


@pytest.mark.parametrize("kind", KINDS)
def test_odd_names_and_no_masses_run_from_any_folder_with_keys_in_any_order(nsl, monkeypatch, kind):
    Path("two.urdf").write_text(TWO_LINKS, "utf-8")
    assert nsl("init", "two.urdf", "--out", "two.yaml", "--command", kind)[0] == 0
    Path("sorted.yaml").write_text(yaml.safe_dump(yaml.safe_load(Path("two.yaml").read_bytes())))
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    settings = settings_of("../two.yaml")
    assert settings == settings_of("../sorted.yaml")
    assert settings.command.joints == ("1", "if [é]")
    second = settings.state["joint_if"]
    assert 0.5 < second.low < second.high < 1.5
    assert nsl("train", "../two.yaml", "--steps", 20, "--set", "planner.effort=0.01")[0] == 0


@pytest.mark.parametrize("names", [("a", "a_speed"), ("a_command", "a"), ("tip_x", "near_limit")])
def test_no_joints_name_is_mistaken_for_one_that_the_shorthand_makes(nsl, names):
    text = TWO_LINKS.replace('"1"', f'"{names[0]}"').replace("if [é]", names[1])
    Path("two.urdf").write_text(text)
    assert nsl("init", "two.urdf", "--out", "two.yaml")[0] == 0
    read = {(own.joint, own.field) for own in settings_of("two.yaml").signals.values()}
    assert read == {(name, field) for name in names for field in ("position", "velocity")}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["gone.urdf"], "there is no such model file"),
        ([ARM, "--tip", "tol"], "did you mean tool?"),
        ([ARM, "--tip", "base_link"], "0 joints move the link 'base_link'"),
        ([ARM, "--tip", "turret"], "no joint moves the origin of 'turret'"),
        ([ARM, "size=2"], "NAME:=VALUE"),
        ([ARM, "size:=2"], "it takes no argument 'size'"),
        (["stiff.urdf"], "no room to move"),
    ],
)
def test_init_refuses_in_one_line_and_writes_nothing(nsl, words, cause):
    Path("stiff.urdf").write_text(TWO_LINKS.replace('upper="1.5"', 'upper="0.501"'), "utf-8")
    code, error = nsl("init", *words, "--out", "new.yaml")
    assert (code, error.count("\n"), Path("new.yaml").exists()) == (1, 1, False)
    assert cause in error


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"joints.low": [0, 1]}, "joints.low has 2 numbers; it needs one for each of the 6"),
        ({"joints.home": 1.3}, "joints.home puts 'waist' at 1.3"),
        (
            {"links.tip.name": "hands"},
            "links.tip: the model has no link 'hands'; did you mean hand?",
        ),
        ({"joints.names": list("abcdef")}, "moves with the joint 'waist'"),
        ({"command.joints": list("abcdef")}, "leave out command.joints"),
        ({"mock.model": ""}, "needs mock.model"),
        ({"target.names": ["target_x", "y", "z"]}, "'y' is not drawn"),
    ],
)
def test_a_slip_in_the_shorthand_is_named(changes, cause):
    with pytest.raises(NslError) as caught:
        Meaning(settings_of(**changes))
    assert cause in str(caught.value)


def test_what_a_file_spells_out_itself_replaces_the_shorthand():
    actions = settings_of(joints__max_speed=0.5, actions__elbow_command__high=0.2).actions
    assert [(own.low, own.high) for own in actions.values()][1:3] == [(-0.5, 0.5), (-0.5, 0.2)]


def test_every_target_is_above_the_table_and_few_are_at_home():
    meaning, random = Meaning(settings := settings_of()), np.random.default_rng(0)
    signals = tuple(np.column_stack([settings.mock.start, np.zeros(6)]).ravel())
    scopes = [{} for _ in range(300)]
    for scope in scopes:
        meaning.fill(scope, signals + meaning.draw(signals, random), (0.0,) * 6, 0.0)
    assert min(scope["target_z"] for scope in scopes) > 0.08
    assert np.percentile([-meaning.reward.evaluate(scope) for scope in scopes], 10) > 0.08


def test_a_velocity_servo_lags_then_keeps_its_speed_and_holds_a_heavier_arm():
    mock = mock_of(mock__mass=2)
    start = np.array(mock.state[:6])
    assert follow(mock, [0] * 6, 1)[-1, :6] == pytest.approx(start, abs=0.002)
    speeds = follow(mock, [0.5, 0, 0, 0, 0, 9], 0.5)[:, 6:]
    assert speeds[1, 0] < 0.25
    assert speeds[-1] == pytest.approx([0.5, 0, 0, 0, 0, 3], abs=0.01)  # 3 is the model's limit
    assert follow(mock, [0, 0, 0, 0, 0, 9], 1)[-1, 5] == pytest.approx(2.9, abs=0.01)
    assert follow(mock, [0, 0, 0, 0, 0, -1], 0.2)[-1, 5] < 2.8  # it did not wind up at the stop


def test_a_light_wrist_holds_while_the_heavy_joints_reverse():
    Path("light.urdf").write_text(re.sub(r' armature="[\d.]+"', "", ARM.read_text()))
    mock = mock_of(mock__model="light.urdf")
    speeds = np.vstack([follow(mock, [x, x, x, 0, 0, 0], 0.3) for x in (1, -1, 1)])[:, 9:]
    assert np.abs(speeds).max() < 0.2


def test_a_servo_has_no_more_effort_than_its_model_says():
    Path("weak.urdf").write_text(ARM.read_text().replace('effort="40"', 'effort="1"'))
    assert follow(mock_of(mock__model="weak.urdf"), [0] * 6, 1)[-1, 1] > 1.5


@pytest.mark.parametrize("kind", ["position", "trajectory"])
def test_a_position_servo_settles_on_its_target_without_overshoot(kind):
    mock = mock_of(kind=kind)
    target = np.add(mock.state[:6], 0.05)
    positions = follow(mock, target, 0.4)[:, :6]
    assert (positions[2] < target - 0.02).all()
    assert (positions < target + 0.003).all()
    assert positions[-1] == pytest.approx(target, abs=0.001)


def test_under_effort_an_arm_falls_unless_its_drives_carry_it():
    floating = mock_of(kind="effort")
    start = floating.state
    assert follow(floating, [0] * 6, 0.5)[-1] == pytest.approx(start, abs=1e-6)
    assert follow(mock_of(kind="effort", mock__gravity_compensation=False), [0] * 6, 0.5)[-1, 1] > 1
    light, heavy = (
        follow(mock_of(kind="effort", mock__mass=mass, mock__friction=0), [0.1] + [0] * 5, 0.2)
        for mass in (1, 2)
    )
    assert light[-1, 6] == pytest.approx(2 * heavy[-1, 6], rel=0.01)


def test_a_quadrotor_hovers_on_its_safe_command_and_tilts_toward_its_weaker_rotors():
    mock = mock_of("quadrotor_robot")
    hover = np.array(Meaning(settings_of("quadrotor_robot")).task.rest)
    assert follow(mock, hover, 1)[-1, :3] == pytest.approx([0, 0, 1], abs=0.001)
    x, y, _, _, _, pitch, *_ = follow(mock, np.add(hover, [-0.02, 0.02, 0.02, -0.02]), 0.5)[-1]
    assert (x > 0.03, abs(y) < 1e-6, pitch > 0.1) == (True, True, True)


@pytest.mark.parametrize("kind", KINDS)
def test_at_full_command_the_guard_trips_before_any_hard_limit(kind):
    settings = settings_of(kind=kind, goal="false", episode_steps=200)
    plant, random = Rehearsal(settings), np.random.default_rng(1)
    for _ in range(4):
        plant.reset(random)
        push = tuple(random.choice(ends) for ends in settings.limits)
        while not (outcome := plant.step(push)[2]):
            pass
        assert outcome is Outcome.FAILURE
        for _ in range(50):  # while it brakes; a hard limit would raise
            plant._advance(plant._hardware)
            plant._hardware.watch()
            plant._episodes.guard.brake()
        assert np.abs(plant._driver.mock.state[6:]).max() < 0.15


@pytest.mark.parametrize(
    ("kind", "fault", "cause"),
    [
        ("velocity", "reversed", "wrong sign"),
        ("velocity", "motor_off", "no response"),
        ("trajectory", "reversed", "wrong sign"),
        ("trajectory", "frozen", "no response"),
        ("effort", "reversed", "wrong sign"),
    ],
)
def test_a_fault_of_the_mock_is_caught(kind, fault, cause):
    plant, random = Rehearsal(settings_of(kind=kind, mock__fault=fault)), np.random.default_rng(0)

    def drive():
        plant.reset(random)
        while not plant.step(tuple(action.high for action in plant.task.action))[2]:
            pass

    with pytest.raises(NslError, match=cause):
        drive()


WITHOUT_EXTRAS = """
import sys
sys.modules.update(mujoco=None, xacro=None)
import nsl_ros
from nsl_ros.robot.meaning import Meaning
from nsl_ros.runs.request import resolve
assert len(nsl_ros.SavedRun("moved").settings.robot.mock.parsed_model.movable) == 6
assert len(nsl_ros.load_policy("moved").start()([0.0] * 9)) == 6
assert "define.tip_x" in Meaning(resolve(["arm_robot"], {}).settings.robot).task.formulas
"""


def test_a_run_keeps_its_model_and_never_expands_a_xacro_again(nsl):
    pytest.importorskip("xacro")
    namespace = '<robot xmlns:xacro="http://www.ros.org/wiki/xacro"'
    text = ARM.read_text().replace("<robot", namespace).replace('"0 0 0.3"', '"0 0 ${0.2 + 0.2}"')
    Path("arm.xacro").write_text(text)
    words = ("--set", "mock.model=arm.xacro", "--learner", "planner", "--steps", 10)
    assert nsl("train", "arm_robot", *words, "--set", "planner.effort=0.01", "--out", "run")[0] == 0
    Path("arm.xacro").write_text(text.replace("0.2 + 0.2", "1 / 0"))
    Path("run").rename("moved")
    assert nsl("train", "--resume", "--out", "moved", "--steps", 20)[0] == 0
    Path("copy.xacro").write_text(text)
    resume = ("train", "--resume", "--out", "moved", "--set")
    assert nsl(*resume, "mock.model=copy.xacro")[0] == 0
    assert "cannot become" in nsl(*resume, f"mock.model={ARM}")[1]
    assert nsl("train", "moved/settings.yaml", "--steps", 1)[0] == 0
    assert SavedRun("moved").settings.robot.mock.parsed_model.joints["elbow"].origin[2, 3] == 0.4
    subprocess.run([sys.executable, "-c", WITHOUT_EXTRAS], check=True)
    assert "division by zero" in nsl("train", "arm_robot", *words)[1]
