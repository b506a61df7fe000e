"""Run the paper's experiments: Table 1, the acrobot, the figures, and a verdict on each claim."""

import argparse

from nsl_ros.cli.study_options import add_study_options, given_folder, whole_number
from nsl_ros.process import Interruption
from nsl_ros.runs.folder import new_folder
from nsl_ros.studies.protocol import MAX_RUNS, PAPER_RUNS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--runs",
        metavar="N",
        type=whole_number(2, MAX_RUNS),
        help=f"runs of each experiment (default {PAPER_RUNS}, as in the paper)",
    )
    add_study_options(parser)


def run(arguments: argparse.Namespace) -> None:
    interrupted = Interruption()
    from nsl_ros.studies.reproduce import reproduce  # matplotlib would slow down --help

    folder = given_folder(arguments) or new_folder("reproduce")
    reproduce(folder, arguments.seed, arguments.runs, arguments.resume, arguments.jobs, interrupted)
