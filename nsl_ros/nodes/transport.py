"""Keep Fast DDS's shared memory out of the control loop.

When a new node joins, opening its shared-memory port can hold up every `publish` in a process for
a third of a second. That stops a robot, and would delay its watchdog too. UDP has no such pause.
"""

from collections.abc import Mapping
from pathlib import Path

_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
_PROFILES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_TRANSPORTS = "FASTDDS_BUILTIN_TRANSPORTS"
_DISCOVERY = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER")


def without_shared_memory(middleware: str, environment: Mapping[str, str]) -> dict[str, str]:
    """Return the variables to set. They never change whom a node reaches, nor a user's choice."""
    if "fastrtps" not in middleware or any(map(environment.get, (*_PROFILES, _TRANSPORTS))):
        return {}
    if environment.get(_RANGE) != "LOCALHOST" or any(map(environment.get, _DISCOVERY)):
        return {_TRANSPORTS: "UDPv4"}
    # This range adds shared memory whatever else is set, so a profile has to stand in for it.
    profile = Path(__file__).with_name("localhost.xml").resolve(strict=True)
    return {_RANGE: "SYSTEM_DEFAULT", **dict.fromkeys(_PROFILES, str(profile))}
