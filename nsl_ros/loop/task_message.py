"""The JSON on the `task` topic."""

import dataclasses
import json
import math
from typing import Any

import numpy as np

from nsl_ros.errors import NslError, shown, suggest
from nsl_ros.form import ArrayForm, Form, GroupForm
from nsl_ros.task import Action, Task, Variable

MAX_BYTES = 256 * 1024
MAX_SIGNALS = 128


def encode_task(task: Task) -> str:
    """Describe a task, leaving out whatever has its default."""
    optional = {
        "name": task.name,
        "instance": task.instance,
        "replayable": task.replayable,
        "simulated": task.simulated,
        "state_form": task.state_form and _encode_form(task.state_form),
        "action_form": task.action_form and _encode_form(task.action_form),
        "signals": task.signals,
        "formulas": dict(task.formulas),
    }
    return json.dumps(
        {
            "period": task.period,
            "state": [_encode_variable(variable) for variable in task.state],
            "action": [_encode_action(action) for action in task.action],
            "lock_step": task.lock_step,
            **{key: value for key, value in optional.items() if value},
        }
    )


def decode_task(text: str) -> Task:
    """Read a task. Unknown keys are ignored, unless they look like a misspelling."""
    try:
        if len(text) > MAX_BYTES:
            raise NslError(f"it has {len(text):,} characters; the limit is {MAX_BYTES:,}")
        return _decode(_Fields(json.loads(text), "it"))
    except RecursionError:
        raise NslError("bad task description: it is nested too deeply") from None
    except (NslError, ValueError, OverflowError) as error:
        raise NslError(f"bad task description: {error}") from None


def _encode_variable(variable: Variable) -> dict[str, object]:
    bounds = {"low": variable.low, "high": variable.high}
    return {
        "name": variable.name,
        **{key: value for key, value in bounds.items() if math.isfinite(value)},
        **({"angle": True} if variable.angle else {}),
    }


def _encode_action(action: Action) -> dict[str, object]:
    rate = action.max_rate if math.isfinite(action.max_rate) else 0.0
    optional = {"max_rate": rate, "safe": action.safe, "position": action.position}
    common = {"name": action.name, **{key: value for key, value in optional.items() if value}}
    if not action.values:
        return {**common, "low": action.low, "high": action.high}
    return {**common, "values": action.values, **({} if action.ordered else {"ordered": False})}


def _encode_form(form: Form) -> dict[str, object]:
    if isinstance(form, ArrayForm):
        return form._asdict()
    return {"parts": [_encode_form(part) for part in form.parts], "keys": form.keys}


_REQUIRED: Any = object()
_KINDS = {float: "a number", str: "text", bool: "true or false", list: "a list", dict: "an object"}


def _checked(value: Any, kind: type, what: str) -> Any:
    if kind is float and type(value) is int:
        return float(value)
    if type(value) is not kind:
        raise NslError(f"{what} must be {_KINDS[kind]}, not {shown(value)}")
    return value


class _Fields:
    """A JSON object whose values are read by type."""

    def __init__(self, value: Any, what: str) -> None:
        self._values: dict[str, Any] = _checked(value, dict, what)
        self._what = what

    def get(self, key: str, kind: type, default: Any = _REQUIRED) -> Any:
        if self._values.get(key) is not None:
            return _checked(self._values[key], kind, f'"{key}"')
        for other in self._values:
            if other != key and other.lower().replace("_", "") == key.replace("_", ""):
                raise NslError(f"{shown(other)} is not a key; {suggest(other, [key])}")
        if default is _REQUIRED:
            raise NslError(f'{self._what} has no "{key}"')
        return default

    def items(self, key: str, kind: type, default: Any = _REQUIRED) -> tuple[Any, ...]:
        return tuple(_checked(x, kind, f'each of "{key}"') for x in self.get(key, list, default))


def _decode(fields: _Fields) -> Task:
    signals = fields.items("signals", str, [])
    if len(signals) > MAX_SIGNALS:
        raise NslError(f"it has {len(signals)} signals; the limit is {MAX_SIGNALS}")
    formulas = fields.get("formulas", dict, {})
    action = tuple(_action(_Fields(x, "an action")) for x in fields.items("action", dict))
    state = tuple(_variable(_Fields(x, "a state")) for x in fields.items("state", dict))
    return Task(
        period=fields.get("period", float),
        state=state,
        action=action,
        name=fields.get("name", str, ""),
        instance=_instance(fields),
        lock_step=fields.get("lock_step", bool, True),
        replayable=fields.get("replayable", bool, False),
        simulated=fields.get("simulated", bool, False),
        state_form=_whole_form(fields, "state_form", len(state)),
        action_form=_whole_form(fields, "action_form", len(action)),
        signals=signals,
        formulas={name: _checked(text, str, "a formula") for name, text in formulas.items()},
    )


def _instance(fields: _Fields) -> str:
    """Only a change matters, so a process id or a start time serves as well as text."""
    try:
        return str(fields.get("instance", str, ""))
    except NslError:
        return repr(fields.get("instance", float))


def _variable(fields: _Fields) -> Variable:
    return Variable(
        fields.get("name", str),
        fields.get("low", float, -math.inf),
        fields.get("high", float, math.inf),
        fields.get("angle", bool, False),
    )


def _action(fields: _Fields) -> Action:
    name = fields.get("name", str)
    if fields.get("values", list, None) is not None:
        ordered = fields.get("ordered", bool, True)
        action = Action.among(name, fields.items("values", float), ordered)
    else:
        action = Action(name, fields.get("low", float), fields.get("high", float))
    return dataclasses.replace(
        action,
        max_rate=fields.get("max_rate", float, math.inf),
        safe=fields.get("safe", float, 0.0),
        position=fields.get("position", str, ""),
    )


def _whole_form(fields: _Fields, key: str, size: int) -> Form | None:
    if not (description := fields.get(key, dict, None)):
        return None
    form = _form(_Fields(description, f'"{key}"'))
    if form.size != size:
        raise NslError(f'"{key}" holds {form.size} numbers, not {size}')
    return form


def _form(fields: _Fields) -> Form:
    if fields.get("parts", list, None) is not None:
        parts = tuple(_form(_Fields(x, "a part")) for x in fields.items("parts", dict))
        keys = None if fields.get("keys", list, None) is None else fields.items("keys", str)
        if keys is not None and not len(parts) == len(keys) == len(set(keys)):
            raise NslError(f"{len(parts)} parts need a key each, not {shown(keys)}")
        return GroupForm(parts, keys)
    dtype = fields.get("dtype", str)
    if not issubclass(np.sctypeDict.get(dtype, object), np.integer | np.floating | np.bool_):
        raise NslError(f"{shown(dtype)} is not a type of number")
    if fields.get("shape", list, None) is None:
        return ArrayForm(dtype, None)
    shape = tuple(map(int, fields.items("shape", float)))
    if min(shape, default=0) < 0:
        raise NslError(f"{shown(shape)} is not a shape")
    return ArrayForm(dtype, shape)
