"""Readings that are fresh, finite and false stop the robot. Poor ones that are honest do not."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from workbench import ARM, Servos, Workbench

from nsl_ros import SavedRun
from nsl_ros.robot.fault import Implausible, Stop
from nsl_ros.robot.mock_settings import FAULTS
from nsl_ros.task import wrap

DIFFERENTIATED = {"signals__omega__field": "position", "signals__omega__differentiate": True}
UNPROVEN = {"reset__command": []}


def erratic(bench, seed=0, hold=3):
    random, limits = np.random.default_rng(seed), np.array(bench.settings.limits)
    action = limits[:, 1]

    def policy(_):
        nonlocal action
        if random.random() < 1 / hold:
            action = random.uniform(*limits.T)
        return tuple(action.tolist())

    bench.policy = policy
    return bench


def seconds_to_stop(bench, cause):
    seconds = bench.run_until(lambda: bench.stopped, seconds=10)
    assert isinstance(bench.supervisor.stopped_by, Implausible), bench.cause
    assert cause in bench.cause
    assert bench.supervisor.stopped_by.remedy
    return seconds


@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("pendulum_robot", {}),
        ("pendulum_robot", DIFFERENTIATED),
        ("pendulum_robot", {"mock__noise": 0}),
        ("cartpole_robot", {}),
        ("acrobot_robot", {}),
    ],
)
def test_readings_that_freeze_in_motion_stop_it_within_a_quarter_second(file, options):
    bench = Workbench(file, **options).arm(0)
    bench.run_until(lambda: bench.reports)
    assert seconds_to_stop(bench.run(0.25).break_down("frozen"), "frozen") <= 0.25
    assert bench.commands[-1] == (0.0,)


@pytest.mark.parametrize("options", [{}, DIFFERENTIATED])
@pytest.mark.parametrize("push", [1.5, -0.8])
def test_readings_that_froze_at_rest_stop_it_within_half_a_second_of_a_strong_push(push, options):
    bench = Workbench(**options, **UNPROVEN, mock__noise=0).break_down("frozen")
    bench.policy = lambda _: (push,)
    bench.arm(0).run_until(lambda: bench.commands[-1] == (push,))
    assert seconds_to_stop(bench, "signals theta, omega on /joint_states: frozen") <= 0.5


def test_a_cart_that_is_frozen_from_the_start_never_gets_full_power_or_an_end_stop():
    bench = Workbench("cartpole_robot", mock__noise=0).place(0.75).run(0.1).break_down("frozen")
    seconds_to_stop(bench.arm(0), "frozen")
    assert np.abs(bench.commands).max() < 10
    assert (bench.reports, bench.run(30).rig.end_stop_touches) == ([], 0)


def test_a_driver_that_froze_in_mid_swing_refuses_arming():
    bench = Workbench().place(0.6).run(0.5).break_down("frozen").run(0.3)
    assert "signal omega (velocity of joint pendulum on /joint_states) is frozen" in (
        bench.supervisor.obstacle()
    )


@pytest.mark.parametrize("options", [{}, UNPROVEN])
def test_a_speed_that_is_always_zero_stops_it_within_a_second_of_motion(options):
    bench = Workbench(mock__fault="zero_speed", **options)
    bench.supervisor.arm()
    bench.run_until(lambda: abs(bench.rig.state[1]) > 0.02)
    assert seconds_to_stop(bench, "differentiate: true") <= 1


@pytest.mark.parametrize("factor", [-1, 60 / math.tau, 0.1])
def test_a_speed_of_the_wrong_sign_or_unit_contradicts_the_position(factor):
    bench = Workbench(mock__noise=0, failure="", stop_when__overspeed="false", **UNPROVEN)
    bench.tamper = lambda reading: setattr(reading, "velocity", [factor * reading.velocity[0]])
    assert seconds_to_stop(bench.arm(0), "contradicts the position") <= 1


def test_a_trusted_signal_is_not_checked():
    bench = Workbench(mock__fault="zero_speed", signals__omega__trusted=True, **UNPROVEN)
    assert erratic(bench).arm(5).cause == ""


def test_a_second_source_refuses_arming_even_where_it_agrees_until_it_has_gone():
    bench = Workbench(mock__noise=0, mock__fault="second_source")
    assert "comes from a second source" in bench.supervisor.obstacle()
    assert bench.break_down("").run(3).arm().cause == ""
    assert seconds_to_stop(bench.break_down("second_source"), "second") < 0.1


@pytest.mark.parametrize("options", [{}, DIFFERENTIATED])
def test_an_encoder_that_resets_stops_it_at_once_and_the_learner_never_sees_it(options):
    bench = Workbench(**options).arm(0)
    bench.run_until(lambda: bench.rig.state[0] > 0.5)
    count = len(bench.reports)
    assert seconds_to_stop(bench.break_down("encoder_reset"), "jumped from 0.5") <= 0.02
    assert all(report.state[2] > 0.4 for report in bench.reports[count:])


@pytest.mark.parametrize("driver", [wrap, lambda x: x % math.tau])
@pytest.mark.parametrize("options", [{}, DIFFERENTIATED])
def test_a_wrap_by_one_turn_is_no_jump(driver, options):
    bench = Workbench(**options)
    bench.tamper = lambda reading: setattr(reading, "position", [driver(reading.position[0])])
    bench.policy = lambda state: (math.copysign(1.5, state[1]),)
    farthest = 0.0
    for _ in range(70):
        farthest = max(farthest, abs((bench.run(0.1) if farthest else bench.arm(0.1)).rig.state[0]))
    assert (bench.cause, farthest > math.tau) == ("", True)


@pytest.mark.parametrize("file", ["pendulum_robot", "cartpole_robot", "base_robot"])
def test_a_motor_that_is_off_stops_it_within_five_seconds(file):
    bench = erratic(Workbench(file, mock__fault="motor_off"))
    bench.supervisor.arm()
    assert seconds_to_stop(bench, "no response") <= 5
    assert "controller is active" in bench.cause


@pytest.mark.parametrize("fault", ["motor_off", "reversed"])
@pytest.mark.parametrize("seed", range(3))
def test_a_motor_that_fails_in_mid_swing_is_noticed_while_it_still_swings(fault, seed):
    bench = Workbench(episode_steps=1000, failure="", mock__friction=0.1, seed=seed)
    erratic(bench, seed, hold=2).arm(6).break_down(fault)
    assert seconds_to_stop(bench, "response to the commands of the last seconds") <= 5


@pytest.mark.parametrize("kind", ["position", "velocity"])
def test_one_dead_servo_among_others_is_named(kind):
    limits = {"actions__elbow__high": 1.0, "actions__shoulder__low": -1.0}
    limits["actions__elbow__low"] = -1.0
    bench = Workbench(ARM, mock=Servos, command__kind=kind, **limits)
    bench.arm(0).rig.rates = lambda x, rates=bench.rig.rates: np.multiply(rates(x), [1, 0, 1, 0])
    bench.rig.state[3] = 0.0
    assert seconds_to_stop(bench, "signals q2, w2 on joints: no response to elbow") <= 5


def mirror(reading):
    reading.position[0], reading.velocity[0] = 2.4 - reading.position[0], -reading.velocity[0]


@pytest.mark.parametrize("from_the_start", [True, False])
def test_a_servo_that_goes_where_it_was_not_sent_keeps_its_target(from_the_start):
    bench = Workbench(ARM, mock=Servos)
    if not from_the_start:
        bench.arm(0)
    bench.tamper = mirror
    if from_the_start:
        bench.arm(0)
    seconds_to_stop(bench, "wrong sign" if from_the_start else "though shoulder has only been")
    assert np.abs(np.diff(bench.run(1).commands, axis=0)).max() <= 0.05 + 1e-9


@pytest.mark.parametrize("after", [0, 3])
def test_a_quick_servo_that_freezes_is_noticed_too(after):
    rates = {"actions__shoulder__max_rate": 9, "actions__elbow__max_rate": 9}
    bench = erratic(Workbench(ARM, mock=Servos, mock__noise=0, **rates))
    if after:
        bench.arm(after).break_down("frozen")
    else:
        bench.break_down("frozen").arm(0)
    assert seconds_to_stop(bench, "frozen") < 1


@pytest.mark.parametrize("options", [{}, {"mock__noise": 0}])
def test_a_freeze_under_gentle_commands_is_noticed(options):
    bench = Workbench("cartpole_robot", reset__until="", **options)
    bench.policy = lambda _: (0.0,)
    bench.arm(3).break_down("frozen").policy = lambda _: (4.0,)
    assert seconds_to_stop(bench, "frozen") < 0.6


@pytest.mark.parametrize("options", [{}, {"mock__resolution": 0.002}])
def test_a_joint_that_runs_into_its_stops_is_not_frozen(options):
    bench = Workbench(mock__noise=0, episode_steps=400, **options)
    bench.rig.end_stop = 0.15
    assert erratic(bench, hold=20).arm(20).cause == ""
    assert bench.rig.end_stop_touches > 100


@pytest.mark.parametrize("friction", [0.05, 1.0])
@pytest.mark.parametrize("fault", ["", "reversed", "motor_off"])
@pytest.mark.parametrize("seconds", [0.2, 0.45, 0.7])
def test_the_proof_is_right_on_a_pendulum_that_sways(seconds, fault, friction):
    bench = Workbench(mock__fault=fault, mock__friction=friction).place(0.4).run(seconds).arm(0)
    cause = {"": "", "reversed": "wrong sign", "motor_off": "no response"}[fault]
    assert (cause in bench.cause, bool(bench.cause)) == (True, bool(fault))


@pytest.mark.parametrize(("formula", "cause"), [("0.5 * w1", ""), ("q1 - 1.2", "wrong sign")])
def test_a_velocity_brake_may_only_slow_down_but_must_not_run_away(formula, cause):
    options = {
        "command__kind": "velocity",
        "actions__shoulder__low": -1.0,
        "actions__elbow__high": 1.0,
        "guard__when": "q1 > 9",
        "guard__command": [formula, "0"],
        "failure_reward": "-999",
    }
    bench = Workbench(ARM, mock=Servos, **options).arm(0.5)
    assert (cause in bench.cause, bool(bench.cause)) == (True, bool(cause))


def test_a_stall_against_a_spring_is_no_fault():
    bench = Workbench(mock__noise=0, mock__stiction=0.25, mock__resolution=0.01, episode_steps=400)
    assert bench.arm(15).cause == ""
    assert (bench.rig.state[1], bench.commands[-1]) == (0.0, (1.5,))


@settings(max_examples=12)
@given(
    st.sampled_from(["pendulum", "cartpole", "acrobot", "base"]),
    st.fixed_dictionaries(
        {},
        optional={
            "mock__noise": st.sampled_from([0, 3]),
            "mock__resolution": st.floats(0.0005, 0.003),
            "mock__stiction": st.floats(0, 0.3),
            "mock__burst": st.just(0.016),
            "mock__delay": st.floats(0, 0.04),
        },
    ),
    st.integers(0, 99),
)
def test_an_honest_robot_with_poor_sensors_is_never_doubted(rig, flaws, seed):
    bench = erratic(Workbench(f"{rig}_robot", seed=seed, **flaws), seed).arm(10)
    assert not isinstance(bench.supervisor.stopped_by, Implausible), bench.cause
    assert bench.reports


def test_an_honest_robot_with_poor_sensors_still_learns(nsl):
    flaws = ("noise=0", "resolution=0.003", "stiction=0.1", "burst=0.016")
    words = [word for flaw in flaws for word in ("--set", f"mock.{flaw}")]
    assert nsl("train", "pendulum_robot", "--steps", 480, "--out", "run", *words)[0] == 0
    assert np.abs(SavedRun("run").transitions()["next_state"][-40:, 0]).min() > math.pi - 0.4


@pytest.mark.parametrize("fault", FAULTS)
def test_each_of_the_mocks_faults_is_caught_in_training(nsl, fault):
    code, output = nsl(
        "train", "cartpole_robot", "--learner", "nsl", "--set", f"mock.fault={fault}"
    )
    causes = {"zero_speed": "stays 0", "second_source": "second", "encoder_reset": "jumped"}
    assert code == 1
    assert {"motor_off": "no response", **causes}.get(fault, fault) in output


@pytest.mark.parametrize("rig", ["pendulum", "cartpole", "furuta", "acrobot"])
@pytest.mark.parametrize("jog", [False, True])
def test_a_reversed_motor_is_found_at_low_power_before_the_learner_starts(rig, jog):
    bench = Workbench(f"{rig}_robot", jog=jog, mock__fault="reversed").arm(0)
    seconds_to_stop(bench, "wrong sign")
    assert np.abs(bench.commands).max() <= 0.45 * bench.settings.limits[0][1]
    assert (bench.reports, bench.run(30).rig.end_stop_touches) == ([], 0)


def test_a_motor_that_is_rewired_between_two_armings_is_found():
    bench = Workbench("cartpole_robot").arm(0)
    bench.supervisor.stop(Stop("asked"))
    bench.run_until(lambda: bench.stopped)
    seconds_to_stop(bench.break_down("reversed").arm(0), "wrong sign")


@pytest.mark.parametrize(
    ("formula", "is_sound"),
    [("-10 * sign(v) * (abs(v) > 1)", True), ("-20 * x", True), ("12 * v", False)],
)
def test_the_proof_judges_the_formula_itself_through_any_dead_zone(formula, is_sound):
    bench = Workbench("cartpole_robot", guard__command=[formula], mock__delay=0.15).arm(0)
    assert (bench.activity.proof.holds, "wrong sign" in bench.cause) == (is_sound, not is_sound)


def test_a_stop_in_mid_proof_takes_the_push_back_and_uses_no_unproven_brake():
    bench = Workbench("cartpole_robot", mock__fault="reversed")
    bench.supervisor.arm()
    bench.run_until(lambda: abs(bench.rig.state[2]) > 0.2)
    bench.supervisor.hear_estop(True)
    assert bench.run_until(lambda: bench.stopped) < 0.3
    assert np.abs(bench.commands).max() == 1.5
    assert abs(bench.run(30).rig.state[0]) < 0.1


@pytest.mark.parametrize("seed", range(4))
def test_a_cart_whose_encoder_resets_is_braked_by_where_it_really_is(seed):
    bench = erratic(Workbench("cartpole_robot", seed=seed), seed, hold=6).arm(1)
    bench.break_down("encoder_reset").run_until(lambda: bench.cause)
    assert "jumped" in bench.cause
    assert bench.run(40).rig.end_stop_touches == 0


def test_an_encoder_too_coarse_for_the_proof_does_not_keep_a_pendulum_from_learning():
    bench = erratic(Workbench(mock__noise=0, mock__resolution=0.1, mock__stiction=0.2))
    assert (bench.arm(2).cause, bool(bench.reports)) == ("", True)
