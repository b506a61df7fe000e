"""The whole loop in one process: both sides of the protocol, joined by function calls."""

import math
import time
from collections.abc import Callable

from nsl_ros.loop.controller_side import ControllerSide
from nsl_ros.loop.plant_side import PlantSide
from nsl_ros.runs.catalog import make_plant
from nsl_ros.runs.run import Run
from nsl_ros.settings.declared import Settings


def simulation(settings: Settings, lock_step: bool = True) -> PlantSide:
    return PlantSide(make_plant(settings), settings.seed, settings.episode_steps, lock_step)


def train(
    run: Run, plant: PlantSide, interrupted: Callable[[], bool] = bool, speed: float = math.inf
) -> None:
    """Step until the run is finished or interrupted."""
    controller = ControllerSide(plant.task, run, plant.hear_action, time.perf_counter)
    has_signals = bool(plant.task.signals)
    pause = plant.task.period / speed
    due = time.monotonic()
    plant.start(run.progress.episodes + 1)
    while not run.finished and not interrupted():
        if plant.answered:
            plant.advance()
        if has_signals:
            controller.hear_signals(plant.signals)
        if plant.reward:
            controller.hear_reward(plant.reward)
        controller.hear_state(plant.state)
        if pause:
            due = max(due + pause, time.monotonic())
            time.sleep(max(0.0, due - time.monotonic()))
