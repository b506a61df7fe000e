"""What the figures share: their style, users' names as plain text, and saving."""

import contextlib
import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from nsl_ros.views.shapes import printable

# What a panel's colours mean: for each name a colour, and "dot", "line" or "dashed".
Key = dict[str, tuple[str, str]]
# Draws on matplotlib's axes. The page shows each panel alone, and a PDF shows them in a row.
Panel = Callable[[Any], Key]

WIDTH, PANEL_WIDTH = 10.0, 3.5  # inches
_LEGEND_LETTERS, _SWATCH_LETTERS = 135, 8  # about as many as fit across a figure, and in a swatch
_SWATCHES: dict[str, Any] = {"dot": {"ls": "", "marker": "."}, "line": {}, "dashed": {"ls": "--"}}
_STYLE = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8d9aad",
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": "#e8ecf1",
    "xtick.color": "#4a5668",
    "ytick.color": "#4a5668",
    "legend.frameon": False,
    # Text stays text, in fonts that journals accept.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}


@contextlib.contextmanager
def styled() -> Iterator[None]:
    """Make and save figures in here, whatever the user's matplotlibrc says."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def plain(name: str, most: int = 40) -> str:
    """Keep matplotlib from reading a name as mathematics."""
    return printable(name, most).replace("$", r"\$")


def side_by_side(panels: Sequence[Panel], width: float, height: float) -> tuple[Figure, Key]:
    figure, key = Figure(figsize=(width, height), constrained_layout=True), Key()
    (row,) = figure.subplots(1, len(panels), squeeze=False)
    for panel, axes in zip(panels, row, strict=True):
        key |= panel(axes)
    return figure, key


def for_print(panels: Sequence[Panel], height: float) -> Figure | None:
    """Return the panels in a row with their key above it, for a tight crop; None for no panels."""
    if not panels:
        return None
    figure, key = side_by_side(panels, WIDTH, height)
    if key:
        columns = max(_LEGEND_LETTERS // (max(map(len, key)) + _SWATCH_LETTERS), 1)
        lines = [Line2D([], [], color=colour, **_SWATCHES[mark]) for colour, mark in key.values()]
        # The names go in afterwards, because a legend drops any that starts with _.
        legend = figure.legend(
            lines, ["name"] * len(key), loc="lower center", bbox_to_anchor=(0.5, 1), ncol=columns
        )
        for text, name in zip(legend.get_texts(), key, strict=True):
            text.set_text(plain(name, _LEGEND_LETTERS))
    return figure


def as_svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    return "<svg" + text.getvalue().partition("<svg")[2]
