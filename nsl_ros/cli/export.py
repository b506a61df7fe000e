"""Write a run's transitions as CSV and its figures as PDF, for your own analysis."""

import argparse

from nsl_ros.cli.report import add_axes
from nsl_ros.errors import NslError
from nsl_ros.paths import user_path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=user_path, metavar="DIR", help="a run or a sweep")
    parser.add_argument(
        "--out", type=user_path, metavar="DIR", help="where to write (default DIR/export)"
    )
    add_axes(parser)


def run(arguments: argparse.Namespace) -> None:
    from nsl_ros.views.report.export import export
    from nsl_ros.views.report.variants import find_runs

    found = find_runs([arguments.folder])
    out = arguments.out or arguments.folder / "export"
    if out.exists() and not out.is_dir():
        raise NslError(f"{out} is a file; --out needs a folder")
    # All is written before any is printed, since a closed pipe ends the program.
    print(*export(arguments.folder.resolve(), found, out, arguments.axes), sep="\n", flush=True)
    if found.damaged:
        first = next(iter(found.damaged.values()))
        raise NslError(f"all is exported but {len(found.damaged)} of the runs; the first: {first}")
