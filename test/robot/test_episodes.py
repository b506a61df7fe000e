"""Resets, the guard and deploying."""

import math
import random

import pytest
from workbench import Workbench

from nsl_ros.robot.fault import Fault, Stop
from nsl_ros.task import Outcome


def test_an_episode_times_out_its_last_pair_is_repeated_and_the_reset_calms_the_robot():
    bench = Workbench(episode_steps=12).arm(0)
    bench.run_until(lambda: bench.episode == 2)
    keys = [report.state[:2] for report in bench.reports]
    assert keys == [(1, step) for step in range(13)] + [(1, 12), (1, 12), (2, 0)]
    assert bench.endings == [Outcome.TIMEOUT]
    assert abs(bench.rig.state[0]) < 0.25


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"reset__until": "false", "reset__timeout": 2}, "the reset timed out"),
        ({"reset__command": ["3 * time"], "reset__until": "false"}, "the reset diverges"),
        ({"reset__command": ["1 / (time - time)"]}, "reset.command is not finite"),
    ],
)
def test_a_reset_that_goes_wrong_stops_the_robot(options, cause):
    bench = Workbench(episode_steps=12, **options).arm(0)
    bench.run_until(lambda: bench.stopped, seconds=8)
    assert cause in bench.cause
    assert bench.commands[-1] == (0.0,)


@pytest.mark.parametrize("mass", [0.67, 1.17])
@pytest.mark.parametrize("state", [[math.pi, 0.0], [0.0, 16.0]])
def test_a_sound_reset_is_never_taken_for_a_diverging_one(mass, state):
    bench = Workbench(episode_steps=1, mock__mass=mass, mock__friction=0.2, mock__delay=0.05).arm(0)
    bench.run_until(lambda: bench.endings)
    bench.place(*state).run_until(lambda: bench.episode == 2, seconds=20)
    assert not bench.cause


def test_a_reset_by_hand_waits_under_the_safe_command():
    bench = Workbench(episode_steps=5, reset__manual=True, reset__timeout=5).arm(1)
    count = len(bench.commands)
    assert set(bench.run(10).commands[count:]) == {(0.0,)}
    assert (bench.episode, bench.cause) == (1, "")
    bench.activity.reset.awaits_person = False
    bench.run_until(lambda: bench.episode == 2)


def test_a_reset_service_may_pause_the_world_and_set_its_clock_back():
    calls, answered = [], [False]

    def service():
        calls.append(True)
        return lambda: answered[0]

    bench = Workbench(service=service, reset__service="/reset", reset__wait=1.0).arm(0.1)
    bench.alive -= {"sensors", "clock"}
    bench.run(2).now = 0.0
    bench.alive |= {"sensors", "clock"}
    bench.tick()
    answered[0] = True
    assert bench.run_until(lambda: bench.reports) == pytest.approx(1.0, abs=0.05)
    assert (calls, bench.cause) == ([True], "")


@pytest.mark.parametrize(
    ("file", "mass", "delay"),
    [("cartpole_robot", 0.8, 0.04), ("cartpole_robot", 1.2, 0.04), ("furuta_robot", 1.0, 0.01)],
)
def test_the_guard_keeps_a_reckless_learner_off_the_end_stops(file, mass, delay):
    bench, chance = Workbench(file, mock__mass=mass, mock__delay=delay), random.Random(1)
    high = bench.settings.limits[0][1]
    bench.policy = lambda state: (high * chance.choice([-1, math.copysign(1, state[1]), 1]),)
    bench.arm(0).run_until(lambda: len(bench.endings) == 12, seconds=200)
    assert (bench.rig.end_stop_touches, bench.cause) == (0, "")
    assert bench.endings.count(Outcome.FAILURE) >= 10


@pytest.mark.parametrize("options", [{"guard__until": "false"}, {"guard__when": "true"}])
def test_a_guard_that_cannot_hold_disarms(options):
    bench = Workbench("cartpole_robot", **options).arm(0)
    bench.run_until(lambda: bench.stopped)
    assert "the guard failed to hold 3 times in a row" in bench.cause


