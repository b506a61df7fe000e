"""Stop the robot until it is armed again. This takes a second: it is no emergency stop."""

import argparse

from nsl_ros.cli import arm

configure = arm.configure


def run(arguments: argparse.Namespace) -> None:
    arm.run(arguments, arm=False)
