"""Helpers for tests that run real programs and real rclpy."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NSL = (sys.executable, "-m", "nsl_ros")
SHORT_EPISODES = ("mountain_car", "--steps", 500, "--set", "episode_steps=30")
# Only a failing test waits this long.
PATIENCE = 60.0


def wait_for(condition, what="the condition"):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.01)
    return value


def node_command(name, namespace, *files, **parameters):
    """One node on its own. In a parameter's name, __ stands for a dot."""
    words = [
        sys.executable,
        "-m",
        f"nsl_ros.nodes.{name}",
        "--ros-args",
        "-r",
        f"__ns:={namespace}",
    ]
    for file in files:
        words += ["--params-file", file]
    for key, value in parameters.items():
        words += ["-p", f"{key.replace('__', '.')}:={value}"]
    return words


def episode_rows(folder):
    """The rows of episodes.csv so far, without its header."""
    path = Path(folder, "episodes.csv")
    return path.read_text().splitlines()[1:] if path.exists() else []


class Program:
    """A background process in a process group of its own, with its output in a file."""

    def __init__(self, command, log, **options):
        self.command = [str(word) for word in command]
        self._log = log
        with log.open("wb") as file:
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                **options,
            )

    @property
    def output(self):
        return self._log.read_text(errors="replace")

    def expect(self, text):
        wait_for(lambda: self.process.poll() is not None or text in self.output, repr(text))
        assert text in self.output

    def wait(self):
        return self.process.wait(2 * PATIENCE)

    def signal(self, number):
        self.process.send_signal(number)

    def signal_group(self, number):
        """As a terminal does for Ctrl-C."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def members(self):
        """The command line of each live process of its group, by process id."""
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                state, _, group = (entry / "stat").read_text().rpartition(")")[2].split()[:3]
                if int(group) == self.process.pid and state != "Z":
                    found[int(entry.name)] = (entry / "cmdline").read_text().split("\0")
        return found

    def node_pid(self, name):
        return next(
            pid for pid, words in self.members().items() if f"nsl_ros.nodes.{name}" in words
        )

    def kill(self):
        self.signal_group(signal.SIGKILL)
        self.process.wait()
        wait_for(lambda: not self.members(), "the killed processes to go")


class Peer:
    """An ordinary rclpy node, on an ordinary executor."""

    def __init__(self, namespace):
        import rclpy
        from rclpy.executors import SingleThreadedExecutor

        self._context = rclpy.Context()
        self._context.init(args=[])
        self.node = rclpy.create_node("peer", namespace=namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._closing = False
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def collect(self, kind, topic, qos=100):
        """Return a list that gathers a topic's messages."""
        messages = []
        self.node.create_subscription(kind, topic, lambda message: messages.append(message), qos)
        return messages

    def call(self, kind, service, **fields):
        client = self.node.create_client(kind, service)
        wait_for(client.service_is_ready, service)
        future = client.call_async(kind.Request(**fields))
        wait_for(future.done, f"the response of {service}")
        return future.result()

    def close(self):
        self._closing = True
        self._thread.join()
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.try_shutdown()

    def _spin(self):
        while not self._closing:
            self._executor.spin_once(0.05)


def kill_past_a_checkpoint(program, folder):
    """Kill it once it has saved what an episode taught it, and has recorded more since."""
    from nsl_ros import SavedRun

    def is_past():
        saved = SavedRun(folder)
        checkpoint = saved.checkpoint
        has_more = len(saved.transitions()) > checkpoint.latest.progress.steps
        return checkpoint.boundary.progress.episodes and has_more

    wait_for(lambda: episode_rows(folder) and is_past(), "a checkpoint in mid-run")
    program.kill()
    assert not SavedRun(folder).checkpoint.closed


def contents(folder):
    """All of a run that its seed decides, in a form that compares with ==."""
    from nsl_ros import SavedRun

    saved = SavedRun(folder)
    rows = saved.transitions()
    columns = [name for name in rows.dtype.names if name not in ("time", "latency")]
    return {
        "episodes": episode_rows(folder),
        **{name: hash(rows[name].tobytes()) for name in columns},
        **{name: hash(array.tobytes()) for name, array in saved.checkpoint.latest.arrays.items()},
    }
