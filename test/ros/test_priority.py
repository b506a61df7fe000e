import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import NSL, node_command, wait_for

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter

from nsl_ros.nodes import priority

CORES = os.sched_getaffinity(0)
PROBE = "import os; os.sched_setscheduler(0, os.SCHED_RR, os.sched_param(3))"
if subprocess.run([sys.executable, "-c", PROBE], capture_output=True).returncode:
    pytest.skip("needs leave to use real-time scheduling", allow_module_level=True)
if len(CORES) < 2:
    pytest.skip("needs two cores", allow_module_level=True)


def rank(pid):
    """0 is an ordinary program's."""
    return os.sched_getparam(pid).sched_priority


def test_each_guardian_outranks_what_it_guards_and_planning_outranks_nothing(start, namespace):
    words = ("pendulum_robot", "--mock", "--arm", "--namespace", namespace)
    program = start(*NSL, "robot", *words)
    program.expect("bridge: armed")
    pids = [program.node_pid(name) for name in ("viewer", "controller", "bridge", "watchdog")]
    wait_for(lambda: list(map(rank, pids)) == [0, 1, 2, 3])
    module = "nsl_ros.learning.planner.worker"
    (worker,) = wait_for(lambda: [pid for pid, x in program.members().items() if module in x])
    assert rank(worker) == 0
    wait_for(lambda: os.getpriority(os.PRIO_PROCESS, worker) >= 10)


def test_a_node_gives_way_for_as_long_as_it_is_busy(start, namespace, ros):
    plant = start(*node_command("plant", namespace, plant="acrobot", lock_step="false"))
    wait_for(lambda: rank(plant.process.pid) == 2)
    for speed, expected in ((1e5, 0), (1.0, 2)):
        parameters = [Parameter("speed", value=speed).to_parameter_msg()]
        response = ros.call(SetParameters, "plant/set_parameters", parameters=parameters)
        assert response.results[0].successful
        wait_for(lambda expected=expected: rank(plant.process.pid) == expected)


def test_a_busy_node_that_others_crowd_out_does_not_pass_for_a_light_one(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: now, thread_time=lambda: used)
    now, used, held, turns_held = 1.0, 0.0, [False], 0
    monkeypatch.setattr(priority, "time", clock)
    monkeypatch.setattr(os, "setpriority", lambda *_: None)
    monkeypatch.setattr(os, "sched_setscheduler", lambda *x: held.append(x[2].sched_priority))
    node = priority.Priority(priority.PLANT)
    for _ in range(500):
        now += priority.REVIEW_SECONDS
        used += priority.REVIEW_SECONDS * (1.0 if held[-1] else 0.2)
        node.review()
        turns_held += bool(held[-1])
    assert 0 < turns_held <= 10


@pytest.mark.parametrize(
    ("prefix", "expected"), [(("chrt", "--fifo", 9), 9), (("taskset", "--cpu-list", min(CORES)), 0)]
)
def test_a_users_policy_stands_and_a_lone_core_is_shared(start, namespace, ros, prefix, expected):
    reports = ros.collect(DiagnosticArray, "/diagnostics")
    plant = start(*prefix, *node_command("plant", namespace, plant="acrobot", lock_step="false"))
    wait_for(lambda: sum(r.status[0].hardware_id == namespace for r in reports) >= 2)
    threads = Path("/proc", str(plant.process.pid), "task").iterdir()
    assert max(rank(int(thread.name)) for thread in threads) == expected
