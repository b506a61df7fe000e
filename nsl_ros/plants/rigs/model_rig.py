"""A mock of any robot, simulated by MuJoCo from its model."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.extras import require
from nsl_ros.plants.models.inertia import joint_inertias
from nsl_ros.plants.models.model import Joint, Model, from_quaternion
from nsl_ros.plants.rigs.mock import JOINT_STATE, ODOMETRY, POSE, Mock
from nsl_ros.plants.rigs.mujoco_model import STEP, Gains, as_mjcf
from nsl_ros.plants.rigs.servo import Servo
from nsl_ros.task import Vector

_BANDWIDTH = 60.0  # rad/s, of a servo that was tuned for the model's own masses
# In rad or m: how far a set-point may lead, and the error at which friction stops holding.
_SLACK, _STICKING = 0.01, 0.001
# Gears give a joint this share of the heaviest's inertia, if it can still do so many rad/s².
_GEARED, _BRISK = 0.3, 100.0
_BODY_NOISE = 0.001  # m, and of each part of the quaternion


class Wiring(NamedTuple):
    """How a robot's file drives its model."""

    kind: str  # effort, velocity, position or trajectory
    inputs: tuple[str, ...]  # joints and thrusters, in the order of a command
    free: frozenset[str]  # joints that swing; all the others are held where they start
    start: tuple[tuple[str, float], ...]
    motor_inertia: float
    weightless: bool  # the drives make up for gravity
    period: float  # which a trajectory takes to reach its target


def _tuned(joint: Joint, inertia: float, heaviest: float) -> Gains:
    """A light joint is geared down, so that neither friction nor its neighbours upset its servo."""
    geared = min(_GEARED * heaviest, joint.max_effort / _BRISK)
    total = max(inertia, geared, joint.friction / (_STICKING * _BANDWIDTH**2))
    return Gains(total * _BANDWIDTH**2, 2 * total * _BANDWIDTH, armature=total - inertia)


@functools.lru_cache(maxsize=8)
def _compiled(
    model: Model, wiring: Wiring, mass: float, friction: float
) -> tuple[Any, dict[str, Gains | None]]:
    """Each episode of a rehearsal has a new mock, and compiling would take longer than it."""
    mujoco = require("mujoco", "mock.model")
    motors = {
        name: joint._replace(armature=joint.armature + wiring.motor_inertia)
        for name, joint in model.joints.items()
        if name in wiring.inputs
    }
    model = dataclasses.replace(model, joints={**model.joints, **motors})
    inertias = joint_inertias(model, dict(wiring.start))
    held = [j.name for j in model.movable if j.name not in (*wiring.inputs, *wiring.free)]
    drives = {
        name: None
        if wiring.kind == "effort" and name in wiring.inputs
        else _tuned(model.joints[name], inertias[name], max(inertias.values()))
        for name in (*wiring.inputs, *held)
    }
    text = as_mjcf(model, mass, friction, wiring.weightless, drives)
    try:
        return mujoco.MjModel.from_xml_string(text), drives
    except ValueError as error:
        raise NslError(f"MuJoCo refuses the model: {' '.join(str(error).split())}") from None


