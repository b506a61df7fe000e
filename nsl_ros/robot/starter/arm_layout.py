"""Choose an arm's tip, home pose, limits and targets, from its model alone."""

import math
import re
from typing import NamedTuple

import numpy as np

from nsl_ros.errors import NslError, shown
from nsl_ros.plants.models.inertia import joint_inertias
from nsl_ros.plants.models.model import Joint, Model, Spot
from nsl_ros.robot.shorthand.joints import Listed, variable_names
from nsl_ros.task import MAX_ACTION_VARIABLES, Array

_GRIPPER = re.compile("grip|finger|jaw|knuckle", re.IGNORECASE)
_SAMPLES, _STARTS = 4000, 8
_TRAVEL = 1.4  # rad each way from home
_UNUSED = 0.03  # of the model's range, at each end
_NOTHING = 1e-4  # m
_NARROWEST = 0.01  # rad or m; limits are written to a thousandth
_SPREAD = 0.6
_TOP_SPEED = 1.0  # rad/s; for a sliding joint, a quarter of the reach each second
_SPEED_UP_SECONDS = 0.25  # to full speed, at full effort
_MOTOR_SHARE = 0.1  # of the heaviest joint's inertia
# Heights above the table, in reaches.
_FLOOR, _LOWEST_TARGET, _LOWEST_HOME = 0.08, 0.14, 0.65


class ArmLayout(NamedTuple):
    tip: Spot
    joints: list[Listed]
    reach: float  # m, from the first joint
    floor: float | None  # the least height of the tip, if the arm stands on something
    spread: list[float]
    motor_inertia: float  # kg m², for a model that gives none


def lay_out(model: Model, tip_link: str) -> ArmLayout:
    link = tip_link or _likely_tip(model)
    joints = _drivers(model, link)
    if not 0 < len(joints) <= MAX_ACTION_VARIABLES:
        raise NslError(
            f"{len(joints)} joints move the link {shown(link)}, and a task needs 1 to "
            f"{MAX_ACTION_VARIABLES}; choose another with --tip"
        )
    arm = _Arm(model, joints, Spot(link) if tip_link else _far_end(model, link))
    if not arm.reach:
        raise NslError(f"no joint moves the origin of {shown(link)}; choose another with --tip")
    home = dict(zip((joint.name for joint in joints), arm.home().tolist(), strict=True))
    inertias = joint_inertias(model, home)
    turning = [inertias[j.name] for j in joints if j.kind == "revolute" and not j.armature]
    motor = _two_digits(_MOTOR_SHARE * max(turning)) if turning else 0.0
    listed = [
        _limits(joint, variable, home[joint.name], inertias[joint.name] + motor, arm.reach)
        for joint, variable in zip(joints, variable_names(list(home)), strict=True)
    ]
    floor = round(_FLOOR * arm.reach, 3) if arm.stands else None
    return ArmLayout(arm.tip, listed, arm.reach, floor, arm.spread(listed), motor)


def _drivers(model: Model, link: str) -> list[Joint]:
    names = (j.mimic.joint if j.mimic else j.name for j in model.chain(link) if j.has_axis)
    return [model.joints[name] for name in dict.fromkeys(names)]


def _likely_tip(model: Model) -> str:
    """The end of the longest chain, short of a gripper. A bare frame there marks the tool."""

    def merit(name: str) -> tuple[object, ...]:
        drivers, own = _drivers(model, name), model.links[name]
        grips = bool(drivers) and bool(_GRIPPER.search(drivers[-1].name))
        is_leaf = all(joint.parent != name for joint in model.joints.values())
        return not grips, len(drivers), is_leaf and not own.visuals, len(model.chain(name))

    return max(model.links, key=merit)


def _far_end(model: Model, link: str) -> Spot:
    """A chain may end in its last joint. If the mass beyond that swings round, it is the tip."""
    last, poses = [joint for joint in model.chain(link) if joint.has_axis][-1], model.poses({})
    origin = np.linalg.solve(poses[last.child], poses[link])[:3, 3]
    centre = model.links[last.child].centre
    swings = np.linalg.norm(np.cross(centre, last.axis)) > np.linalg.norm(centre) / 2
    if last.kind == "revolute" and swings and np.abs(origin).max() < _NOTHING:
        return Spot(last.child, tuple(centre.round(3).tolist()))
    return Spot(link)


def _limits(joint: Joint, variable: str, home: float, inertia: float, reach: float) -> Listed:
    travel, top = (reach / 2, reach / 4) if joint.kind == "prismatic" else (_TRAVEL, _TOP_SPEED)
    spare = _UNUSED * float(np.ptp(_usable(joint)))
    low = round(max(home - travel, joint.low + spare), 3)
    high = round(min(home + travel, joint.high - spare), 3)
    speed = _two_digits(min(top, joint.max_speed / 2, 2 * (home - low), 2 * (high - home)))
    needed = inertia * speed / _SPEED_UP_SECONDS + joint.damping * speed + 2 * joint.friction
    effort = _two_digits(min(needed, joint.max_effort / 2))
    return Listed(joint.name, variable, low, high, home, speed, effort)


