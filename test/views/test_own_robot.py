"""A robot with a model is drawn from it, true to life, in the report and in RViz."""

import dataclasses
import itertools
import math
import struct

import numpy as np
import pytest
import yaml

from nsl_ros.bringup.rviz import rviz_config
from nsl_ros.robot.meaning import Meaning
from nsl_ros.runs.request import resolve
from nsl_ros.settings.parameter_file import shipped_folder
from nsl_ros.views.board import Board
from nsl_ros.views.body import body_of
from nsl_ros.views.report.animation import animate
from nsl_ros.views.scenes import scene_for
from nsl_ros.views.scenes.scene import STAGE
from nsl_ros.views.shapes import Kind
from nsl_ros.views.summary import Introduction, Summary

ONE_LINK = """<robot name="r"><link name="base"/>
<joint name="pendulum" type="continuous"><parent link="base"/><child link="rod"/>
<axis xyz="0 1 0"/></joint>
<link name="rod"><visual><geometry><mesh filename="{}" scale="2 2 2"/></geometry></visual></link>
<joint name="end" type="fixed"><parent link="rod"/><child link="bob"/><origin xyz="0 0 -1"/></joint>
<link name="bob"/></robot>"""
CORNERS = list(itertools.product((-0.05, 0.05), (-0.05, 0.05), (-0.5, 0.0)))


def board_of(name, **options):
    settings = resolve([name], options).settings.robot
    meaning = Meaning(settings)
    run = Introduction(meaning.task, "planner", "", False, body_of(settings))
    return Board(Introduction.decode(run.encode())), meaning


def draw(board, meaning, **values):
    """Return the plant's drawing, and the values of the file's own formulas."""
    raw, scope = tuple(values.get(name, 0.0) for name in meaning.task.signals), {}
    rest = (0.0,) * len(meaning.task.action)
    pose = (*meaning.fill(scope, raw, rest, 0.0), *rest, *raw)
    board.hear(Summary(1, 1, 1, 0.0, None, pose), 0.0)
    board.moving(9.0)
    return board.moving(10.0)["plant"], scope


def test_the_arm_and_its_target_stand_in_rviz_where_the_formulas_put_them():
    pose = {"waist": 0.4, "shoulder": 0.5, "elbow": 1.0, "wrist_pitch": -0.3}
    board, meaning = board_of("arm_robot")
    drawing, scope = draw(board, meaning, **pose, target_x=0.3, target_z=0.4)
    tip = [scope[f"tip_{axis}"] for axis in "xyz"]
    assert drawing["trail"].points[-1] == pytest.approx(tip, abs=1e-5)
    assert np.linalg.norm(drawing["part 9"].points - tip, axis=1).min() < 0.02
    assert drawing["target"].points[0] == pytest.approx([0.3, 0, 0.4])


def test_a_floating_body_follows_its_odometry():
    level, rolled = (
        draw(*board_of("quadrotor_robot"), x=0.2, z=1.0, qw=math.cos(half), qx=math.sin(half))[0]
        for half in (0, math.pi / 4)
    )
    flat, upright = (
        np.vstack([own.points for name, own in drawing.items() if name.startswith("part")])
        for drawing in (level, rolled)
    )
    assert flat.mean(axis=0) == pytest.approx([0.2, 0, 1], abs=0.03)
    assert np.ptp(upright, axis=0) == pytest.approx(np.ptp(flat, axis=0)[[0, 2, 1]])


def test_a_deployed_arm_has_a_plate_to_click_on_within_its_targets_box():
    assert "plate" not in board_of("arm_robot")[0].still()["scenery"]
    board, meaning = board_of("arm_robot")
    board = Board(board.run._replace(body=board.run.body._replace(takes_clicks=True)))
    plate, box = board.still()["scenery"]["plate"].points, meaning.settings.target
    assert plate.min(axis=0)[::2] == pytest.approx(box.low[::2])
    assert plate.max(axis=0)[::2] == pytest.approx(box.high[::2])


def test_the_shipped_config_is_the_one_that_fits_the_shipped_arm():
    fitted = rviz_config(resolve(["arm_robot"], {}).settings)
    own, shipped = (
        yaml.safe_load(path.read_text())["Visualization Manager"]["Views"]["Current"]
        for path in (fitted, shipped_folder() / "model.rviz")
    )
    fitted.unlink()
    assert own.pop("Focal Point") == pytest.approx(shipped.pop("Focal Point"), abs=0.1)
    assert own == pytest.approx(shipped, rel=0.1)


def binary_stl():
    faces = [np.array([(0, 0, 0), a, a, a], "<f4").tobytes() + bytes(2) for a in CORNERS]
    return b"solid".ljust(80) + struct.pack("<I", len(faces)) + b"".join(faces)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rod.STL", binary_stl()),
        ("rod.stl", "".join(f"  vertex {x} {y} {z}\r\n" for x, y, z in CORNERS).encode()),
        ("rod.obj", "".join(f"v {x} {y} {z}\nvn 9 9 9\n" for x, y, z in CORNERS).encode()),
        ("broken.stl", b"v 1 2 three"),
        ("missing.stl", None),
    ],
)
def test_a_mesh_is_a_hull_in_the_report_and_whole_in_rviz_or_else_a_stick(tmp_path, name, content):
    if content:
        (tmp_path / name).write_bytes(content)
    (tmp_path / "r.urdf").write_text(ONE_LINK.format(name))
    board, meaning = board_of("pendulum_robot", **{"mock.model": str(tmp_path / "r.urdf")})
    live = draw(board, meaning)[0]
    assert (live["part 0"].kind is Kind.FILE) if content else ("stick end" in live)
    scene = scene_for(meaning.task, np.empty((0, 2)), body=board.run.body)
    drawing = scene.placing.inverse()(scene.moving(np.zeros((1, scene.poses.width))))
    if name.startswith("rod"):
        assert np.ptp(drawing["part 0"].points, axis=0) == pytest.approx([0.2, 0.2, 1])
    else:
        assert drawing["stick end"].points[1] == pytest.approx([0, 0, -1])


def test_the_report_animates_the_arm_within_its_stage():
    board, meaning = board_of("arm_robot")
    scene = scene_for(meaning.task, np.empty((0, 9)), body=board.run.body)
    poses = np.zeros((3, scene.poses.width))
    poses[:, scene.poses.columns["elbow"]] = 1.0, 1.3, 1.6
    animation = animate(scene, poses)
    assert animation.frames[0] != animation.frames[-1]
    points = np.vstack([own.points for own in scene.moving(poses).values()])
    assert (np.abs(points[:, ::2]) < STAGE).all()
    other = dataclasses.replace(meaning.task, signals=())
    assert scene_for(other, np.empty((0, 9)), body=board.run.body).placing is None
