"""Scenes show what the plant does, and the surface what the learner believes."""

import dataclasses
import math

import numpy as np
import pytest
import yaml

from nsl_ros import load_policy
from nsl_ros.bringup.rviz import rviz_config, why_no_rviz
from nsl_ros.errors import NslError
from nsl_ros.plants import acrobot
from nsl_ros.plants.mountain_car import MountainCar
from nsl_ros.runs.catalog import make_plant
from nsl_ros.runs.request import resolve
from nsl_ros.task import Action, Task, Variable
from nsl_ros.views import palette
from nsl_ros.views.beliefs import Beliefs
from nsl_ros.views.board import CAMERA_DISTANCE, Board
from nsl_ros.views.plane import Plane, Values
from nsl_ros.views.scenes import SCENES, kind_of_scene, scene_for
from nsl_ros.views.scenes.scene import CAMERAS
from nsl_ros.views.scenes.state_space import StateSpace
from nsl_ros.views.summary import Introduction, Summary, summarise
from nsl_ros.views.surface import Surface
from nsl_ros.views.track import Motion, Poses

PUSH = (Action("push", -2, 2),)


def task_of(name, **options):
    return make_plant(resolve([name], options).settings).task


def unseen(task):
    return np.empty((0, len(task.state)))


def draw(task, action=0.0, **values):
    scene = scene_for(task, unseen(task))
    pose = np.zeros(scene.poses.width)
    pose[scene.poses.action] = action
    for name, value in values.items():
        pose[scene.poses.columns[name]] = value
    return scene.scenery() | scene.moving(pose[None])


def place(drawing, name):
    return drawing[name].points.mean(axis=0)


def test_the_acrobots_tip_is_over_the_line_just_when_the_plant_says_so():
    over = []
    for theta1, theta2 in np.random.default_rng(0).uniform(-math.pi, math.pi, (60, 2)):
        drawing = draw(acrobot.Acrobot.task, theta1=theta1, theta2=theta2)
        over.append(place(drawing, "tip")[2] > place(drawing, "goal")[2])
        assert over[-1] == (acrobot.BODY.tip_height(theta1, theta2) > acrobot.GOAL_HEIGHT)
    assert set(over) == {True, False}


def test_a_rigs_goal_line_follows_its_file():
    upright = place(draw(task_of("acrobot_robot"), theta1=math.pi), "tip")[2]
    for options, share in (({}, 0.5), ({"goal": "height >= -0.1"}, -0.2)):
        line = place(draw(task_of("acrobot_robot", **options)), "goal")[2]
        assert line == pytest.approx(share * upright)
    assert "goal" not in draw(task_of("acrobot_robot", goal="height > 0.25 and omega1 < 1"))


@pytest.mark.parametrize("rig", ["pendulum", "cartpole", "furuta"])
def test_a_pole_hangs_at_zero_and_swings_to_the_right(rig):
    task = task_of(f"{rig}_robot")
    down, right, up = (place(draw(task, theta=a), "tip") for a in (0, math.pi / 2, math.pi))
    assert down[2] < -0.5
    assert up[2] == pytest.approx(-down[2])
    assert (right[0], right[2]) == pytest.approx((up[2], 0))


def test_the_cart_touches_its_stop_at_the_bound():
    drawing = draw(task_of("cartpole_robot"), x=1.0)
    stop = drawing["right stop"].points[:, 0].min()
    assert drawing["cart"].points[:, 0].max() == pytest.approx(stop)


def test_the_base_sees_its_goal_where_the_state_says():
    # It faces +y, so a goal 1 m ahead and 2 m to its left is at (-2, 1) from it.
    drawing = draw(task_of("base_robot"), ahead=1.0, left=2.0, yaw=math.pi / 2)
    metre = drawing["ring 0.4"].points[0, 0]
    assert place(drawing, "body")[:2] == pytest.approx(np.array([2, -1]) * metre)
    assert drawing["nose"].points[0, 1] > place(drawing, "body")[1]
    assert drawing["goal"].points[0, 0] == pytest.approx(0.1 * metre)


def test_the_force_points_its_own_way_and_the_car_ends_at_the_flag():
    for force, colour in ((1, palette.POSITIVE), (-1, palette.NEGATIVE)):
        arrow = draw(MountainCar.task, force, x=-0.52)["force"]
        assert np.sign(arrow.points[-1, 0] - arrow.points[0, 0]) == force
        assert arrow.colour == pytest.approx(colour)
    drawing = draw(MountainCar.task, x=0.5)
    assert "force" not in drawing
    assert place(drawing, "body")[0] == pytest.approx(place(drawing, "pole")[0], abs=0.02)


def test_a_scene_goes_by_its_variables_names_not_their_order_or_the_plants_claim():
    task = MountainCar.task
    reordered = dataclasses.replace(task, state=task.state[::-1])
    assert place(draw(reordered, x=0.3), "body") == pytest.approx(place(draw(task, x=0.3), "body"))
    renamed = dataclasses.replace(task, state=(Variable("position"), Variable("v")))
    assert kind_of_scene(renamed) is StateSpace
    for name in SCENES.keys() - {"mountain_car"}:
        assert kind_of_scene(dataclasses.replace(task, name=name)) is StateSpace


