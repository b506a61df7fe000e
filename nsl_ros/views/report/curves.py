"""The learning curves, for one run or many."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.ticker import EngFormatter, MaxNLocator

from nsl_ros.runs.statistics import mean_interval
from nsl_ros.task import Array, Outcome
from nsl_ros.views.curve import Curve, running_mean, spread, window
from nsl_ros.views.report.drawing import Key, Panel
from nsl_ros.views.report.variants import Variant, leading

MOST_VARIANTS = 20
_MOST_POINTS = 600
_MEAN_POINTS = 150
_MOST_THIN_LINES = 30
_LINE = "#1f5fbf"
_WORDS = {
    "numbers": "episode",
    "total_steps": "steps of experience",
    "successes": "share of successes",
    "returns": "return",
    "steps": "steps in the episode",
}


class Ending(NamedTuple):
    word: str
    colour: str


_SUCCESS = Ending("success", "#1f9d63")
_OTHERWISE = {
    Outcome.FAILURE: Ending("failure", "#d9413e"),
    Outcome.TIMEOUT: Ending("out of time", "#a9b4c3"),
}
_ENDED = Ending("ended", "#6b7789")


def endings(successes: Iterable[float], outcomes: Iterable[float]) -> list[Ending]:
    pairs = zip(successes, outcomes, strict=True)
    return [_SUCCESS if good else _OTHERWISE.get(Outcome(int(how)), _ENDED) for good, how in pairs]


def curve_panels(variants: Sequence[Variant]) -> list[Panel]:
    """Return none if no episode has finished."""
    variants = leading(variants, MOST_VARIANTS)
    curves = [curve for variant in variants for curve in variant.curves if len(curve.numbers)]
    if not curves:
        return []
    pairs = [("numbers", "returns"), ("total_steps", "returns")]
    if any((curve.outcomes == Outcome.GOAL).any() for curve in curves):
        # Where goals lie near or far at random, a return says more of its start than of learning.
        pairs = [("numbers", "successes"), pairs[1]]
    if any(np.ptp(curve.steps) for curve in curves):
        pairs.append(("numbers", "steps"))
    return [functools.partial(_panel, variants, curves, x, y) for x, y in pairs]


def _panel(variants: Sequence[Variant], curves: Sequence[Curve], x: str, y: str, axes: Any) -> Key:
    axes.set(xlabel=_WORDS[x], ylabel=_WORDS[y])
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    alone = len(variants) == len(variants[0].curves) == 1
    key = _one(axes, curves[0], x, y) if alone else _many(axes, variants, x, y, curves)
    axes.set_xlim(0, 1.04 * max(getattr(curve, x)[-1] for curve in curves))
    if y == "successes":
        axes.set_ylim(-0.05, 1.05)
    return key


def _one(axes: Any, curve: Curve, x: str, y: str) -> Key:
    kept = spread(len(curve.numbers), _MOST_POINTS)
    across, up = getattr(curve, x), getattr(curve, y)
    kinds, key = endings(curve.successes[kept], curve.outcomes[kept]), Key()
    for kind in sorted(set(kinds)):
        own = kept[[other == kind for other in kinds]]
        axes.plot(across[own], up[own], ".", color=kind.colour, ms=6)
        key[kind.word] = kind.colour, "dot"
    axes.plot(across[kept], running_mean(up)[kept], color=_LINE, zorder=1.9)
    count = window(len(up))
    return {**key, f"mean of the last {count}": (_LINE, "line")} if count > 1 else key


def _many(axes: Any, variants: Sequence[Variant], x: str, y: str, curves: Sequence[Curve]) -> Key:
    key = Key()
    # One window for all, since a longer one lags and would pass for slower learning.
    count = window(int(np.median([len(curve.numbers) for curve in curves])))
    for i, variant in enumerate(variants):
        colour, dashes = to_hex(colormaps["tab10"](i % 10)), "-" if i < 10 else "--"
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
        axes.plot(across, mean, color=colour, ls=dashes, marker=dot)
        key[variant.name] = colour, "line" if dashes == "-" else "dashed"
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
