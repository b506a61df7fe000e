"""Run a task with many seeds, learners and settings in parallel, into one table with intervals."""

import argparse

from nsl_ros.cli import common
from nsl_ros.cli.study_options import add_study_options, given_folder, whole_number
from nsl_ros.errors import NslError
from nsl_ros.options import RUN_OPTIONS
from nsl_ros.process import Interruption
from nsl_ros.runs.request import parse_assignments
from nsl_ros.studies.grid import DEFAULT_SEEDS, MAX_RUNS, Order, parse_grid
from nsl_ros.studies.sweep import sweep

_FOR_EVERY_RUN = ("episodes", "steps", "from", "frozen")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="TASK", help=common.TASK_HELP)
    parser.add_argument(
        "--learner",
        action="append",
        metavar="NAMES",
        help="nsl, framling or planner; several as nsl,framling",
    )
    parser.add_argument(
        "--grid",
        action="append",
        default=[],
        metavar="NAME=VALUES",
        help="a setting to vary, as in discount=0.9,0.99; repeat it for every combination",
    )
    parser.add_argument(
        "--seeds",
        metavar="N",
        type=whole_number(1, MAX_RUNS),
        help=f"how many seeds each variant gets (default {DEFAULT_SEEDS})",
    )
    add_study_options(parser)
    parser.add_argument("--dask", metavar="ADDRESS", help="run on this Dask scheduler's workers")
    common.add_options(parser, [option for option in RUN_OPTIONS if option.name in _FOR_EVERY_RUN])
    common.add_namespace(parser)


def run(arguments: argparse.Namespace) -> None:
    interrupted = Interruption()
    folder = given_folder(arguments)
    if arguments.dask is not None and arguments.jobs:
        raise NslError("--jobs is for this machine; with --dask the cluster's workers decide")
    options = parse_assignments(arguments.set)
    for name in _FOR_EVERY_RUN:
        if (value := getattr(arguments, name)) is not None:
            options[name] = value
    learners = [f"learner={','.join(arguments.learner)}"] if arguments.learner else []
    grid = parse_grid([*learners, *arguments.grid])
    order = Order(
        arguments.files, options, grid, arguments.seed, arguments.seeds, arguments.namespace
    )
    sweep(order, folder, arguments.resume, arguments.jobs, arguments.dask, interrupted)
