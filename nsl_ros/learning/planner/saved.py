"""Named arrays: the form in which a plan is saved, and in which it passes between processes.

docs/planner_format.md lists the names. They are a promise to old run folders, so a change to one
needs a new format and a step in `migration`.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nsl_ros.errors import NslError
from nsl_ros.learning.learner import Arrays


def named(**parts: Arrays | ArrayLike) -> dict[str, NDArray[Any]]:
    """Gather arrays under their names. A group's members are named `group.member`."""
    arrays = {}
    for name, part in parts.items():
        if isinstance(part, dict):
            arrays.update({f"{name}.{member}": array for member, array in part.items()})
        else:
            arrays[name] = np.asarray(part)
    return arrays


class Reader:
    """Takes arrays out of a group, and refuses any that does not fit. None is any length."""

    def __init__(self, arrays: Arrays, prefix: str = "") -> None:
        self._arrays, self._prefix = arrays, prefix

    def __getitem__(self, group: str) -> "Reader":
        return Reader(self._arrays, f"{self._prefix}{group}.")

    def has(self, group: str) -> bool:
        return any(name.startswith(f"{self._prefix}{group}.") for name in self._arrays)

    def floats(self, name: str, *shape: int | None) -> NDArray[Any]:
        return self._take(name, "f", shape)

    def flags(self, name: str, *shape: int | None) -> NDArray[np.bool_]:
        return self._take(name, "b", shape)

    def integers(self, name: str, *shape: int | None, low: int, high: int) -> NDArray[Any]:
        array = self._take(name, "i", shape)
        if ((array < low) | (array > high)).any():
            raise self.refusal(name, f"is not within {low} to {high}")
        return array

    def refusal(self, name: str, reason: str) -> NslError:
        return NslError(f"the saved {self._prefix}{name} {reason}")

    def _take(self, name: str, kind: str, shape: tuple[int | None, ...]) -> NDArray[Any]:
        array = self._arrays[self._prefix + name]
        fits = array.ndim == len(shape) and all(
            wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
        )
        if not fits or array.dtype.kind != kind:
            raise self.refusal(
                name,
                f"holds {array.dtype} of shape {array.shape}; "
                f"this task needs kind {kind!r} of shape {str(shape).replace('None', 'any')}",
            )
        if not np.isfinite(array).all():
            raise self.refusal(name, "is not finite")
        return array
