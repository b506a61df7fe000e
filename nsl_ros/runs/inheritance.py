"""`--from`: start a run from what another learned, without ever mixing two meanings."""

from nsl_ros.errors import NslError
from nsl_ros.learning.learner import Learner
from nsl_ros.runs.policy import restoring
from nsl_ros.runs.records import Rows
from nsl_ros.runs.request import Request
from nsl_ros.task import Task


def inherit(request: Request, task: Task, learner: Learner) -> Rows | None:
    """Give the learner its start."""
    source, settings = request.source, request.settings
    if source is None:
        return None
    if difference := task.difference(source.task):
        raise NslError(f"cannot start from {settings.from_}: {difference}")
    with restoring(settings.from_):
        (learner.restore if settings.frozen else learner.inherit)(source.latest.arrays)
    return None
