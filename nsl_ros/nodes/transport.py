"""Keep Fast DDS's shared memory out of the control loop.

When a new node joins, opening its shared-memory port can hold up every `publish` in a process for
a third of a second. That stops a robot, and would delay its watchdog too. UDP has no such pause.
"""

from collections.abc import Mapping
from pathlib import Path

_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
_LOCALHOST_ONLY = "ROS_LOCALHOST_ONLY"
_PROFILES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
# Fast DDS also reads these from the working directory.
_LOCAL_PROFILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
_TRANSPORTS = "FASTDDS_BUILTIN_TRANSPORTS"
_WHEELS_RELEASE = "jazzy"  # they set no ROS_DISTRO


def without_shared_memory(middleware: str, environment: Mapping[str, str]) -> dict[str, str]:
    """Return the variables to set. They never change whom a node reaches, nor a user's choice.

    Each way of keeping to localhost adds shared memory whatever else is set. So it is turned
    off, and a profile that reaches the same peers stands in for it.
    """
    if "fastrtps" not in middleware or any(map(environment.get, (*_PROFILES, _TRANSPORTS))):
        return {}
    udp = {_TRANSPORTS: "UDPv4"}
    if environment.get("ROS_DISCOVERY_SERVER") or any(Path(x).exists() for x in _LOCAL_PROFILES):
        return udp
    release = environment.get("ROS_DISTRO") or _WHEELS_RELEASE
    localhost_only = environment.get(_LOCALHOST_ONLY) == "1"
    if release == "humble":  # which knows no range
        return {_LOCALHOST_ONLY: "", **_profile("loopback.xml")} if localhost_only else udp
    localhost = {_RANGE: "SYSTEM_DEFAULT", **_profile("localhost.xml")}
    if localhost_only and release in ("iron", "jazzy"):  # later releases ignore it
        return {_LOCALHOST_ONLY: "", **localhost}
    if environment.get(_RANGE) == "LOCALHOST" and not environment.get("ROS_STATIC_PEERS"):
        return localhost
    return udp


def _profile(name: str) -> dict[str, str]:
    return dict.fromkeys(_PROFILES, str(Path(__file__).with_name(name).resolve(strict=True)))
