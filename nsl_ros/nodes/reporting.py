"""How a node tells people things: its log, and /diagnostics."""

import contextlib
import os
import queue
import threading
from collections.abc import Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from nsl_ros.nodes.messages import RELIABLE

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
_FLUSH_SECONDS = 1.0


class Log:
    """ROS's log, but with the terminal's copy written by another thread.

    A terminal can block, after Ctrl-S or over a stalled ssh session, and a stop must not wait.
    """

    def __init__(self, node: Any) -> None:
        self._logger = node.get_logger()
        self._name = node.get_name()
        self._lines: queue.Queue[str] = queue.Queue(maxsize=1000)
        self._thread = threading.Thread(target=self._keep_writing, name="log", daemon=True)
        self._thread.start()

    def info(self, text: str) -> None:
        self._logger.info(text)
        self._show(f"[INFO] {self._name}: {text}\n")

    def warning(self, text: str) -> None:
        self._logger.warning(text)
        self._show(f"[WARN] {self._name}: {text}\n")

    def error(self, text: str) -> None:
        self._logger.error(text)
        self._show(f"[ERROR] {self._name}: {text}\n")

    def close(self) -> None:
        self._show("")
        self._thread.join(_FLUSH_SECONDS)

    def _show(self, line: str) -> None:
        with contextlib.suppress(queue.Full):
            self._lines.put_nowait(line)

    def _keep_writing(self) -> None:
        while line := self._lines.get():
            with contextlib.suppress(OSError):
                os.write(2, line.encode(errors="backslashreplace"))


class Diagnostics:
    def __init__(self, node: Any) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", RELIABLE)

    def publish(self, level: bytes, message: str, figures: Mapping[str, str]) -> None:
        status = DiagnosticStatus(
            level=level,
            name=self._node.get_fully_qualified_name(),
            message=message,
            hardware_id=self._node.get_namespace(),
            values=[KeyValue(key=key, value=value) for key, value in figures.items()],
        )
        array = DiagnosticArray(status=[status])
        array.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(array)
