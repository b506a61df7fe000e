"""The paper's figures 4 to 6 and 8 to 12, and the acrobot's learning curves."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nsl_ros.plants.acrobot import GOAL_HEIGHT, LINK
from nsl_ros.runs.statistics import mean_interval
from nsl_ros.studies import published
from nsl_ros.studies.protocol import (
    METHODS,
    Experiment,
    Results,
    TracedRun,
    acrobot,
    car,
    replay,
    samples,
)

STROBE_SECONDS = 0.4
_POSES_IN_A_ROW = 13
_COLOURS = {"nsl": "#0072b2", "framling": "#d55e00"}


def draw_figures(results: Results) -> Iterator[tuple[str, Figure]]:
    """Yield each figure with the name of its file."""
    cars = {method: car(method, *published.SCHEDULES[0]) for method in METHODS}
    yield "figure04_values", _value_surface(_median_run(results, cars["nsl"], "test_length"))
    ldis = {method: samples(results[cars[method]])["ldi"] for method in METHODS}
    for number, method in enumerate(METHODS, 5):
        yield f"figure{number:02}_ldi_{method}", _histogram(ldis, method)
    swings = {
        method: _median_run(results, acrobot(method, published.KINDER_DISCOUNT), "final_length")
        for method in METHODS
    }
    yield "figure08_strobe", _strobe(swings["nsl"])
    traces = [(method, joint) for method in METHODS for joint in (1, 2)]
    for number, (method, joint) in enumerate(traces, 9):
        yield f"figure{number:02}_theta{joint}_{method}", _trace(swings[method], joint)
    yield "acrobot_learning", _learning_curves(results)


def _median_run(results: Results, experiment: Experiment, measure: str) -> TracedRun:
    """A figure of one run shows the middle one, not the best."""
    ranked = sorted(results[experiment], key=lambda trial: trial.measures[measure])
    return replay(experiment, ranked[len(ranked) // 2].seed)


def _canvas(title: str, height: float = 3.6, **axes: Any) -> tuple[Figure, Any]:
    figure = Figure(figsize=(6.4, height), constrained_layout=True)
    figure.suptitle(title, fontsize=11)
    return figure, figure.add_subplot(**axes)


def _caption(run: TracedRun) -> str:
    settings = run.settings
    return (
        f"{METHODS[settings.learner]}, γ = {settings.discount:g}, seed {settings.seed}, "
        f"episode {run.progress.episodes}"
    )


def _value_surface(run: TracedRun) -> Figure:
    figure, axes = _canvas(f"Mountain car: max Q ({_caption(run)})", 4.8, projection="3d")
    x, v = np.meshgrid(*(np.linspace(each.low, each.high, 41) for each in run.task.state))
    values, _ = run.learner.values(np.column_stack([x.ravel(), v.ravel()]))
    axes.plot_surface(x, v, values.reshape(x.shape), cmap="viridis")
    axes.set(xlabel="position", ylabel="velocity", zlabel="max Q")
    axes.set(xticks=[-1, -0.5, 0, 0.5], yticks=[-0.05, 0, 0.05])
    axes.view_init(elev=28, azim=-125)
    return figure


def _histogram(ldis: dict[str, list[float]], method: str) -> Figure:
    """Both methods get the same bins and scales, so that their scatter can be compared."""
    own = ldis[method]
    figure, axes = _canvas(
        f"Mountain car: {METHODS[method]} at T0 = 1, {len(own)} runs "
        f"(mean {np.mean(own):.1f}, standard deviation {np.std(own, ddof=1):.1f})",
        xlabel="learning duration index (episodes)",
        ylabel="runs",
    )
    pooled = np.concatenate(list(ldis.values()))
    bins = np.arange(pooled.min() // 5 * 5, pooled.max() + 6, 5)
    axes.hist(own, bins, color=_COLOURS[method], edgecolor="white")
    axes.set_ylim(0, 1.05 * max(np.histogram(each, bins)[0].max() for each in ldis.values()))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def _strobe(run: TracedRun) -> Figure:
    """Poses in reading order, ending with the episode's last, each under the goal's line."""
    last = len(run.states) - 1
    steps = [*range(0, last, round(STROBE_SECONDS / run.task.period)), last]
    rows = math.ceil(len(steps) / _POSES_IN_A_ROW)
    title = f"Acrobot every {STROBE_SECONDS:g} s ({_caption(run)})"
    figure, axes = _canvas(title, 0.5 + 0.62 * rows, aspect="equal")
    for index, step in enumerate(steps):
        row, column = divmod(index, _POSES_IN_A_ROW)
        angles = np.cumsum(run.states[step][:2])
        x = 3.2 * column + LINK.length * np.cumsum([0, *np.sin(angles)])
        y = -4.2 * row - LINK.length * np.cumsum([0, *np.cos(angles)])
        colour = colormaps["viridis"](0.85 * step / last)
        axes.plot(x[0] + np.array([-1.3, 1.3]), [y[0] + GOAL_HEIGHT] * 2, color="0.8", lw=0.6)
        axes.plot(x, y, "-o", color=colour, markersize=2.5)
        axes.plot(x[0], y[0], "k.")
        if not column:
            axes.text(-2.4, y[0], f"{step * run.task.period:.1f} s", ha="right", va="center")
    axes.set_axis_off()
    return figure


def _trace(run: TracedRun, joint: int) -> Figure:
    figure, axes = _canvas(
        f"Acrobot: θ{joint} ({_caption(run)})", xlabel="time (s)", ylabel=f"θ{joint} (rad)"
    )
    # Unwrapped, a link that goes over the top draws a curve instead of a jump.
    angles = np.unwrap([state[joint - 1] for state in run.states])
    times = run.task.period * np.arange(len(angles))
    axes.plot(times, angles, color=_COLOURS[run.settings.learner])
    axes.grid(alpha=0.3)
    return figure


def _learning_curves(results: Results) -> Figure:
    figure, axes = _canvas(
        "Acrobot: mean episode length, with its 95% interval", xlabel="episode", ylabel="steps"
    )
    for experiment in published.ACROBOTS:
        lengths = [[episode.steps for episode in trial.training] for trial in results[experiment]]
        mean, margin = np.array([mean_interval(each) for each in zip(*lengths, strict=True)]).T
        episodes, colour = np.arange(1, len(mean) + 1), _COLOURS[experiment.method]
        style = "--" if experiment.discount == published.ACROBOT_DISCOUNT else "-"
        label = f"{METHODS[experiment.method]}, γ = {experiment.discount:g}"
        axes.plot(episodes, mean, style, color=colour, label=label)
        axes.fill_between(episodes, mean - margin, mean + margin, color=colour, alpha=0.15, lw=0)
    axes.set_ylim(bottom=0)
    axes.legend(loc="lower left")
    return figure
