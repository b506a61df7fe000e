"""A run: a learner, its budget and its folder. `nsl train` and the controller node share it."""

import collections
import dataclasses
import re
import time
from pathlib import Path
from types import TracebackType

from nsl_ros.errors import Diverged, NslError
from nsl_ros.loop.controller_side import Step
from nsl_ros.loop.randomness import LEARNER, episode_random
from nsl_ros.paths import user_path
from nsl_ros.runs import folder, records
from nsl_ros.runs.admission import admit_rehearsal
from nsl_ros.runs.catalog import make_learner
from nsl_ros.runs.checkpoint import Checkpoint, Progress, Snapshot
from nsl_ros.runs.episode_table import RECENT_EPISODES, Episode, recent_episodes
from nsl_ros.runs.inheritance import inherit
from nsl_ros.runs.policy import restoring
from nsl_ros.runs.recorder import Recorder
from nsl_ros.runs.records import RowFormat
from nsl_ros.runs.request import Request
from nsl_ros.settings import schema
from nsl_ros.task import Outcome, Task, Vector

# These say how a run was started, not what it is.
_UNRECORDED = ("out", "resume", "mock.arm")


class Run:
    """The agent behind `ControllerSide`. Leaving its `with` block saves it."""

    def __init__(self, request: Request, task: Task, recording: bool = True) -> None:
        self.settings = settings = request.settings
        self.task = task
        self.learning = settings.learning
        self.progress = Progress()
        self.recent: collections.deque[Episode] = collections.deque(maxlen=RECENT_EPISODES)
        # Finished episodes gather here for whoever shows them.
        self.news: collections.deque[Episode] | None = None
        self.latest_step: Step | None = None
        self.folder: Path | None = None
        self.learner = make_learner(task, settings)
        self._request = request
        self._values = {k: v for k, v in schema.flatten(settings).items() if k not in _UNRECORDED}
        self._row_format = RowFormat(task)
        self._recorder: Recorder | None = None
        self._boundary: Snapshot | None = None
        self._whole = True
        self._frozen = settings.frozen
        self._greedy = self.learner.start()
        try:
            if task.simulated:
                admit_rehearsal(settings, self.learner)
            if request.resumed:
                self._resume(request.resumed)
            else:
                self._start(recording)
        except BaseException:
            self._release(None)
            raise
        self.finished = self.progress.exhausts(settings)

    def __enter__(self) -> "Run":
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        # After a divergence or a bug, the last good checkpoint is worth more than a new one.
        sound = not error or (isinstance(error, NslError) and not isinstance(error, Diverged))
        checkpoint = None
        try:
            if sound:
                if not self.task.replayable:
                    self.end_episode(Outcome.ABORTED)
                checkpoint = self.checkpoint()
                if not self._frozen:
                    self.learner.finish()
                    checkpoint = self.checkpoint()
                checkpoint = dataclasses.replace(checkpoint, closed=True)
        finally:
            self._release(checkpoint)

    def begin_episode(self, whole: bool) -> None:
        self._whole = whole
        random = episode_random(self.settings.seed, self.progress.episodes + 1, LEARNER)
        self.learner.begin_episode(random, self.learning and not self._frozen)
        self._greedy = self.learner.start()

    def act(self, state: Vector, previous: Vector) -> Vector:
        if self._frozen:
            return self._greedy(state, previous)
        return self.learner.act(state, previous)

    def record(self, step: Step, next_action: Vector) -> None:
        recorder = self._recorder
        if recorder:
            # Before this step, so that no checkpoint holds an episode's last step but not its end.
            if recorder.due:
                recorder.offer(self.checkpoint())
            recorder.rows.append(
                self._row_format.pack(self.progress.episodes + 1, time.time(), step)
            )
        self._learn(step, next_action)
        if self.progress.steps == self.settings.steps:
            self.finished = True

    def end_episode(self, outcome: Outcome) -> None:
        progress = self.progress
        if not progress.episode_steps:
            return
        if not self._whole:
            outcome = Outcome.ABORTED  # its length and return would flatter it
        progress.episodes += 1
        progress.successes = progress.successes + 1 if outcome is Outcome.GOAL else 0
        episode = Episode(
            progress.episodes,
            progress.episode_steps,
            progress.episode_return,
            outcome,
            progress.steps,
        )
        progress.episode_steps, progress.episode_return = 0, 0.0
        self.recent.append(episode)
        if self.news is not None:
            self.news.append(episode)
        if self._recorder:
            self._recorder.lines.append(episode.line())
            self._mark_boundary()
        self.finished = progress.exhausts(self.settings)

    def check_recorder(self) -> None:
        """Call this now and then, so that saving goes on while no step arrives."""
        if self._recorder and self._recorder.due:
            self._recorder.offer(self.checkpoint())

    def checkpoint(self) -> Checkpoint:
        file_values = self._request.file_values
        return Checkpoint(self.task, self._values, file_values, self._snapshot(), self._boundary)

    def _learn(self, step: Step, next_action: Vector) -> None:
        progress, transition = self.progress, step.transition
        self.latest_step = step
        progress.steps += 1
        progress.episode_steps += 1
        progress.episode_return += transition.reward
        if not records.teaches(transition):
            return
        if self._frozen or not self.learning:
            self.learner.watch(transition)
            return
        try:
            self.learner.observe(transition, next_action)
        except Diverged as error:
            place = f"episode {progress.episodes + 1}, step {step.number}"
            raise Diverged(f"in {place}, {error}") from None

    def _snapshot(self) -> Snapshot:
        return Snapshot(dataclasses.replace(self.progress), self.learner.save())

    def _mark_boundary(self) -> None:
        self._boundary = self._snapshot() if self.task.replayable else None

    def _start(self, recording: bool) -> None:
        inherited = inherit(self._request, self.task, self.learner)
        if recording:
            out = self.settings.out
            name = re.sub(r"[^\w-]+", "_", self._request.name or self.task.name or "run")[:60]
            self.folder = user_path(out) if out else folder.new_folder(name)
            self._recorder = Recorder(self.folder)
            self._mark_boundary()
            self._recorder.create(self.checkpoint(), inherited)

    def _resume(self, saved: Checkpoint) -> None:
        """A plant that can replay goes back to an episode's end; any other keeps every row."""
        self.folder = user_path(self.settings.out)
        difference = self.task.difference(saved.task)
        if self.task.name != saved.task.name:  # as a robot and its simulation do
            difference = (
                difference or f"it ran on {saved.task.name}, not {self.task.name}; see --from"
            )
        # With `repeat`, format 2 kept no formulas.
        was_silent = self.settings.repeat > 1 and not saved.task.formulas
        if difference or not (was_silent or self.task.formulas == saved.task.formulas):
            raise NslError(
                f"{self.folder} is another plant's run: {difference or 'its formulas differ'}"
            )
        replays = self.task.replayable and saved.boundary is not None
        start = saved.boundary if replays and saved.boundary else saved.latest
        with restoring(self.folder):
            self.learner.restore(start.arrays)
        self.progress = dataclasses.replace(start.progress)
        self._recorder = Recorder(self.folder)
        self._mark_boundary()
        rows = self._row_format.read(self.folder / folder.TRANSITIONS)
        kept = self.progress.steps if replays else len(rows)
        self._recorder.reopen(self.checkpoint(), self.progress, kept)
        self.recent.extend(recent_episodes(self.folder / folder.EPISODES))
        self._catch_up(rows[self.progress.steps : kept])

    def _catch_up(self, rows: records.Rows) -> None:
        """Go through the rows that reached the disk after the checkpoint."""
        for episode, step, next_action in records.with_next_actions(records.unpack(rows)):
            if episode != self.progress.episodes + 1:
                self.end_episode(Outcome.ABORTED)
            if not self.progress.episode_steps:
                self.begin_episode(whole=step.number == 1)
            self._learn(step, next_action)
            if step.transition.outcome:
                self.end_episode(step.transition.outcome)
        self.end_episode(Outcome.ABORTED)

    def _release(self, checkpoint: Checkpoint | None) -> None:
        try:
            self.learner.close()
        finally:
            if self._recorder:
                self._recorder.close(checkpoint)
