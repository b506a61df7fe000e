"""Small real runs, made once, for the tests of the views."""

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
    """Train on a shipped task's name or on a `Task`. `watch` gets the run before every step."""

    def make(task, out=None, watch=None, stride=0.2, **options):
        out = out or tmp_path_factory.mktemp("run")
        shipped = isinstance(task, str)
        request = resolve([task] * shipped, {"learner": "nsl", "out": str(out), **options})
        if shipped:
            plant = simulation(request.settings)
        else:
            plant = PlantSide(Drifter(task, stride), 0, None, True)
        with Run(request, plant.task) as run:
            train(run, plant, lambda: bool(watch and watch(run)))
        return run

    return make


@pytest.fixture(scope="session")
def car_run(make_run):
    return make_run("mountain_car", episodes=25, seed=1)
