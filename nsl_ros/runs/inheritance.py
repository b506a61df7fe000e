"""`--from`: start a run from what another learned, without ever mixing two meanings."""

import itertools

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.learning.learner import Learner
from nsl_ros.robot import relabelling
from nsl_ros.runs import records
from nsl_ros.runs.folder import SavedRun
from nsl_ros.runs.policy import restoring
from nsl_ros.runs.records import RowFormat, Rows
from nsl_ros.runs.request import Request
from nsl_ros.task import Task


def inherit(request: Request, task: Task, learner: Learner) -> Rows | None:
    """Give the learner its start. For a robot, return the old transitions in this task's terms.

    What was learned carries over where it means the same. Otherwise the learner is given the
    old transitions, recomputed from their raw signals if the task has changed.
    """
    source, settings = request.source, request.settings
    if source is None:
        return None
    old, refusal = source.task, f"cannot start from {settings.from_}"
    unfit = task.difference(old) or relabelling.state_difference(task, old)
    if not unfit and source.settings.learner != settings.learner:
        relearn = f"it learned with {source.settings.learner}, not {settings.learner}"
    else:
        relearn = unfit or ("its formulas differ" if task.formulas != old.formulas else "")
    if settings.frozen:
        if unfit or source.settings.learner != settings.learner:
            raise NslError(f"{refusal}: {relearn}")
        with restoring(settings.from_):
            learner.restore(source.latest.arrays)
        if not learner.has_policy:
            raise NslError(
                f"{refusal}: it has learned no policy in its {source.latest.progress.steps} "
                "steps, so there is nothing to freeze; let it learn for longer"
            )
        return None
    try:
        rows = _old_rows(request, task, unfit) if relearn or task.signals else None
    except NslError as error:
        raise NslError(f"{refusal}: {error}") from None
    if relearn and rows is not None:
        steps = records.with_next_actions(records.unpack(rows))
        learner.absorb((s.transition, a) for _, s, a in steps if records.teaches(s.transition))
    else:
        with restoring(settings.from_):
            learner.inherit(source.latest.arrays)
    return rows if task.signals else None


def _old_rows(request: Request, task: Task, unfit: str) -> Rows:
    saved = SavedRun(request.settings.from_)
    old, parts = saved.task, (saved.inherited(), saved.transitions())
    if not unfit and (task.formulas, task.signals) == (old.formulas, old.signals):
        return np.concatenate(parts) if task.signals else parts[1]
    if not (task.signals and old.signals):
        raise NslError(unfit or "only one of the two tasks has raw signals")
    steps = itertools.chain.from_iterable(map(records.unpack, parts))
    row_format = RowFormat(task)
    packed = (
        row_format.pack(episode, np.nan, step)
        for episode, step in relabelling.relabel(steps, old, task, request.settings.robot)
    )
    return np.frombuffer(b"".join(packed), row_format.dtype)
