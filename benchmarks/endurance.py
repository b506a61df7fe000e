"""Long runs: ten million steps in flat memory, and ten minutes on a robot with no false stop."""

import sys
import time

from benchmarks import harness
from benchmarks.harness import NSL, nsl_nodes, settings, transitions


def ten_million_steps():
    with harness.running(
        *NSL, "train", "mountain_car", "--steps", 10**7, "--out", "long"
    ) as program:
        memory = []
        while program.process.poll() is None:
            memory.append(harness.resident_megabytes(program.process.pid))
            time.sleep(1)
    times, tenth = transitions("long")["time"], len(memory) // 10
    first, last = 1e6 / (times[10**6] - times[0]), 1e6 / (times[-1] - times[-1 - 10**6])
    print(
        f"{len(times):,} steps: {first:,.0f}/s in the first million, {last:,.0f} in the last; "
        f"{memory[tenth]:.0f} MB after a tenth, {memory[-tenth]:.0f} MB after nine"
    )


def ten_minutes_of_learning():
    poor = settings(mock__noise=0, mock__resolution=0.006, mock__stiction=0.1, mock__burst=0.016)
    name, nodes = nsl_nodes("robot", "pendulum_robot", "--mock", "--arm", "--steps", 10**6, *poor)
    with nodes as program:
        program.expect("armed")
        time.sleep(600)
        stops = [line for line in program.output.splitlines() if "stopped:" in line]
    print(f"ten minutes, {len(transitions(name)):,} steps: {len(stops)} stops", *stops, sep="\n")


def main():
    parts = {"steps": ten_million_steps, "robot": ten_minutes_of_learning}
    with harness.scratch():
        for name in sys.argv[1:] or parts:
            parts[name]()


if __name__ == "__main__":
    main()
