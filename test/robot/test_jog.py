import math
import re

import pytest
from workbench import ARM, Servos, Workbench

from nsl_ros.robot.fault import Stop


def jog(file, tamper=None, **options):
    bench = Workbench(file, jog=True, **options)
    bench.tamper = tamper or bench.tamper
    bench.arm(0).run_until(lambda: bench.stopped, seconds=300)
    return bench, "\n".join(bench.said)


def figures(said, words):
    return [float(number) for number in re.findall(rf"{words} ([\d.]+)", said)]


@pytest.mark.parametrize("name", ["pendulum", "cartpole", "furuta", "acrobot", "base"])
def test_every_shipped_rig_passes_its_jog_at_low_power(name):
    bench, said = jog(f"{name}_robot")
    assert isinstance(bench.supervisor.stopped_by, Stop), bench.cause
    assert said.count("the reset takes") == 2 * len(bench.settings.actions)
    for index, (_, high) in enumerate(bench.settings.limits):
        assert max(abs(command[index]) for command in bench.commands) == pytest.approx(0.3 * high)
    assert bench.run(20).rig.end_stop_touches == 0


def test_a_jog_measures_direction_delay_and_dead_band():
    _, said = jog("cartpole_robot", mock__delay=0.06)
    assert "force +3: x rises" in said
    assert "the guard brakes it" in said
    assert figures(said, "delay about")[0] == pytest.approx(60, abs=15)
    _, said = jog("pendulum_robot", jog_power=0.6)
    assert figures(said, "dead band at most")[0] == pytest.approx(0.16 * math.pi / 2, abs=0.1)


@pytest.mark.parametrize(
    ("file", "options"), [("pendulum_robot", {}), ("base_robot", {}), (ARM, {"mock": Servos})]
)
def test_a_long_delay_is_measured_to_within_a_period(file, options):
    bench, said = jog(file, mock__delay=0.15, **options)
    assert isinstance(bench.supervisor.stopped_by, Stop), bench.cause
    delays = figures(said, "delay about")
    period = 1e3 * bench.settings.period
    assert delays == pytest.approx([150] * 2 * len(bench.settings.actions), abs=period)


def test_a_reset_beyond_the_cap_is_said_to_be_and_every_joint_is_still_tried():
    reset = {"reset__command": ["0.4", "-0.4"], "reset__until": "abs(q1 - 0.4) < 0.1"}
    bench, said = jog(ARM, mock=Servos, **reset)
    assert isinstance(bench.supervisor.stopped_by, Stop), bench.cause
    assert "not tried, since it asks for shoulder 0.4, which the jog capped at 1.13" in said
    assert all(text in said for text in ("q1 rises", "q1 falls", "q2 rises", "q2 falls"))


def test_a_slow_guard_is_no_fault():
    bench, said = jog("cartpole_robot", guard__command=["-0.3 * v"], guard__timeout=0.05)
    assert isinstance(bench.supervisor.stopped_by, Stop), bench.cause
    assert "the guard brakes the right way, slowly" in said


def test_a_jog_finds_a_wrong_sign_on_a_position():
    bench, _ = jog("cartpole_robot", reset__command=["12 * x - 4 * v"], reset__until="time > 9")
    assert "check the signs in reset.command" in bench.cause
    assert bench.rig.end_stop_touches == 0

    bench, _ = jog("pendulum_robot", lambda x: setattr(x, "position", [-x.position[0]]))
    assert "contradicts the position" in bench.cause


def test_a_jog_finds_joints_in_the_wrong_order():
    def swap(reading):
        vars(reading).update(
            position=[1.6 + reading.position[1], reading.position[0] - 1.6],
            velocity=reading.velocity[::-1],
        )

    assert "order of command.joints" in jog(ARM, swap, mock=Servos)[0].cause


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("motor_off", "nothing moved"), ("frozen", "frozen"), ("zero_speed", "differentiate")],
)
@pytest.mark.parametrize("file", ["pendulum_robot", "cartpole_robot"])
def test_a_jog_names_what_a_run_would(file, fault, cause):
    bench, _ = jog(file, mock__fault=fault, mock__noise=0.1)
    assert cause in bench.cause
    assert bench.run(20).rig.end_stop_touches == 0
