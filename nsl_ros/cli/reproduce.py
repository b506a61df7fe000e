"""Run the paper's experiments: Table 1, the acrobot, the figures, and a verdict on each claim."""

import argparse
from pathlib import Path

from nsl_ros.cli.study_options import add_study_options, whole_number
from nsl_ros.process import Interruption
from nsl_ros.studies.output import default_folder
from nsl_ros.studies.protocol import PAPER_RUNS

MAX_RUNS = 10_000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--runs",
        metavar="N",
        type=whole_number(2, MAX_RUNS),
        default=PAPER_RUNS,
        help="runs of each experiment (default %(default)s, as in the paper)",
    )
    add_study_options(parser)


def run(arguments: argparse.Namespace) -> None:
    interrupted = Interruption()
    from nsl_ros.studies.reproduce import reproduce  # matplotlib would slow down --help

    folder = Path(arguments.out).expanduser() if arguments.out else default_folder("reproduce")
    first = arguments.seed or 0
    reproduce(folder, range(first, first + arguments.runs), arguments.jobs, interrupted)
