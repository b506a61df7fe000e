"""What `joints` stands for: signals, state, actions, limits, a guard and a reset."""

import keyword
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from nsl_ros.errors import NslError, shown
from nsl_ros.formula import CONSTANTS, TIME
from nsl_ros.robot.shorthand.settings import JointsSettings

# The guard trips this long before a hard limit, at full speed.
GUARD_SECONDS = 0.25
_HOMING_RATE = 3.0  # per s
_AT_HOME = 0.02  # of a joint's range
# What the shorthand and `nsl init` name by themselves.
_IMPLIED = re.compile(r"near_limit|(tip|target|to)_([xyz]|[uv]\d+)|target_\w+_pose")
_ENDINGS = ("", "_speed", "_command")


class Listed(NamedTuple):
    """One joint. `variable` is its name in formulas."""

    name: str
    variable: str
    low: float
    high: float
    home: float
    max_speed: float
    max_effort: float

    @property
    def margin(self) -> float:
        return GUARD_SECONDS * self.max_speed

    def span(self, share: float) -> tuple[float, float]:
        """Return the positions this share of the way from home to the guard, on each side."""
        low, high = self.low + self.margin, self.high - self.margin
        return self.home + share * (low - self.home), self.home + share * (high - self.home)


def variable_names(names: Sequence[str]) -> list[str]:
    """Return the names as formulas can spell them."""
    variables: list[str] = []
    taken: set[str] = set()
    for name in names:
        word = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")[-48:]
        is_reserved = keyword.iskeyword(word) or word in (TIME, *CONSTANTS)
        if not word[:1].isalpha() or is_reserved or _IMPLIED.fullmatch(word):
            word = f"joint_{word}"
        while taken & (own := {word + ending for ending in _ENDINGS}):
            word += "_"
        variables.append(word)
        taken |= own
    return variables


def for_each_joint(setting: str, values: tuple[float, ...], count: int) -> tuple[float, ...]:
    if len(values) not in (1, count):
        raise NslError(
            f"{setting} has {len(values)} numbers; it needs one for each of the {count} joints, "
            "or one for all"
        )
    return values * (count // len(values))


def listed(own: JointsSettings, needs_effort: bool) -> list[Listed]:
    if len(set(own.names)) < len(own.names):
        raise NslError(f"joints.names has a joint twice: {shown(list(own.names))}")

    def column(key: str) -> Sequence[float]:
        return for_each_joint(f"joints.{key}", getattr(own, key), len(own.names))

    efforts = column("max_effort") if needs_effort else [0.0] * len(own.names)
    columns = [*map(column, ("low", "high", "home", "max_speed")), efforts]
    joints = [
        Listed(*row) for row in zip(own.names, variable_names(own.names), *columns, strict=True)
    ]
    for joint in joints:
        if not joint.low + joint.margin < joint.home < joint.high - joint.margin:
            raise NslError(
                f"joints.home puts {shown(joint.name)} at {joint.home:g}, but at its max_speed it "
                f"needs {joint.margin:.3g} to stop before {joint.low:g} and {joint.high:g}"
            )
    return joints


def joint_values(joints: list[Listed], topic: str, interface: str) -> dict[str, Any]:
    """Return the ordinary settings, by their dotted names."""
    values: dict[str, Any] = {"command.joints": tuple(joint.name for joint in joints)}
    is_effort = interface == "effort"
    for joint in joints:
        name = joint.variable
        for signal, field in ((name, "position"), (f"{name}_speed", "velocity")):
            values |= _under(f"signals.{signal}", topic=topic, joint=joint.name, field=field)
        values |= _under(f"state.{name}", low=joint.low, high=joint.high)
        values |= _under(f"actions.{name}_command", joint=joint.name, **_action(joint, interface))
        values[f"stop_when.{name}_limit"] = _outside(name, joint.low, joint.high)
        values[f"stop_when.{name}_too_fast"] = f"abs({name}_speed) > {2 * joint.max_speed:.6g}"
    for joint in joints if is_effort else ():
        most = 2 * joint.max_speed
        values |= _under(f"state.{joint.variable}_speed", low=-most, high=most)
    slow = " and ".join(f"abs({j.variable}_speed) < {0.1 * j.max_speed:.6g}" for j in joints)
    at_home = (
        f"abs({_offset(j.variable, j.home)}) < {_AT_HOME * (j.high - j.low):.6g}" for j in joints
    )
    return values | {
        "define.near_limit": " or ".join(_near_limit(joint, is_effort) for joint in joints),
        "guard.when": "near_limit",
        "guard.command": tuple(_brake(joint, interface) for joint in joints),
        "guard.until": slow,
        "guard.still": slow if is_effort else "true",  # a servo holds by itself
        "reset.command": tuple(_homing(joint, interface) for joint in joints),
        "reset.until": " and ".join([*at_home, slow]),
    }


def _under(prefix: str, **values: Any) -> dict[str, Any]:
    return {f"{prefix}.{key}": value for key, value in values.items()}


def _action(joint: Listed, interface: str) -> dict[str, Any]:
    if interface == "position":
        # Targets end halfway between the guard and the limit, so that a joint there can be held.
        low, high = joint.low + joint.margin / 2, joint.high - joint.margin / 2
        ends = {"low": round(low, 6), "high": round(high, 6)}
        return {**ends, "max_rate": joint.max_speed, "position": joint.variable}
    most = joint.max_effort if interface == "effort" else joint.max_speed
    return {"low": -most, "high": most}


def _offset(formula: str, origin: float) -> str:
    return f"{formula} {'+' if origin < 0 else '-'} {abs(origin):.6g}" if origin else formula


def _outside(formula: str, low: float, high: float) -> str:
    return f"abs({_offset(formula, round((low + high) / 2, 9))}) > {(high - low) / 2:.6g}"


def _near_limit(joint: Listed, coasts: bool) -> str:
    name = joint.variable
    if not coasts:
        return _outside(name, *joint.span(1))
    ahead = _outside(f"{name} + {GUARD_SECONDS} * {name}_speed", *joint.span(1))
    return f"{ahead} or abs({name}_speed) > {1.5 * joint.max_speed:.6g}"


def _brake(joint: Listed, interface: str) -> str:
    if interface == "effort":
        return f"-{2 * joint.max_effort / joint.max_speed:.6g} * {joint.variable}_speed"
    return f"{joint.variable}_command" if interface == "position" else "0"


def _homing(joint: Listed, interface: str) -> str:
    if interface == "position":
        return f"{joint.home:.6g}"
    most = f"{joint.max_speed:.6g}"
    speed = f"clip(-{_HOMING_RATE:g} * ({_offset(joint.variable, joint.home)}), -{most}, {most})"
    if interface == "velocity":
        return speed
    return f"{2 * joint.max_effort / joint.max_speed:.6g} * ({speed} - {joint.variable}_speed)"
