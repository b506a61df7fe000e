"""The whole loop in one process: both sides of the protocol, joined by function calls."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nsl_ros.loop.controller_side import ControllerSide
from nsl_ros.loop.plant_side import PlantSide
from nsl_ros.paths import user_path
from nsl_ros.plants.plant import Plant
from nsl_ros.runs.catalog import make_plant
from nsl_ros.runs.display import report_finished, showing
from nsl_ros.runs.episode_table import Episode
from nsl_ros.runs.request import Request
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


def simulation(settings: Settings, lock_step: bool = True, env: Any = None) -> Simulation:
    return Simulation(make_plant(settings, env), settings.seed, lock_step)


def learn(
    request: Request,
    interrupted: Callable[[], bool] = bool,
    env: Any = None,
    progress: bool = True,
    stop_after: Callable[[Episode], bool] = lambda _: False,
) -> Path:
    """Carry out a request from start to save, and return its folder: this is `nsl train`."""
    if progress and report_finished(request):
        return user_path(request.settings.out)
    interruption = None
    with simulation(request.settings, env=env) as plant:
        run = Run(request, plant.task)
        # The inner `plant` closes it before the last refit and the save, which may take a while.
        with showing(run) if progress else run, plant:
            try:
                train(run, plant, interrupted, request.options.get("speed", math.inf), stop_after)
            except KeyboardInterrupt as error:  # held back, since a run saves only if it ends well
                interruption = error
    if interruption:
        raise interruption
    assert run.folder
    return run.folder


def train(
    run: Run,
    plant: PlantSide,
    interrupted: Callable[[], bool] = bool,
    speed: float = math.inf,
    stop_after: Callable[[Episode], bool] = lambda _: False,
) -> None:
    """Step until the run is finished or interrupted. `stop_after` is told of every episode."""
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
        episodes = run.progress.episodes
        controller.hear_state(plant.state)
        if run.progress.episodes > episodes and stop_after(run.recent[-1]):
            return
        if pause:
            due = max(due + pause, time.monotonic())
            time.sleep(max(0.0, due - time.monotonic()))
