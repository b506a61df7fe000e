"""Say whether the robot that the files describe is ready, without moving it."""

import argparse

from nsl_ros.bringup import plan
from nsl_ros.bringup.processes import run_nodes
from nsl_ros.cli import common
from nsl_ros.options import MOCK
from nsl_ros.process import Interruption


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=common.FILE_HELP)
    common.add_options(parser, (MOCK,))
    common.add_namespace(parser)


def run(arguments: argparse.Namespace) -> int:
    request = common.request_from(arguments, owns_folder=False)
    return run_nodes(plan.plan(request, ["check"]), request.namespace, Interruption())
