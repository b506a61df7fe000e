import contextlib
import itertools
import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from workbench import Workbench

from nsl_ros.loop.heartbeat import Beat
from nsl_ros.robot import black_box
from nsl_ros.robot.fault import Fault, Stop
from nsl_ros.robot.mode import Mode
from nsl_ros.task import Outcome


def test_a_robot_that_is_never_armed_gets_no_command():
    bench = Workbench().run(1)
    bench.supervisor.hear_action((1, 0, 1.0))
    bench.supervisor.hear_estop(True)
    bench.supervisor.stop(Stop("interrupted"))
    bench.alive = {"watchdog"}
    bench.watchdog.leave()
    assert bench.run(1).watchdog.done
    assert bench.commands == bench.rescues == bench.reports == []


def nan_speed(bench):
    bench.tamper = lambda reading: setattr(reading, "velocity", [math.nan])


def other_joint(bench):
    bench.tamper = lambda reading: setattr(reading, "name", ["elbow"])


@pytest.mark.parametrize(
    ("upset", "cause", "seconds"),
    [
        (lambda b: b.alive.remove("controller"), "the controller has been silent", 0.15),
        (lambda b: b.alive.remove("watchdog"), "the watchdog has been silent", 0.15),
        (lambda b: b.alive.remove("sensors"), "signal theta .* is stale", 0.15),
        (other_joint, "joint pendulum on /joint_states. is stale", 0.15),
        (nan_speed, "signal omega .* is not finite", 0.011),
        (lambda b: b.supervisor.hear_estop(True), "estop", 0.001),
        (lambda b: b.alive.remove("clock"), "the clock has stalled", 0.52),
        (lambda b: setattr(b, "policy", lambda _: None), "10 steps in a row unanswered", 0.6),
        (lambda b: b.senders.heard((0.3,), b.steady), "another sender is live", 0.011),
    ],
)
def test_each_fault_sends_the_safe_command_names_itself_and_stays(upset, cause, seconds):
    bench = Workbench().arm()
    assert bench.commands[-1] == (1.5,)
    upset(bench)
    assert bench.run_until(lambda: bench.commands[-1] == (0.0,)) < seconds
    assert re.search(cause, bench.cause)
    assert bench.endings == [Outcome.ABORTED]

    count = len(bench.commands)
    bench.alive |= {"controller", "watchdog", "sensors", "clock"}
    bench.tamper, bench.policy = (lambda _: None), (lambda _: (1.0,))
    bench.supervisor.hear_estop(False)
    assert set(bench.run(12).commands[count:]) == {(0.0,)}
    assert len(bench.commands) > count + 100
    bench.arm().run_until(lambda: bench.commands[-1] == (1.0,))


def test_a_broken_hard_limit_is_recorded_as_a_failure():
    bench = Workbench(stop_when__overspeed="abs(omega) > 1").arm(0)
    bench.run_until(lambda: bench.stopped)
    assert "stop_when.overspeed" in bench.cause
    assert (bench.reports[-1].reward[2:4], bench.commands[-1]) == ((-20, Outcome.FAILURE), (0.0,))


@pytest.mark.parametrize(
    ("upset", "obstacle"),
    [
        (lambda b: b.supervisor.hear_estop(True), "estop"),
        (lambda b: b.senders.heard((0.0,), b.steady), "another sender is live on /effort"),
        (lambda b: b.alive.remove("watchdog"), "watchdog has been silent"),
        (lambda b: b.alive.remove("controller"), "controller has been silent"),
        (lambda b: b.place(math.pi), "not in its rest pose"),
    ],
)
def test_arming_is_refused(upset, obstacle):
    bench = Workbench()
    upset(bench)
    assert obstacle in bench.run(0.2).supervisor.obstacle()


@pytest.mark.parametrize("rig", ["pendulum", "cartpole", "furuta", "acrobot", "base"])
def test_every_shipped_robot_arms_and_starts_an_episode(rig):
    assert Workbench(f"{rig}_robot").arm(1).reports


def test_a_file_that_pays_for_crashing_cannot_be_armed():
    bench = Workbench(reward="-1", failure_reward="-20")
    assert "going on is worth -50" in bench.supervisor.obstacle()


def test_a_foreign_sender_of_the_same_zeros_is_told_from_our_own_repeats():
    bench = Workbench().arm()
    bench.supervisor.stop(Stop("asked"))
    assert bench.run(2).supervisor.refusal() == ""
    bench.senders.heard((0.0,), bench.steady)
    assert "another sender" in bench.supervisor.refusal()


def test_the_rest_pose_is_asked_for_again_only_after_signals_were_lost():
    bench = Workbench().arm()
    bench.supervisor.stop(Stop("asked"))
    assert bench.place(math.pi).run(0.1).supervisor.obstacle() == ""
    bench.alive.remove("sensors")
    bench.run(1).alive.add("sensors")
    assert "rest pose" in bench.run(0.1).supervisor.obstacle()


