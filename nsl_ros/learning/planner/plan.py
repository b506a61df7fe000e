"""A plan: a model, an objective and a solver's result, as named arrays."""

import enum

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.model.dynamics import Dynamics
from nsl_ros.learning.planner.objective.objective import Objective
from nsl_ros.learning.planner.saved import Reader, named
from nsl_ros.learning.planner.settings import PlannerSettings
from nsl_ros.learning.planner.solvers.gradient.policy import NetworkPolicy
from nsl_ros.learning.planner.solvers.grid.policy import GridPolicy
from nsl_ros.learning.planner.solvers.policy import Outlook, Policy
from nsl_ros.task import Task

PREFIX = "plan."
SOLVER, DELAY = "plan.solver", "plan.dynamics.delay"


class Solver(enum.IntEnum):
    """The numbers are saved. A solver's own arrays go under its name in lower case."""

    GRID = 0
    GRADIENT = 1


def write_plan(
    solver: Solver, dynamics: Dynamics, objective: Objective, outlook: Outlook, solution: Arrays
) -> Arrays:
    parts = named(
        solver=int(solver),
        coordinates=dynamics.coordinates.arrays(),
        dynamics=dynamics.arrays(),
        objective=objective.arrays(),
        outlook=outlook.arrays(),
        **{solver.name.lower(): solution},
    )
    # A product may round differently in another memory order, and a resumed run must not.
    return named(plan={name: array.copy(order="C") for name, array in parts.items()})


def read_plan(plan: Arrays, task: Task, settings: PlannerSettings) -> Policy | None:
    """Return the plan's policy, or None if it is empty. Refuse one that does not fit the task."""
    if not plan:
        return None
    saved = Reader(plan, PREFIX)
    if saved.integers("solver", low=0, high=max(Solver)) == Solver.GRID:
        return GridPolicy(saved, task, settings.look_ahead)
    return NetworkPolicy(saved, task)
