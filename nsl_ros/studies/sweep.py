"""Run every variant of a plan with every seed, or what is left of that, into one table."""

import contextlib
import shlex
from collections.abc import Callable, Generator
from pathlib import Path

from nsl_ros.errors import NslError
from nsl_ros.runs.catalog import make_plant
from nsl_ros.runs.folder import claiming, new_folder
from nsl_ros.settings import schema
from nsl_ros.studies import cluster, output, sweep_table
from nsl_ros.studies.grid import PLAN, Order, Plan, make_plan
from nsl_ros.studies.sweep_run import Job, run_job
from nsl_ros.studies.sweep_table import FAILED, FINISHED, UNFINISHED, Status
from nsl_ros.studies.workers import Failure, in_processes

Runner = Callable[[list[Job]], Generator[tuple[Job, Failure | None], None, None]]


def sweep(
    order: Order,
    folder: Path | None,
    resume: bool = False,
    workers: int | None = None,
    dask: str | None = None,
    interrupted: Callable[[], bool] = bool,
) -> None:
    """Run on `workers` processes, or on the cluster whose scheduler is at `dask`."""
    # Whatever can be refused is refused before a folder is made.
    plan = _plan_for(order, folder, resume)
    with contextlib.ExitStack() as held:
        if dask is None:
            make_plant(schema.build(plan.shared | plan.variants[0].values)).close()
        elif plan.shared["from"]:
            raise NslError("--from cannot go with --dask, whose workers may not see that folder")
        else:
            client = held.enter_context(cluster.connect(dask))

        def runner(jobs: list[Job]) -> Generator[tuple[Job, Failure | None], None, None]:
            if dask is None:
                return in_processes(run_job, jobs, workers, interrupted)
            return cluster.on_cluster(client, jobs, interrupted)

        folder = folder or new_folder("sweep")
        held.enter_context(claiming(folder))
        if plan != _plan_for(order, folder, resume):
            raise NslError(f"{folder} has just been changed by another sweep; try again")
        plan.save(folder)
        _carry_out(plan, folder, runner, interrupted)


def _plan_for(order: Order, folder: Path | None, resume: bool) -> Plan:
    if folder and (folder / PLAN).exists():
        saved = Plan.load(folder)
        if resume:
            return make_plan(order, saved)
        if _goes_on(order, saved, folder):
            return saved
        raise NslError(f"{folder} already holds a sweep: add --resume, or choose another --out")
    if folder and output.is_occupied(folder):
        raise NslError(f"{folder} is not empty and holds no sweep; choose another --out")
    if resume and not order.tasks:
        raise NslError(f"there is no sweep to resume in {folder}")
    if not (order.tasks or order.options):
        raise NslError("give a task to sweep, such as mountain_car")
    return make_plan(order)


def _goes_on(order: Order, saved: Plan, folder: Path) -> bool:
    """Say whether this is the very command that began a sweep which has runs left."""
    if not (order.tasks or order.options) or make_plan(order) != saved:
        return False
    return any(_status(job).state == UNFINISHED for job in reversed(_jobs(saved, folder)))


def _jobs(plan: Plan, folder: Path) -> list[Job]:
    """Seed by seed, so that a sweep which is cut short has something on every variant."""
    variants = plan.variants
    return [
        Job(label, seed, plan.shared | values | {"seed": seed}, folder / label / f"seed-{seed}")
        for seed in plan.seeds
        for label, values in variants
    ]


def _carry_out(plan: Plan, folder: Path, runner: Runner, interrupted: Callable[[], bool]) -> None:
    jobs, statuses = _jobs(plan, folder), {}
    for job in jobs:
        if interrupted():
            raise KeyboardInterrupt
        statuses[job.label, job.seed] = _status(job)
    left = [job for job in jobs if statuses[job.label, job.seed].state == UNFINISHED]
    print(f"Sweep folder: {folder}\n{len(left):,} of {len(jobs):,} runs to do", flush=True)
    try:
        with output.progress_bar(len(left)) as advance, contextlib.closing(runner(left)) as ended:
            for job, failure in ended:
                status = Status(FAILED, cause=failure.cause) if failure else _status(job)
                statuses[job.label, job.seed] = status
                advance()
    except KeyboardInterrupt:
        print(f"Interrupted; go on with: nsl sweep --resume --out {shlex.quote(str(folder))}")
        raise
    finally:
        sweep_table.write_tables(folder, plan, statuses)
    sweep_table.print_summary(plan, statuses)
    failed = {key: status.cause for key, status in statuses.items() if status.state == FAILED}
    if failed:
        (label, seed), cause = next(iter(failed.items()))
        raise NslError(
            f"{len(failed):,} of {len(jobs):,} runs failed, as {folder / sweep_table.RUNS} lists; "
            f"the first is {label}/seed-{seed}: {cause}"
        )


def _status(job: Job) -> Status:
    """Read how far a run is from its folder, which alone outlasts an interruption."""
    try:
        if run := job.finished_run():
            return Status(FINISHED, sweep_table.measure(run))
    except (NslError, OSError) as error:
        return Status(FAILED, cause=Failure.of(error).cause)
    return Status(UNFINISHED)
