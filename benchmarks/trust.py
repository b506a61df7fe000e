"""How often the safety rules are wrong, in simulated time: false stops, and stops that fail."""

import argparse
import collections
import math

import numpy as np

from benchmarks import harness  # noqa: F401  (it puts the tests' helpers on the path)

# isort: split
from workbench import Workbench

from nsl_ros.plants.rigs import RIGS
from nsl_ros.robot.activity import Phase
from nsl_ros.robot.hardware import BrokenLimit

_RUN_SECONDS = 30
_COAST_SECONDS = 40


def poor_sensors(rig, random):
    """Draw a robot that is honest but poor. Each flaw is there in half of them."""
    file = f"{rig}_robot"
    period = Workbench(file).settings.period
    flaws = {
        "mock__noise": 0.0,
        # Of a turn, or for the cart and the base, of a metre.
        "mock__resolution": random.uniform(0.2, 1) * (0.003 if rig == "cartpole" else 0.0125),
        "mock__stiction": random.uniform(0.05, 0.3),
        "mock__burst": 0.016,
        "mock__delay": random.uniform(0, 0.8) * period,
    }
    return {name: value for name, value in flaws.items() if random.random() < 0.5}


def erratic(bench, random):
    """Return a policy that changes its manner every few seconds, as learners do."""
    limits = np.array(bench.settings.limits)
    action, manner, hold = limits[:, 1], "random", 1

    def policy(_):
        nonlocal action, manner, hold
        if random.random() < bench.settings.period / 3:
            manner = random.choice(["random", "extreme", "gentle", "constant", "pumping"])
            hold = random.choice([1, 3, 10])
        if manner == "pumping":
            action = limits[:, 1] * math.copysign(1, bench.rig.state[-1])
        elif manner != "constant" and random.random() < 1 / hold:
            action = random.uniform(*limits.T)
            action = limits[:, 1] * np.sign(action) if manner == "extreme" else action
            action = action * (0.2 if manner == "gentle" else 1.0)
        return tuple(action.tolist())

    return policy


def honest_run(rig, seed):
    """Return the fault that stopped it, if any did."""
    random = np.random.default_rng(seed)
    bench = Workbench(f"{rig}_robot", seed=seed, **poor_sensors(rig, random))
    bench.policy = erratic(bench, random)
    return bench.arm(_RUN_SECONDS).supervisor.stopped_by


def coast(bench):
    """Return how near the cart comes to an end stop, until it has all but stopped."""
    farthest = 0.0
    bench.run_until(lambda: bench.stopped)
    for _ in range(10 * _COAST_SECONDS):
        bench.rig.advance_to(bench.rig.time + 0.1)
        farthest = max(farthest, abs(bench.rig.state[0]))
    return farthest


def wild_stop(seed):
    """Pump the pole, then press the emergency stop. Return the touches, and the time braking."""
    random = np.random.default_rng(seed)
    bench = Workbench("cartpole_robot", seed=seed)
    bench.policy = lambda s: (
        10 * math.copysign(random.uniform(0.3, 1), -s[3] * math.cos(s[2])) - 6 * s[0] - 2 * s[1],
    )
    bench.arm(random.uniform(1, 3))
    bench.run_until(lambda: bench.activity.phase is Phase.RUNNING and abs(bench.rig.state[3]) > 4)
    bench.run(random.uniform(0, 0.5)).supervisor.hear_estop(True)
    seconds = bench.run_until(lambda: bench.stopped)
    coast(bench)
    return bench.rig.end_stop_touches > 0, seconds


def reversed_motor(seed):
    """Half of these jog first. Return whether it was named, the most force, and the travel."""
    random = np.random.default_rng(seed)
    mass, delay = random.uniform([0.8, 0], [1.2, 0.05])
    options = {"mock__fault": "reversed", "mock__mass": mass, "mock__delay": delay}
    bench = Workbench("cartpole_robot", jog=seed % 2, seed=seed, **options)
    bench.place(*random.uniform([-0.6, -0.15], [0.6, 0.15]).tolist()).run(0.3).arm(0)
    farthest = coast(bench)
    return "wrong sign" in bench.cause, float(np.abs(bench.commands).max()), farthest


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*RIGS, "estop", "reversed"])
    parser.add_argument("--first-seed", type=int, default=5000)
    parser.add_argument("--share", type=float, default=1.0, help="of the full count of runs")
    arguments = parser.parse_args()

    def seeds(count):
        return range(arguments.first_seed, arguments.first_seed + round(count * arguments.share))

    for rig in filter(RIGS.__contains__, arguments.parts):
        faults = {seed: fault for seed in seeds(100) if (fault := honest_run(rig, seed))}
        limits = sum(isinstance(fault, BrokenLimit) for fault in faults.values())
        print(
            f"{rig}: {len(faults) - limits} false stops in {len(seeds(100))} runs of "
            f"{_RUN_SECONDS} s; {limits} reached a hard limit"
        )
        for seed, fault in faults.items():
            print(f"  seed {seed}: {fault}")
    if "estop" in arguments.parts:
        touches, seconds = zip(*map(wild_stop, seeds(500)), strict=True)
        print(
            f"{len(touches)} emergency stops: {sum(touches)} touched an end stop; braking took "
            f"{np.median(seconds):.1f} s (median), {max(seconds):.1f} s at most"
        )
    if "reversed" in arguments.parts:
        named, forces, travels = zip(*map(reversed_motor, seeds(50)), strict=True)
        print(
            f"{len(named)} reversed motors: {sum(named)} named; the cart got to "
            f"{max(travels):.2f} m of 1; largest forces {collections.Counter(forces)}"
        )


if __name__ == "__main__":
    main()
