"""Nudge the robot each way at low power, then try its guard and its reset."""

import argparse

from nsl_ros.bringup import plan
from nsl_ros.bringup.processes import run_nodes
from nsl_ros.cli import common
from nsl_ros.errors import NslError
from nsl_ros.options import MOCK, POWER
from nsl_ros.process import ROBOT_SIGNALS, Interruption


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=common.FILE_HELP)
    parser.add_argument("--yes", action="store_true", help="move without asking")
    common.add_options(parser, (POWER, MOCK))
    common.add_namespace(parser)


def run(arguments: argparse.Namespace) -> int:
    request = common.request_from(arguments, owns_folder=False)
    nodes = plan.plan(request, ["jog", "watchdog"])
    settings = request.settings.robot
    rig = "mock" if settings.mock.enabled else f"robot on {settings.command.topic}"
    question = (
        f"This moves the {rig} at {settings.jog_power:.0%} of its limits. Is it clear? [y/N] "
    )
    if not (arguments.yes or _confirmed(question)):
        raise NslError("not confirmed, so nothing was moved")
    return run_nodes(nodes, request.namespace, Interruption(ROBOT_SIGNALS))


def _confirmed(question: str) -> bool:
    try:
        return input(question).strip().lower() in ("y", "yes")
    except EOFError:
        return False
