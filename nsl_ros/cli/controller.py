"""Run the controller alone, for a plant node of your own, until its budget or Ctrl-C."""

import argparse

from nsl_ros.bringup import plan
from nsl_ros.cli import common
from nsl_ros.options import RUN_OPTIONS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="parameter files, if any")
    common.add_options(parser, RUN_OPTIONS)
    common.add_namespace(parser)


def run(arguments: argparse.Namespace) -> int:
    request = common.request_from(arguments)
    (node,) = plan.plan(request, ["controller"])
    from nsl_ros.nodes import controller

    return controller.main(node.arguments(request.namespace))
