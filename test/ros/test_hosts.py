"""Two hosts: network namespaces joined by a link that loses packets and can be cut."""

import os
import shutil
import subprocess
import time
import uuid
from pathlib import Path

import pytest
from support import NSL, contents, episode_rows, node_command, wait_for

pytest.importorskip("rclpy")

# Each host has no link but the one to the other. Shared memory would go around it.
ENVIRONMENT = {
    **os.environ,
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
    "ROS_LOCALHOST_ONLY": "0",
    "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4",
}


class Network:
    def __init__(self, start):
        self.hosts = [f"nsl_{uuid.uuid4().hex[:8]}" for _ in range(2)]
        self._start = start

    def connect(self):
        first, second = self.hosts
        run(f"ip link add wire netns {first} type veth peer name wire netns {second}")
        for number, host in enumerate(self.hosts, 1):
            run(f"ip -n {host} address add 192.0.2.{number}/24 dev wire")
            run(f"ip -n {host} link set lo up")
            run(f"ip -n {host} link set wire up")
            run(f"ip -n {host} route add 224.0.0.0/4 dev wire")
        self.lose(5)

    def lose(self, percent):
        for number, host in enumerate(self.hosts):
            rules = f"""flush ruleset
                table ip faults {{ chain incoming {{
                    type filter hook input priority 0
                    ip saddr 192.0.2.{2 - number} numgen random mod 100 <= {percent - 1} drop
                }}
                }}"""
            run(f"ip netns exec {host} nft -f -", input=rules.encode())

    def start(self, host, *command):
        return self._start("ip", "netns", "exec", self.hosts[host], *command, env=ENVIRONMENT)


def run(command, **options):
    subprocess.run(command.split(), check=True, capture_output=True, **options)


@pytest.fixture
def network(start):
    if not (shutil.which("ip") and shutil.which("nft")):
        pytest.skip("needs iproute2 and nftables")
    network = Network(start)
    try:
        for host in network.hosts:
            run(f"ip netns add {host}")
    except subprocess.CalledProcessError:
        pytest.skip("needs the privilege to make network namespaces")
    try:
        network.connect()
        yield network
    finally:
        for host in network.hosts:
            run(f"ip netns delete {host}")


def test_loss_a_cut_and_a_rival_leave_a_lock_step_run_unchanged(network, namespace, nsl):
    network.start(0, *node_command("plant", namespace, plant="acrobot", speed=50))
    task = ("acrobot", "--episodes", 12)
    controller = network.start(
        1, *NSL, "controller", *task, "--namespace", namespace, "--out", "run"
    )
    wait_for(lambda: episode_rows("run"))
    rival = network.start(1, *node_command("plant", namespace, plant="mountain_car"))
    assert rival.wait() == 1
    assert "another plant is already running" in rival.output
    network.lose(100)
    time.sleep(5)
    assert controller.process.poll() is None
    network.lose(5)
    assert controller.wait() == 0
    nsl("train", *task, "--out", "alone")
    assert contents("run") == contents("alone")


def test_a_robot_stops_when_its_controller_is_cut_off(network, namespace):
    robot = (*NSL, "robot", "pendulum_robot", "--namespace", namespace, "--learner", "nsl")
    robot += ("--set", "safety.timeout=1.5", "--set", "episode_steps=20", "--mock")
    on_board = network.start(0, *robot, "--arm", "--only", "bridge,watchdog")
    network.start(1, *robot, "--only", "controller", "--out", "run")
    wait_for(lambda: episode_rows("run"))
    assert "stopped" not in on_board.output
    network.lose(100)
    on_board.expect("the last 5 s are in")
    (saved,) = Path("run/faults").glob("*.csv")
    _, phase, _, _, torque, cause = saved.read_text().splitlines()[-1].split(",")
    assert (phase, torque) == ("stopped", "0.0")
    assert "the controller" in cause
