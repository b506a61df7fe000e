"""The settings that NSL and its baseline share."""

import dataclasses

from nsl_ros.declare import setting
from nsl_ros.learning.rbf import HALF_HEIGHT_WIDTH

MAX_WEIGHTS = 100_000


@dataclasses.dataclass(frozen=True)
class SarsaSettings:
    temperature: float = setting(
        1.0, "T0, where the softmax temperature starts; 0 is greedy", unit="reward", low=0
    )
    step_size: float = setting(0.2, "η0, where the step size starts", above=0)
    centres: tuple[int, ...] = setting(
        (3,),
        "Centres on each input: one number for all, or one for each state and action variable. "
        f"The network may have {MAX_WEIGHTS:,} weights",
        low=1,
        high=1000,
    )
    width: float = setting(
        HALF_HEIGHT_WIDTH,
        "σ of each unit; by default neighbours cross at half height",
        unit="spacings",
        low=1e-6,
        high=100,
    )
    restart_after: int = setting(
        0, "After this episode η returns to η0 and T to T0 / 4; 0 for never", unit="episodes", low=0
    )
