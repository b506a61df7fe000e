"""Fixtures that start real processes, with their ROS traffic on loopback in a domain of its own."""

import os
import uuid

import pytest
from hypothesis import HealthCheck, settings

os.environ.update(
    ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
    ROS_DOMAIN_ID=str(30 + os.getpid() % 70),
    ROS_PYTHON_CHECK_FIELDS="1",
    OPENBLAS_NUM_THREADS="1",
)
os.environ.pop("ROS_STATIC_PEERS", None)
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path / "ros_log"))


@pytest.fixture
def namespace():
    return f"/test_{uuid.uuid4().hex[:8]}"


@pytest.fixture
def start(tmp_path):
    """Start a program in the background. Whatever is left of it is killed after the test."""
    from support import Program

    programs = []

    def start(*command, **options):
        programs.append(Program(command, tmp_path / f"output_{len(programs)}", **options))
        return programs[-1]

    yield start
    for program in programs:
        program.kill()
        print(f"--- {' '.join(program.command)}\n{program.output[-3000:]}")


@pytest.fixture
def ros(namespace):
    """A real rclpy node in the test's namespace, spinning in a thread."""
    pytest.importorskip("rclpy")
    from support import Peer

    peer = Peer(namespace)
    yield peer
    peer.close()


@pytest.fixture
def nsl(capsys):
    """Run `nsl` in this process, and return its exit code and all that it printed."""
    import signal

    from nsl_ros.cli import main
    from nsl_ros.process import ROBOT_SIGNALS

    def run(*words):
        handlers = {number: signal.getsignal(number) for number in ROBOT_SIGNALS}
        try:
            code = main([str(word) for word in words])
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
        printed = capsys.readouterr()
        return code, printed.out + printed.err

    return run