def test_the_watchdog_stops_a_frozen_bridge_which_then_never_pushes():
    bench = Workbench().arm()
    queued = (*bench.reports[-1].state[:2], 1.0)
    bench.activity.steps.answered = False
    bench.alive -= {"bridge", "clock"}
    assert bench.run_until(lambda: bench.rescues) < 0.15
    count = len(bench.commands)
    assert not bench.supervisor.hear_action(queued)
    bench.alive |= {"bridge", "clock"}
    assert set(bench.run(3).commands[count:]) == set(bench.rescues) == {(0.0,)}
    assert "the bridge itself was frozen" in bench.cause
    assert bench.watchdog.phase == "watching"


def test_a_rival_bridge_does_not_vouch_for_a_dead_one():
    bench = Workbench().arm()
    bench.alive.remove("bridge")
    for _ in range(15):
        bench.watchdog.hear(Beat("bridge", "other", 0, "disarmed", "other/0"))
        bench.tick()
    assert bench.rescues


def test_a_leaving_watchdog_has_the_bridge_stop_and_then_repeats_for_half_a_second():
    bench = Workbench().arm()
    bench.watchdog.leave()
    assert 0.5 <= bench.run_until(lambda: bench.watchdog.done) < 0.6
    assert bench.stopped
    assert len(bench.rescues) > 15


wild = st.floats() | st.sampled_from([math.nan, math.inf, 1e308, -2.0, 0.3])


@given(st.lists(st.tuples(st.integers(-2, 2), st.lists(wild, max_size=3)), max_size=40))
def test_no_command_is_ever_unsound_whatever_the_controller_sends(messages):
    bench = Workbench(actions__torque__max_rate=10)
    bench.policy = lambda _: None
    bench.arm(0.2)
    for offset, numbers in messages:
        bench.supervisor.hear_action((1, bench.activity.steps.count.step + offset // 2, *numbers))
        bench.supervisor.hear_action(tuple(numbers))
        bench.run(0.02)
    assert all(len(command) == 1 and -1.5 <= command[0] <= 1.5 for command in bench.commands)
    for (before,), (after,) in itertools.pairwise(bench.commands):
        assert after == 0 or abs(after - before) <= 10 * 0.05 + 1e-9


@given(st.lists(st.tuples(st.lists(wild, max_size=2), st.booleans()), max_size=20))
def test_the_gate_alone_passes_nothing_unsound(targets):
    bench = Workbench()
    for target, urgent in targets:
        with contextlib.suppress(Fault):
            bench.hardware.gate.push(target, bench.now, urgent)
    sound = [target for target, _ in targets if len(target) == 1 and math.isfinite(target[0])]
    assert bench.commands == [(min(max(x, -1.5), 1.5),) for (x,) in sound]


def test_a_hard_limit_remembers_across_episodes():
    bench = Workbench(episode_steps=10, stop_when__hot="held(true, 10)").arm(0)
    bench.run_until(lambda: bench.stopped)
    assert bench.now - bench.armed_at == pytest.approx(10, abs=0.1)


def test_a_late_answer_never_reaches_the_motor():
    bench = Workbench().arm()
    bench.policy = lambda _: None
    late = (*bench.run(0.06).reports[-1].state[:2], -1.0)
    bench.now = bench.activity.due  # its period is over, though the next state is not yet out
    assert not bench.supervisor.hear_action(late)
    assert not bench.run(0.02).supervisor.hear_action(late)
    assert bench.commands[-1] == bench.reports[-1].reward[4:] == (1.5,)


def test_a_paused_clock_gives_no_steps_and_no_burst():
    bench = Workbench(safety__clock_timeout=20).arm()
    bench.alive.remove("clock")
    count = len(bench.reports)
    assert len(bench.run(10).reports) == count
    bench.alive.add("clock")
    assert len(bench.run(0.1).reports) == count + 2


def test_a_jump_back_aborts_the_episode_and_the_run_goes_on():
    bench = Workbench().arm()
    bench.now = 0.0
    bench.run_until(lambda: bench.episode == 2)
    assert (bench.endings, bench.supervisor.mode) == ([Outcome.ABORTED], Mode.ARMED)


def test_the_black_box_keeps_five_seconds_before_even_a_long_freeze(tmp_path):
    box = black_box.BlackBox(["x"], ["u"])
    for tick in range(2000):
        box.note(tick / 100, "running", (tick, 1.0))
    box.note(60.0, "stopped", (0, 0.0))
    paths = [black_box.save(box.table("frozen, badly"), tmp_path) for _ in range(2)]
    lines = paths[0].read_text().splitlines()
    assert paths[0] != paths[1]
    assert (lines[0], lines[-1]) == ("time,phase,x,u,cause", '0.0,stopped,0,0.0,"frozen, badly"')
    assert 502 <= len(lines) <= 505


@pytest.mark.parametrize("limit", ["time > 2", "late"])
def test_a_hard_limit_on_time_counts_from_each_arming(limit):
    bench = Workbench(define__late="time > 2", stop_when__overtime=limit, rest="")
    for _ in range(2):
        bench.run(3).arm(0)
        bench.run_until(lambda: bench.stopped)
        assert bench.now - bench.armed_at == pytest.approx(2, abs=0.05)
        assert "stop_when.overtime" in bench.cause
