"""The result of a replan, and how it is saved as named arrays and checked on its return."""

import dataclasses
import typing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nsl_ros.errors import NslError
from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.actions import action_features
from nsl_ros.learning.planner.coordinates import MAX_VARIABLES
from nsl_ros.learning.planner.grid import Grid, Table
from nsl_ros.learning.planner.memory import Mask
from nsl_ros.learning.planner.model import Model
from nsl_ros.learning.planner.network import Network
from nsl_ros.task import Array, Task


@dataclasses.dataclass(frozen=True)
class Plan:
    model: Model
    grid: Grid
    actions: Array  # those that were compared at each node
    best: NDArray[np.int16]  # the row of `actions` that is best at each node
    values: Table
    curious_values: Table  # with a bonus for the unknown
    curious_share: Array  # of the episodes, which should follow `curious_values`
    searching: Mask  # for anything that pays
    discount: Array


def flatten(record: Any, prefix: str) -> dict[str, NDArray[Any]]:
    """Name each array in nested dataclasses by its path."""
    if not dataclasses.is_dataclass(record):
        return {prefix: np.asarray(record)}
    return {
        name: array
        for field in dataclasses.fields(record)
        for name, array in flatten(getattr(record, field.name), f"{prefix}.{field.name}").items()
    }


def read_plan(arrays: Arrays, prefix: str, task: Task) -> Plan:
    """Undo `flatten`, and refuse a plan that does not fit the task or itself."""
    plan: Plan = _unflatten(Plan, arrays, prefix)
    coordinates, grid = plan.model.coordinates, plan.grid
    if not 1 <= coordinates.column.size <= MAX_VARIABLES:
        raise NslError(f"the saved plan has {coordinates.column.size} state variables")
    for name, (kind, shape) in _layout(plan, task).items():
        expect(arrays, f"{prefix}.{name}", kind, shape)
    for name, numbers, low, high in (
        ("model.coordinates.column", coordinates.column, 0, len(task.state) - 1),
        ("model.coordinates.sine", coordinates.sine, -1, len(task.state) - 1),
        ("grid.counts", grid.counts, 2, grid.knots.size),
        ("best", plan.best, 0, len(plan.actions) - 1),
    ):
        if not low <= numbers.min() <= numbers.max() <= high:
            raise NslError(f"the saved {prefix}.{name} is not within {low} to {high}")
    return plan


def expect(arrays: Arrays, name: str, kind: str, shape: tuple[int, ...]) -> NDArray[Any]:
    """Return an array that must be finite, of this numpy kind and of this shape."""
    array = arrays[name]
    if array.shape != shape or array.dtype.kind != kind:
        raise NslError(
            f"the saved {name} holds {array.dtype} of shape {array.shape}; "
            f"this task needs kind {kind!r} of shape {shape}"
        )
    if not np.isfinite(array).all():
        raise NslError(f"the saved {name} is not finite")
    return array


def length(array: NDArray[Any]) -> int:
    return len(array) if array.ndim else 0


def _unflatten(kind: Any, arrays: Arrays, prefix: str) -> Any:
    if not (isinstance(kind, type) and dataclasses.is_dataclass(kind)):
        return arrays[prefix]
    fields = typing.get_type_hints(kind).items()
    return kind(**{name: _unflatten(inner, arrays, f"{prefix}.{name}") for name, inner in fields})


def _layout(plan: Plan, task: Task) -> dict[str, tuple[str, tuple[int, ...]]]:
    model, counts = plan.model, plan.grid.counts
    variables = model.coordinates.column.size
    features = variables + int(np.count_nonzero(model.coordinates.angle))
    nodes = int(counts.prod(dtype=float))
    layout: dict[str, tuple[str, tuple[int, ...]]] = {
        "model.coordinates.column": ("i", (variables,)),
        "model.coordinates.sine": ("i", (variables,)),
        "model.coordinates.angle": ("b", (variables,)),
        "model.coordinates.gain": ("f", (variables,)),
        "model.coordinates.centre": ("f", (variables,)),
        "model.coordinates.radius": ("f", (variables,)),
        "model.limits": ("f", (2, variables)),
        "model.stops": ("b", (2, variables, variables)),
        "model.reward_range": ("f", (2,)),
        "model.squared": ("b", ()),
        "model.noise": ("f", (variables,)),
        "model.delay": ("f", (2,)),
        "grid.counts": ("i", (variables,)),
        "grid.knots": ("f", (int(counts.sum()),)),
        "grid.angle": ("b", (variables,)),
        "actions": ("f", (length(plan.actions), len(task.action))),
        "best": ("i", (nodes,)),
        "values": ("f", (nodes,)),
        "curious_values": ("f", (nodes,)),
        "curious_share": ("f", ()),
        "searching": ("b", ()),
        "discount": ("f", ()),
    }
    with_action = features + action_features(task, np.array([task.rest])).shape[1]

    def inputs_of(network: Network) -> int:
        return with_action if length(network.trend) > features else features

    for name, network, inputs, outputs in (
        ("motion", model.motion, with_action, variables + 1),
        ("ends", model.ends, inputs_of(model.ends), 4 if model.ends.bias.size > 2 else 2),
        ("fines", model.fines, inputs_of(model.fines), 2),
    ):
        units = length(network.centres)
        shapes = (units, inputs), (units, inputs), (units, outputs), (inputs, outputs), (outputs,)
        for field, shape in zip(dataclasses.fields(network), shapes, strict=True):
            layout[f"model.{name}.{field.name}"] = "f", shape
    return layout
