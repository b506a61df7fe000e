"""The planner as a learner: it gathers transitions, decides when to replan, and acts."""

import threading
from collections.abc import Iterable

import numpy as np

from nsl_ros.learning.learner import Arrays, Learner
from nsl_ros.learning.planner.actions import jitter, random_action
from nsl_ros.learning.planner.background import Background
from nsl_ros.learning.planner.capacity import likely_solver, refuse_if_too_large
from nsl_ros.learning.planner.experience import Backlog, RowWriter, as_inherited, row_width
from nsl_ros.learning.planner.job import Job, Result
from nsl_ros.learning.planner.pace import BY_GRADIENTS, ON_A_GRID, steps_in_a_beat
from nsl_ros.learning.planner.plan import DELAY, PREFIX, SOLVER, Solver, read_plan
from nsl_ros.learning.planner.saved import Reader
from nsl_ros.learning.planner.settings import PlannerSettings
from nsl_ros.learning.planner.solvers.policy import Policy
from nsl_ros.task import TERMINAL, Array, Outcome, Task, Transition, Vector

_PACES = {Solver.GRID: ON_A_GRID, Solver.GRADIENT: BY_GRADIENTS}
# The default discount looks this far ahead, within the two bounds.
_HORIZON_SECONDS = 4.0
_FEWEST_STEPS_AHEAD, _MOST_BEATS_AHEAD = 100, 1000
# No plan rests on fewer steps than these.
_FEWEST_STEPS = 20
# Only a worker that has stalled lets this many rows gather; any more are not learned.
_MOST_BACKLOG = 50_000
# Until there is a plan, random actions are held for about this long.
_HOLD_SECONDS, _HOLD_STEPS = 0.1, 3
# The noise on actions, and the number of steps after which it has halved.
_JITTER, _JITTER_STEPS = 0.05, 500


