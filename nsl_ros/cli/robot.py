"""Learn on the robot that the files describe. It starts disarmed: `nsl arm` arms it."""

import argparse

from nsl_ros.bringup import plan
from nsl_ros.bringup.processes import run_nodes
from nsl_ros.cli import common
from nsl_ros.options import ARM, MOCK, ONLY, RUN_OPTIONS, SPEED
from nsl_ros.process import ROBOT_SIGNALS, Interruption
from nsl_ros.runs.display import report_finished


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help=common.FILE_HELP)
    common.add_options(parser, (MOCK, ARM, ONLY, *RUN_OPTIONS, SPEED))
    common.add_namespace(parser)


def run(arguments: argparse.Namespace) -> int:
    interrupted = Interruption(ROBOT_SIGNALS)
    nodes = plan.chosen_nodes(plan.ROBOT, arguments.only or "")
    request = common.request_from(arguments, owns_folder="controller" in nodes)
    if report_finished(request):
        return 0
    return run_nodes(plan.plan(request, nodes), request.namespace, interrupted)
