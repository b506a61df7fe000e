"""Learn a simulated plant in one process, flat out unless --speed is given. It needs no ROS."""

import argparse
import math

from nsl_ros.cli import common
from nsl_ros.options import RUN_OPTIONS, SPEED
from nsl_ros.process import Interruption
from nsl_ros.runs.display import report_finished, showing
from nsl_ros.runs.run import Run
from nsl_ros.runs.train import simulation, train


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="TASK", help=common.TASK_HELP)
    common.add_options(parser, (*RUN_OPTIONS, SPEED))
    common.add_namespace(parser)


def run(arguments: argparse.Namespace) -> None:
    interrupted = Interruption()
    request = common.request_from(arguments)
    if report_finished(request):
        return
    # The inner `plant` closes it before the last refit and the save, which may take a while.
    with (
        simulation(request.settings) as plant,
        showing(Run(request, plant.task)) as learning,
        plant,
    ):
        train(learning, plant, interrupted, request.options.get("speed", math.inf))
