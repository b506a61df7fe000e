"""Small real runs, made once, for the tests of the views."""

import os
import shutil
from pathlib import Path

import pytest

from nsl_ros.loop.plant_side import PlantSide
from nsl_ros.plants.plant import Plant
from nsl_ros.runs.request import resolve
from nsl_ros.runs.run import Run
from nsl_ros.runs.train import simulation, train
from nsl_ros.task import Outcome


class Drifter(Plant):
    """A random walk that poses as any task."""

    episode_steps = 12

    def __init__(self, task, stride=0.2):
        self.task, self._stride = task, stride

    def reset(self, random):
        self._random, self._state = random, (0.0,) * len(self.task.state)
        return self._state

    def step(self, action):
        self._state = tuple(self._random.normal(self._state, self._stride).tolist())
        return self._state, action[0] - abs(self._state[0]), Outcome.RUNNING


@pytest.fixture(scope="session")
def make_run(tmp_path_factory):
    """Train on a shipped name, a `Task` or a `Plant`. `watch` gets the run before every step."""

    def make(task, out=None, watch=None, stride=0.2, **options):
        out = out or tmp_path_factory.mktemp("run")
        shipped = isinstance(task, str)
        request = resolve([task] * shipped, {"learner": "nsl", "out": str(out), **options})
        if shipped:
            plant = simulation(request.settings)
        else:
            plant = PlantSide(task if isinstance(task, Plant) else Drifter(task, stride), 0)
        with Run(request, plant.task) as run:
            train(run, plant, lambda: bool(watch and watch(run)))
        return run

    return make


@pytest.fixture(scope="session")
def car_run(make_run):
    return make_run("mountain_car", episodes=25, seed=1)


@pytest.fixture
def report(nsl):
    """Run `nsl report`, and return the page's path."""

    def write(*arguments):
        code, printed = nsl("report", *arguments)
        assert code == 0, printed
        return Path(printed.splitlines()[0])

    return write


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("there is no chromium")
    with playwright.sync_playwright() as driver:
        sandbox = os.geteuid() != 0
        opened = driver.chromium.launch(executable_path=chromium, chromium_sandbox=sandbox)
        yield opened
        opened.close()