def test_the_plane_skips_constants_bounds_the_unbounded_and_holds_the_rest():
    state = (Variable("fixed", 3, 3), Variable("free"), Variable("above", 0), Variable("far", 4, 8))
    plane = Plane.through(Task(1, state, PUSH), (), np.array([[3, -17, 2.5, 5], [3, 33, 7.5, 5]]))
    assert [axis[1:4] for axis in plane.axes] == [("free", -20, 40), ("above", 0, 8)]
    assert plane.caption == "at fixed = 3, far = 6"


def test_the_sampled_values_are_the_policys_own(car_run):
    policy = load_policy(car_run.folder)
    values = Plane.through(car_run.task, ("v", "x"), unseen(car_run.task)).sample(policy.learner, 5)
    for i, v in enumerate(np.linspace(-0.07, 0.07, 5)):
        for j, x in enumerate(np.linspace(-1.2, 0.5, 5)):
            assert values.actions[i, j] == policy((x, v))
            assert values.best[i, j] == pytest.approx(
                policy.learner.values(np.array([[x, v]]))[0][0]
            )


def test_the_surface_rises_with_the_value_and_carries_the_action_and_the_state():
    task = Task(1, (Variable("a", 0, 1), Variable("b", 0, 1)), PUSH)
    a, b = np.meshgrid(*2 * [np.linspace(0, 1, 33)], indexing="ij")
    actions = np.where(b > 0.75, 2.0, 0.0)[..., None]
    surface = Surface(Values(Plane.through(task, (), unseen(task)), a, actions), PUSH[0])
    points, arrows = (surface.draw()[name] for name in ("values", "greedy"))
    x, y, z = points.points.T
    assert np.corrcoef(x, z)[0, 1] == pytest.approx(1)
    assert arrows.points[:, 1].min() > 0.45 * y.max()
    assert (arrows.colours == palette.POSITIVE).all()
    ball = surface.draw_state(np.array([[1.0, 0.0]]))["state"].points[0]
    assert ball == pytest.approx([x.max(), y.min(), z.max()], abs=0.05)


def test_motion_eases_the_short_way_round_but_not_over_a_jump():
    task = Task(0.2, (Variable("angle", angle=True),), PUSH)
    motion = Motion(Poses(task), task.period)
    motion.hear(1, 1, np.array([3.0, 1.0]), now=10.0)
    motion.hear(1, 2, np.array([-3.0, -1.0]), now=10.2)
    assert motion.advance(10.3)[-1] == pytest.approx([-math.pi, -1])
    assert motion.advance(11.0)[-1] == pytest.approx([-3, -1])
    for episode, steps in ((1, 50), (2, 51)):
        motion.hear(episode, steps, np.array([steps / 50, 0.0]), now=steps)
        gap, pose = motion.advance(steps)[-2:]
        assert np.isnan(gap).all()
        assert pose[0] == steps / 50


def test_without_the_folder_the_curve_comes_from_the_summaries(make_run):
    heard = []
    run = make_run(
        "acrobot", watch=lambda r: heard.append(summarise(r)), episodes=3, episode_steps=5
    )
    board = Board(Introduction.decode(Introduction.of(run, False).encode()))
    for numbers in filter(None, [*heard, summarise(run)]):
        board.hear(Summary.unpack(numbers, run.task), 0.0)
    assert len(board.still()["curve"]["episodes"].points) == 3
    assert "episode 3   step 5   return -5.0" in board.moving(0.0)["counts"]["counts"].text


def test_another_runs_folder_and_malformed_messages_are_refused(car_run):
    task = acrobot.Acrobot.task
    with pytest.raises(NslError, match="holds another plant's run"):
        Beliefs(car_run.folder, task, Plane.through(task, (), unseen(task)))
    numbers = summarise(car_run)
    assert Summary.unpack(numbers, car_run.task).total_steps == car_run.progress.steps
    for wrong in (numbers[1:], (math.nan, *numbers[1:]), (*numbers[:7], 9, *numbers[8:])):
        assert Summary.unpack(wrong, car_run.task) is None
    for text in ("", "[]", "{}", '{"task": 1, "learner": 1, "folder": 1, "joint_states": 1}'):
        with pytest.raises(NslError):
            Introduction.decode(text)


@pytest.mark.parametrize(
    "name", ["mountain_car", "acrobot", "pendulum_rig", "furuta_robot", "base_robot"]
)
def test_the_rviz_config_has_the_scenes_camera_and_follows_the_namespace(name):
    config = yaml.safe_load(rviz_config(resolve([name], {}).settings).read_text())
    manager = config["Visualization Manager"]
    view, (display,) = manager["Views"]["Current"], manager["Displays"]
    pitch = CAMERAS[kind_of_scene(task_of(name)).camera]
    assert (view["Distance"], view["Pitch"]) == (CAMERA_DISTANCE, pitch)
    assert manager["Global Options"]["Fixed Frame"] == "world"
    assert display["Enabled"]
    assert display["Topic"]["Value"] == "markers"


def test_why_no_rviz_names_what_is_missing(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    for variable in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(variable, raising=False)
    assert why_no_rviz() == "rviz2 is not installed"
    (tmp_path / "rviz2").touch(0o755)
    assert why_no_rviz() == "there is no display"
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    assert why_no_rviz() == ""
