import os
from pathlib import Path

import pytest
from support import node_command

from nsl_ros.nodes.transport import without_shared_memory

LOCALHOST = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
ONLY = {"ROS_LOCALHOST_ONLY": "1"}
UDP = {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}


@pytest.mark.parametrize(
    ("middleware", "environment", "changes"),
    [
        ("rmw_cyclonedds_cpp", LOCALHOST, {}),
        ("rmw_fastrtps_cpp", {**LOCALHOST, "FASTRTPS_DEFAULT_PROFILES_FILE": "mine.xml"}, {}),
        ("rmw_fastrtps_cpp", {"FASTDDS_BUILTIN_TRANSPORTS": "DEFAULT"}, {}),
        ("rmw_fastrtps_cpp", {}, {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}),
    ],
)
def test_a_users_own_choice_of_transport_stands(middleware, environment, changes):
    assert without_shared_memory(middleware, environment) == changes


@pytest.mark.parametrize(
    ("release", "environment", "profile"),
    [
        ("humble", LOCALHOST, ""),
        ("humble", ONLY, "loopback.xml"),
        ("humble", ONLY | LOCALHOST, "loopback.xml"),
        ("jazzy", ONLY | {"ROS_STATIC_PEERS": "127.0.0.2"}, "localhost.xml"),
        ("jazzy", LOCALHOST | {"ROS_STATIC_PEERS": "127.0.0.2"}, ""),
        ("jazzy", ONLY | {"ROS_DISCOVERY_SERVER": "127.0.0.1"}, ""),
        ("jazzy", {"ROS_LOCALHOST_ONLY": "0"}, ""),
        ("kilted", ONLY, ""),
        ("kilted", LOCALHOST, "localhost.xml"),
    ],
)
def test_a_profile_stands_in_only_for_what_the_release_would_do(release, environment, profile):
    changes = without_shared_memory("rmw_fastrtps_cpp", {**environment, "ROS_DISTRO": release})
    if profile:
        assert Path(changes["FASTRTPS_DEFAULT_PROFILES_FILE"]).name == profile
        assert not (environment | changes).get("ROS_LOCALHOST_ONLY")
    else:
        assert changes == UDP


def test_localhost_stays_in_force_where_another_profile_could_replace_ours():
    Path("DEFAULT_FASTRTPS_PROFILES.xml").touch()
    assert without_shared_memory("rmw_fastrtps_cpp", ONLY | LOCALHOST) == UDP


@pytest.mark.parametrize("added", [{}, ONLY])
def test_a_node_on_localhost_maps_no_port_and_joins_no_multicast_group(start, namespace, added):
    rclpy = pytest.importorskip("rclpy")
    if "fastrtps" not in rclpy.get_rmw_implementation_identifier():
        pytest.skip("needs Fast DDS")
    plant = start(*node_command("plant", namespace, plant="acrobot"), env=os.environ | added)
    plant.expect("waiting for an answer")
    process = Path("/proc", str(plant.process.pid))
    assert "fastrtps_port" not in (process / "maps").read_text()
    sockets = {str(link.readlink()) for link in (process / "fd").iterdir()}
    rows = [line.split() for line in (process / "net/udp").read_text().splitlines()[1:]]
    ports = [int(row[1].split(":")[1], 16) for row in rows if f"socket:[{row[9]}]" in sockets]
    assert ports
    if os.environ.get("ROS_DISTRO") != "humble":  # which multicasts, on loopback alone
        assert 7400 + 250 * int(os.environ["ROS_DOMAIN_ID"]) not in ports  # discovery by multicast
