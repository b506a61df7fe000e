"""One run of a sweep: an ordinary run, in an ordinary folder."""

from pathlib import Path
from typing import NamedTuple

from nsl_ros.errors import NslError
from nsl_ros.runs.checkpoint import CHECKPOINT
from nsl_ros.runs.folder import SavedRun
from nsl_ros.runs.request import resolve
from nsl_ros.runs.run import Run
from nsl_ros.runs.train import simulation, train
from nsl_ros.settings import schema
from nsl_ros.settings.schema import Values


class Job(NamedTuple):
    """It holds every setting, so a worker needs no parameter file."""

    label: str
    seed: int
    values: Values
    folder: Path

    @property
    def begun(self) -> bool:
        return (self.folder / CHECKPOINT).exists()

    def finished_run(self) -> SavedRun | None:
        """Raises if the folder holds a damaged run, or another than this one."""
        if not self.begun:
            return None
        run = SavedRun(self.folder)
        saved = run.checkpoint
        for name, value in self.values.items():
            if saved.values.get(name) != value and not schema.find(name).rule.resumable:
                raise NslError(f"{self.folder} holds a run with another {name}")
        settings, progress = schema.build(self.values), saved.latest.progress
        spent = ((progress.episodes, settings.episodes), (progress.steps, settings.steps))
        if any(limit and count > limit for count, limit in spent):
            raise NslError(f"{self.folder} has been run beyond this sweep's budget")
        return run if saved.closed and progress.exhausts(settings) else None


def run_job(job: Job) -> None:
    request = resolve([], {**job.values, "out": str(job.folder), "resume": job.begun})
    # The inner `plant` closes it before the last refit and the save, which may take a while.
    with simulation(request.settings) as plant, Run(request, plant.task) as run, plant:
        train(run, plant)
