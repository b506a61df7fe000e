"""The figure of learning curves, for one run or many."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from nsl_ros.runs.statistics import mean_interval
from nsl_ros.task import Array, Outcome
from nsl_ros.views.curve import Curve, running_mean, spread, window
from nsl_ros.views.report.drawing import LEGEND_LETTERS, WIDTH, legend
from nsl_ros.views.report.variants import Variant, leading

MOST_VARIANTS = 20
_MOST_POINTS = 600
_MEAN_POINTS = 150
_MOST_THIN_LINES = 30
_SWATCH_LETTERS = 8
_ENDINGS = {Outcome.GOAL: "#1f9d63", Outcome.FAILURE: "#d9413e", Outcome.TIMEOUT: "#8d9aad"}
_LINE = "#1f5fbf"
_WORDS = {
    "numbers": "episode",
    "total_steps": "steps of experience",
    "returns": "return",
    "steps": "steps in the episode",
}


def learning_curves(variants: Sequence[Variant]) -> Figure | None:
    """Return None if no episode has finished."""
    variants = leading(variants, MOST_VARIANTS)
    curves = [curve for variant in variants for curve in variant.curves if len(curve.numbers)]
    if not curves:
        return None
    pairs = [("numbers", "returns"), ("total_steps", "returns")]
    if any(np.ptp(curve.steps) for curve in curves):
        pairs.append(("numbers", "steps"))
    widest = max(len(variant.name) for variant in variants) + _SWATCH_LETTERS
    columns = min(max(LEGEND_LETTERS // widest, 1), 3)
    legend_rows = -(-len(variants) // columns)
    key_height = 0.2 + 0.2 * legend_rows
    height = 2.8 + key_height
    figure = Figure(figsize=(WIDTH, height))
    margins = {
        "left": 0.075,
        "right": 0.985,
        "bottom": 0.5 / height,
        "top": 1 - key_height / height,
    }
    row = figure.subplots(1, len(pairs), gridspec_kw={**margins, "wspace": 0.32})
    alone = len(variants) == len(variants[0].curves) == 1
    for axes, (x, y) in zip(row, pairs, strict=True):
        axes.set(xlabel=_WORDS[x], ylabel=_WORDS[y])
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        key = _one(axes, curves[0], x, y) if alone else _many(axes, variants, x, y, curves)
        axes.set_xlim(0, 1.04 * max(getattr(curve, x)[-1] for curve in curves))
    legend(figure, list(key.values()), list(key), loc="upper center", ncol=4 if alone else columns)
    return figure


def _one(axes: Any, curve: Curve, x: str, y: str) -> dict[str, Any]:
    kept = spread(len(curve.numbers), _MOST_POINTS)
    across, up = getattr(curve, x), getattr(curve, y)
    key = {}
    for outcome, colour in _ENDINGS.items():
        if len(own := kept[curve.outcomes[kept] == outcome]):
            (key[outcome.name.lower()],) = axes.plot(across[own], up[own], ".", color=colour, ms=5)
    (line,) = axes.plot(across[kept], running_mean(up)[kept], color=_LINE, zorder=1.9)
    count = window(len(up))
    return {**key, f"mean of the last {count}": line} if count > 1 else key


def _many(
    axes: Any, variants: Sequence[Variant], x: str, y: str, curves: Sequence[Curve]
) -> dict[str, Any]:
    key = {}
    # One window for all, since a longer one lags and would pass for slower learning.
    count = window(int(np.median([len(curve.numbers) for curve in curves])))
    for i, variant in enumerate(variants):
        colour, dashes = colormaps["tab10"](i % 10), "-" if i < 10 else "--"
        lines = [
            (getattr(curve, x), running_mean(getattr(curve, y), count))
            for curve in variant.curves
            if len(curve.numbers)
        ]
        if not lines:
            continue
        for across, up in lines if len(lines) > 1 and len(curves) <= _MOST_THIN_LINES else ():
            kept = spread(len(across), _MEAN_POINTS)
            axes.plot(across[kept], up[kept], color=colour, lw=0.5, alpha=0.35)
        across, mean, margin = mean_of_seeds(lines)
        axes.fill_between(across, mean - margin, mean + margin, color=colour, alpha=0.13, lw=0)
        dot = "o" if len(across) == 1 else ""
        (key[variant.name],) = axes.plot(across, mean, color=colour, ls=dashes, marker=dot)
    # The interval of a few seeds may reach far beyond anything that happened.
    seen = np.concatenate([getattr(curve, y) for curve in curves])
    if room := 0.05 * np.ptp(seen):
        bottom, top = axes.get_ylim()
        axes.set_ylim(max(bottom, seen.min() - room), min(top, seen.max() + room))
    return key


def mean_of_seeds(lines: Sequence[tuple[Array, Array]]) -> tuple[Array, Array, Array]:
    """Stop where the first seed does: those that go on are the slow learners, a biased sample."""
    shortest = min((across for across, _ in lines), key=lambda across: across[-1])
    places = shortest[spread(len(shortest), _MOST_POINTS if len(lines) == 1 else _MEAN_POINTS)]
    heights = np.array([np.interp(places, *line) for line in lines])
    mean, margin = np.array([mean_interval(column) for column in heights.T.tolist()]).T
    return places, mean, margin
