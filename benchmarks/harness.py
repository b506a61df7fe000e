"""What the benchmarks share: a scratch folder, and the tests' way of running real programs."""

import contextlib
import itertools
import os
import sys
import tempfile
import uuid
from pathlib import Path

os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", OPENBLAS_NUM_THREADS="1")
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))

from support import NSL, ROOT, Peer, Program, wait_for

__all__ = ["NSL", "ROOT", "Peer", "wait_for"]

_numbers = itertools.count()


@contextlib.contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            yield
        finally:
            os.chdir(ROOT)


def fresh_name():
    """Serves as a namespace and as a run folder."""
    return f"bench_{uuid.uuid4().hex[:8]}"


@contextlib.contextmanager
def running(*command):
    program = Program(command, Path(f"output_{next(_numbers)}"))
    try:
        yield program
    except Exception:
        print(program.output[-3000:], file=sys.stderr)
        raise
    finally:
        program.kill()


def nsl_nodes(command, *words, prefix=()):
    """Return a name, and a context in which `nsl` runs with it as its namespace and folder."""
    name = fresh_name()
    return name, running(*prefix, *NSL, command, *words, "--namespace", name, "--out", name)


def settings(**values):
    """In a name, __ stands for a dot."""
    return [w for key, x in values.items() for w in ("--set", f"{key.replace('__', '.')}={x}")]


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def resident_megabytes(pid):
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def transitions(folder):
    """The rows so far; none until the run has started."""
    from nsl_ros import SavedRun

    return SavedRun(folder).transitions() if Path(folder, "episodes.csv").exists() else []
