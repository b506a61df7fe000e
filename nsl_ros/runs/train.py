"""The whole loop in one process: both sides of the protocol, joined by function calls."""

import math
import time
from collections.abc import Callable

from nsl_ros.loop.controller_side import ControllerSide
from nsl_ros.loop.plant_side import PlantSide
from nsl_ros.plants.plant import Plant
from nsl_ros.runs.catalog import make_plant
from nsl_ros.runs.run import Run
from nsl_ros.settings.declared import Settings


class Simulation(PlantSide):
    """A plant's side that owns its plant. Leaving a `with` block closes the plant, once."""

    def __init__(self, plant: Plant, seed: int, lock_step: bool = True) -> None:
        self._close_after = plant.close_after
        try:
            super().__init__(plant, seed, lock_step=lock_step)
        except BaseException as error:
            plant.close_after(error)
            raise

    def __enter__(self) -> "Simulation":
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._close_after(error)


def simulation(settings: Settings, lock_step: bool = True) -> Simulation:
    return Simulation(make_plant(settings), settings.seed, lock_step)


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
