"""The baseline's settings."""

import dataclasses

from nsl_ros.declare import setting


@dataclasses.dataclass(frozen=True)
class BaselineSettings:
    command: tuple[str, ...] = setting(
        (),
        "Your own controller, as a formula of the state for each action. It drives first, and "
        "again near a limit",
    )
    authority: float = setting(
        1.0,
        "The most by which the learner may ever change its command, as a share of the action's "
        "range. At 0 the baseline drives alone",
        low=0,
        high=1,
        resumable=True,
    )
    seconds: float = setting(
        10.0,
        "It drives alone for this long, and then to the end of that episode",
        unit="s",
        above=0,
        high=3600,
        resumable=True,
    )
    limit: str = setting(
        "",
        "A condition to keep away from, besides `failure`, `guard.when` and `stop_when`",
        resumable=True,
    )
