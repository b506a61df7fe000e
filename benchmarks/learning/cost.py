"""What the planner costs: a replan as experience grows, an action, and a step in real time."""

import time

import numpy as np

from benchmarks.learning.training import watch
from nsl_ros.loop.controller_side import ControllerSide
from nsl_ros.runs.request import resolve
from nsl_ros.runs.run import Run
from nsl_ros.runs.train import simulation

# Its model is the largest among the standard tasks.
_TASK = "gym:Acrobot-v1"
_COUNTS = (1000, 10_000, 100_000)
_REPLAN = 0.05  # s; no step without one takes this long
_PERIOD, _SECONDS = 0.01, 60


def report_growth(seed: int) -> None:
    print("| Transitions | Last replan, CPU s | Saved, MB | Action: median, 99th, ms |")
    last, replan, waiting = time.process_time(), 0.0, list(_COUNTS)
    states: list[tuple[float, ...]] = []

    def enough(run: Run) -> bool:
        nonlocal last, replan
        if (spent := time.process_time() - last) > _REPLAN:
            replan = spent
        if run.latest_step and run.progress.steps > waiting[0] - 1000:
            states.append(run.latest_step.transition.state)
        if run.progress.steps == waiting[0]:
            size = sum(array.nbytes for array in run.learner.save().values()) / 1e6
            median, slow = np.percentile([_action_seconds(run, s) for s in states], [50, 99]) * 1e3
            print(f"| {waiting.pop(0):,} | {replan:.2f} | {size:.1f} | {median:.2f}, {slow:.2f} |")
            states.clear()
        last = time.process_time()
        return not waiting

    watch(_TASK, {"seed": seed, "steps": _COUNTS[-1] + 1}, enough)


def _action_seconds(run: Run, state: tuple[float, ...]) -> float:
    started = time.thread_time()
    run.learner.greedy(state, run.task.rest)
    return time.thread_time() - started


def report_real_time(seed: int) -> None:
    """Time each answer, with the learning that follows it, while another process replans."""
    options = {"seed": seed, "period": _PERIOD, "episode_steps": 600, "steps": 10**6}
    request = resolve(["furuta_robot"], {**options, "discount": 0.995})
    plant = simulation(request.settings, lock_step=False)
    run = Run(request, plant.task, recording=False)
    controller = ControllerSide(plant.task, run, plant.hear_action, time.perf_counter)
    seconds, due = [], time.perf_counter()
    try:
        for _ in range(round(_SECONDS / _PERIOD)):
            due = max(due + _PERIOD, time.perf_counter())
            time.sleep(max(0.0, due - time.perf_counter()))
            started = time.perf_counter()
            controller.hear_signals(plant.signals)
            if plant.reward:
                controller.hear_reward(plant.reward)
            controller.hear_state(plant.state)
            seconds.append(time.perf_counter() - started)
            plant.advance()
    finally:
        run.learner.close()
    median, slow, worst = np.percentile(seconds, [50, 99, 100]) * 1e3
    print(
        f"Furuta pendulum at {1 / _PERIOD:g} Hz for {_SECONDS} s: a step takes {median:.2f} ms, "
        f"99th percentile {slow:.2f}, worst {worst:.1f}; "
        f"{np.mean(np.array(seconds) > _PERIOD):.2%} outlast their period. "
        f"Last returns: {[round(episode[2]) for episode in run.recent][-3:]}"
    )
