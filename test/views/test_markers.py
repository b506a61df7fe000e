"""Every marker of every scene, against what RViz 2 accepts."""

import itertools
import math

import numpy as np
import pytest

pytest.importorskip("rclpy")
from rclpy.serialization import deserialize_message, serialize_message
from visualization_msgs.msg import Marker, MarkerArray

from nsl_ros.nodes.markers import FRAME, Markers
from nsl_ros.runs.episode_table import Episode
from nsl_ros.task import Action, Outcome, Task, Variable
from nsl_ros.views import palette
from nsl_ros.views.beliefs import Beliefs
from nsl_ros.views.board import CAMERA_DISTANCE, Board
from nsl_ros.views.scenes import SCENES
from nsl_ros.views.scenes.scene import CAMERAS
from nsl_ros.views.shapes import Kind, X, shape, turn
from nsl_ros.views.summary import Introduction, Summary, summarise

PUSH = (Action.among("push", (-1, 0, 1)),)
TASKS = {
    "mountain_car": "mountain_car",
    "acrobot": "acrobot",
    **{f"{r}_rig": f"{r}_robot" for r in ("pendulum", "cartpole", "furuta", "acrobot", "base")},
    "arm": "arm_robot",
    "one variable": Task(0.1, (Variable("温度\n", -1, 1),), (Action("é", 0, 0),)),
    "many variables": Task(0.1, tuple(Variable(n * 50, -1, 1) for n in "abcdef"), PUSH, " "),
}
SOLIDS = (Marker.SPHERE, Marker.CYLINDER)
LISTS = (Marker.LINE_STRIP, Marker.LINE_LIST, Marker.SPHERE_LIST, Marker.TRIANGLE_LIST)


def xyz(value):
    return [value.x, value.y, value.z]


def rgba(colour):
    return [colour.r, colour.g, colour.b, colour.a]


def check(array):
    """Return the markers that are added, as they come off the wire."""
    markers = deserialize_message(serialize_message(array), MarkerArray).markers
    assert len({(marker.ns, marker.id) for marker in markers}) == len(markers)
    assert {marker.header.frame_id for marker in markers} == {FRAME}
    added = [marker for marker in markers if marker.action != Marker.DELETE]
    for marker in added:
        assert marker.action == Marker.ADD
        assert marker.ns
        assert marker.type in (*SOLIDS, *LISTS, Marker.TEXT_VIEW_FACING)
        assert (marker.lifetime.sec, marker.lifetime.nanosec) == (0, 0)
        orientation = marker.pose.orientation
        assert math.hypot(*xyz(orientation), orientation.w) == pytest.approx(1)
        assert np.isfinite([xyz(p) for p in (marker.pose.position, *marker.points)]).all()
        assert all(0 < size < 10 for size in xyz(marker.scale))
        colours = np.array([rgba(colour) for colour in (marker.color, *marker.colors)])
        assert ((colours >= 0) & (colours <= 1)).all()
        assert colours[:, 3].all()
        assert len(marker.colors) in (0, len(marker.points))
        assert bool(marker.points) == (marker.type in LISTS)
        if marker.type == Marker.LINE_LIST:
            assert len(marker.points) % 2 == 0
        if marker.type == Marker.TRIANGLE_LIST:
            assert len(marker.points) % 3 == 0
            assert xyz(marker.scale) == [1, 1, 1]
        if marker.type == Marker.TEXT_VIEW_FACING:
            assert marker.text.strip()
            assert marker.text.isascii()
            assert marker.text.isprintable()
            assert marker.scale.x == marker.scale.z / 2
    return added


def assert_in_view(markers, camera):
    """RViz sees 45 degrees from top to bottom, and the shipped window is 1.5 times as wide."""
    points = [xyz(p) for marker in markers for p in marker.points or [marker.pose.position]]
    x, depth, z = (np.array(points) @ turn(X, CAMERAS[camera]).T).T
    half_height = (CAMERA_DISTANCE + depth) * math.tan(math.pi / 8)
    assert (np.abs(z) < half_height).all()
    assert (np.abs(x) < 1.5 * half_height).all()


