"""What a Gymnasium environment cannot say for itself."""

import ast
import dataclasses

from nsl_ros.declare import setting
from nsl_ros.errors import NslError, shown

_WORDS = {"true": True, "false": False, "null": None}


@dataclasses.dataclass(frozen=True)
class GymSettings:
    arguments: tuple[str, ...] = setting((), "NAME=VALUE for each argument of the environment")
    # A resumed run is still refused if its period would change.
    period: float | None = setting(
        None,
        "The length of a step. Default: the environment's `dt`, `tau` or frame time, or 0.02",
        unit="s",
        above=0,
        resumable=True,
    )
    action_low: tuple[float, ...] = setting(
        (), "Narrows the Box actions from below: one number for all, or one for each"
    )
    action_high: tuple[float, ...] = setting((), "Narrows them from above, in the same way")
    ends: str = setting(
        "",
        "What every end is, unless `is_success` says. Default: judged by the rewards",
        choices=("", "goal", "failure", "ended"),
    )

    def keywords(self) -> dict[str, object]:
        """Return the arguments, each as a Python literal if it is one, and else as text."""
        keywords: dict[str, object] = {}
        for argument in self.arguments:
            name, equals, text = (part.strip() for part in argument.partition("="))
            if not (equals and name.isidentifier()):
                raise NslError(f"each of gym.arguments must be NAME=VALUE, not {shown(argument)}")
            if name in keywords:
                raise NslError(f"gym.arguments gives {name} twice")
            try:
                keywords[name] = ast.literal_eval(text)
            except (ValueError, TypeError, SyntaxError):
                keywords[name] = _WORDS.get(text.lower(), text)
        return keywords