class ModelRig(Mock):
    """It stays where it starts until its first command arrives, as if braked or held.

    After the joints' positions, its state has a floating body's position and quaternion
    (w, x, y, z); after their speeds, that body's linear and angular velocity in its own frame.
    """

    name = "model"
    delay = 0.01
    encoder_step = 0.0001
    speed_noise = 0.005

    def __init__(
        self,
        model: Model,
        wiring: Wiring,
        random: np.random.Generator,
        mass: float = 1.0,
        friction: float = 1.0,
        noise: float = 1.0,
        delay: float | None = None,
    ) -> None:
        compiled, self._drives = _compiled(model, wiring, mass, friction)
        self._mujoco = require("mujoco", "mock.model")
        self._physics = compiled.__copy__()
        self._data = self._mujoco.MjData(self._physics)
        self._model, self._wiring = model, wiring
        self.joints = tuple(name for name, joint in model.joints.items() if joint.has_axis)
        self.message_types = (JOINT_STATE, *(ODOMETRY, POSE) * bool(model.floating))
        self.driven = tuple(range(len(wiring.inputs)))
        self._places = [int(compiled.joint(name).qposadr[0]) for name in self.joints]
        self._dofs = [int(compiled.joint(name).dofadr[0]) for name in self.joints]
        self._ends = [(model.joints[name].low, model.joints[name].high) for name in self.joints]
        self._is_released = False
        super().__init__(random, mass, friction, noise, delay)

    @property
    def positions(self) -> int:
        return len(self.joints) + 7 * bool(self._model.floating)

    def reset(self) -> None:
        model, data, start = self._model, self._data, dict(self._wiring.start)
        self._mujoco.mj_resetData(self._physics, data)
        pose = {name: model.position_of(model.joints[name], start) for name in self.joints}
        data.qpos[self._places] = list(pose.values())
        self._mujoco.mj_forward(self._physics, data)
        self._servos = [
            (index, self.joints.index(name), Servo(model.joints[name], pose[name], _SLACK), gains)
            for index, (name, gains) in enumerate(self._drives.items())
            if gains
        ]
        self._start = [pose.get(name, 0.0) for name in self._drives]
        if self._wiring.kind in ("position", "trajectory"):
            self.input = tuple(self._start[: len(self.driven)])
        self._ramp = (self.input, self.input, 0.0)  # from, to, and the seconds gone
        self._read_state()

    def receive(self, values: Vector) -> None:
        if not self._is_released:
            self._is_released = True
            for name, stiction in zip(self._wiring.inputs, self.stiction, strict=True):
                if self._wiring.kind == "effort" and name in self.joints:
                    self._physics.dof_frictionloss[self._dofs[self.joints.index(name)]] += stiction
        if self._wiring.kind == "velocity":  # a servo stalls below some speed
            values = tuple(x * (abs(x) > y) for x, y in zip(values, self.stiction, strict=True))
        if values != self.input:
            self._ramp = (self._target(), values, 0.0)
        self.input = values

    def integrate(self, seconds: float) -> None:
        if not self._is_released:
            return
        count = math.ceil(seconds / STEP - 1e-6) or 1
        dt = self._physics.opt.timestep = seconds / count
        for _ in range(count):
            self._ramp = (*self._ramp[:2], self._ramp[2] + dt)
            self._drive(dt)
            self._mujoco.mj_step(self._physics, self._data)
        if self._data.warning[self._mujoco.mjtWarning.mjWARN_BADQACC].number:
            raise NslError("the simulation blew up; check the model's masses, and the commands")
        self._read_state()
        ends = zip(self.state, self._ends, strict=False)
        self.end_stop_touches += any(not low - 1e-3 < x < high + 1e-3 for x, (low, high) in ends)

    def measure(self) -> list[float]:
        readings = super().measure()
        if self._model.floating:
            body = slice(len(self.joints), self.positions)
            readings[body] = self._random.normal(
                self.state[body], self.noise * _BODY_NOISE
            ).tolist()
        return readings

    def write(self, readings: Sequence[float], message: Any, kind: str = JOINT_STATE) -> None:
        if kind == JOINT_STATE:
            super().write(readings, message)
            return
        body = readings[len(self.joints) : self.positions]
        pose = message.pose.pose if kind == ODOMETRY else message.pose
        point, turn, length = pose.position, pose.orientation, math.hypot(*body[3:]) or 1.0
        point.x, point.y, point.z = body[:3]
        turn.w, turn.x, turn.y, turn.z = (x / length for x in body[3:])
        if kind == ODOMETRY:
            linear, angular = message.twist.twist.linear, message.twist.twist.angular
            linear.x, linear.y, linear.z, angular.x, angular.y, angular.z = readings[-6:]

    def _target(self) -> Vector:
        """A trajectory controller moves its target in a straight line to each new one."""
        before, after, gone = self._ramp
        if self._wiring.kind != "trajectory" or gone >= self._wiring.period:
            return after
        share = gone / self._wiring.period
        return tuple([a + share * (b - a) for a, b in zip(before, after, strict=True)])

    def _drive(self, dt: float) -> None:
        data, inputs = self._data, len(self.driven)
        targets = [*self._target(), *self._start[inputs:]]
        if self._servos:
            positions = data.qpos.tolist()
            # A real servo's integrator finds the load, within the same limit of effort.
            loads = (data.qfrc_bias - data.qfrc_passive).tolist()
        for index, joint, servo, gains in self._servos:
            by_speed = index < inputs and self._wiring.kind == "velocity"
            follow = servo.follow_speed if by_speed else servo.follow_position
            follow(targets[index], positions[self._places[joint]], dt)
            now = servo.position - servo.speed * dt  # as the step begins
            pull = gains.stiffness * now + gains.damping * servo.speed
            targets[index] = pull + loads[self._dofs[joint]]
        data.ctrl[:] = targets

    def _read_state(self) -> None:
        qpos, qvel = self._data.qpos.tolist(), self._data.qvel.tolist()
        positions, speeds = [qpos[i] for i in self._places], [qvel[i] for i in self._dofs]
        if self._model.floating:
            place, dof = self._physics.jnt_qposadr, self._physics.jnt_dofadr
            (free,) = np.flatnonzero(self._physics.jnt_type == self._mujoco.mjtJoint.mjJNT_FREE)
            body, motion = qpos[place[free] :][:7], qvel[dof[free] :][:6]
            positions += body
            speeds += [*(motion[:3] @ from_quaternion(*body[3:])).tolist(), *motion[3:]]
        self.state = positions + speeds
