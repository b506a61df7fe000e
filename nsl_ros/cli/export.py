"""Write a run's policy as ONNX or C; or without --policy, its transitions and its figures."""

import argparse
import contextlib
from pathlib import Path

from nsl_ros.cli.report import add_axes
from nsl_ros.errors import NslError
from nsl_ros.paths import user_path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=user_path, metavar="DIR", help="a run or a sweep")
    parser.add_argument(
        "--out", type=user_path, metavar="DIR", help="where to write (default DIR/export)"
    )
    parser.add_argument(
        "--policy",
        action="append",
        choices=("onnx", "c"),
        help="write policy.onnx or policy.h; may be repeated",
    )
    parser.add_argument(
        "--keep",
        type=float,
        metavar="SHARE",
        help="refuse a policy that keeps less of the return than this (default 0.98)",
    )
    parser.add_argument(
        "--on",
        choices=("plant", "model"),
        help="measure that on the simulated plant or mock, or on the planner's learned model "
        "(default: the plant, if the run learned on it)",
    )
    add_axes(parser)


def run(arguments: argparse.Namespace) -> None:
    out = arguments.out or arguments.folder / "export"
    if arguments.policy:
        _write_policy(arguments, out)
    elif arguments.keep is not None or arguments.on:
        raise NslError("--keep and --on are for --policy onnx or --policy c")
    else:
        _write_record(arguments, out)


def _write_policy(arguments: argparse.Namespace, out: Path) -> None:
    from nsl_ros.exporting.export import DEFAULT_KEEP, export

    keep = DEFAULT_KEEP if arguments.keep is None else arguments.keep
    paths = export(arguments.folder, arguments.policy, out, keep, arguments.on, tell=_tell)
    print(*paths, sep="\n", flush=True)


def _tell(news: str) -> None:
    with contextlib.suppress(OSError):  # a closed pipe must not end the export
        print(news, flush=True)


def _write_record(arguments: argparse.Namespace, out: Path) -> None:
    from nsl_ros.runs.folder import refuse_file
    from nsl_ros.views.report.export import export
    from nsl_ros.views.report.variants import find_runs

    refuse_file(out)
    found = find_runs([arguments.folder])
    # All is written before any is printed, since a closed pipe ends the program.
    print(*export(arguments.folder.resolve(), found, out, arguments.axes), sep="\n", flush=True)
    if found.damaged:
        first = next(iter(found.damaged.values()))
        raise NslError(f"all is exported but {len(found.damaged)} of the runs; the first: {first}")
