"""The figures of one run: its maps, its traces and its timing."""

from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from nsl_ros.task import Action, Array
from nsl_ros.views import palette
from nsl_ros.views.plane import LARGEST
from nsl_ros.views.report.closeup import Closeup
from nsl_ros.views.report.drawing import panels, plain

MOST_TRACES = 12
_MOST_ACTION_MAPS = 2
_MOST_SWATCHES = 9
_VALUES = LinearSegmentedColormap.from_list("values", palette.VALUES)
_ACTIONS = LinearSegmentedColormap.from_list("actions", ["#a37cc4", "#f4f2f4", "#f0a35c"])
_STATE, _ACTION, _REWARD = "#1f5fbf", "#e06a14", "#1f9d63"


def maps(run: Closeup) -> Figure:
    """Max Q and the greedy action, under the path of the best episode."""
    actions = run.task.action[:_MOST_ACTION_MAPS]
    figure, (row,) = panels(1, 1 + len(actions), 3.9 if len(actions) == 1 else 2.9)
    _map(row[0], run, run.values.best, "max Q", _VALUES)
    for i, (axes, action) in enumerate(zip(row[1:], actions, strict=True)):
        _action_map(axes, run, action, run.values.actions[..., i])
    return figure


def traces(run: Closeup) -> Figure | None:
    if not run.clips:
        return None
    task = run.task
    states = task.state[: MOST_TRACES - min(len(task.action), 4) - 1]
    actions = task.action_names[: MOST_TRACES - len(states) - 1]
    names = [*(variable.name for variable in states), *actions, "reward"]
    figure, grid = panels(
        len(names), len(run.clips), 0.7 + 0.85 * len(names), sharex="col", sharey="row"
    )
    for column, clip in zip(grid.T, run.clips, strict=True):
        rows = clip.rows
        times = rows["step"] * task.period
        gaps = np.diff(rows["step"]) != 1
        for i, variable in enumerate(states):
            values = rows["next_state"][:, i]
            seams = variable.angle & (np.abs(np.diff(values)) > np.pi)
            _trace(column[i], times, values, gaps | seams, color=_STATE)
        for i in range(len(actions)):
            held = {"color": _ACTION, "drawstyle": "steps-pre"}
            _trace(column[len(states) + i], times, rows["applied"][:, i], gaps, **held)
        _trace(column[-1], times, rows["reward"], gaps, color=_REWARD)
        column[0].set_title(f"{clip.title}: episode {rows['episode'][0]:,.0f}")
        column[-1].set_xlabel("seconds")
    for axes, name in zip(grid[:, 0], names, strict=True):
        axes.set_ylabel(plain(name, 12))
    figure.align_ylabels(grid[:, 0])
    return figure


def timing(run: Closeup) -> Figure | None:
    spans = {
        "From a state to its answer": run.latencies,
        "From one step to the next": run.intervals,
    }
    if not all(map(len, spans.values())):
        return None
    figure, (row,) = panels(1, 2, 2.4)
    for axes, (title, seconds) in zip(row, spans.items(), strict=True):
        edges = np.geomspace(seconds.min() / 3.2, seconds.max() * 3.2, 80)
        axes.stairs(np.histogram(seconds, edges)[0], edges, fill=True, color=_STATE)
        axes.set(title=title, xscale="log", yscale="log", ylabel="steps")
        axes.set_ylim(0.5, max(10, 2 * len(seconds)))
        for axis, unit in ((axes.xaxis, "s"), (axes.yaxis, "")):
            axis.set_major_formatter(EngFormatter(unit))
        axes.minorticks_off()
    return figure


def _trace(axes: Any, times: Array, values: Array, breaks: Any, **style: Any) -> None:
    cuts = np.flatnonzero(breaks) + 1
    line = (np.insert(x.clip(-LARGEST, LARGEST), cuts, np.nan) for x in (times, values))
    axes.plot(*line, lw=1, marker="." if len(times) < 30 else "", **style)


def _action_map(axes: Any, run: Closeup, action: Action, greedy: Array) -> None:
    title = f"greedy {plain(action.name)}"
    if not 0 < len(action.values) <= _MOST_SWATCHES:
        _map(axes, run, greedy, title, _ACTIONS, vmin=action.low, vmax=action.high)
        return
    values = np.sort(action.values)
    swatches = ListedColormap(_ACTIONS(np.linspace(0, 1, len(values))))
    nearest = np.abs(greedy[..., None] - values).argmin(axis=-1)
    bar = _map(axes, run, nearest, title, swatches, vmin=-0.5, vmax=len(values) - 0.5)
    bar.set_ticks(range(len(values)), labels=[f"{value:g}" for value in values])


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
    axes.set(title=f"{title} {plain(plane.caption, 70)}", xlabel=plain(first.name))
    axes.set(xlim=(first.low, first.high), ylim=(second.low, second.high))
    if plane.is_line:
        axes.set_yticks([])
    else:
        axes.set_ylabel(plain(second.name))
    axes.grid(False)
    with rc_context({"axes.grid": False}):  # matplotlib 3.5 warns of a grid on a colour bar
        return axes.figure.colorbar(image, ax=axes, aspect=30, pad=0.02)
