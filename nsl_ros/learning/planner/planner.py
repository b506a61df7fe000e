"""The planner as a learner: it gathers transitions, decides when to replan, and acts."""

import dataclasses
import threading
from collections.abc import Iterable

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.learning.learner import Arrays, Learner
from nsl_ros.learning.planner.actions import MAX_UNORDERED, jitter, random_action
from nsl_ros.learning.planner.background import Background
from nsl_ros.learning.planner.coordinates import MAX_OBSERVATIONS, MAX_VARIABLES
from nsl_ros.learning.planner.job import Job, Result
from nsl_ros.learning.planner.memory import Backlog, Scribe, as_inherited, row_width
from nsl_ros.learning.planner.plan import Plan, expect, flatten, length, read_plan
from nsl_ros.learning.planner.policy import Policy
from nsl_ros.learning.planner.settings import PlannerSettings
from nsl_ros.task import TERMINAL, Array, Outcome, Task, Transition, Variable, Vector

# The default discount looks this far ahead, within these numbers of steps.
_HORIZON_SECONDS = 4.0
_HORIZON_STEPS = (100, 1000)
# A replan is due when experience has grown by this share, within these numbers of steps. The
# smaller share holds in the background, in a search, and after an end that came as a surprise.
_GROWTH, _EAGER_GROWTH = 0.2, 0.05
_FEWEST_STEPS, _MOST_STEPS = 20, 5000
# Only a worker that has stalled lets this many rows gather; any more are not learned.
_MOST_BACKLOG = 50_000
# Until there is a plan, random actions are held for about this long.
_HOLD_SECONDS, _HOLD_STEPS = 0.1, 3
# The noise on actions, and the number of steps after which it has halved.
_JITTER, _JITTER_STEPS = 0.05, 500


