"""The `viewer` node: draws the plant and what the learner believes, as RViz markers."""

import contextlib
import math
import os
import sys
import threading
import time
from pathlib import Path
from typing import Any

from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from nsl_ros.errors import NslError
from nsl_ros.nodes.host import Host, run_node
from nsl_ros.nodes.markers import Markers, clearing
from nsl_ros.nodes.messages import LATCHED, RELIABLE, array_subscription
from nsl_ros.nodes.summary import RUN_TOPIC, SUMMARY_TOPIC
from nsl_ros.task import Vector
from nsl_ros.views.beliefs import Beliefs
from nsl_ros.views.board import Board
from nsl_ros.views.summary import Introduction, Summary
from nsl_ros.views.track import FRAME_RATE

# All but the moving shapes are sent this often, since RViz forgets them when it is reset.
_STILL_SECONDS = 1.0
_READING_DUTY = 0.1  # the most of its time that the reader works
_NICENESS = 5


class _Reader(threading.Thread):
    """Keeps one board's surface up to date, off the thread that draws."""

    def __init__(self, board: Board, log: Any) -> None:
        super().__init__(name="reader", daemon=True)
        self.board = board
        self.watched = threading.Event()
        self.retired = threading.Event()
        self.latest: tuple[Beliefs, bytes] | None = None
        self._log = log

    def run(self) -> None:
        board, markers, said = self.board, Markers(), ""
        rest = 0.0
        while self.watched.wait() and not self.retired.wait(rest):
            started = time.thread_time()
            try:
                beliefs = Beliefs(Path(board.run.folder), board.run.task, board.scene.plane)
                self.latest = beliefs, serialize_message(markers.array(board.landscape(beliefs)))
            except (NslError, OSError) as error:
                if str(error) != said:
                    said = str(error)
                    self._log.warning(f"no value surface: {error}")
            rest = max(_STILL_SECONDS, (time.thread_time() - started) / _READING_DUTY)

    def retire(self) -> None:
        self.retired.set()
        self.watched.set()
        if self.is_alive():
            self.join(_STILL_SECONDS)  # so that it is not inside rclpy when the process ends


class ViewerNode:
    def __init__(self, host: Host) -> None:
        node = host.node
        self._host = host
        self._reader: _Reader | None = None
        self._joint_states: Any = None
        # Each latches its own last array, so that a late RViz gets all three at once.
        self._moving, self._still, self._surface = (
            node.create_publisher(MarkerArray, "markers", LATCHED) for _ in range(3)
        )
        self._moving_markers, self._still_markers = Markers(), Markers()
        self._still_due = self._surface_due = 0.0
        self._watchers = 0
        self._must_clear, self._between_frames = True, False
        node.create_subscription(String, RUN_TOPIC, self._hear_run, LATCHED)
        array_subscription(node, SUMMARY_TOPIC, self._hear_summary)
        host.loop.every(0.5 / FRAME_RATE, self._tick, slack=0)

    def run(self) -> None:
        try:
            while not self._host.interrupted():
                self._host.loop.run_once()
        finally:
            if self._reader:
                self._reader.retire()

    def _hear_run(self, message: Any) -> None:
        try:
            run = Introduction.decode(message.data)
            board = Board(run)
        except NslError as error:
            self._host.log.warning(f"ignoring {self._host.topic(RUN_TOPIC)}: {error}")
            return
        if not run.task.lock_step:
            # A merely nice thread keeps its core for milliseconds, which costs deadlines. This
            # one, and the reader that it starts, now run only when nothing else wants to.
            with contextlib.suppress(OSError):
                os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
        node = self._host.node
        if self._reader:
            self._reader.retire()
        self._reader = _Reader(board, self._host.log)
        if run.folder:
            self._reader.start()
        self._must_clear = True
        if self._joint_states:
            node.destroy_publisher(self._joint_states)
        self._joint_states = None
        if run.joint_states and board.scene.joints:
            self._joint_states = node.create_publisher(JointState, "joint_states", RELIABLE)

    def _hear_summary(self, numbers: Vector) -> None:
        if self._reader and (summary := Summary.unpack(numbers, self._reader.board.run.task)):
            board = self._reader.board
            board.hear(summary, time.monotonic())
            if self._joint_states:
                self._publish_joints(board, summary.pose)

    def _publish_joints(self, board: Board, pose: Vector) -> None:
        joints, columns = board.scene.joints, board.scene.poses.columns
        position, velocity = (
            [pose[columns[name]] if name in columns else math.nan for name in names]
            for names in zip(*joints.values(), strict=True)
        )
        message = JointState(name=list(joints), position=position, velocity=velocity)
        message.header.stamp = self._host.node.get_clock().now().to_msg()
        self._joint_states.publish(message)

    def _tick(self) -> None:
        """Do nothing while no one watches, which leaves the processor to the learner."""
        reader, now = self._reader, time.monotonic()
        before, self._watchers = self._watchers, self._moving.get_subscription_count()
        if self._watchers > before:
            self._still_due = self._surface_due = now
        if not reader:
            return
        if not self._watchers:
            reader.watched.clear()
            return
        reader.watched.set()
        # The slow arrays go between two frames, or a short queue would lose them to the next.
        self._between_frames = not self._between_frames
        if self._must_clear:
            self._clear()
        elif self._between_frames:
            self._publish_slow(reader, now)
        else:
            self._moving.publish(self._moving_markers.array(reader.board.moving(now)))

    def _publish_slow(self, reader: _Reader, now: float) -> None:
        board, latest = reader.board, reader.latest
        if latest and (latest[0] is not board.beliefs or now >= self._surface_due):
            board.beliefs, surface = latest
            self._surface.publish(surface)
            self._still_due, self._surface_due = now, now + 2 * _STILL_SECONDS
        elif now >= self._still_due:
            self._still.publish(self._still_markers.array(board.still()))
            self._still_due = now + 1.2 * _STILL_SECONDS  # a new surface usually comes first

    def _clear(self) -> None:
        """Wipe an earlier run from RViz, and from what is latched."""
        self._must_clear = False
        self._moving_markers, self._still_markers = Markers(), Markers()
        self._still_due = 0.0
        self._surface.publish(MarkerArray())
        self._moving.publish(clearing())


def main() -> int:
    os.nice(_NICENESS)  # before any thread starts, so that they all give way to the control loop
    return run_node("viewer", lambda host: ViewerNode(host).run())


if __name__ == "__main__":
    sys.exit(main())
