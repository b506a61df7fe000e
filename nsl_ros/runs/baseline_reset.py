"""A rig that cannot stand by itself needs its baseline between episodes too."""

import dataclasses

from nsl_ros.errors import NslError
from nsl_ros.learning.baseline.formulas import read_formulas, without_integrals
from nsl_ros.robot.meaning import Meaning
from nsl_ros.settings.declared import Settings


def with_baseline_reset(settings: Settings) -> Settings:
    """Let the baseline drive a robot's reset, where the file asks for no other.

    A nudge would topple such a rig, so that is left out. A file with a reset of its own keeps its
    nudge, and one with a brake to prove has to choose.
    """
    robot, baseline = settings.robot, settings.baseline
    if not (baseline.command and robot.signals):
        return settings
    read_formulas(Meaning(robot).task, baseline)  # so that a mistake is not blamed on the reset
    reset, safety = robot.reset, robot.safety
    commands = tuple(map(without_integrals, baseline.command))
    if not (reset.command or reset.until or reset.manual):
        reset = dataclasses.replace(reset, command=commands)
    if commands != (*map(without_integrals, reset.command),):
        return settings
    if robot.target.topic and not robot.episodic and robot.command.interface == "effort":
        raise NslError(
            "the baseline would not drive while the robot waits for a point on target.topic, so a "
            "rig that it holds up would fall; leave out target.topic, or set reset.manual: true "
            "if the rig stands by itself"
        )
    if safety.proof is None and robot.command.interface != "position":
        if robot.guard.command:
            raise NslError(
                "a nudge proves guard.command, but would topple a rig that the baseline holds up: "
                "set safety.proof to true, or check the brake's sign by hand and set it to false"
            )
        safety = dataclasses.replace(safety, proof=False)
    robot = dataclasses.replace(robot, reset=reset, safety=safety)
    return dataclasses.replace(settings, robot=robot)
