"""Reads what a running learner believes from its folder, for the viewer."""

from pathlib import Path

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.runs.catalog import with_bounds
from nsl_ros.runs.folder import SavedRun
from nsl_ros.runs.policy import Policy
from nsl_ros.runs.verdict.judge import judge
from nsl_ros.task import Array, Task
from nsl_ros.views.curve import Curve
from nsl_ros.views.plane import Plane
from nsl_ros.views.surface import GRID_POINTS, Surface

_PATH_STEPS = 300


class Beliefs:
    """One reading of a run folder. It is too slow to do between two frames."""

    def __init__(self, folder: Path, task: Task, plane: Plane) -> None:
        saved = SavedRun(folder)
        if difference := task.difference(with_bounds(saved.task, saved.settings)):
            raise NslError(f"{folder} holds another plant's run: {difference}")
        values = plane.sample(Policy(saved.checkpoint, folder).learner, GRID_POINTS)
        self.surface = Surface(values, task.action[0])
        self.verdict = judge(saved)
        self.curve = Curve.of(self.verdict.episodes, self.verdict.scores.successes)
        self.last_episode: Array = np.empty((0, len(task.state)))
        if len(self.curve.numbers):
            end, steps = int(self.curve.total_steps[-1]), int(self.curve.steps[-1])
            rows = saved.transitions()[end - min(steps, _PATH_STEPS) : end]
            self.last_episode = np.array(rows["next_state"])
