"""The figures of one run: its maps, its traces and its timing."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from matplotlib.transforms import blended_transform_factory as blended

from nsl_ros.runs.health import Health
from nsl_ros.task import Array, Variable
from nsl_ros.views import palette
from nsl_ros.views.plane import LARGEST, tame
from nsl_ros.views.report.closeup import Clip, Closeup
from nsl_ros.views.report.drawing import Key, Panel, plain

MOST_TRACES = 12
_MOST_ACTION_MAPS = 2
_NAME_LETTERS = 16
_MOST_SWATCHES = 9
_MOST_FORECASTS = 6
_VALUES = LinearSegmentedColormap.from_list("values", palette.VALUES)
_ACTIONS = LinearSegmentedColormap.from_list("actions", ["#a37cc4", "#f4f2f4", "#f0a35c"])
_STATE, _ACTION, _REWARD, _MEASURED = "#1f5fbf", "#e06a14", "#1f9d63", "#a9c3e8"


def maps(run: Closeup) -> list[Panel]:
    """Max Q and the greedy action, under the path of the best episode."""

    def values(axes: Any) -> Key:
        _map(axes, run, run.values.best, "max Q", _VALUES)
        return {}

    actions = range(len(run.task.action[:_MOST_ACTION_MAPS]))
    return [values, *(functools.partial(_action_map, run, index) for index in actions)]


def traces(run: Closeup, clips: Sequence[Clip], width: float) -> Figure:
    """A column for each clip. An angle is unwrapped, so a pole held at ±π is one level line."""
    task = run.task
    states = task.state[: MOST_TRACES - min(len(task.action), 4) - 1]
    actions = task.action_names[: MOST_TRACES - len(states) - 1]
    names = [*(variable.name for variable in states), *actions, "reward"]
    top = 0.3 if len(clips) > 1 else 0.08
    height = top + 0.45 + max(0.4 * len(names), 2.9)
    figure = Figure(figsize=(width, height))
    margins = {
        "left": (0.62 + 0.062 * min(max(map(len, names)), _NAME_LETTERS)) / width,
        "right": 0.975,
        "top": 1 - top / height,
        "bottom": 0.45 / height,
    }
    grid = figure.subplots(
        len(names), len(clips), squeeze=False, sharex="col", gridspec_kw={**margins, "hspace": 0.25}
    )
    for column, clip in zip(grid.T, clips, strict=True):
        rows, poses = clip.rows, clip.poses
        steps = np.append(rows["step"][0] - 1, rows["step"])
        times, gaps = steps * task.period, np.diff(steps) != 1
        for i, variable in enumerate(states):
            _trace(column[i], times, _unwrapped(poses[:, i], variable), gaps, color=_STATE)
        for i in range(len(actions)):
            applied, held = poses[:, len(task.state) + i], {"drawstyle": "steps-pre"}
            _trace(column[len(states) + i], times, applied, gaps, color=_ACTION, **held)
        _trace(column[-1], times[1:], rows["reward"], gaps[1:], color=_REWARD)
        if len(clips) > 1:
            column[0].set_title(f"{clip.title}: episode {rows['episode'][0]:,.0f}")
        column[-1].set(xlabel="seconds", xlim=(times[0], times[-1]))
    for axes, name in zip(grid[:, 0], names, strict=True):
        axes.set_ylabel(plain(name, _NAME_LETTERS), rotation=0, ha="left", va="center", size=8)
        axes.yaxis.set_label_coords(0, 0.5, blended(figure.transFigure, axes.transAxes))
    for axes in grid.flat:
        axes.tick_params(labelsize=8, length=0)
        axes.locator_params(axis="y", nbins=2)
        axes.locator_params(axis="x", nbins=6)
    return figure


def time_span(figure: Figure, seconds: float) -> tuple[float, float]:
    """Return where a clip's traces start and reach this time, as shares of the figure's width."""
    axes = figure.axes[-1]
    (start, end), box = axes.get_xlim(), axes.get_position()
    return box.x0, box.x0 + box.width * seconds / (end - start)


def forecasts(health: Health) -> list[Panel]:
    """Predicted against measured motion, for the variables that are predicted worst."""
    worst = np.sort(np.argsort(-health.drifts, kind="stable")[:_MOST_FORECASTS])
    return [functools.partial(_forecast, health, int(index)) for index in worst]


def _forecast(health: Health, index: int, axes: Any) -> Key:
    variable, period = health.task.state[index], health.task.period
    states, starts, predicted = health.forecasts
    measured = _unwrapped(states[:, index], variable).clip(-LARGEST, LARGEST)
    axes.plot(period * np.arange(len(measured)), measured, color=_MEASURED, lw=3)
    for start, ahead in zip(starts.tolist(), predicted[..., index], strict=True):
        line = _unwrapped(np.append(measured[start], tame(ahead)), variable)
        times = period * (start + np.arange(len(line)))
        axes.plot(times, line, color=_ACTION, lw=1.2, marker=".", markevery=[0])
    axes.set(xlabel="seconds", ylabel=plain(variable.name, 20))
    return {"measured": (_MEASURED, "line"), "predicted": (_ACTION, "line")}


def timing(run: Closeup) -> list[Panel]:
    spans = {
        "From a state to its answer": run.latencies,
        "From one step to the next": run.intervals,
    }
    if not all(map(len, spans.values())):
        return []
    return [functools.partial(_histogram, title, seconds) for title, seconds in spans.items()]


def _histogram(title: str, seconds: Array, axes: Any) -> Key:
    edges = np.geomspace(seconds.min() / 3.2, seconds.max() * 3.2, 80)
    axes.stairs(np.histogram(seconds, edges)[0], edges, fill=True, color=_STATE)
    axes.set(title=title, xscale="log", yscale="log", ylabel="steps")
    axes.set_ylim(0.5, max(10, 2 * len(seconds)))
    for axis, unit in ((axes.xaxis, "s"), (axes.yaxis, "")):
        axis.set_major_formatter(EngFormatter(unit))
    axes.minorticks_off()
    return {}


def _unwrapped(values: Array, variable: Variable) -> Array:
    return np.unwrap(values) if variable.angle else values


def _trace(axes: Any, times: Array, values: Array, breaks: Any, **style: Any) -> None:
    cuts = np.flatnonzero(breaks) + 1
    line = (np.insert(x.clip(-LARGEST, LARGEST), cuts, np.nan) for x in (times, values))
    axes.plot(*line, lw=1, marker="." if len(times) < 30 else "", **style)


def _action_map(run: Closeup, index: int, axes: Any) -> Key:
    action, greedy = run.task.action[index], run.values.actions[..., index]
    title = f"greedy {plain(action.name)}"
    if not 0 < len(action.values) <= _MOST_SWATCHES:
        _map(axes, run, greedy, title, _ACTIONS, vmin=action.low, vmax=action.high)
        return {}
    values = np.sort(action.values)
    swatches = ListedColormap(_ACTIONS(np.linspace(0, 1, len(values))))
    nearest = np.abs(greedy[..., None] - values).argmin(axis=-1)
    bar = _map(axes, run, nearest, title, swatches, vmin=-0.5, vmax=len(values) - 0.5)
    bar.set_ticks(range(len(values)), labels=[f"{value:g}" for value in values])
    return {}


def _map(axes: Any, run: Closeup, heights: Any, title: str, colours: Any, **limits: float) -> Any:
    """Return its colour bar."""
    plane = run.values.plane
    first, second = plane.axes
    lows, highs = np.array([(axis.low, axis.high) for axis in plane.axes]).T
    # The values are at the points of the grid, so the image reaches half a cell beyond them.
    margin = (highs - lows) / (len(heights) - 1) / 2
    extent = np.column_stack([lows - margin, highs + margin]).ravel().tolist()
    image = axes.imshow(
        heights.T,
        colours,
        origin="lower",
        extent=extent,
        aspect="auto",
        interpolation="none",
        **limits,
    )
    if (best := run.best) and not plane.is_line:
        ends = plane.joins(plane.shares(best.poses[:, run.scene.poses.state]))
        steps = (lows + ends * (highs - lows)).reshape(-1, 2, 2)
        colour = "white" if colours is _VALUES else "#1c2431"
        axes.add_collection(LineCollection(steps, colors=colour, linewidths=1.1), autolim=False)
    axes.set(title=f"{title}\n{plain(plane.caption, 44)}".strip(), xlabel=plain(first.name))
    axes.set(xlim=(first.low, first.high), ylim=(second.low, second.high))
    if plane.is_line:
        axes.set_yticks([])
    else:
        axes.set_ylabel(plain(second.name))
    axes.grid(False)
    with rc_context({"axes.grid": False}):  # matplotlib 3.5 warns of a grid on a colour bar
        return axes.figure.colorbar(image, ax=axes, aspect=30, pad=0.02)
