"""The settings that stand for others."""

import dataclasses

from nsl_ros.declare import setting

# These are spelled out when a file is loaded, so no node and no run folder holds them.
SHORTHAND = ("joints.", "links.", "target.link", "target.spread")


@dataclasses.dataclass(frozen=True)
class JointsSettings:
    """Each list has a number for each joint, or one for all."""

    names: tuple[str, ...] = setting((), "The joints, in the controller's order")
    topic: str = setting("/joint_states", "Where their positions and speeds are read")
    low: tuple[float, ...] = setting((), "Hard limits. The guard trips a little before them")
    high: tuple[float, ...] = setting((), "The same at the other end")
    home: tuple[float, ...] = setting((), "The pose that each episode starts from")
    max_speed: tuple[float, ...] = setting(
        (), "The fastest that each is asked to move. Twice that is a hard limit", above=0
    )
    max_effort: tuple[float, ...] = setting((), "For effort commands: the strongest", above=0)


@dataclasses.dataclass(frozen=True)
class LinkSettings:
    name: str = setting("", "A link of `mock.model`. Formulas get NAME_x, NAME_y and NAME_z")
    offset: tuple[float, ...] = setting(
        (0.0, 0.0, 0.0), "A point in that link's frame, in place of its origin", unit="m", length=3
    )


@dataclasses.dataclass(frozen=True)
class TargetSettings:
    link: str = setting(
        "", "One of `links`. Draw target_x, target_y and target_z: where a random pose puts it"
    )
    spread: tuple[float, ...] = setting(
        (0.5,), "In that pose, each joint is up to this share of the way to a limit", low=0, high=1
    )
    topic: str = setting(
        "", "With `episodic: false`, take the target from this PointStamped topic", resumable=True
    )
    names: tuple[str, ...] = setting(
        (), "The drawn values that a point's x, y and z replace", resumable=True
    )
    frame: str = setting(
        "world", "What points must call the frame of those values: the model's root", resumable=True
    )
    low: tuple[float, ...] = setting(
        (), "A point is moved into this box. Default: that of the drawn targets", resumable=True
    )
    high: tuple[float, ...] = setting((), "The box's other corner", resumable=True)
