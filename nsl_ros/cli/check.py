"""Say whether the robot that the files describe is ready, without moving it."""

import argparse
import dataclasses

from nsl_ros.bringup import plan
from nsl_ros.bringup.processes import run_nodes
from nsl_ros.cli import common
from nsl_ros.options import MOCK, RUN_OPTIONS
from nsl_ros.process import Interruption
from nsl_ros.runs.admission import admitted_discount

_LEARNER_OPTIONS = ("learner", "from", "frozen")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=common.FILE_HELP)
    common.add_options(parser, (MOCK, *(o for o in RUN_OPTIONS if o.name in _LEARNER_OPTIONS)))
    common.add_namespace(parser)


def run(arguments: argparse.Namespace) -> int:
    request = common.request_from(arguments, owns_folder=False)
    if request.settings.from_ or request.settings.frozen:
        request = common.request_from(arguments)
    settings = dataclasses.replace(request.settings, discount=admitted_discount(request))
    request = dataclasses.replace(request, settings=settings)
    return run_nodes(plan.plan(request, ["check"]), request.namespace, Interruption())
