"""How fast the loop closes over ROS: flat out, against deadlines, at rest, and from cold."""

import contextlib
import os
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
# Takes away any leave to raise a priority.
ORDINARY = ("prlimit", "--rtprio=0", "--nice=0")
if os.geteuid() == 0:
    ORDINARY += ("setpriv", "--bounding-set=-sys_nice")


@contextlib.contextmanager
def plain_nodes(rate, steps):
    command = (sys.executable, harness.ROOT / "benchmarks/plain_loop.py")
    name = harness.fresh_name()
    with (
        harness.running(*command, "plant", name, rate) as plant,
        harness.running(*command, "controller", name, steps) as controller,
    ):
        yield plant, controller


def plain_rate():
    with plain_nodes(0, 10_000) as (_, controller):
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


def plain_deadlines(seconds=60):
    with plain_nodes(1000, 10**9) as (plant, _):
        wait_for(lambda: plant.output)
        time.sleep(seconds)
        print(f"rclpy.spin at 1 kHz, unwatched: {float(plant.output.split()[-1]):.3%} late")


def deadlines(label, *words, prefix=(), seconds=60):
    """The plant does not wait, and its own diagnostics count. The viewer has an audience."""
    name, nodes = nsl_nodes("sim", *words, *FOR_EVER, *settings(lock_step="false"), prefix=prefix)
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
    # A plant that is itself held up misses no deadline, so count those pauses too.
    rows = transitions(name)
    gaps = np.diff(rows["time"])[rows["step"][1:] > 1]
    print(
        f"{label}: {late:.3%} of {figure['steps']:,.0f} late "
        f"(target 0.1%); latency median {figure['latency_median_ms']} ms, "
        f"99th {figure['latency_99_ms']}, worst in time {figure['latency_worst_ms']}; "
        f"{np.mean(gaps > 2 * np.median(gaps)):.3%} of steps took over two periods"
    )


def cpu_shares(label, pids, rounds=5, seconds=6):
    used = [[harness.cpu_seconds(pid) for pid in pids.values()]]
    for _ in range(rounds):
        time.sleep(seconds)
        used.append([harness.cpu_seconds(pid) for pid in pids.values()])
    each = ", ".join(
        f"{node} {shares.mean():.1%} ({shares.min():.1%} to {shares.max():.1%})"
        for node, shares in zip(pids, np.diff(used, axis=0).T / seconds, strict=True)
    )
    print(f"CPU at 50 Hz, {label}: {each} (target 5%)")


def plain_at_rest():
    with plain_nodes(50, 10**9) as (plant, controller):
        wait_for(lambda: plant.output)
        cpu_shares("rclpy.spin", {"plant": plant.process.pid, "controller": controller.process.pid})


def at_rest(command, names, *words):
    name, nodes = nsl_nodes(command, *words, "--learner", "nsl", *FOR_EVER)
    with nodes as program:
        wait_for(lambda: len(transitions(name)))
        cpu_shares(f"nsl {command}", {node: program.node_pid(node) for node in names})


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
        plain_at_rest()
        at_rest("sim", ["plant", "controller", "viewer"], "mountain_car")
        at_rest("robot", ["bridge", "watchdog", "controller"], "furuta_robot", "--mock", "--arm")
        plain_deadlines()
        for prefix, who in (((), ""), (ORDINARY, ", with no priority")):
            deadlines(f"NSL at 1 kHz{who}", "mountain_car", "--speed", 20, prefix=prefix)
            replay = ("mountain_car", "--speed", 20, "--set", "sarsa.replay=16")
            deadlines(f"NSL with replay at 1 kHz{who}", *replay, prefix=prefix)
            planner = ("mountain_car", "--speed", 2, "--learner", "planner")
            deadlines(f"planner at 100 Hz{who}", *planner, prefix=prefix)


if __name__ == "__main__":
    main()
