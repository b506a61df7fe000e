"""A study's folder, its tables on disk and on the terminal, and its progress bar."""

import contextlib
import csv
import io
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

from nsl_ros.runs.folder import replacing
from nsl_ros.runs.statistics import mean_interval

Row = Mapping[str, object]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def is_occupied(folder: Path) -> bool:
    return any(folder.glob("[!.]*"))


def interval_columns(samples: Mapping[str, Sequence[float]]) -> dict[str, float]:
    """Return each measure's mean, then as NAME_ci95 each half-width of the 95% interval."""
    intervals = {name: mean_interval(values) for name, values in samples.items()}
    return {
        **{name: mean for name, (mean, _) in intervals.items()},
        **{f"{name}_ci95": margin for name, (_, margin) in intervals.items()},
    }


def plus_minus(mean: object, margin: object) -> str:
    """Show a mean to the digits that its interval supports."""
    assert isinstance(mean, float)
    assert isinstance(margin, float)
    if not math.isfinite(margin):
        return "-" if math.isnan(mean) else f"{mean:.4g}"
    decimals = min(max(1, -math.floor(math.log10(margin or 1))), 6)
    return f"{mean:.{decimals}f} ± {margin:.{decimals}f}"


def write_csv(path: Path, rows: Sequence[Row]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)))
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)
    with replacing(path) as file:
        file.write(text.getvalue().encode(errors="replace"))


def _cell(value: object) -> object:
    """Leave what is unknown blank, and keep a spreadsheet from running text as a formula."""
    if isinstance(value, float) and math.isnan(value):
        return ""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def print_table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[str]], conclusion: str = ""
) -> None:
    table = Table(title=Text(title), title_justify="left", box=None, pad_edge=False)
    for name in header:
        table.add_column(Text(name), overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    # A log has no width to fit, and folded rows would be hard to search.
    console = Console(width=None if sys.stdout.isatty() else 250)
    with console.capture() as captured:
        console.print(table, *([Text(f"\n{conclusion}.")] if conclusion else []))
    text = "\n".join(line.rstrip() for line in captured.get().splitlines())
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding), end="\n\n", flush=True)


@contextlib.contextmanager
def progress_bar(total: int) -> Iterator[Callable[[], None]]:
    """Count finished runs, on a terminal only."""
    if not sys.stdout.isatty():
        yield lambda: None
        return
    with Progress(transient=True, refresh_per_second=2) as bar:
        row = bar.add_task(f"{total:,} runs", total=total)
        yield lambda: bar.advance(row)
