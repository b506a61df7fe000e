"""What watching costs: the viewer beside a flat-out run."""

import argparse
import contextlib
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from visualization_msgs.msg import MarkerArray

from benchmarks.harness import cpu_seconds, fresh_name, running, scratch
from nsl_ros.bringup.plan import plan
from nsl_ros.nodes.event_loop import EventLoop
from nsl_ros.nodes.host import ros_node
from nsl_ros.nodes.summary import Summaries
from nsl_ros.runs.folder import EPISODES, SavedRun
from nsl_ros.runs.recorder import FLUSH_SECONDS
from nsl_ros.runs.request import resolve
from nsl_ros.runs.run import Run
from nsl_ros.runs.train import simulation, train

NAMESPACE = f"/{fresh_name()}"
WARM_UP_SECONDS = 1.5
PATIENCE_SECONDS = 60.0
LEAST_SHARE = 0.9  # of the flat-out rate that is left beside a watched viewer
FRAMES_A_SECOND = (10, 30)
CASES = ("no viewer", "viewer, unwatched", "viewer, watched")


def serve(loop: EventLoop, seconds: float) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        loop.run_once()


def flat_out(node: Any, case: str, folder: Path, seconds: float) -> list[float]:
    """Return steps a second, the viewer's share of a core, frames a second and the longest gap."""
    options = {"speed": "max", "steps": 10**9, "out": str(folder)}
    request = resolve(["mountain_car"], options, NAMESPACE)
    names = ["plant", "controller"] + ["viewer"] * (case != CASES[0])
    frames: list[float] = []

    def hear(array: bytes) -> None:
        if b"counts" in array[:100]:  # the first marker of every frame
            frames.append(time.time())

    with contextlib.ExitStack() as stack:
        commands = [(*own.command, *own.arguments(NAMESPACE)) for own in plan(request, names)]
        *_, last = [stack.enter_context(running(*command)).process.pid for command in commands]
        if case == CASES[2]:
            watcher = node.create_subscription(MarkerArray, "markers", hear, 10, raw=True)
            stack.callback(node.destroy_subscription, watcher)
        loop, deadline = EventLoop(node), time.monotonic() + PATIENCE_SECONDS
        while not (folder / EPISODES).exists() or (case == CASES[2] and not frames):
            if time.monotonic() > deadline:
                sys.exit(f"the nodes did not start: {case}")
            serve(loop, 0.1)
        serve(loop, WARM_UP_SECONDS)
        start, used = time.time(), cpu_seconds(last)
        serve(loop, seconds)
        end, used = time.time(), cpu_seconds(last) - used
        serve(loop, FLUSH_SECONDS * 3)  # for the last rows to reach the disk
    steps = np.diff(np.searchsorted(SavedRun(folder).transitions()["time"], (start, end)))[0]
    drawn = [moment for moment in frames if start < moment < end]
    rates = np.array([steps, used * ("viewer" in names), len(drawn)]) / (end - start)
    return [*rates, np.diff([start, *drawn, end]).max() if drawn else 0.0]


def summary_seconds(node: Any) -> float:
    """Return the median time that one summary takes from the control thread."""
    request = resolve(["mountain_car"], {"steps": 2000})
    plant, spans = simulation(request.settings), []
    with Run(request, plant.task, recording=False) as run:
        summaries = Summaries(node, run)

        def publish() -> bool:
            started = time.perf_counter()
            summaries.publish()
            spans.append(time.perf_counter() - started)
            return False

        train(run, plant, publish)
    return float(np.median(spans))


def live(seconds: float, repeats: int) -> None:
    """Say whether the targets are met."""
    figures: dict[str, list[list[float]]] = {case: [] for case in CASES}
    with ros_node("watcher", [], NAMESPACE) as node:
        # The cases take turns, so that a machine that slows down slows them all.
        for _ in range(repeats):
            for case in CASES:
                figures[case].append(flat_out(node, case, Path(fresh_name()), seconds))
        summary = summary_seconds(node)
    print(f"Mountain car flat out over topics: medians of {repeats} runs of {seconds:g} s")
    print(f"{'':18}{'steps/s':>9}{'viewer CPU':>12}{'frames/s':>10}{'longest gap':>13}")
    for case, rows in figures.items():
        steps, cpu, frames, gap = np.median(rows, axis=0)
        drawing = f"{frames:10.1f}{1e3 * gap:10.0f} ms" if frames else ""
        print(f"{case:18}{steps:9,.0f}{cpu:12.1%}{drawing}")
    print(f"One summary takes {1e6 * summary:.0f} us of the control thread, with no listener")
    alone, watched = (np.median(figures[case], axis=0) for case in (CASES[0], CASES[2]))
    share, (fewest, most) = watched[0] / alone[0], FRAMES_A_SECOND
    met = bool(share >= LEAST_SHARE and fewest <= watched[2] <= most)
    print(
        f"Watched, the run keeps {share:.0%} of its rate (target {LEAST_SHARE:.0%}, "
        f"at {fewest} to {most} frames a second: {'met' if met else 'MISSED'})"
    )


def main(argv: list[str] | None = None) -> None:
    """Print the figures, beside their targets."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=4.0, help="of each flat-out run")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args(argv or [])
    with scratch():
        live(arguments.seconds, arguments.repeats)


if __name__ == "__main__":
    main(sys.argv[1:])
