"""A run's transitions as CSV, and its figures as PDF."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from nsl_ros.runs.folder import SavedRun, replacing
from nsl_ros.runs.records import Rows
from nsl_ros.task import MAX_NAME_LENGTH
from nsl_ros.views.report import figures
from nsl_ros.views.report.closeup import Closeup
from nsl_ros.views.report.curves import curve_panels
from nsl_ros.views.report.drawing import WIDTH, for_print, styled
from nsl_ros.views.report.variants import Found
from nsl_ros.views.shapes import printable

_BLOCK_ROWS = 8192
_LONGEST_NAME = 2 * MAX_NAME_LENGTH  # with its prefix
_WHOLE_NUMBERS = ("episode", "step", "outcome")


def export(root: Path, found: Found, out: Path, axes: Sequence[str]) -> Iterator[Path]:
    """Yield each file as it is written. A sweep's runs keep their places below `root`."""
    variants, damaged = found
    with styled():
        for variant in variants:
            run = Closeup(variant, axes)
            place = out / variant.folders[0].relative_to(root)
            yield from _write_pdf(place / "maps.pdf", for_print(figures.maps(run), 3.6))
            if run.clips:
                yield from _write_pdf(place / "traces.pdf", figures.traces(run, run.clips, WIDTH))
            yield from _write_pdf(place / "timing.pdf", for_print(figures.timing(run), 2.4))
            for folder in (*variant.folders, *variant.left_out):
                if folder in damaged:
                    continue
                saved, place = SavedRun(folder), out / folder.relative_to(root)
                columns = saved.row_format.columns
                yield _write_csv(place / "transitions.csv", columns, saved.transitions())
                if len(inherited := saved.inherited()):
                    yield _write_csv(place / "inherited.csv", columns, inherited)
        yield from _write_pdf(out / "learning_curve.pdf", for_print(curve_panels(variants), 2.8))


def _write_pdf(path: Path, figure: Figure | None) -> Iterator[Path]:
    if figure:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            figure.savefig(file, format="pdf", bbox_inches="tight")
        yield path


def _write_csv(path: Path, columns: Sequence[str], rows: Rows) -> Path:
    """Every number reads back exactly. A user's name has a prefix, so no cell is a formula."""
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(printable(c, _LONGEST_NAME) for c in columns)
    line = ",".join("%.0f" if name in _WHOLE_NUMBERS else "%r" for name in columns) + "\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(header.getvalue().encode())
        for start in range(0, len(rows), _BLOCK_ROWS):
            block = rows[start : start + _BLOCK_ROWS]
            numbers = np.frombuffer(block.tobytes(), "<f8").tolist()
            file.write((line * len(block) % tuple(numbers)).encode())
    return path
