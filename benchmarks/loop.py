"""How fast the loop closes over ROS: flat out, against deadlines, at rest, and from cold."""

import signal
import statistics
import sys
import time

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from visualization_msgs.msg import MarkerArray

from benchmarks import harness
from benchmarks.harness import nsl_nodes, settings, transitions, wait_for

FOR_EVER = ("--steps", 10**9)


def plain_rate():
    command = (sys.executable, harness.ROOT / "benchmarks/plain_loop.py")
    name = harness.fresh_name()
    with (
        harness.running(*command, "plant", name, 0),
        harness.running(*command, "controller", name, 10_000) as controller,
    ):
        controller.wait()
        return float(controller.output.split()[-1])


def our_rate(task):
    name, nodes = nsl_nodes("sim", task, "--speed", "max", "--steps", 40_000)
    with nodes as program:
        program.wait()
    times = transitions(name)["time"]
    return (len(times) - 1) / (times[-1] - times[0])


def flat_out():
    rounds = [(plain_rate(), our_rate("mountain_car")) for _ in range(3)]
    plain, ours = np.median(rounds, axis=0)
    print(f"flat out: {ours:,.0f}/s; rclpy.spin {plain:,.0f}/s; {ours / plain:.1f}x (target 2.5x)")
    print(f"flat out, acrobot: {our_rate('acrobot'):,.0f} steps/s")


def deadlines(label, *words, seconds=60):
    """The plant does not wait, and its own diagnostics count. The viewer has an audience."""
    name, nodes = nsl_nodes("sim", *words, *FOR_EVER, *settings(lock_step="false"))
    peer = harness.Peer(name)
    peer.node.create_subscription(MarkerArray, "markers", lambda _: None, 1, raw=True)
    reports = peer.collect(DiagnosticArray, "/diagnostics")
    with nodes:
        wait_for(lambda: len(transitions(name)))
        time.sleep(seconds + 1)
        own = [s for report in reports for s in report.status if s.name == f"/{name}/plant"]
    peer.close()
    figure = {pair.key: float(pair.value) for pair in own[-1].values}
    late = figure["missed_deadlines"] / figure["steps"]
    print(
        f"{label}: {late:.3%} of {figure['steps']:,.0f} late "
        f"(target 0.1%); latency median {figure['latency_median_ms']} ms, "
        f"99th {figure['latency_99_ms']}, worst in time {figure['latency_worst_ms']}"
    )


def at_rest(command, names, *words, seconds=10):
    name, nodes = nsl_nodes(command, *words, "--learner", "nsl", *FOR_EVER)
    with nodes as program:
        wait_for(lambda: len(transitions(name)))
        pids = [program.node_pid(node) for node in names]
        before = np.array([harness.cpu_seconds(pid) for pid in pids])
        time.sleep(seconds)
        shares = ([harness.cpu_seconds(pid) for pid in pids] - before) / seconds
    each = ", ".join(f"{node} {share:.1%}" for node, share in zip(names, shares, strict=True))
    print(f"CPU at 50 Hz, nsl {command}: {each} (target 5%)")


def first_step():
    started = time.time()
    name, nodes = nsl_nodes("sim", "mountain_car")
    with nodes as program:
        time.sleep(2)
        wait_for(lambda: len(transitions(name)))
        program.signal(signal.SIGINT)
        program.wait()
    return transitions(name)["time"][0] - started


def main():
    with harness.scratch():
        flat_out()
        print(f"first step: {statistics.median(first_step() for _ in range(3)):.2f} s (target 2)")
        at_rest("sim", ["plant", "controller", "viewer"], "mountain_car")
        at_rest("robot", ["bridge", "watchdog", "controller"], "furuta_robot", "--mock", "--arm")
        deadlines("NSL at 1 kHz", "mountain_car", "--speed", 20)
        deadlines("planner at 100 Hz", "mountain_car", "--speed", 2, "--learner", "planner")


if __name__ == "__main__":
    main()
