"""Gymnasium's spaces as a task's named variables."""

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from nsl_ros.errors import NslError, shown
from nsl_ros.form import ArrayForm, Form, GroupForm, flatten
from nsl_ros.plants.gym_settings import GymSettings
from nsl_ros.task import MAX_STATE_VARIABLES, Action, Variable

_ARRAYS = (spaces.Box, spaces.MultiDiscrete, spaces.MultiBinary)


class _Number(NamedTuple):
    """One number of a space."""

    name: str
    low: float
    high: float
    whole: bool
    is_label: bool  # its values have no order


def describe_state(space: Any) -> tuple[tuple[Variable, ...], Form]:
    if isinstance(space, spaces.Discrete):
        raise NslError("its observation is one Discrete label, and the learners need quantities")
    form = _form(space)
    if form.size > MAX_STATE_VARIABLES:
        raise NslError(
            f"it has {form.size} numbers in an observation; the limit is {MAX_STATE_VARIABLES}"
        )
    return tuple(Variable(x.name, x.low, x.high) for x in _numbers(space, "obs")), form


def describe_actions(space: Any, settings: GymSettings) -> tuple[tuple[Action, ...], Form]:
    form = _form(space)
    numbers = list(_numbers(space, "action"))
    count = sum(not number.is_label for number in numbers)
    lows = _each("gym.action_low", settings.action_low or (-math.inf,), count)
    highs = _each("gym.action_high", settings.action_high or (math.inf,), count)
    actions = (_action(x if x.is_label else _narrowed(x, next(lows), next(highs))) for x in numbers)
    return tuple(actions), form


def _each(name: str, values: tuple[float, ...], count: int) -> Iterator[float]:
    if len(values) not in (1, count):
        raise NslError(f"{name} has {len(values)} numbers; give one, or one for each of {count}")
    return iter(values * count if len(values) == 1 else values)


def _narrowed(number: _Number, low: float, high: float) -> _Number:
    low, high = max(low, number.low), min(high, number.high)
    if low > high:
        raise NslError(
            f"gym.action_low and gym.action_high leave {number.name} no value "
            f"between {number.low:g} and {number.high:g}"
        )
    if not Variable(number.name, low, high).span and low != high:
        raise NslError(
            f"{number.name} has no bounds; give them, as in "
            "--set gym.action_low=-1 --set gym.action_high=1"
        )
    return number._replace(low=low, high=high)


def _action(number: _Number) -> Action:
    if not number.whole:
        return Action(number.name, number.low, number.high)
    values = range(math.ceil(number.low), math.floor(number.high) + 1)
    return Action.among(number.name, values, ordered=not number.is_label)


def _form(space: Any) -> Form:
    if isinstance(space, spaces.Dict):
        keys = tuple(space.spaces)
        if not all(isinstance(key, str) for key in keys):
            raise NslError(f"the keys of a Dict space must be text, not {shown(keys)}")
        return GroupForm(tuple(map(_form, space.spaces.values())), keys)
    if isinstance(space, spaces.Tuple):
        return GroupForm(tuple(map(_form, space.spaces)))
    if isinstance(space, spaces.Discrete):
        return ArrayForm(str(space.dtype), None)
    if isinstance(space, _ARRAYS):
        return ArrayForm(str(space.dtype), tuple(map(int, space.shape)))
    raise NslError(
        f"it has a {type(space).__name__} space; use Box, Discrete, MultiDiscrete or MultiBinary, "
        "or a Dict or Tuple of them"
    )


def _numbers(space: Any, stem: str, path: tuple[str, ...] = ()) -> Iterator[_Number]:
    """Yield a space's numbers in the order of its form. `path` holds the keys that lead to it."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        for key, part in parts:
            yield from _numbers(part, stem, (*path, str(key)))
        return
    is_box = isinstance(space, spaces.Box)
    whole = not np.issubdtype(space.dtype, np.floating)
    lows, highs = map(flatten, _bounds(space))
    alone = len(lows) == 1 and (path or isinstance(space, spaces.Discrete))
    for i, (low, high) in enumerate(zip(lows, highs, strict=True)):
        # A name must suit a setting such as `bounds.NAME`.
        name = re.sub(r"\W", "_", "_".join(path if alone else (*path, str(i))), flags=re.ASCII)
        name = name if name.isidentifier() else stem + name
        yield _Number(name, low, high, whole, not is_box)


def _bounds(space: Any) -> tuple[Any, Any]:
    if isinstance(space, spaces.Box):
        # A Box of whole numbers writes "no bound" as the end of its type's range.
        return (
            np.where(space.bounded_below, space.low, -np.inf),
            np.where(space.bounded_above, space.high, np.inf),
        )
    if isinstance(space, spaces.MultiBinary):
        return np.zeros(space.shape), np.ones(space.shape)
    count = space.n if isinstance(space, spaces.Discrete) else space.nvec
    return space.start, space.start + count - 1
