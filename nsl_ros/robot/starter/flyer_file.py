"""The file for a floating body with thrusters: fly to a random point, and hover there."""

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.plants.models.inertia import physical_links
from nsl_ros.plants.models.model import Model
from nsl_ros.robot.shorthand.joints import variable_names
from nsl_ros.robot.starter.arm_file import quoted
from nsl_ros.task import MAX_ACTION_VARIABLES, Array

_LINEAR, _ANGULAR = 1.0, 4.0  # m/s² and rad/s², the most that one thruster may add


def flyer_file(model: Model, model_path: str) -> str:
    thrusters = list(model.thrusters.values())
    if not 0 < len(thrusters) <= MAX_ACTION_VARIABLES:
        raise NslError(
            f"the model floats and has {len(thrusters)} thrusters; a file can be written for 1 "
            f"to {MAX_ACTION_VARIABLES}, or for an arm on a fixed base"
        )
    assert model.floating is not None
    effects = _accelerations(model)
    needed = np.concatenate([-np.array(model.gravity), np.zeros(3)])
    hover = np.linalg.lstsq(effects, needed, rcond=None)[0].round(9) + 0.0
    room = np.array(
        [min(x - own.low, own.high - x) for x, own in zip(hover, thrusters, strict=True)]
    )
    if room.min() <= 0 or not np.allclose(effects @ hover, needed, atol=0.05):
        raise NslError("the model's thrusters cannot hold it level in the air")
    strength = np.abs(effects) / np.repeat([_LINEAR, _ANGULAR], 3)[:, None]
    swing = np.minimum(room, 1 / np.maximum(strength.max(axis=0), 1e-9))
    names = [own.name for own in thrusters]
    actions = "\n".join(
        f"      {variable}_command: "
        f"{{joint: {quoted(name)}, low: {x - most:.5g}, high: {x + most:.5g}, safe: {x:.5g}}}"
        for name, variable, x, most in zip(names, variable_names(names), hover, swing, strict=True)
    )
    x, y, z = (round(float(at), 3) + 0.0 for at in model.floating.origin[:3, 3])
    signals = "\n".join(
        f"      {name}: {{topic: /odom, type: nav_msgs/msg/Odometry, field: {field}}}"
        for name, field in (
            *((f'"{a}"', f"pose.pose.position.{a}") for a in "xyz"),
            *((f"q{a}", f"pose.pose.orientation.{a}") for a in "wxyz"),
            *((f"v{a}", f"twist.twist.linear.{a}") for a in "xyz"),
            *((f"w{a}", f"twist.twist.angular.{a}") for a in "xyz"),
        )
    )
    return f"""\
# Fly to a random point, and hover there. For simulation only: its safe command is the thrust
# that carries its weight, which does not stop a real one.
/**:
  ros__parameters:
    period: 0.05
    episode_steps: 80
    steps: 2400
    discount: 0.97
    mock: {{model: {quoted(model_path)}}}

    signals:  # velocities are in its own frame
{signals}
    draw:
      target_x: uniform({x - 0.5:g}, {x + 0.5:g})
      target_y: uniform({y - 0.5:g}, {y + 0.5:g})
      target_z: uniform({z - 0.5:g}, {z + 0.5:g})
    state:
      to_x: {{formula: target_x - x, low: -2.0, high: 2.0}}
      to_y: {{formula: target_y - y, low: -2.0, high: 2.0}}
      to_z: {{formula: target_z - z, low: -2.0, high: 2.0}}
      roll: {{formula: 2 * qx * sign(qw), low: -1.0, high: 1.0}}  # near enough, when level
      pitch: {{formula: 2 * qy * sign(qw), low: -1.0, high: 1.0}}
      yaw: {{formula: 2 * qz * sign(qw), low: -1.5, high: 1.5}}
      vx: {{low: -3.0, high: 3.0}}
      vy: {{low: -3.0, high: 3.0}}
      vz: {{low: -3.0, high: 3.0}}
      wx: {{low: -5.0, high: 5.0}}
      wy: {{low: -5.0, high: 5.0}}
      wz: {{low: -5.0, high: 5.0}}
    actions:
{actions}
    command:
      topic: /thrust_controller/commands
      kind: effort
      joints: [{", ".join(map(quoted, names))}]

    reward: -hypot(to_x, to_y, to_z) - 0.2 * yaw**2 - 0.02 * (wx**2 + wy**2 + wz**2)
    goal: hypot(to_x, to_y, to_z) < 0.1 and hypot(vx, vy, vz) < 0.3
    failure: hypot(to_x, to_y, to_z) > 2 or hypot(roll, pitch) > 1 or abs(yaw) > 1.5
    failure_reward: "-80"
    reset: {{service: /reset_simulation, wait: 0.1}}
"""


def _accelerations(model: Model) -> Array:
    """Return what a command of 1 does to the level body: a column for each thruster."""
    poses, links = model.poses({}), physical_links(model)
    aloft = [links[name] for name in links if any(j.kind == "floating" for j in model.chain(name))]
    masses = np.array([link.mass for link in aloft])
    centres = np.array([(poses[link.name] @ [*link.centre, 1])[:3] for link in aloft])
    centre, inertia = masses @ centres / masses.sum(), np.zeros((3, 3))
    for link, arm in zip(aloft, centres - centre, strict=True):
        turn = poses[link.name][:3, :3]
        inertia += turn @ link.inertia @ turn.T + link.mass * (
            arm @ arm * np.eye(3) - np.outer(arm, arm)
        )
    columns = []
    for own in model.thrusters.values():
        turn, place = poses[own.link][:3, :3], poses[own.link][:3, 3]
        force = turn @ own.force
        torque = turn @ own.torque + np.cross(place - centre, force)
        columns.append([*force / masses.sum(), *np.linalg.solve(inertia, torque)])
    return np.array(columns).T
