"""A rig that cannot stand by itself needs its baseline between episodes too."""

import dataclasses

from nsl_ros.learning.baseline.formulas import read_formulas, without_integrals
from nsl_ros.robot.meaning import Meaning
from nsl_ros.settings.declared import Settings


def with_baseline_reset(settings: Settings) -> Settings:
    """Let the baseline drive a robot's reset, where the file asks for no other."""
    robot, baseline = settings.robot, settings.baseline
    reset = robot.reset
    if not (baseline.command and robot.signals) or reset.command or reset.until or reset.manual:
        return settings
    read_formulas(Meaning(robot).task, baseline)  # so that a mistake is not blamed on the reset
    reset = dataclasses.replace(reset, command=tuple(map(without_integrals, baseline.command)))
    return dataclasses.replace(settings, robot=dataclasses.replace(robot, reset=reset))