class Planner(Learner):
    """Plans inline when the plant waits, and otherwise in another process."""

    def __init__(self, task: Task, settings: PlannerSettings, discount: float | None) -> None:
        refuse_if_too_large(task, settings)
        self._task, self._settings = task, settings
        fewest, most = _FEWEST_STEPS_AHEAD, _MOST_BEATS_AHEAD * steps_in_a_beat(task)
        horizon = min(max(_HORIZON_SECONDS / task.period, fewest), most)
        self.discount = min(1 - 1 / horizon if discount is None else discount, 1 - 1 / most)
        self._first_pace = _PACES[likely_solver(task, settings)]
        self._memory = np.empty((0, row_width(task)))
        self._backlog = Backlog(self._memory)
        self._steps = 0
        self._urgent = False
        self._policy: Policy | None = None
        self._plan: Arrays = {}
        self._random = np.random.default_rng(0)
        self._learning, self._writer = True, RowWriter()
        self._temper = 0.0  # the episode explores while this is below the plan's curious share
        self._background: Background | None = None
        # Guards the experience and the plan, which the background's thread replaces together.
        self._lock = threading.Lock()

    @property
    def needs_previous(self) -> bool:  # type: ignore[override]
        return bool(self._policy and self._policy.delay)

    @property
    def has_policy(self) -> bool:
        return self._policy is not None

    def begin_episode(self, random: np.random.Generator, learning: bool) -> None:
        self._random, self._learning = random, learning
        self._temper, self._writer = random.random(), RowWriter()
        if learning:
            self._replan_if_due()

    def act(self, state: Vector, previous: Vector) -> Vector:
        task, policy, random = self._task, self._policy, self._random
        if not self._learning:
            return self.greedy(state, previous)
        if policy is None:
            held = random.random() * max(_HOLD_SECONDS / task.period, _HOLD_STEPS) > 1
            if held and self._steps:
                return tuple(a.nearest(x) for a, x in zip(task.action, previous, strict=True))
            return random_action(task, random, self._first_pace.power)
        curious = self._temper < policy.outlook.curious_share
        noise = self._settings.curiosity * _JITTER / (1 + self._steps / _JITTER_STEPS)
        return jitter(task, policy.choose(state, previous, curious), noise, random)

    def observe(self, transition: Transition, next_action: Vector) -> None:
        if policy := self._policy:
            self.td_error = policy.td_error(transition)
        with self._lock:
            if len(self._backlog) < _MOST_BACKLOG:
                self._backlog.append(self._writer.row(transition, next_action))
            self._steps += 1
            self._urgent |= self._is_news(transition)
        self._replan_if_due()

    def greedy(self, state: Vector, previous: Vector) -> Vector:
        if policy := self._policy:
            return policy.greedy(state, previous)
        return self._task.idle(previous)

    def values(self, states: Array) -> tuple[Array, Array]:
        if policy := self._policy:
            states = np.asarray(states, dtype=float)
            return policy.values(states), policy.actions(states)
        return np.zeros(len(states)), np.tile(self._task.rest, (len(states), 1))

    def save(self) -> Arrays:
        with self._lock:
            return {
                "memory": self._memory,
                "backlog": self._backlog.rows,
                "steps": np.array(self._steps),
                "urgent": np.array(self._urgent),
                **self._plan,
            }

    def restore(self, arrays: Arrays) -> None:
        saved, width = Reader(arrays), row_width(self._task)
        memory, backlog = (saved.floats(name, None, width) for name in ("memory", "backlog"))
        steps, urgent = int(saved.integers("steps", low=0, high=2**62)), saved.flags("urgent")
        plan = {name: array for name, array in arrays.items() if name.startswith(PREFIX)}
        policy = read_plan(plan, self._task, self._settings)
        self.close()
        self._policy, self._plan = policy, plan
        self._memory, self._backlog = memory, Backlog(backlog)
        self._steps, self._urgent = max(steps, len(backlog)), bool(urgent)

    def inherit(self, arrays: Arrays) -> None:
        self.restore(arrays)
        self._start_from(np.vstack([self._memory, self._backlog.rows]))
        if self._policy:
            # The other run's delay is also the first guess at this one's.
            self._plan = {**self._plan, DELAY: np.full(2, self._policy.delay)}

    def absorb(self, transitions: Iterable[tuple[Transition, Vector]]) -> None:
        self.close()
        rows = Backlog(np.vstack([self._memory, self._backlog.rows]))
        for transition, next_action in transitions:
            rows.append(self._writer.row(transition, next_action))
        self._start_from(rows.rows)
        # No one is waiting for an answer yet, and a robot should not start at random.
        self._replan_here(final=False)

    def finish(self) -> None:
        self.close()
        self._replan_here(final=True)

    def close(self) -> None:
        background, self._background = self._background, None
        if background:
            background.close()

    def _start_from(self, rows: Array) -> None:
        """Take another run's rows. Steps count from 0, so that replans come often again."""
        self._memory, self._backlog = as_inherited(rows), Backlog(rows[:0])
        self._steps, self._urgent = 0, False

    def _is_news(self, transition: Transition) -> bool:
        """Say whether a step calls for a replan ahead of the schedule."""
        policy = self._policy
        if transition.outcome == Outcome.RUNNING:
            return False
        if not (policy and self._task.lock_step):
            return True  # A reset is free time.
        return policy.expects_end(transition) != (transition.outcome in TERMINAL)

    def _is_due(self) -> bool:
        inline, waiting = self._task.lock_step, len(self._backlog)
        if self._urgent and not inline:
            return self._steps >= _FEWEST_STEPS
        eager = self._urgent or self._is_searching() or not inline
        pace = _PACES[self._plan[SOLVER].item()] if self._plan else self._first_pace
        return waiting >= pace.steps_between_plans(self._task, self._steps - waiting, eager)

    def _is_searching(self) -> bool:
        policy = self._policy
        return bool(policy and policy.outlook.searching and policy.outlook.curious_share == 1)

    def _replan_if_due(self) -> None:
        if self._task.lock_step:
            if self._is_due():
                self._replan_here(final=False)
            return
        if self._background is None:
            self._background = Background(self._job_if_due, self._adopt)
        if self._background.error:
            raise self._background.error
        if self._is_due():
            self._background.wake()

    def _replan_here(self, final: bool) -> None:
        # Imported late: acting on a saved plan needs no scipy.
        from nsl_ros.learning.planner.replan import replan

        if len(self._memory) + len(self._backlog) >= _FEWEST_STEPS:
            job = self._job(final)
            self._adopt(job, replan(job))

    def _job_if_due(self) -> Job | None:
        return self._job(final=False) if self._is_due() else None

    def _job(self, final: bool) -> Job:
        with self._lock:
            self._urgent = False
            known = self._memory, self._backlog.rows, self._steps, self._plan
        return Job(self._task, self._settings, self.discount, *known, final)

    def _adopt(self, job: Job, result: Result) -> None:
        policy = read_plan(result.plan, self._task, self._settings)
        with self._lock:
            self._memory = result.memory
            self._backlog = Backlog(self._backlog.rows[len(job.backlog) :])
            self._policy, self._plan = policy, result.plan
