"""What every nsl_ros program does as a process: its threads, its signals and its exit code."""

import contextlib
import io
import os
import signal
import sys
from collections.abc import Callable, Iterable

from nsl_ros import stalled_output
from nsl_ros.errors import NslError

# Whatever launches a node puts its own process id here, so that the node never outlives it.
LAUNCHER_VARIABLE = "NSL_LAUNCHER_PID"
ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# Ctrl-Z and Ctrl-\ would freeze or kill a robot's every guardian at once, with the torque on.
ROBOT_SIGNALS = (*ENDING_SIGNALS, signal.SIGTSTP, signal.SIGQUIT)
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Interruption:
    """Turns Ctrl-C and its kin into a flag, so that a second one cannot cut a save short."""

    def __init__(self, signals: Iterable[int] = ENDING_SIGNALS) -> None:
        self.heard = False
        stalled_output.watch(ROBOT_SIGNALS)
        for number in signals:
            # Under nohup a hang-up is meant to be ignored.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._hear)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, ROBOT_SIGNALS)  # a launcher holds them back

    def __call__(self) -> bool:
        return self.heard

    def _hear(self, *_: object) -> None:
        self.heard = True


def use_one_thread() -> None:
    """More only slow these small products, and would make results depend on the machine."""
    os.environ.update(ONE_THREAD)


def run_program(name: str, body: Callable[[], int | None]) -> int:
    """Return a program's exit code, after one line on standard error if it failed."""
    use_one_thread()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return body() or 0
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (NslError, OSError) as error:
        print(f"{name}: {' '.join(str(error).splitlines())}", file=sys.stderr, flush=True)
        return 1
    finally:
        with contextlib.suppress(OSError, AttributeError):  # it is None if it was closed
            sys.stdout.flush()  # while a signal can still end the wait for a reader
        # Python restores the default handlers as it shuts down; a late Ctrl-C would then kill it.
        for number in ROBOT_SIGNALS:
            if isinstance(getattr(signal.getsignal(number), "__self__", None), Interruption):
                signal.signal(number, signal.SIG_IGN)
