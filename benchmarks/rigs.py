"""The planner on each mock rig, over topics and in real time, from the shipped files."""

import argparse
import math
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks import harness
from benchmarks.harness import NSL, nsl_nodes, settings, transitions
from nsl_ros import SavedRun

# Seconds of learning: the target, and when to give up.
BALANCING = {"pendulum": (20, 60), "cartpole": (30, 90), "furuta": (60, 120)}
# Frozen trials after the file's steps, 120 s at most: how many must reach the goal, of how many.
REACHING = {"acrobot": (9, 10), "base": (19, 20)}


def variation(rig, seed):
    """A pendulum's weight, friction and delay are drawn; the other rigs keep their own."""
    if rig != "pendulum":
        return []
    mass, friction, delay = np.random.default_rng(seed).uniform([0.68, 0.3, 0], [1.17, 1.3, 0.05])
    return settings(mock__mass=mass, mock__friction=friction, mock__delay=delay)


def first_hold(folder):
    """Return the row at which the pole has first been within 0.3 rad of upright for 3 s."""
    if not len(rows := transitions(folder)):
        return None
    task, streak = SavedRun(folder).task, 0
    upright = np.abs(rows["next_state"][:, task.state_names.index("theta")]) > math.pi - 0.3
    for index, (up, step) in enumerate(zip(upright, rows["step"], strict=True)):
        streak = (streak if step > 1 else 0) + 1 if up else 0
        if (streak - 1) * task.period >= 3 - 1e-9:
            return index
    return None


def trial(rig, seed):
    """Return the figure, and a line about it."""
    file = f"{rig}_robot"
    name, nodes = nsl_nodes("robot", file, "--mock", "--arm", "--seed", seed, *variation(rig, seed))
    with nodes as program:
        harness.wait_for(lambda: len(transitions(name)))
        period = SavedRun(name).task.period
        while program.process.poll() is None and "stopped:" not in program.output:
            spent = len(transitions(name)) * period
            if rig in BALANCING and (first_hold(name) or spent > BALANCING[rig][1]):
                break
            time.sleep(1)
        stops = [line.split("]: ")[-1] for line in program.output.splitlines() if "[ERROR]" in line]
        program.signal(signal.SIGINT)
        program.wait()
        notes = "".join(
            f"; {x}" for x in stops + ["end stop touched"] * ("end stop" in program.output)
        )
    rows = transitions(name)
    if rig in BALANCING:
        if (index := first_hold(name)) is None:
            return math.inf, f"no hold in {len(rows) * period:.0f} s{notes}"
        seconds, clock = (index + 1) * period, rows["time"][index] - rows["time"][0]
        return seconds, f"held after {seconds:.1f} s of learning, {clock:.0f} s on the clock{notes}"
    # The trials run on the same mock in simulated time, which a frozen policy cannot tell apart.
    count = REACHING[rig][1]
    frozen = ("--from", name, "--frozen", "--episodes", count, "--seed", seed + 1000)
    command = (*NSL, "train", file, *frozen, "--out", f"{name}_frozen")
    subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)
    goals = sum(episode.outcome == 1 for episode in SavedRun(f"{name}_frozen").episodes())
    return goals, f"{goals} of {count} frozen trials after {len(rows) * period:.0f} s{notes}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rigs", nargs="*", default=[*BALANCING, *REACHING])
    parser.add_argument("--seeds", type=int, nargs="+", default=range(701, 706))
    parser.add_argument("--at-once", type=int, default=1, help="runs that share the machine")
    arguments = parser.parse_args()
    with harness.scratch(), ThreadPoolExecutor(arguments.at_once) as pool:
        runs = {
            r: [pool.submit(trial, r, seed) for seed in arguments.seeds] for r in arguments.rigs
        }
        for rig, futures in runs.items():
            for seed, future in zip(arguments.seeds, futures, strict=True):
                print(f"{rig}, seed {seed}: {future.result()[1]}", flush=True)
            median = np.median([future.result()[0] for future in futures])
            print(
                f"{rig}: median {median:g} (target {({**BALANCING, **REACHING})[rig][0]})",
                flush=True,
            )


if __name__ == "__main__":
    main()