@pytest.mark.parametrize("lost", ["controller", "sensors"])
def test_a_fault_brakes_only_while_signals_are_fresh(lost):
    bench = Workbench("cartpole_robot", reset__until="")
    bench.policy = lambda _: (3.0,)
    bench.arm(0.25).alive.remove(lost)
    bench.commands.clear()
    bench.run_until(lambda: bench.stopped)
    assert bench.commands[-1] == (0.0,)
    assert (min(bench.commands)[0] < -1) == (abs(bench.rig.state[2]) < 0.4) == (lost != "sensors")


@pytest.mark.parametrize("seconds", [0.7, 1.3, 2.1, 3.4])
@pytest.mark.parametrize("file", ["cartpole_robot", "furuta_robot"])
def test_a_swinging_pole_does_not_drag_a_stopped_rig_to_its_end_stop(file, seconds):
    bench = Workbench(file)
    high = bench.settings.limits[0][1]
    bench.policy = lambda s: (
        high * (math.copysign(0.5, s[3] * math.cos(s[2])) - 0.3 * s[0] - 0.1 * s[1]),
    )
    bench.arm(0.6 + seconds).supervisor.stop(Stop("asked"))
    assert bench.run(10).stopped
    assert bench.rig.end_stop_touches == 0


@pytest.mark.parametrize("stop", [Stop("asked"), Fault("the emergency stop")])
@pytest.mark.parametrize("state", [[0.4, 2.7, 0.8, -5.0], [-0.3, 2.6, 0.9, -5.7]])
def test_every_stop_trusts_a_proven_brake_while_a_falling_pole_tugs_the_cart(state, stop):
    bench = Workbench("cartpole_robot").arm(0.1).place(*state)
    bench.run(0.02).supervisor.request_stop(stop)
    bench.run_until(lambda: bench.stopped)
    assert abs(bench.rig.state[2]) < 0.1
    assert bench.run(30).rig.end_stop_touches == 0


def test_a_brake_is_given_up_when_the_readings_freeze():
    bench = Workbench("cartpole_robot", reset__until="")
    bench.policy = lambda _: (2.0,)
    bench.arm(0.15).break_down("frozen").supervisor.hear_estop(True)
    assert bench.run_until(lambda: bench.stopped) < 0.25


def test_a_second_stop_cuts_the_braking_short_but_a_held_estop_does_not():
    bench = Workbench("cartpole_robot", guard__still="false").arm(1)
    for _ in range(3):
        bench.supervisor.hear_estop(True)
    assert not bench.run(0.05).stopped
    bench.supervisor.request_stop(Stop("asked"))
    assert (bench.stopped, bench.commands[-1]) == (True, (0.0,))


def test_it_never_brakes_against_a_persons_hands():
    bench = Workbench("cartpole_robot", episode_steps=1, reset__manual=True).arm(1)
    bench.run_until(lambda: bench.activity.awaits_person)
    count = len(bench.commands)
    assert set(bench.place(0.94, 0.0, 0.5).run(0.1).commands[count:]) == {(0.0,)}
    assert "end_of_rail" in bench.cause


def test_deployed_it_runs_on_with_no_reset_but_under_the_same_rules():
    bench = Workbench(episodic=False, episode_steps=5, goal="true").arm(3)
    assert [report.state[:2] for report in bench.reports] == [(1, step) for step in range(60)]
    bench.rig.state[1] = 20.0
    bench.run_until(lambda: bench.stopped, seconds=0.1)
    assert bench.endings == [Outcome.FAILURE]


def test_each_episode_draws_its_own_goal_within_reach():
    bench = Workbench("base_robot", episode_steps=1).arm(10)
    goals = [report.state[2:] for report in bench.reports if not report.reward]
    assert len(set(goals)) == len(goals) > 8
    assert all(0.25 < math.hypot(*goal) < 2.05 for goal in goals)
