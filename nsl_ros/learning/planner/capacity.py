"""Which tasks the planner takes, and which solver each gets."""

from nsl_ros.errors import NslError
from nsl_ros.learning.planner.plan import Solver
from nsl_ros.learning.planner.settings import PlannerSettings
from nsl_ros.learning.planner.solvers.grid import grid
from nsl_ros.task import Task, Variable

MAX_VARIABLES = 32
MAX_UNORDERED = 64
# The grid is fine enough for this many variables, and tries this many continuous ones in turn.
_FINE_GRID, _CONTINUOUS_ON_A_GRID = 4, 2
_ROUNDING = 1e-6


def choose_solver(
    task: Task, variables: int, settings: PlannerSettings, had_grid: bool = False
) -> Solver:
    """`variables` is their number as the data show it.

    A run that `had_grid` over as many keeps it, since new networks would at first act worse.
    """
    if settings.solver == "gradient" or variables > grid.MAX_VARIABLES:
        return Solver.GRADIENT
    continuous = sum(not action.values and action.low < action.high for action in task.action)
    # Gradients say little about a choice among a few actions, so there a coarse grid is better.
    suits = not continuous or (variables <= _FINE_GRID and continuous <= _CONTINUOUS_ON_A_GRID)
    return Solver.GRID if suits or had_grid or settings.solver == "grid" else Solver.GRADIENT


def likely_solver(task: Task, settings: PlannerSettings) -> Solver:
    """Guess before there are data, which may yet show a few variables to be pairs or copies."""
    return choose_solver(
        task, _fewest_variables(task) - (grid.MAX_VARIABLES - _FINE_GRID), settings
    )


def _fewest_variables(task: Task) -> int:
    """Count the state variables, taking all that might pair up as angles to do so."""
    moving = [variable for variable in task.state if variable.low < variable.high]
    return len(moving) - sum(_may_pair(variable, task) for variable in moving) // 2


def refuse_if_too_large(task: Task, settings: PlannerSettings) -> None:
    """Whatever passes here is never refused later, whatever the data show."""
    unordered = sum(len(action.values) for action in task.action if not action.ordered)
    if unordered > MAX_UNORDERED:
        raise NslError(
            f"the task has {unordered} unordered action values; the planner learns the effect of "
            f"each apart, and takes {MAX_UNORDERED}"
        )
    count = _fewest_variables(task)
    on_a_grid = settings.solver == "grid"
    most = grid.MAX_VARIABLES if on_a_grid else MAX_VARIABLES
    if count > most:
        raise NslError(
            f"the task has {count} state variables, counting a cosine and its sine as one; "
            f"{'planner.solver grid' if on_a_grid else 'the planner'} takes {most}"
        )


def _may_pair(variable: Variable, task: Task) -> bool:
    """A robot's formulas say what is a cosine or a sine. Elsewhere bounds of ±1 hint at it."""
    if task.formulas:
        formula = task.formulas.get(f"state.{variable.name}", "")
        return task.formulas.get(f"define.{formula}", formula).startswith(("cos(", "sin("))
    return not variable.angle and max(abs(variable.low + 1), abs(variable.high - 1)) < _ROUNDING
