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
    from nsl_ros.views.report.variants import find_variants

    variants = find_variants([arguments.folder])
    out = arguments.out or arguments.folder / "export"
    if out.exists() and not out.is_dir():
        raise NslError(f"{out} is a file; --out needs a folder")
    for path in export(arguments.folder.resolve(), variants, out, arguments.axes):
        print(path, flush=True)
