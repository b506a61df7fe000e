import os
from pathlib import Path

import pytest
from support import node_command

from nsl_ros.nodes.transport import without_shared_memory

LOCALHOST = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}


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


def test_a_node_on_localhost_maps_no_port_and_joins_no_multicast_group(start, namespace):
    rclpy = pytest.importorskip("rclpy")
    if "fastrtps" not in rclpy.get_rmw_implementation_identifier():
        pytest.skip("needs Fast DDS")
    plant = start(*node_command("plant", namespace, plant="acrobot"))
    plant.expect("waiting for an answer")
    process = Path("/proc", str(plant.process.pid))
    assert "fastrtps_port" not in (process / "maps").read_text()
    sockets = {str(link.readlink()) for link in (process / "fd").iterdir()}
    rows = [line.split() for line in (process / "net/udp").read_text().splitlines()[1:]]
    ports = [int(row[1].split(":")[1], 16) for row in rows if f"socket:[{row[9]}]" in sockets]
    assert ports
    assert 7400 + 250 * int(os.environ["ROS_DOMAIN_ID"]) not in ports  # discovery by multicast
