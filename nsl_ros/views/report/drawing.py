"""What the figures share: their style, users' names as plain text, and saving."""

import contextlib
import io
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from nsl_ros.views.shapes import printable

WIDTH = 10.0  # inches
LEGEND_LETTERS = 135  # about as many as fit across a figure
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


def panels(rows: int, columns: int, height: float, **sharing: Any) -> tuple[Figure, Any]:
    figure = Figure(figsize=(WIDTH, height), constrained_layout=True)
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing)


def legend(axes: Any, handles: Sequence[Any], names: Sequence[str], **options: Any) -> None:
    """The names go in afterwards, because a legend drops any that starts with _."""
    texts = axes.legend(handles, ["name"] * len(names), **options).get_texts()
    for text, name in zip(texts, names, strict=True):
        text.set_text(plain(name, LEGEND_LETTERS))


def as_svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    return "<svg" + text.getvalue().partition("<svg")[2]
