"""How a flat row of numbers is laid out as a Gymnasium observation or action.

Gymnasium's own `flatten` will not do: it makes choices one-hot, and a policy needs numpy alone.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from nsl_ros.errors import shown


class ArrayForm(NamedTuple):
    """An array of one type. No shape means a scalar."""

    dtype: str
    shape: tuple[int, ...] | None

    @property
    def size(self) -> int:
        return math.prod(self.shape or ())

    def pack(self, numbers: Sequence[float]) -> Any:
        array = np.array(numbers, dtype=self.dtype)
        return array[0] if self.shape is None else array.reshape(self.shape)


class GroupForm(NamedTuple):
    """A dict of forms, or without keys, a tuple of them."""

    parts: tuple["Form", ...]
    keys: tuple[str, ...] | None = None

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    def pack(self, numbers: Sequence[float]) -> Any:
        rest = iter(numbers)
        values = tuple(part.pack(tuple(itertools.islice(rest, part.size))) for part in self.parts)
        return values if self.keys is None else dict(zip(self.keys, values, strict=True))


Form = ArrayForm | GroupForm


def flatten(value: Any, form: Form | None = None) -> tuple[float, ...]:
    """Return the numbers of a value that is in this form, or flat already.

    Raises ValueError or TypeError if it is neither.
    """
    if isinstance(form, GroupForm) and (members := _members(value, form)) is not None:
        return tuple(itertools.chain.from_iterable(map(flatten, members, form.parts)))
    numbers = tuple(np.asarray(value, dtype=float).ravel().tolist())
    if form and len(numbers) != form.size:
        raise ValueError(f"{shown(list(numbers))} has length {len(numbers)}, not {form.size}")
    return numbers


def _members(value: Any, form: GroupForm) -> Sequence[Any] | None:
    if form.keys is None:
        return value if isinstance(value, tuple | list) and len(value) == len(form.parts) else None
    if not isinstance(value, Mapping):
        return None
    if missing := [key for key in form.keys if key not in value]:
        raise ValueError(f"it lacks {shown(missing[0])}")
    return [value[key] for key in form.keys]
