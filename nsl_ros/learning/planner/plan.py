"""A plan: a model, an objective and a solver's result. It is kept as named arrays."""

import enum
from collections.abc import Callable

from nsl_ros.learning.envelope import confine, narrowed
from nsl_ros.learning.learner import Arrays, Recall
from nsl_ros.learning.planner.experience import Past
from nsl_ros.learning.planner.history import History
from nsl_ros.learning.planner.model.readout import Readout
from nsl_ros.learning.planner.objective.objective import Objective
from nsl_ros.learning.planner.predictor import Predictor
from nsl_ros.learning.planner.saved import Reader, named
from nsl_ros.learning.planner.settings import PlannerSettings
from nsl_ros.learning.planner.shield import Shield, make_shield
from nsl_ros.learning.planner.soft_start import FULL_POWER, Power
from nsl_ros.learning.planner.solvers.gradient.policy import NetworkPolicy
from nsl_ros.learning.planner.solvers.grid.policy import GridPolicy
from nsl_ros.learning.planner.solvers.policy import Outlook, Policy
from nsl_ros.task import Array, Task, Vector

PREFIX = "plan."
DELAY, LAG = "plan.dynamics.delay", "plan.history.lag"


class Solver(enum.IntEnum):
    """The numbers are saved. A solver's own arrays go under its name in lower case."""

    GRID = 0
    GRADIENT = 1


def write_plan(
    solver: Solver,
    predictor: Predictor,
    objective: Objective,
    outlook: Outlook,
    solution: Arrays,
    power: Power,
    usual_drift: Array,
) -> Arrays:
    parts = named(
        solver=int(solver),
        history=predictor.history.arrays(),
        coordinates=predictor.dynamics.coordinates.arrays(),
        dynamics=predictor.dynamics.arrays(),
        readout=predictor.readout.arrays(),
        objective=objective.arrays(),
        outlook=outlook.arrays(),
        power=power.arrays(),
        usual_drift=usual_drift,
        **{solver.name.lower(): solution},
    )
    # A product may round differently in another memory order, and a resumed run must not.
    return named(plan={name: array.copy(order="C") for name, array in parts.items()})


class Plan:
    """A solver's policy, with all that stands between it and the plant."""

    def __init__(self, arrays: Arrays, task: Task, settings: PlannerSettings) -> None:
        """Refuse arrays that do not fit the task."""
        saved = Reader(arrays, PREFIX)
        self.solver = Solver(int(saved.integers("solver", low=0, high=max(Solver))))
        # A plan from before format 3 has no history, and nothing else that is read with it.
        is_whole = saved.has("history")
        self.history = History.read(saved["history"], task) if is_whole else History()
        self.power = Power.read(saved["power"], task) if is_whole else FULL_POWER
        self.allowed = narrowed(task, self.power.shares) if is_whole and task.is_robot else None
        own = self.history.task(task)
        self.policy: Policy = (
            GridPolicy(saved, own, settings.look_ahead, self.allowed)
            if self.solver == Solver.GRID
            else NetworkPolicy(saved, own)
        )
        self.predictor: Predictor | None = None
        self.usual_drift: Array | None = None
        self.shield: Shield | None = None
        if is_whole:
            coordinates = self.policy.coordinates
            readout = Readout.read(saved["readout"], coordinates, len(own.state))
            self.predictor = Predictor(task, self.history, self.policy.dynamics, readout)
            self.usual_drift = saved.floats("usual_drift", len(coordinates))
            known, allowed = self.policy.objective.known, self.allowed or task
            self.shield = make_shield(allowed, self.predictor, known, self.usual_drift)

    @property
    def needs_previous(self) -> bool:
        return bool(self.policy.needs_previous or self.history.lag[0])

    @property
    def recall(self) -> Recall:
        lag = int(self.history.lag[0])
        older = max(lag - (not self.policy.delay), 0)
        return Recall(int(self.history.hidden is not None), older)

    def act(
        self,
        state: Vector,
        previous: Vector,
        past: Past,
        choose: Callable[[Vector, Vector], Vector] | None = None,
    ) -> Vector:
        """`choose` answers the solvers' state; the default is the greedy policy."""
        ahead = self.predictor.ahead(state, previous, past) if self.predictor else state
        action = (choose or self.policy.greedy)(ahead, previous)
        if self.allowed:
            action = confine(self.allowed, action, previous)
        return self.shield(ahead, previous, action) if self.shield else action


def read_plan(arrays: Arrays, task: Task, settings: PlannerSettings) -> Plan | None:
    return Plan(arrays, task, settings) if arrays else None