def summary_of(step, pose, total_reward=0.0):
    episode = step // 7
    finished = Episode(episode, 7, total_reward, Outcome.GOAL, 7 * episode)
    return Summary(episode + 1, step % 7, step, total_reward, finished, tuple(pose))


def test_every_kind_of_scene_is_covered():
    assert {SCENES[name] for name in TASKS if name in SCENES} == set(SCENES.values())


@pytest.mark.parametrize("name", TASKS)
def test_rviz_accepts_every_marker_and_its_config_frames_them(name, make_run):
    heard = []
    options = {"learner": "planner", "learning": False} if name == "arm" else {}
    run = make_run(TASKS[name], watch=lambda run: heard.append(summarise(run)), steps=60, **options)
    board, markers = Board(Introduction.of(run, False)), Markers()
    assert isinstance(board.scene, SCENES.get(name, object))
    drawn = check(markers.array(board.moving(0.0) | board.still()))
    beliefs = board.beliefs = Beliefs(run.folder, run.task, board.scene.plane)
    for i, numbers in enumerate(filter(None, heard)):
        board.hear(Summary.unpack(numbers, run.task), i * run.task.period)
        layer = board.moving((i + 0.5) * run.task.period)
        if i % 8 == 0:
            drawn += check(markers.array(layer))
    # Now as if flat out, through states far beyond any bound.
    wild = itertools.product((-1e308, 0.0, 1e308), (1e308, -1e-320))
    for i, (first, rest) in enumerate(wild, 1):
        pose = [first] + [rest] * (board.scene.poses.width - 1)
        board.hear(summary_of(1000 * i, pose, first), 100.0 + i)
        drawn += check(markers.array(board.moving(100.0 + i)))
    drawn += check(markers.array(board.still() | board.landscape(beliefs)))
    board.beliefs = None
    check(markers.array(board.still()))
    assert {m.ns for m in drawn} >= {"plant", "scenery", "surface", "state", "curve", "counts"}
    if not board.scene.placing:  # that one is in metres, and has a camera made to fit
        assert_in_view(drawn, board.scene.camera)


def test_a_long_run_keeps_to_the_same_few_markers(car_run):
    board, markers = Board(Introduction.of(car_run, False)), Markers()
    surface = Beliefs(car_run.folder, car_run.task, board.scene.plane).surface
    random = np.random.default_rng(0)
    sizes = []
    for step in range(1, 20_001):
        pose = (*random.uniform([-1.2, -0.07], [0.5, 0.07]), step % 3 - 1)
        board.hear(summary_of(step, pose, -random.random()), step / 50)
        if step % 50 == 0:
            layer = board.moving(step / 50)
        if step % 2000 == 0:
            array = markers.array(layer | board.still() | {"surface": surface.draw()})
            sizes.append((len(array.markers), sum(len(m.points) for m in array.markers)))
    assert max(count for count, _ in sizes) < 50
    assert max(points for _, points in sizes) < 1.01 * sizes[0][1]


def test_a_shape_that_goes_is_deleted_and_comes_back_under_its_id():
    markers, ball = Markers(), {"plant": {"ball": shape(Kind.BALL, X, palette.BODY, 0.1)}}
    seen = [
        [(marker.id, marker.action) for marker in markers.array(layer).markers]
        for layer in (ball, {}, ball)
    ]
    (own,) = Markers().array(ball).markers
    assert seen == [[(own.id, Marker.ADD)], [(own.id, Marker.DELETE)], [(own.id, Marker.ADD)]]


@pytest.mark.parametrize("end", [(0, 0, 2), (0, 0, -2), (2, 0, 0), (1, -2, 3), (-1, 2, -3)])
def test_a_cylinder_lies_between_its_rods_ends(end):
    from scipy.spatial.transform import Rotation

    rod = shape(Kind.ROD, [(0, 0, 0), end], palette.STEEL, 0.1)
    (marker,) = Markers().array({"plant": {"rod": rod}}).markers
    orientation = marker.pose.orientation
    half = Rotation.from_quat([*xyz(orientation), orientation.w]).apply([0, 0, marker.scale.z / 2])
    ends = sorted((xyz(marker.pose.position) + side * half for side in (-1, 1)), key=np.linalg.norm)
    assert np.array(ends) == pytest.approx(rod.points)
