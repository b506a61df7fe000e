"""Once a program is told to end, output that nobody reads must not keep it alive."""

import contextlib
import functools
import os
import select
import signal
import threading
import time

_PATIENCE_MILLISECONDS = 1000
_PAUSE_SECONDS = 0.1
# It is ignored by default, so a late one is harmless.
_NUDGE = signal.SIGURG


def watch(endings: tuple[int, ...]) -> None:
    """After any of these signals, discard standard output or error if it takes nothing for 1 s."""
    signal.signal(_NUDGE, lambda *_: None)
    # No Python handler runs while the main thread waits for a stream's lock, but this is written.
    signal.set_wakeup_fd(_start_watcher(endings), warn_on_full_buffer=False)


@functools.cache
def _start_watcher(endings: tuple[int, ...]) -> int:
    heard, wakeup = os.pipe()
    os.set_blocking(wakeup, False)

    def keep_watching() -> None:
        while os.read(heard, 1)[0] not in endings:
            pass
        while True:
            for stream in (1, 2):
                if _is_stalled(stream):
                    _discard(stream)
            time.sleep(_PAUSE_SECONDS)

    threading.Thread(target=keep_watching, name="output watch", daemon=True).start()
    return wakeup


def _is_stalled(stream: int) -> bool:
    poll = select.poll()
    poll.register(stream, select.POLLOUT)
    return not poll.poll(_PATIENCE_MILLISECONDS)


def _discard(stream: int) -> None:
    """A write that is interrupted starts again, and by then the stream leads nowhere."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    for thread in threading.enumerate():
        if thread.ident and thread.is_alive():
            with contextlib.suppress(ProcessLookupError):
                signal.pthread_kill(thread.ident, _NUDGE)
