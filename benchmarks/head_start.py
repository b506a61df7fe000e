"""What a lab's own controller is worth: as a recording to import, and as a baseline."""

import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks import harness  # puts the tests' helpers on the path
from nsl_ros import SavedRun
from nsl_ros.robot.mock import make_mock
from nsl_ros.robot.mock_driver import MockDriver
from nsl_ros.runs.evaluation import score
from nsl_ros.runs.request import resolve
from nsl_ros.task import Outcome

import bags  # isort: skip

EPISODES = 5


def nsl(*words):
    """Return the run's folder, and what was printed."""
    out = harness.fresh_name()
    command = [*harness.NSL, *map(str, words), "--out", out]
    return Path(out), subprocess.run(command, check=True, capture_output=True, text=True).stdout


def imported(task, messages, seed):
    return nsl("import", task, bags.write_bag(harness.fresh_name(), messages), "--seed", seed)[0]


def pendulum(seed, command=("train",)):
    """It holds if it is within 0.2 rad of upright for the last two seconds of the episode."""
    source = imported("pendulum_robot", bags.drive_pendulum(60, seed), seed)
    frozen = ("--from", source, "--frozen", "--episodes", 1, "--seed", seed)
    rows = SavedRun(nsl(*command, "pendulum_robot", *frozen)[0]).transitions()
    holds = len(rows) == 160 and (np.abs(rows["next_state"][-40:, 0]) > np.pi - 0.2).all()
    return f"{'holds' if holds else 'DOES NOT HOLD'}, return {rows['reward'].sum():.1f}"


def pendulum_over_topics(seed):
    return pendulum(seed, ("robot", "--mock", "--arm"))


def reaching(seed):
    """A minute of noisy proportional control, toward a new pose every two seconds."""
    settings, random = resolve(["arm_robot"], {}).settings.robot, np.random.default_rng(seed)
    driver, names = MockDriver(settings, make_mock(settings, random)), list(settings.command.joints)
    for tick in range(6001):
        pose, speeds = np.reshape(driver.advance_to(time := tick / 100)[0].readings[:12], (2, 6))
        yield bags.joint_state(time, names, pose, speeds)
        if tick % 200 == 0:
            goal = settings.mock.start + random.uniform(-1, 1, 6) * [0.8, 0.35, 0.7, 0.8, 0.8, 0.8]
        if tick % 5 == 0:
            command = np.clip(2 * (goal - pose) + random.normal(0, 0.25, 6), -1, 1)
            driver.command(tuple(command))
            yield bags.command(time, *command, topic=settings.command.topic)


def arm(seed):
    def verdict(*words):
        said = nsl("train", "arm_robot", "--seed", seed, *words)[1].splitlines()
        return said[next(i for i, line in enumerate(said) if "of plant time" in line) + 1]

    source = imported("arm_robot", reaching(seed), seed)
    return f"{verdict('--from', source, '--steps', 200)}; from nothing: {verdict('--steps', 600)}"


def balancer(seed):
    folder = nsl("train", "balancer_robot", "--steps", 1250, "--seed", seed)[0]
    rows = SavedRun(folder).transitions()
    learned, alone = (score(folder, EPISODES, 1000, own) for own in ({}, {"baseline.authority": 0}))
    return (
        f"{(rows['outcome'] == Outcome.FAILURE).sum() + learned.failures} failures, tilt up to "
        f"{np.abs(rows['next_state'][:, 2]).max():.2f} rad, "
        f"{learned.mean_return / alone.mean_return:.0%} of the baseline's cost"
    )


TRIALS = {trial.__name__: trial for trial in (pendulum, pendulum_over_topics, arm, balancer)}

if __name__ == "__main__":
    # As in: python -m benchmarks.head_start balancer 0 1 2
    seeds = [int(word) for word in sys.argv[1:] if word.isdigit()] or range(10)
    for name in [word for word in sys.argv[1:] if not word.isdigit()] or TRIALS:
        for seed in seeds:
            with harness.scratch():
                print(f"{name}, seed {seed}: {TRIALS[name](seed)}", flush=True)
