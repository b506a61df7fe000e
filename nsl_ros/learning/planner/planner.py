"""The planner as a learner: it gathers transitions, decides when to replan, and acts."""

import threading
from collections.abc import Iterable

import numpy as np

from nsl_ros.learning.envelope import FIRST_SHARE
from nsl_ros.learning.learner import Actor, Arrays, Learner, Model, Recall
from nsl_ros.learning.planner.actions import jitter
from nsl_ros.learning.planner.background import Background
from nsl_ros.learning.planner.capacity import likely_solver, refuse_if_too_large
from nsl_ros.learning.planner.change import ChangeDetector
from nsl_ros.learning.planner.experience import Backlog, Past, RowWriter, as_inherited, row_width
from nsl_ros.learning.planner.first_moves import FirstMoves
from nsl_ros.learning.planner.history import MAX_DELAY
from nsl_ros.learning.planner.job import Job, Result
from nsl_ros.learning.planner.pace import BY_GRADIENTS, ON_A_GRID, steps_in_a_beat
from nsl_ros.learning.planner.plan import DELAY, LAG, PREFIX, Plan, Solver, read_plan
from nsl_ros.learning.planner.saved import Reader
from nsl_ros.learning.planner.settings import PlannerSettings
from nsl_ros.task import TERMINAL, Array, Outcome, Task, Transition, Vector

