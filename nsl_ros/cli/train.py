"""Learn a simulated plant in one process, flat out unless --speed is given. It needs no ROS."""

import argparse

from nsl_ros.cli import common
from nsl_ros.options import RUN_OPTIONS, SPEED
from nsl_ros.process import Interruption
from nsl_ros.runs.train import learn


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="TASK", help=common.TASK_HELP)
    common.add_options(parser, (*RUN_OPTIONS, SPEED))
    common.add_namespace(parser)


def run(arguments: argparse.Namespace) -> None:
    interrupted = Interruption()
    learn(common.request_from(arguments), interrupted)
