"""Each command and `load_policy`, on small and large inputs, as a user would start them."""

import os
import subprocess
import sys
import time
import timeit

import numpy as np

from benchmarks import harness
from benchmarks.harness import NSL, settings
from nsl_ros import load_policy


def timed(label, *command, repeats=3):
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        code = subprocess.run([str(word) for word in command], capture_output=True).returncode
        seconds.append(time.perf_counter() - started)
    print(f"{label}: {min(seconds):.2f} s" + f" (exit {code})" * bool(code), flush=True)


def policy(folder):
    loading = min(timeit.repeat(lambda: load_policy(folder), number=1, repeat=3))
    act = load_policy(folder)
    state = np.full(len(act.task.state), 0.01)
    acting = min(timeit.repeat(lambda: act(state), number=200, repeat=3)) / 200
    print(f"  load_policy {1e3 * loading:.1f} ms, then {1e6 * acting:.0f} µs a call")


def main():
    os.environ["PYTHONPATH"] = str(harness.ROOT)
    six = "gym:benchmarks.learning.simulations:PointMass-v0"
    bounds = settings(**{f"bounds__obs{i}": "[-3,3]" for i in range(6)})
    runs = {
        "car": ("mountain_car", "--steps", 10_000),
        "million": ("mountain_car", "--steps", 10**6),
        "many_centres": ("acrobot", "--steps", 10_000, *settings(sarsa__centres="[13,13,13,13,3]")),
        "planner": ("gym:Pendulum-v1", "--steps", 400),
        "six": (six, "--steps", 2000),
        "six_nsl": (six, "--learner", "nsl", "--steps", 20_000, *bounds),
        "rig": ("cartpole_robot", "--learner", "nsl", "--steps", 20_000),
    }
    with harness.scratch():
        timed("python -c pass", sys.executable, "-c", "pass")
        timed("nsl --help (target 0.3)", *NSL, "--help")
        timed("nsl train --help", *NSL, "train", "--help")
        timed("nsl settings", *NSL, "settings")
        for name, words in runs.items():
            label = f"nsl train {' '.join(map(str, words[:5]))}"
            timed(label, *NSL, "train", *words, "--out", name, repeats=1)
            policy(name)
            for command in ("report", "export"):
                timed(f"  nsl {command}", *NSL, command, name, repeats=1)
        for seeds in (4, 400):
            sweep = ("mountain_car", "--steps", 1000, "--seeds", seeds, "--out", f"sweep{seeds}")
            timed(f"nsl sweep, {seeds} runs of 1,000 steps", *NSL, "sweep", *sweep, repeats=1)
            timed("  nsl report", *NSL, "report", f"sweep{seeds}", repeats=1)
        resume = ("--resume", "--out", "million", "--steps", 10**6 + 1)
        timed("--resume after a million steps", *NSL, "train", *resume, repeats=1)
        changed = ("cartpole_robot", "--from", "rig", "--steps", 1, *settings(reward="-x**2"))
        timed("--from 20,000 steps, with a new reward", *NSL, "train", *changed)
        timed(
            "refusing a million centres",
            *NSL,
            "train",
            "mountain_car",
            *settings(sarsa__centres=100),
        )
        timed("nsl check --mock", *NSL, "check", "pendulum_robot", "--mock", repeats=1)


if __name__ == "__main__":
    main()
