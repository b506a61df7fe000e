"""What can be known of a robot's run before anything moves."""

from nsl_ros.learning.learner import Learner
from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.rehearsal import Rehearsal
from nsl_ros.runs.catalog import make_learner
from nsl_ros.runs.inheritance import inherit
from nsl_ros.runs.request import Request
from nsl_ros.settings.declared import Settings


def admitted_discount(request: Request) -> float | None:
    """Refuse what the controller would refuse. Return its learner's discount, if it will learn."""
    settings = request.settings
    task = Meaning(settings.robot).task
    learner = make_learner(task, settings)
    if not settings.frozen:
        return learner.discount
    inherit(request, task, learner)
    return None


def admit_rehearsal(settings: Settings, learner: Learner) -> None:
    """A robot's file meets the same refusals on its mock as at arming."""
    if settings.robot.signals and not settings.plant and not settings.frozen:
        Rehearsal(settings.robot).check_start(learner.discount ** (1 / settings.repeat))
