"""What a run prints: a bar on a terminal, a line per episode in a log, and a closing summary."""

import collections
import contextlib
import math
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from nsl_ros.errors import on_one_line
from nsl_ros.paths import user_path
from nsl_ros.runs.comparison import with_baseline
from nsl_ros.runs.episode_table import Episode
from nsl_ros.runs.folder import SavedRun
from nsl_ros.runs.health import examine
from nsl_ros.runs.request import Request
from nsl_ros.runs.run import Run
from nsl_ros.runs.verdict import words
from nsl_ros.runs.verdict.diagnosis import diagnose
from nsl_ros.runs.verdict.judge import judge

_REFRESH_SECONDS = 0.2


def _warn(concern: str) -> None:
    print(f"warning: {on_one_line(concern)}", file=sys.stderr, flush=True)


@contextlib.contextmanager
def showing(run: Run, warn: Callable[[str], None] = _warn) -> Iterator[Run]:
    """Show a run's progress and its learner's concerns; at the end save it and sum it up."""
    with _following(run, warn), run:
        yield run
    if run.folder:
        print(summary(run.folder), flush=True)


def report_finished(request: Request) -> bool:
    """If the request resumes a run that has nothing left to do, say so."""
    saved = request.resumed
    if not (saved and saved.closed and saved.latest.progress.exhausts(request.settings)):
        return False
    print("This run is finished; a larger --episodes or --steps would extend it.")
    print(summary(user_path(request.settings.out)), flush=True)
    return True


@contextlib.contextmanager
def _following(run: Run, warn: Callable[[str], None]) -> Iterator[None]:
    """Show progress from another thread, so that a slow terminal delays no action."""
    news: collections.deque[Episode] = collections.deque()
    run.news = news
    done = threading.Event()

    def keep_showing(show: Callable[[list[Episode]], None]) -> None:
        last, told = False, set[str]()
        while not last:
            last = done.wait(_REFRESH_SECONDS)
            with contextlib.suppress(OSError):  # a closed pipe must not end the run
                show([news.popleft() for _ in range(len(news))])
                concerns = run.learner.concerns
                for concern in set(concerns) - told:
                    warn(concern)
                told = set(concerns)

    with _bar(run) if sys.stdout.isatty() else contextlib.nullcontext(_log) as show:
        thread = threading.Thread(target=keep_showing, args=(show,), name="display", daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()


def summary(folder: Path) -> str:
    """Return a saved run's counts, its verdict with the evidence, and its model's health.

    The run is safe by now, so a fault in here costs only the lines that were still to come.
    """
    lines = []
    try:
        for line in _findings(folder):
            lines.append(line)
    except Exception as error:
        _warn(f"the run is saved, but its summary is cut short: {type(error).__name__}: {error}")
    return "\n".join([*map(on_one_line, lines), f"Run folder: {folder}"])


def _findings(folder: Path) -> Iterator[str]:
    saved = SavedRun(folder)
    progress, verdict = saved.checkpoint.latest.progress, judge(saved)
    yield (
        f"{words.counted(progress.episodes)}, {progress.steps:,} steps, "
        f"{progress.steps * saved.task.period:,.1f} s of plant time "
        f"({words.kind_of_plant(saved)}), {words.duration(verdict.clock_seconds)} on the clock"
    )
    yield words.headline(verdict)
    yield from (f"  {line}" for line in words.evidence(verdict))
    if compared := with_baseline(saved):
        yield f"  {compared}"
    health = examine(saved)
    if diagnosis := diagnose(saved, verdict, health):
        yield from (f"  {label}: {text}" for label, text in diagnosis.labelled())
    if health:
        yield f"  Model: {health.summary()}"


def _line(episode: Episode) -> str:
    return (
        f"episode {episode.number}: {episode.steps} steps, return {episode.total_reward:.6g}, "
        f"{episode.outcome.name.lower()}"
    )


def _log(episodes: list[Episode]) -> None:
    if episodes:
        print("\n".join(map(_line, episodes)), flush=True)


@contextlib.contextmanager
def _bar(run: Run) -> Iterator[Callable[[list[Episode]], None]]:
    from rich import progress as rich

    settings = run.settings
    columns = (rich.BarColumn(24), rich.TimeElapsedColumn(), rich.TextColumn("{task.description}"))
    with rich.Progress(*columns, auto_refresh=False) as bar:
        row = bar.add_task("", total=1 if settings.episodes or settings.steps else None)

        def show(_: list[Episode]) -> None:
            progress = run.progress
            share = max(
                progress.episodes / (settings.episodes or math.inf),
                progress.steps / (settings.steps or math.inf),
                progress.successes / (settings.successes or math.inf),
            )
            last = _line(run.recent[-1]) if run.recent else "episode 1"
            bar.update(row, completed=share, description=f"step {progress.steps:,}; {last}")
            bar.refresh()

        yield show
