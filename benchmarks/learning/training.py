"""The loop of `nsl train`, stopping at chosen counts to export the policy."""

import time
from collections.abc import Callable, Mapping, Sequence

from nsl_ros.plants.gym_plant import PREFIX
from nsl_ros.runs.policy import Policy
from nsl_ros.runs.request import resolve
from nsl_ros.runs.run import Run
from nsl_ros.runs.train import simulation, train


def watch(task: str, options: Mapping[str, object], enough: Callable[[Run], bool]) -> None:
    """Train until `enough`, which is asked after every step, or until the budget is spent."""
    request = resolve([task], options)
    plant = simulation(request.settings)
    run = Run(request, plant.task, recording=False)
    train(run, plant, lambda: enough(run))
    if run.finished:
        enough(run)


def export(run: Run) -> Policy:
    """Return what `load_policy` would, had the run ended here."""
    policy = Policy(run.checkpoint())
    policy.learner.finish()
    return policy


def at_counts(
    name: str,
    options: Mapping[str, object],
    counts: Sequence[int],
    judge: Callable[[int, float, Policy], bool],
) -> None:
    """Give `judge` the steps, the CPU seconds and the policy at each count, until it says stop."""
    waiting, started = sorted(counts), time.process_time()

    def enough(run: Run) -> bool:
        nonlocal started
        if not waiting or run.progress.steps < waiting[0]:
            return False
        paused = time.process_time()
        policy = export(run)
        stop = judge(waiting.pop(0), time.process_time() - started, policy)
        started += time.process_time() - paused
        return stop

    watch(PREFIX + name, {**options, "steps": waiting[-1]}, enough)
