"""The file for an arm: bring its tip to a random point."""

import json
import math
import re
from collections.abc import Iterable

import yaml

from nsl_ros.robot.starter.arm_layout import ArmLayout

PERIOD = 0.05
_TOPICS = {
    "velocity": "/forward_velocity_controller/commands",
    "position": "/forward_position_controller/commands",
    "trajectory": "/joint_trajectory_controller/joint_trajectory",
    "effort": "/forward_effort_controller/commands",
}
_GOAL = 0.025  # of the reach


def quoted(text: str) -> str:
    """As YAML, in which any name stays the text that it is."""
    if re.fullmatch(r"[A-Za-z_/][\w/.-]+", text, re.ASCII) and yaml.safe_load(text) == text:
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())


def numbers(values: Iterable[float]) -> str:
    """With a point in each, since ROS refuses a list of both whole and other numbers."""
    return f"[{', '.join(repr(float(value)) for value in values)}]"


def arm_file(layout: ArmLayout, model_path: str, kind: str) -> str:
    joints, reach, (link, offset) = layout.joints, layout.reach, layout.tip
    _, _, low, high, home, speed, effort = zip(*joints, strict=True)
    seconds = 1.4 * max((joint.high - joint.low) / joint.max_speed for joint in joints)
    mock, efforts, floor = f"    mock: {{model: {quoted(model_path)}}}", "", ""
    if kind == "effort":
        efforts = f"\n      max_effort: {numbers(effort)}"
        mock = f"""\
    mock:
      model: {quoted(model_path)}
      motor_inertia: {layout.motor_inertia:.2g}  # a guess, in kg m²
      gravity_compensation: true  # the real drives must do so too, or the arm falls at a stop"""
    if layout.floor is not None:
        floor = f"\n    guard: {{when: near_limit or tip_z < {layout.floor}}}  # above the table"
    tip = f"name: {quoted(link)}" + f", offset: {numbers(offset)}" * any(offset)
    bounds = f"low: -{reach:.2f}, high: {reach:.2f}" if reach > 0.1 else "low: -0.1, high: 0.1"
    return f"""\
# Bring an arm's tip to a random point. Lengths are in m, from the model's root; angles in rad.
# Nothing here knows of obstacles, or of the arm hitting itself: narrow the limits to suit.
/**:
  ros__parameters:
    period: {PERIOD}
    episode_steps: {10 * math.ceil(seconds / PERIOD / 10)}
    steps: 2400
    discount: 0.95
{mock}

    joints:  # in the controller's order. Each gets signals, an action, limits, a guard and a reset
      names: [{", ".join(quoted(joint.name) for joint in joints)}]
      low: {numbers(low)}
      high: {numbers(high)}
      home: {numbers(home)}
      max_speed: {numbers(speed)}{efforts}
    command: {{topic: {_TOPICS[kind]}, kind: {kind}}}

    links:
      tip: {{{tip}}}  # gives tip_x, tip_y and tip_z
    target:  # gives target_x, target_y and target_z: where a random pose puts the tip
      link: tip
      spread: {numbers(layout.spread)}  # of the way from home to each limit
      topic: /clicked_point  # gives the target instead, once the policy is deployed
    state:  # the learner sees these after the joints
      to_x: {{formula: target_x - tip_x, {bounds}}}
      to_y: {{formula: target_y - tip_y, {bounds}}}
      to_z: {{formula: target_z - tip_z, {bounds}}}

    reward: -hypot(to_x, to_y, to_z)
    goal: hypot(to_x, to_y, to_z) < {_GOAL * reach:.3g}  # {_GOAL:.1%} of its reach{floor}
    failure_reward: "-{40 * reach:.3g}"
"""
