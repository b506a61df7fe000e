"""A link's position as ordinary formulas, so that nothing but the loader needs the model.

The point is carried from the link back to the root. Each revolute joint turns two of its
coordinates, which costs two formulas; all else is sums with constant factors.
"""

from collections.abc import Mapping

import numpy as np

from nsl_ros.errors import NslError, shown
from nsl_ros.plants.models.model import Joint, Model, Spot
from nsl_ros.task import Array

# Models write a right angle as 1.5708, which would leave a term of 4e-6 in every sum.
_DIGITS = 5


def position_formulas(
    model: Model, spot: Spot, name: str, variables: Mapping[str, str]
) -> dict[str, str]:
    """Return formulas for NAME_x, NAME_y and NAME_z, after those that they use.

    `variables` names each joint's position. Any other joint stays at 0.
    """
    formulas: dict[str, str] = {}
    terms = [""]  # what each column of `point` multiplies; the first is the constant
    point: Array = np.array(spot.offset)[:, None]
    for number, joint in reversed(list(enumerate(model.chain(spot.link), 1))):
        if joint.kind == "floating":
            raise NslError(f"link {shown(spot.link)} floats, so read its position from a topic")
        position = _position(joint, variables)
        if not position:
            point = _moved(point, joint.motion(model.position_of(joint, {})))
        elif joint.kind == "prismatic":
            point = np.column_stack([point, joint.axis])
            terms.append(f"({position})")
        elif np.abs((across := _across(joint.axis)) @ point).max() > 10.0**-_DIGITS:
            a, b = (_sum(row, terms) for row in across @ point)
            cos, sin = f"cos({position})", f"sin({position})"
            first, second = f"{name}_u{number}", f"{name}_v{number}"
            formulas[first] = _products((a, "+", cos), (b, "-", sin))
            formulas[second] = _products((a, "+", sin), (b, "+", cos))
            point = np.column_stack([np.outer(joint.axis, joint.axis @ point), across.T])
            terms += [first, second]
        point = _moved(point, joint.origin)
    return formulas | {f"{name}_{x}": _sum(row, terms) for x, row in zip("xyz", point, strict=True)}


def _position(joint: Joint, variables: Mapping[str, str]) -> str:
    if joint.mimic and (leader := variables.get(joint.mimic.joint)):
        return _sum(np.array([joint.mimic.offset, joint.mimic.multiplier]), ["", leader])
    return variables.get(joint.name, "") if joint.has_axis else ""


def _moved(point: Array, pose: Array) -> Array:
    moved = pose[:3, :3] @ point
    moved[:, 0] += pose[:3, 3]
    return moved


def _across(axis: Array) -> Array:
    """Return two directions that make a right-handed frame with the axis."""
    first = np.cross(np.eye(3)[np.abs(axis).argmin()], axis)
    first /= np.linalg.norm(first)
    return np.array([first, np.cross(axis, first)])


def _sum(factors: Array, terms: list[str]) -> str:
    parts = []
    for factor, term in zip(factors.round(_DIGITS).tolist(), terms, strict=True):
        product = f"{abs(factor):.10g} * {term}".removesuffix(" * ").removeprefix("1 * ")
        if factor:
            parts.append(("-" if factor < 0 else "+", product))
    return _joined(parts)


def _products(*products: tuple[str, str, str]) -> str:
    return _joined([(sign, f"({a}) * {b}") for a, sign, b in products if a != "0"])


def _joined(parts: list[tuple[str, str]]) -> str:
    text = " ".join(f"{sign} {part}" for sign, part in sorted(parts, key=lambda part: part[0]))
    return text.removeprefix("+ ") or "0"
