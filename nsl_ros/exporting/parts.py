"""What a policy is made of, as far as an export treats the parts differently."""

from typing import NamedTuple

from nsl_ros.learning.baseline.learner import WithBaseline
from nsl_ros.learning.learner import Learner
from nsl_ros.learning.planner.plan import Plan
from nsl_ros.learning.planner.planner import Planner
from nsl_ros.runs.policy import Policy


class Parts(NamedTuple):
    learner: Learner  # inside any baseline
    baseline: WithBaseline | None
    plan: Plan | None


def parts_of(policy: Policy) -> Parts:
    baseline = policy.learner if isinstance(policy.learner, WithBaseline) else None
    learner = baseline.learner if baseline else policy.learner
    return Parts(learner, baseline, learner.plan if isinstance(learner, Planner) else None)
