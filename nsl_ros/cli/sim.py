"""Learn a simulated plant, with the plant and the controller as ROS 2 nodes."""

import argparse

from nsl_ros.bringup import plan
from nsl_ros.bringup.processes import run_nodes
from nsl_ros.cli import common
from nsl_ros.options import RUN_OPTIONS, SPEED
from nsl_ros.process import Interruption
from nsl_ros.runs.display import report_finished


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="TASK", help=common.TASK_HELP)
    common.add_options(parser, (*RUN_OPTIONS, SPEED))
    common.add_namespace(parser)


def run(arguments: argparse.Namespace) -> int:
    interrupted = Interruption()
    request = common.request_from(arguments)
    if report_finished(request):
        return 0
    return run_nodes(plan.plan(request, plan.SIMULATION), request.namespace, interrupted)