class Planner(Learner):
    """Plans inline when the plant waits, and otherwise in another process."""

    def __init__(self, task: Task, settings: PlannerSettings, discount: float | None) -> None:
        _refuse_if_too_large(task)
        self._task, self._settings = task, settings
        fewest, most = _HORIZON_STEPS
        horizon = min(max(_HORIZON_SECONDS / task.period, fewest), most)
        self.discount = min(1 - 1 / horizon if discount is None else discount, 1 - 1 / most)
        self._memory = np.empty((0, row_width(task)))
        self._backlog = Backlog(self._memory)
        self._steps = 0
        self._urgent = False
        self._policy: Policy | None = None
        self._plan_arrays: Arrays = {}
        self._random = np.random.default_rng(0)
        self._learning, self._scribe = True, Scribe()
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
        self._temper, self._scribe = random.random(), Scribe()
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
            return random_action(task, random)
        plan = policy.plan
        values = plan.curious_values if self._temper < plan.curious_share else plan.values
        noise = self._settings.curiosity * _JITTER / (1 + self._steps / _JITTER_STEPS)
        return jitter(task, policy.choose(state, previous, values), noise, random)

    def observe(self, transition: Transition, next_action: Vector) -> None:
        if policy := self._policy:
            self.td_error = policy.td_error(transition)
        with self._lock:
            if len(self._backlog) < _MOST_BACKLOG:
                self._backlog.append(self._scribe.row(transition, next_action))
            self._steps += 1
            self._urgent |= self._is_news(transition)
        self._replan_if_due()

    def greedy(self, state: Vector, previous: Vector) -> Vector:
        if policy := self._policy:
            return policy.choose(state, previous, policy.plan.values)
        return self._task.idle(previous)

    def values(self, states: Array) -> tuple[Array, Array]:
        """These come straight from the grid; `greedy` refines them by a search."""
        if policy := self._policy:
            return policy.look_up(np.asarray(states, dtype=float))
        return np.zeros(len(states)), np.tile(self._task.rest, (len(states), 1))

    def save(self) -> Arrays:
        with self._lock:
            return {
                "memory": self._memory,
                "backlog": self._backlog.rows,
                "steps": np.array(self._steps),
                "urgent": np.array(self._urgent),
                **self._plan_arrays,
            }

    def restore(self, arrays: Arrays) -> None:
        memory, backlog = (
            expect(arrays, name, "f", (length(arrays[name]), row_width(self._task)))
            for name in ("memory", "backlog")
        )
        steps, urgent = int(expect(arrays, "steps", "i", ())), expect(arrays, "urgent", "b", ())
        has_plan = any(name.startswith("plan.") for name in arrays)
        plan = read_plan(arrays, "plan", self._task) if has_plan else None
        self.close()
        self._policy, self._plan_arrays = self._prepare(plan)
        self._memory, self._backlog = memory, Backlog(backlog)
        self._steps, self._urgent = max(steps, len(backlog)), bool(urgent)

    def inherit(self, arrays: Arrays) -> None:
        self.restore(arrays)
        self._start_from(np.vstack([self._memory, self._backlog.rows]))
        if policy := self._policy:
            # The other run's delay is also the first guess at this one's.
            model = dataclasses.replace(policy.plan.model, delay=np.full(2, policy.delay))
            plan = dataclasses.replace(policy.plan, model=model)
            self._policy, self._plan_arrays = self._prepare(plan)

    def absorb(self, transitions: Iterable[tuple[Transition, Vector]]) -> None:
        self.close()
        rows = Backlog(np.vstack([self._memory, self._backlog.rows]))
        for transition, next_action in transitions:
            rows.append(self._scribe.row(transition, next_action))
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
        plan = self._policy and self._policy.plan
        searching = plan and plan.searching and plan.curious_share == 1
        growth = _EAGER_GROWTH if self._urgent or searching or not inline else _GROWTH
        return waiting >= min(max(growth * (self._steps - waiting), _FEWEST_STEPS), _MOST_STEPS)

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
        delay = self._policy.plan.model.delay if self._policy else np.zeros(2)
        with self._lock:
            self._urgent = False
            experience = self._memory, self._backlog.rows, self._steps
        return Job(self._task, self._settings, self.discount, *experience, delay, final)

    def _adopt(self, job: Job, result: Result) -> None:
        prepared = self._prepare(result.plan)
        with self._lock:
            self._memory = result.memory
            self._backlog = Backlog(self._backlog.rows[len(job.backlog) :])
            if result.plan:
                self._policy, self._plan_arrays = prepared

    def _prepare(self, plan: Plan | None) -> tuple[Policy | None, Arrays]:
        if plan is None:
            return None, {}
        return Policy(self._task, plan, self._settings.look_ahead), flatten(plan, "plan")


def _refuse_if_too_large(task: Task) -> None:
    unordered = sum(len(action.values) for action in task.action if not action.ordered)
    if unordered > MAX_UNORDERED:
        raise NslError(
            f"the task has {unordered} unordered action values; the planner learns the effect of "
            f"each apart, and takes {MAX_UNORDERED}"
        )
    # Until data show which variables pair up as angles, all that might are assumed to.
    moving = [variable for variable in task.state if variable.low < variable.high]
    pairable = sum(_may_pair(variable, task) for variable in moving)
    if len(moving) - pairable // 2 > MAX_VARIABLES:
        raise NslError(
            f"the task has {len(moving)} state variables; the planner's grid of values can hold "
            f"{MAX_VARIABLES}, or up to {MAX_OBSERVATIONS} if they are cosines and sines of angles"
        )


def _may_pair(variable: Variable, task: Task) -> bool:
    """A robot's formulas say what is a cosine or a sine, so it need not move to show that."""
    if task.formulas:
        formula = task.formulas.get(f"state.{variable.name}", "")
        return task.formulas.get(f"define.{formula}", formula).startswith(("cos(", "sin("))
    return not variable.angle and variable.low < 0 < variable.high
