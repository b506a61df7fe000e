"""Write one page about a run, several runs or a sweep, and print its path."""

import argparse
import sys
from pathlib import Path

from nsl_ros.errors import NslError
from nsl_ros.paths import user_path
from nsl_ros.runs.folder import replacing


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folders", nargs="+", type=user_path, metavar="DIR", help="a run or a sweep"
    )
    parser.add_argument(
        "--out",
        type=user_path,
        metavar="FILE",
        help="the page (default report.html in DIR, or comparison.html in the first of several)",
    )
    add_axes(parser)


def add_axes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--axes", nargs=2, default=(), metavar=("X", "Y"), help="the state variables of the maps"
    )


def run(arguments: argparse.Namespace) -> None:
    # Imported here, because matplotlib would slow --help.
    from nsl_ros.views.report.page import render
    from nsl_ros.views.report.variants import find_runs
    from nsl_ros.views.shapes import printable

    found = find_runs(arguments.folders)
    path = _destination(arguments.folders, arguments.out)
    report = render(found, arguments.axes)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(report.page.encode())
    # The path stands alone on standard output, for a script to open.
    said = f"Wrote {path.name}, about {report.title}. {report.headline}."
    print(printable(said, 400), file=sys.stderr, flush=True)
    print(path)


def _destination(folders: list[Path], out: Path | None) -> Path:
    """A comparison has a name of its own, so that it never replaces a run's page."""
    out = (out or folders[0]).absolute()
    if out.is_dir():
        return out / ("comparison.html" if len(folders) > 1 else "report.html")
    if out.suffix.lower() not in (".html", ".htm"):
        raise NslError(f"--out needs a folder that exists, or a name that ends in .html, not {out}")
    return out
