"""A rig that cannot stand by itself needs its baseline between episodes too."""

import dataclasses

from nsl_ros.learning.baseline.formulas import read_formulas, without_integrals
from nsl_ros.robot.meaning import Meaning
from nsl_ros.settings.declared import Settings


def with_baseline_reset(settings: Settings) -> Settings:
    """Let the baseline drive a robot's reset, where the file asks for no other.

    A nudge would topple such a rig. So only a guard's brake is still proven by one, and only if
    the file has a reset of its own, which shows that the rig is not always balancing.
    """
    robot, baseline = settings.robot, settings.baseline
    if not (baseline.command and robot.signals):
        return settings
    read_formulas(Meaning(robot).task, baseline)  # so that a mistake is not blamed on the reset
    reset, safety = robot.reset, robot.safety
    commands = tuple(map(without_integrals, baseline.command))
    if not (reset.command or reset.until or reset.manual):
        reset = dataclasses.replace(reset, command=commands)
    may_balance = not robot.guard.command or commands == (*map(without_integrals, reset.command),)
    if may_balance and safety.proof is None and robot.command.interface != "position":
        safety = dataclasses.replace(safety, proof=False)
    robot = dataclasses.replace(robot, reset=reset, safety=safety)
    return dataclasses.replace(settings, robot=robot)
