"""A sweep's runs on a Dask cluster. Folders travel with the tasks, so no disk need be shared."""

import asyncio
import contextlib
import importlib
import logging
import os
import pickle
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import Any

import nsl_ros
from nsl_ros.errors import NslError, shown
from nsl_ros.runs.checkpoint import CHECKPOINT
from nsl_ros.runs.folder import replacing
from nsl_ros.studies.output import is_occupied
from nsl_ros.studies.sweep_run import Job, run_job
from nsl_ros.studies.workers import DIED, POLL_SECONDS, Failure, follow_parent, unwinding

CONNECT_SECONDS = 10
# This many runs for each worker thread are under way at once: enough to keep all busy, and few
# enough that finished folders never pile up in the cluster's memory.
_AHEAD = 2
_GRACE_SECONDS = 5.0  # for a cancelled run to close its plant
# The thread count must be set before numpy loads.
_START = (
    "import sys; from nsl_ros.process import use_one_thread; use_one_thread(); "
    f"from {__name__} import answer_letter; answer_letter(*sys.argv[1:])"
)

Files = dict[str, bytes]


def connect(address: str) -> Any:
    """Return a client, which is also a context that closes it."""
    try:
        from distributed import Client
        from distributed.comm import resolve_address
    except ImportError:
        raise NslError("--dask needs Dask: pip install 'dask[distributed]'") from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # a failure gets one line
    try:
        resolve_address(address)  # a client that chokes on an address cannot be closed
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise NslError(f"no Dask scheduler answers at {shown(address)}: {error}") from None


def on_cluster(
    client: Any, jobs: Sequence[Job], interrupted: Callable[[], bool] = bool
) -> Generator[tuple[Job, Failure | None], None, None]:
    """Yield each job once its folder has come home."""
    waiting = list(reversed(jobs))
    busy: dict[Any, Job] = {}
    if waiting and not client.nthreads():
        print("The cluster has no worker yet; waiting for one.", flush=True)
    while waiting or busy:
        if interrupted():
            raise KeyboardInterrupt
        try:
            threads = max(1, sum(client.nthreads().values()))
            while waiting and len(busy) < _AHEAD * threads:
                job = waiting.pop()
                parcel = _parcel(job, _read(job.folder))
                busy[client.submit(parcel, key=f"nsl-{uuid.uuid4().hex}")] = job
        except Exception:
            if client.status == "running":
                raise
        if client.status != "running":
            raise NslError("the Dask scheduler has gone; go on with --resume")
        done = [future for future in busy if future.done()]
        for future in done:
            job = busy.pop(future)
            yield job, _bring_home(future, job.folder)
        if not done:
            time.sleep(POLL_SECONDS)


def _parcel(job: Job, files: Files) -> Callable[[], tuple[Files, str]]:
    """Wrap a job so that a scheduler can unpickle it without having this package."""
    version, contents = nsl_ros.__version__, pickle.dumps((_run_away, job, files))

    def open_and_run() -> tuple[Files, str]:
        installed = importlib.import_module("nsl_ros").__version__
        if installed != version:
            return {}, f"its worker has nsl_ros {installed}, not {version}"
        function, *arguments = pickle.loads(contents)
        answer: tuple[Files, str] = function(*arguments)
        return answer

    return open_and_run


def _run_away(job: Job, files: Files) -> tuple[Files, str]:
    """On a worker: run in a scratch folder, and return its files and any failure's cause.

    The run gets a process of its own. The worker's numpy may use several threads, which would
    change the planner's rounding, and Dask can neither stop a thread nor survive its crash.
    """
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    with tempfile.TemporaryDirectory(prefix="nsl-") as scratch:
        folder, letter = Path(scratch, "run"), Path(scratch, "letter")
        _write(folder, files)
        letter.write_bytes(pickle.dumps(job._replace(folder=folder)))
        command = [sys.executable, "-c", _START, str(letter), str(os.getpid())]
        imports = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        with subprocess.Popen(command, env=os.environ | imports) as process:
            while process.poll() is None:
                if task.state == "cancelled":
                    process.terminate()
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        process.wait(_GRACE_SECONDS)
                    process.kill()
                time.sleep(POLL_SECONDS)
        return _read(folder), DIED if process.returncode else pickle.loads(letter.read_bytes())


def answer_letter(letter: str, worker: str) -> None:
    """Run the job in a file, and leave the cause of any failure in its place."""
    follow_parent(int(worker))
    cause = ""
    try:
        unwinding(run_job, pickle.loads(Path(letter).read_bytes()))
    except Exception as error:
        cause = Failure.of(error).cause
    Path(letter).write_bytes(pickle.dumps(cause))


def _bring_home(future: Any, folder: Path) -> Failure | None:
    try:
        files, cause = future.result()
    except (Exception, asyncio.CancelledError) as error:
        return Failure.of(error)
    _write(folder, files)
    return Failure(cause) if cause else None


def _read(folder: Path) -> Files:
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*") if path.is_file()}


def _write(folder: Path, files: Files) -> None:
    """Leave a folder that can be resumed, wherever a kill cuts this short."""
    if not files:
        return
    is_new = not is_occupied(folder)
    target = folder.with_name(f".{folder.name}.part") if is_new else folder
    target.mkdir(parents=True, exist_ok=True)
    # Rows beyond those that the checkpoint counts do no harm, so it goes last.
    for name in sorted(files, key=CHECKPOINT.__eq__):
        with replacing(target / Path(name).name) as file:
            file.write(files[name])
    if is_new:
        for draft in folder.glob(".*.part"):
            draft.unlink()
        target.rename(folder)
