"""Arms from `nsl init`: the mock's speed, reaching, learning over topics, and rehearsal."""

import argparse
import math
import shlex
import subprocess
import time
from pathlib import Path

import numpy as np

from benchmarks import harness
from nsl_ros import SavedRun
from nsl_ros.robot.mock import make_mock
from nsl_ros.robot.rehearsal import Rehearsal
from nsl_ros.runs.evaluation import score
from nsl_ros.runs.request import resolve
from nsl_ros.task import Outcome

ARM = harness.ROOT / "config/models/arm.urdf"
TWO_LINKS = Path(__file__).with_name("two_link_arm.yaml")
TRIALS = 50
STREAK = 10  # goals in a row, which count as having learned


def nsl(*words):
    subprocess.run([*harness.NSL, *map(str, words)], check=True, stdout=subprocess.DEVNULL)


def train(file, seed, *words):
    nsl("train", file, "--seed", seed, *words, "--out", name := harness.fresh_name())
    return name


def verdict(folder, seed):
    result = score(Path(folder), TRIALS, 1000 + seed, {})
    trips = sum(episode.outcome is Outcome.FAILURE for episode in SavedRun(folder).episodes())
    return f"{result.goals} of {TRIALS}, {result.failures} failures; {trips} while learning"


def speed(_):
    """Multiples of real time, by CPU time, under gentle random commands."""
    import mujoco

    random, seconds = np.random.default_rng(0), 20
    settings = resolve(["arm_robot"], {}).settings.robot
    commands = random.uniform(-0.3, 0.3, (round(seconds / settings.period), 6)).tolist()

    def report(label, work):
        start = time.process_time()
        work()
        print(f"{label}: {seconds / (time.process_time() - start):.0f} times real time")

    def rehearse():
        for command in commands:
            if plant.step(tuple(command))[2]:
                plant.reset(random)

    def simulate():
        for command in commands:
            mock.command(tuple(command))
            mock.advance_to(mock.time + settings.period)

    plant, mock = Rehearsal(settings), make_mock(settings, random)
    plant.reset(random)
    report("the mock with all of the bridge's checks, as in nsl train (target 20)", rehearse)
    report("the mock alone", simulate)
    physics = mujoco.MjModel.from_xml_path(str(ARM))
    physics.opt.timestep = 0.005
    data = mujoco.MjData(physics)
    report("MuJoCo alone, with no servos", lambda: mujoco.mj_step(physics, data, 200 * seconds))


def reach(arguments):
    for model in arguments.models:
        for kind in ("velocity", "trajectory"):
            nsl("init", *model, "--command", kind, "--out", file := f"{harness.fresh_name()}.yaml")
            for seed in arguments.seeds:
                text = verdict(train(file, seed), seed)
                print(f"{Path(model[0]).name}, {kind}, seed {seed}: {text}", flush=True)


def two_links(arguments):
    for seed in arguments.seeds:
        print(f"two links, seed {seed}: {verdict(train(TWO_LINKS, seed), seed)}", flush=True)


def quadrotor(arguments):
    for seed in arguments.seeds:
        print(
            f"quadrotor, seed {seed}: {verdict(train('quadrotor_robot', seed), seed)}", flush=True
        )


def rehearsal(arguments):
    """Seconds until a streak of goals on the true arm: from nothing, and after a wrong model."""
    nsl("init", ARM, "--command", "effort", "--out", file := f"{harness.fresh_name()}.yaml")

    def seconds(seed, *words):
        saved = SavedRun(train(file, seed, "--set", f"successes={STREAK}", *words))
        progress = saved.checkpoint.latest.progress
        return progress.steps * saved.task.period if progress.successes >= STREAK else math.inf

    for seed in arguments.seeds:
        mass = 1.3 if seed % 2 else 0.7
        rehearsed = train(file, seed + 100, "--set", f"mock.mass={mass}")
        cold, warm = seconds(seed), seconds(seed, "--from", rehearsed)
        print(f"seed {seed}: {cold:.1f} s; {warm:.1f} s after {mass} of the mass", flush=True)


def topics(arguments):
    for seed in arguments.seeds:
        words = ("arm_robot", "--mock", "--arm", "--seed", seed)
        changes = [word for change in arguments.set for word in ("--set", change)]
        name, nodes = harness.nsl_nodes("robot", *words, *changes)
        start = time.monotonic()
        with nodes as program:
            while program.process.poll() is None and "[ERROR]" not in program.output:
                time.sleep(1)
            stops = [line for line in program.output.splitlines() if "[ERROR]" in line]
        saved = SavedRun(name)
        rows, robot = saved.transitions(), saved.settings.robot
        fastest = max(
            np.abs(rows["signals"][:, saved.task.signals.index(key)]).max()
            / robot.mock.parsed_model.joints[own.joint].max_speed
            for key, own in robot.signals.items()
            if own.field == "velocity"
        )
        print(
            f"over topics, seed {seed}: {len(rows) * robot.period:.0f} s of learning in "
            f"{time.monotonic() - start:.0f} s; {verdict(name, seed)}; at most {fastest:.0%} of a "
            f"joint's speed limit; {stops[0] if stops else 'never stopped'}",
            flush=True,
        )


def model_words(text):
    path, *others = shlex.split(text)
    return [Path(path).resolve(), *others]


def main():
    parts = {
        part.__name__: part for part in (speed, reach, two_links, quadrotor, rehearsal, topics)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--seeds", type=int, nargs="+", default=(901, 902, 903))
    parser.add_argument(
        "--models", type=model_words, nargs="+", default=[[ARM]], help="each with any NAME:=VALUE"
    )
    parser.add_argument("--set", action="append", default=[], help="for the runs over topics")
    arguments = parser.parse_args()
    with harness.scratch():
        for name in arguments.parts:
            parts[name](arguments)


if __name__ == "__main__":
    main()
