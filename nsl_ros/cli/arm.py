"""Arm the robot, or after a reset by hand, start its next episode."""

import argparse

from nsl_ros.bringup.plan import require_ros
from nsl_ros.cli import common
from nsl_ros.runs.request import checked_namespace


def configure(parser: argparse.ArgumentParser) -> None:
    common.add_namespace(parser)


def run(arguments: argparse.Namespace, arm: bool = True) -> None:
    require_ros()
    from nsl_ros.nodes.enable_client import call_enable

    print(call_enable(checked_namespace(arguments.namespace), arm))