class _Arm:
    def __init__(self, model: Model, joints: list[Joint], tip: Spot) -> None:
        self.tip = tip
        self._model, self._joints = model, joints
        self._random = np.random.default_rng(0)
        self._slides = np.array([joint.kind == "prismatic" for joint in joints])
        low, high = np.array([_usable(joint) for joint in joints]).T
        self._low, self._high = low + (high - low) / 10, high - (high - low) / 10  # for a home
        self._poses = self._random.uniform(self._low, self._high, (_SAMPLES, len(joints)))
        tips = self._tips(self._random.uniform(low, high, self._poses.shape))
        base = model.poses({})[joints[0].child][:3, 3]
        moves = np.ptp(tips, axis=0).max() > _NOTHING
        self.reach = float(np.linalg.norm(tips - base, axis=1).max() * moves)
        hangs = self._tips(np.clip(0.0, self._low, self._high)[None])[0, 2] < -0.25 * self.reach
        can_rise = tips[:, 2].max() > _LOWEST_HOME * self.reach
        self.stands = bool(can_rise and not hangs and tips[:, 2].min() < _FLOOR * self.reach)

    def home(self) -> Array:
        """Far from the limits, the table and any singular pose, by a search along each joint."""
        starts = self._poses[self._merit(self._poses).argsort()[-_STARTS:]]
        ends = np.array([self._improved(pose) for pose in starts])
        home: Array = ends[self._merit(ends).argmax()] + 0.0  # no -0.0
        return home

    def _improved(self, pose: Array) -> Array:
        for _ in range(3):
            for index, slides in enumerate(self._slides):
                places = np.linspace(self._low[index], self._high[index], 81)
                poses = np.tile(pose, (len(places), 1))
                poses[:, index] = places.round(3 if slides or np.ptp(places) < 1 else 1)
                pose = poses[self._merit(poses).argmax()]
        return pose

    def spread(self, listed: list[Listed]) -> list[float]:
        """Narrow the joint that helps most, until every target is clear of the table."""
        # Most of these lie on the faces of the range, where the lowest are.
        shares = self._random.uniform(-0.5, 1.5, (_SAMPLES, len(listed))).clip(0, 1)

        def lowest(spread: Array) -> float:
            low, high = np.array([j.span(x) for j, x in zip(listed, spread, strict=True)]).T
            return float(self._tips(low + shares * (high - low))[:, 2].min())

        spread = np.full(len(listed), _SPREAD)
        while self.stands and spread.max() > 0.11 and lowest(spread) < _LOWEST_TARGET * self.reach:
            # By a share, so that the wider a joint is, the more it helps.
            options = spread * (1 - 0.1 * np.eye(len(listed)))[spread > 0.11]
            spread = np.floor(100 * max(options, key=lowest) + 1e-6) / 100
        return list(spread.tolist())

    def _tips(self, poses: Array, spot: Spot | None = None) -> Array:
        names = [joint.name for joint in self._joints]
        return self._model.positions_of(spot or self.tip, dict(zip(names, poses.T, strict=True)))

    def _merit(self, poses: Array) -> Array:
        tips, step = self._tips(poses), 1e-4
        nudges = np.diag(np.where(self._slides, self.reach, 1.0)) * step
        jacobians = np.stack([self._tips(poses + nudge) - tips for nudge in nudges], axis=2)
        gains = np.linalg.svd(jacobians / (step * self.reach), compute_uv=False)
        # A direction that it can never move in, as a flat arm has, adds the same to every pose.
        dexterity = np.log(gains + 0.02).sum(axis=1)
        middle, half = (self._low + self._high) / 2, (self._high - self._low) / 2
        off_centre = (poses - middle) / half
        merit: Array = dexterity - (0.4 * np.abs(off_centre) + 2 * off_centre**6).sum(axis=1)
        merit += 0.3 * tips[:, 0] / self.reach  # forward
        if self.stands:
            heights = [self._tips(poses, Spot(joint.child))[:, 2] for joint in self._joints]
            merit += np.mean(heights, axis=0) / self.reach  # elbow up
            merit -= 20 * np.maximum(_LOWEST_HOME - tips[:, 2] / self.reach, 0.0)
        return merit


def _usable(joint: Joint) -> tuple[float, float]:
    """Return the range in which to look for a home: one turn at most, or a metre."""
    most = math.pi if joint.kind == "revolute" else 0.5
    if joint.high - joint.low <= 2 * most or (joint.kind == "prismatic" and joint.high < math.inf):
        if joint.high - joint.low < _NARROWEST:
            raise NslError(
                f"joint {shown(joint.name)}: its <limit> leaves it no room to move; it needs "
                f"{_NARROWEST:g} or more"
            )
        return joint.low, joint.high
    middle = min(max(0.0, joint.low + most), joint.high - most)
    return middle - most, middle + most


def _two_digits(value: float) -> float:
    """Rounded down, so that it stays within the model's limit."""
    unit = 10.0 ** (math.floor(math.log10(value)) - 1)
    return float(f"{math.floor(value / unit + 1e-9) * unit:.2g}")