_PACES = {Solver.GRID: ON_A_GRID, Solver.GRADIENT: BY_GRADIENTS}
# The default discount looks this far ahead, within the two bounds.
_HORIZON_SECONDS = 4.0
_FEWEST_STEPS_AHEAD, _MOST_BEATS_AHEAD = 100, 1000
# No plan rests on fewer steps than these.
_FEWEST_STEPS = 20
_FIRST_SHARE_IF_SIMULATED = 0.6
_EARLY_BEATS = 200  # in which replans come twice as often
# Only a worker that has stalled lets this many rows gather; any more are not learned.
_MOST_BACKLOG = 50_000
# The noise on actions, and the number of steps after which it has halved.
_JITTER, _JITTER_STEPS = 0.05, 500
_JITTER_IN_A_HOLD = 0.12  # of that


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
        self._plan: Plan | None = None
        self._plan_arrays: Arrays = {}
        self._random = np.random.default_rng(0)
        self._learning, self._writer = True, RowWriter()
        self._past: Past | None = None
        # A stray spreads a grid thin, and on a robot it does harm.
        is_continuous = not any(action.values for action in task.action)
        self._stays_near = task.is_robot or (is_continuous and self._first_pace is ON_A_GRID)
        self._first_moves = FirstMoves(task, None if self._stays_near else self._first_pace.power)
        self._detector = ChangeDetector(task)
        self._temper = 0.0  # the episode explores while this is below the plan's curious share
        self._background: Background | None = None
        # Guards the experience and the plan, which the background's thread replaces together.
        self._lock = threading.Lock()

    @property
    def plan(self) -> Plan | None:
        return self._plan

    @property
    def needs_previous(self) -> bool:  # type: ignore[override]
        return bool(self._plan and self._plan.needs_previous)

    @property
    def recall(self) -> Recall:  # type: ignore[override]
        return self._plan.recall if self._plan else Recall()

    @property
    def has_policy(self) -> bool:
        return self._plan is not None

    @property
    def concerns(self) -> tuple[str, ...]:  # type: ignore[override]
        delay = self._plan.history.excess if self._plan else 0.0
        too_late = (
            f"commands take {delay:.0f} periods or more to have an effect, and the planner allows "
            f"for {MAX_DELAY}: shorten the delay, or lengthen the period"
        )
        # While it learns, it deals with a change by itself.
        change = "" if self._learning else self._detector.concern
        return tuple(filter(None, [too_late * bool(delay), change]))

    def begin_episode(self, random: np.random.Generator, learning: bool) -> None:
        self._random, self._learning = random, learning
        self._temper, self._writer, self._past = random.random(), RowWriter(), None
        self._first_moves.begin_episode()
        if learning:
            self._detector = ChangeDetector(self._task)  # so that none need be saved
            self._replan_if_due()

    def act(self, state: Vector, previous: Vector) -> Vector:
        task, plan, random = self._task, self._plan, self._random
        past = self._past or Past.at_rest(state, previous)
        self._past = past.after(state, previous)
        if not self._learning:
            return plan.act(state, previous, past) if plan else task.idle(previous)
        if plan is None:
            share = FIRST_SHARE if task.is_robot else _FIRST_SHARE_IF_SIMULATED
            return self._first_moves(state, previous, share, self._steps, random)
        if plan.power.probing:
            probe = self._first_moves(state, previous, plan.power.share, self._steps, random)
            return plan.act(state, previous, past, lambda *_: probe)
        policy = plan.policy
        curious = self._temper < policy.outlook.curious_share and not self.is_guided
        noise = self._settings.curiosity * _JITTER / (1 + self._steps / _JITTER_STEPS)

        def explore(state: Vector, previous: Vector) -> Vector:
            size = noise * (_JITTER_IN_A_HOLD if policy.is_holding(state) else 1)
            return jitter(
                plan.allowed or task, policy.choose(state, previous, curious), size, random
            )

        return plan.act(state, previous, past, explore)

    def observe(self, transition: Transition, next_action: Vector) -> None:
        is_news = transition.outcome != Outcome.RUNNING
        earlier, row = self._writer.earlier(transition), self._writer.row(transition, next_action)
        if plan := self._plan:
            states = np.array([earlier, transition.state, transition.next_state], dtype=float)
            states = plan.history.states(states[1:], states[:-1])
            self.td_error = plan.policy.td_error(states, transition)
            if self._task.is_robot and self._learning:
                self._detector.hear(plan, np.array([row]))
            # A reset is free time for a replan. In lock-step, only a surprise is worth one.
            if is_news and self._task.lock_step:
                has_ended = transition.outcome in TERMINAL
                is_news = plan.policy.expects_end(states, transition) != has_ended
        with self._lock:
            if len(self._backlog) < _MOST_BACKLOG:
                self._backlog.append(row)
            self._steps += 1
            self._urgent |= is_news or self._detector.age > _FEWEST_STEPS
        self._replan_if_due()

    def watch(self, transition: Transition) -> None:
        if self._plan and self._task.is_robot:
            row = self._writer.row(transition, transition.action)
            self._detector.hear(self._plan, np.array([row]))

    def greedy(self, state: Vector, previous: Vector) -> Vector:
        return self.start()(state, previous)

    def start(self) -> Actor:
        past: Past | None = None

        def act(state: Vector, previous: Vector) -> Vector:
            nonlocal past
            now = past or Past.at_rest(state, previous)
            past, plan = now.after(state, previous), self._plan
            return plan.act(state, previous, now) if plan else self._task.idle(previous)

        return act

    def values(self, states: Array) -> tuple[Array, Array]:
        if plan := self._plan:
            states = np.asarray(states, dtype=float)
            states = plan.history.states(states, states)
            return plan.policy.values(states), plan.policy.actions(states)
        return np.zeros(len(states)), np.tile(self._task.rest, (len(states), 1))

    def fit_model(self, transitions: Iterable[tuple[Transition, Vector]]) -> Model | None:
        from nsl_ros.learning.planner.replan import fit_predictor

        writer = RowWriter()
        rows = np.array([writer.row(*pair) for pair in transitions])
        if len(rows) < _FEWEST_STEPS:
            return None
        known = rows[:0], rows, len(rows)
        return fit_predictor(Job(self._task, self._settings, self.discount, *known, {}, False))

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
        saved, width = Reader(arrays), row_width(self._task)
        memory, backlog = (saved.floats(name, None, width) for name in ("memory", "backlog"))
        steps, urgent = int(saved.integers("steps", low=0, high=2**62)), saved.flags("urgent")
        own = {name: array for name, array in arrays.items() if name.startswith(PREFIX)}
        plan = read_plan(own, self._task, self._settings)
        self.close()
        self._plan, self._plan_arrays = plan, own
        self._memory, self._backlog = memory, Backlog(backlog)
        self._steps, self._urgent = max(steps, len(backlog)), bool(urgent)

    def inherit(self, arrays: Arrays) -> None:
        self.restore(arrays)
        self._start_from(np.vstack([self._memory, self._backlog.rows]))
        if plan := self._plan:
            # The other run's delay is also the first guess at this one's.
            delays = {DELAY: plan.policy.delay, LAG: plan.history.lag[0]}
            self._plan_arrays = {
                name: np.full(2, delays[name]) if name in delays else array
                for name, array in self._plan_arrays.items()
            }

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

    def _is_due(self) -> bool:
        inline, waiting = self._task.lock_step, len(self._backlog)
        if self._urgent and not inline:
            return self._steps >= _FEWEST_STEPS
        eager = self._urgent or self._is_searching() or not inline
        pace = _PACES[self._plan.solver] if self._plan else self._first_pace
        wanted = pace.steps_between_plans(self._task, self._steps - waiting, eager)
        # A model of a small neighbourhood is soon outdated.
        beats = self._steps // steps_in_a_beat(self._task)
        is_early = self._plan and self._stays_near and beats < _EARLY_BEATS
        return waiting >= wanted / (2 if is_early else 1)

    def _is_searching(self) -> bool:
        outlook = self._plan.policy.outlook if self._plan else None
        return bool(outlook and outlook.searching and outlook.curious_share == 1)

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
            known = self._memory, self._backlog.rows, self._steps, self._plan_arrays
        return Job(self._task, self._settings, self.discount, *known, final)

    def _adopt(self, job: Job, result: Result) -> None:
        plan = read_plan(result.plan, self._task, self._settings)
        with self._lock:
            self._memory = result.memory
            self._backlog = Backlog(self._backlog.rows[len(job.backlog) :])
            self._plan, self._plan_arrays = plan, result.plan
            self._detector = ChangeDetector(self._task)
            if result.since_change:  # so that replans come often again
                self._steps += result.since_change - job.steps
