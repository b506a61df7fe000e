"""Targets for a trajectory controller, and a policy's target from a topic."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nsl_ros.robot.description import trajectory_mismatch
from nsl_ros.robot.target import Target
from nsl_ros.robot.trajectory import Ramp
from nsl_ros.runs.request import resolve

PERIOD = 0.05


def set_point(points, seconds):
    return np.interp(seconds, [p.seconds for p in points], [p.positions[0] for p in points])


@given(st.lists(st.tuples(st.floats(0.001, 0.05), st.sampled_from([-1, 0, 0, 1])), max_size=40))
def test_the_set_point_never_jumps_and_arrives_however_often_a_target_is_repeated(sendings):
    ramp, now, target = Ramp(PERIOD, [1.0]), PERIOD, 0.0
    ramp.points((target,), 0.0)
    last = ramp.points((target,), now)
    for wait, direction in [*sendings, (0.02, 0), (0.02, 0), (0.02, 0)]:
        now, target = now + wait, target + direction * wait
        points = ramp.points((target,), now)
        assert points[0].seconds == 0
        assert all(a.seconds < b.seconds for a, b in itertools.pairwise(points))
        assert points[0].positions[0] == pytest.approx(set_point(last, wait), abs=1e-5)
        assert points[-1].positions == (target,)
        last = points
    assert last == [(0.0, (target,))]


@pytest.mark.parametrize(("silence", "target"), [(5.0, 0.01), (0.02, 1.0), (-1.0, 0.01)])
def test_after_a_silence_or_a_reset_it_starts_from_wherever_the_arm_is(silence, target):
    ramp = Ramp(PERIOD, [1.0])
    ramp.points((0.0,), 10 - PERIOD)
    ramp.points((0.0,), 10)
    assert ramp.points((target,), 10 + silence) == [(pytest.approx(PERIOD), (target,))]


def test_a_trajectory_controller_may_list_the_joints_in_any_order_but_no_others():
    settings = resolve(["arm_robot"], {"command.kind": "trajectory"}).settings.robot
    joints = settings.command.joints[::-1]
    assert not trajectory_mismatch(settings, "c", joints, takes_some=False)
    assert not trajectory_mismatch(settings, "c", (*joints, "grip"), takes_some=True)
    assert "allow_partial" in trajectory_mismatch(settings, "c", (*joints, "grip"), False)
    assert "has the joints" in trajectory_mismatch(settings, "c", joints[1:], takes_some=True)


def test_a_point_is_kept_within_what_was_practised_and_a_bad_one_changes_nothing():
    box = {"target.low": [-1, -2], "target.high": [1, 2], "target.names": ["goal_x", "goal_y"]}
    target = Target(resolve(["base_robot"], {**box, "target.topic": "point"}).settings.robot)
    assert "the nearest within" in target.hear("world", (0.5, -7.0, 3.0))
    assert "the frame 'camera'" in target.hear("camera", (0.0, 0.0, 0.0))
    assert "not finite" in target.hear("world", (math.nan, 0.0, 0.0))
    assert target.laid_over((9.0, 8.0, 7.0, 6.0)) == (9.0, 8.0, 0.5, -2.0)
