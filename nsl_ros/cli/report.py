"""Write report.html in the first folder: one page about a run, several runs or a sweep."""

import argparse

from nsl_ros.paths import user_path
from nsl_ros.runs.folder import replacing


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folders", nargs="+", type=user_path, metavar="DIR", help="a run or a sweep"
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

    page = render(find_runs(arguments.folders), arguments.axes)
    path = arguments.folders[0].absolute() / "report.html"
    with replacing(path) as file:
        file.write(page.encode())
    print(path)
