"""How a setting is declared, once, as a field of a frozen dataclass.

The field's annotation is its type. Checks, ROS parameters and the reference page derive from it.
"""

import dataclasses
import math
from typing import Any


@dataclasses.dataclass(frozen=True)
class Rule:
    """What a setting means and which values it takes. Ranges apply to each item of a list."""

    description: str
    unit: str = ""
    low: float = -math.inf
    high: float = math.inf
    above: float = -math.inf
    choices: tuple[str, ...] = ()
    infinity: str = ""  # the word for infinity, where that is allowed
    length: int = 0  # of a list; 0 for any
    nodes: tuple[str, ...] = ()  # who reads it; by default, whoever reads its section
    live: bool = False  # `ros2 param set` may change it
    resumable: bool = False  # it may change at `--resume`; a section's holds for all in it
    flat: bool = False  # a section whose own name is left out of its settings' names


def setting(default: Any, description: str, **rule: Any) -> Any:
    """Declare a value. A default of None means that it is unset."""
    return dataclasses.field(default=default, metadata={"rule": Rule(description, **rule)})


def section(kind: type, description: str, **rule: Any) -> Any:
    """Declare nested settings, or with `dict` a group whose members the user names."""
    return dataclasses.field(default_factory=kind, metadata={"rule": Rule(description, **rule)})
