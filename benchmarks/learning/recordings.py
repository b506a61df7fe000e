"""How well the planner's model, fitted to two recordings of a real acrobot, predicts a third.

The recordings are by the DFKI RIC Underactuated Robotics Lab
(dfki-ric-underactuated-lab/double_pendulum). Each is a CSV file with a header, whose columns are
the time, two angles, two speeds and two torques.
"""

from pathlib import Path

import numpy as np

from nsl_ros.learning.planner.actions import action_features
from nsl_ros.learning.planner.experience import Experience
from nsl_ros.learning.planner.model.coordinates import find_coordinates
from nsl_ros.learning.planner.model.dataset import NO_DELAY, Dataset
from nsl_ros.learning.planner.model.fit_gaussian import fit_gaussian_dynamics
from nsl_ros.task import Action, Array, Task, Variable

_PERIOD, _WINDOW = 0.02, 5  # s, steps
_TASK = Task(
    _PERIOD,
    (*(Variable(f"theta{i}", angle=True) for i in "12"), *(Variable(f"omega{i}") for i in "12")),
    (Action("shoulder", -6, 6), Action("elbow", -6, 6)),
)


def report(folder: Path | None) -> None:
    files = sorted(folder.glob("*.csv")) if folder else []
    if len(files) < 2:
        print("Skipped: give the folder of the recordings with --recordings or NSL_RECORDINGS.")
        return
    runs = [_resample(np.loadtxt(file, delimiter=",", skiprows=1)) for file in files]
    print(f"| Held out | RMS angle error after {_WINDOW * _PERIOD:g} s, rad | At constant speed |")
    for i, file in enumerate(files):
        model, coasting = _errors(runs[:i] + runs[i + 1 :], *runs[i])
        print(f"| {file.name} | {model:.3f} | {coasting:.3f} |")


def _resample(samples: Array) -> tuple[Array, Array]:
    """Return the state at each period's start, and the mean torques during it."""
    clock = samples[:, 0]
    times = np.arange(clock[0], clock[-1], _PERIOD)
    impulses = np.cumsum(samples[:, 5:7] * np.diff(clock, prepend=clock[0])[:, None], axis=0)
    columns = np.column_stack([samples[:, 1:5], impulses]).T
    table = np.column_stack([np.interp(times, clock, column) for column in columns])
    return table[:, :4], np.diff(table[:, 4:], axis=0) / _PERIOD


def _errors(training: list[tuple[Array, Array]], states: Array, torques: Array) -> list[float]:
    parts = [(x[:-1], x[1:], u, np.vstack([u[:1], u[:-1]])) for x, u in training]
    columns = [np.vstack(column) for column in zip(*parts, strict=True)]
    seen = Experience(*columns, *np.zeros((4, len(columns[0]))))
    data = Dataset(_TASK, seen, find_coordinates(_TASK, seen.state, seen.next_state))
    model, _ = fit_gaussian_dynamics(data, NO_DELAY, np.random.default_rng(0))
    late = model.delay[0]
    felt = action_features(
        _TASK, (1 - late) * torques + late * np.vstack([torques[:1], torques[:-1]])
    )
    starts = states[:-_WINDOW]
    points = starts.copy()
    for step in range(_WINDOW):
        points, _ = model.predict(points, felt[step : step + len(points)])
    guesses = points[:, :2], starts[:, :2] + _WINDOW * _PERIOD * starts[:, 2:]
    return [float(np.sqrt(np.mean((guess - states[_WINDOW:, :2]) ** 2))) for guess in guesses]
