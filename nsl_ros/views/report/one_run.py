"""The part of a page about one run: the verdict, then what it rests on."""

import json
from collections.abc import Iterator

import numpy as np
from matplotlib.ticker import EngFormatter

from nsl_ros.runs.comparison import with_baseline
from nsl_ros.runs.folder import ABOUT, ACCOUNT, EPISODES, TRANSITIONS, SavedRun
from nsl_ros.runs.health import Health
from nsl_ros.runs.verdict import words
from nsl_ros.runs.verdict.diagnosis import diagnose
from nsl_ros.views.report import figures
from nsl_ros.views.report.closeup import Closeup
from nsl_ros.views.report.curves import endings
from nsl_ros.views.report.layout import NONE, card, facts, legend, notice, plots, section
from nsl_ros.views.report.markup import Markup, table, tag
from nsl_ros.views.report.player import player
from nsl_ros.views.report.variants import settings_of

_MOST_CELLS, _MOST_LINES = 120, 200


def answer(run: Closeup) -> Iterator[str]:
    yield from map(notice, _notices(run))
    verdict = run.verdict
    lines = [tag("p", " ".join(words.evidence(verdict)))]
    if compared := with_baseline(run.saved):
        lines.append(tag("p", tag("b", compared)))
    if diagnosis := diagnose(run.saved, verdict, run.health):
        lines += [tag("p", tag("b", f"{label}: "), text) for label, text in diagnosis.labelled()]
    if run.health:
        lines.append(tag("p", tag("b", "Model: "), run.health.summary()))
    yield card(verdict.state.name.lower(), words.headline(verdict), *lines, _strip(run))
    yield facts(_facts(run))


def evidence(run: Closeup) -> Iterator[str]:
    if (account := run.saved.path / ACCOUNT).is_file():
        lines = account.read_text(errors="replace").splitlines()[:_MOST_LINES]
        yield section("What was imported", "", *(tag("p", line) for line in lines))
    yield player(run) if run.clips else section("Episodes", "No step was recorded.")
    if run.health:
        yield _health(run.health)
    note = "What the learner believed when it was last saved."
    if run.best and not run.values.plane.is_line:
        note += " The line is the best episode."
    yield section("Values and policy", note, plots(figures.maps(run), 3.1))
    if panels := figures.timing(run):
        yield section("Loop timing", _timing(run), plots(panels, 2.0))
    rows = [*settings_of(run.saved).items(), *_versions(run.saved)]
    listing = tag(
        "details", tag("summary", "All that were in force"), table(["Name", "Value"], rows)
    )
    yield section("Settings", str(run.saved.path), listing)


def _notices(run: Closeup) -> Iterator[str]:
    checkpoint = run.saved.checkpoint
    progress = checkpoint.latest.progress
    if not checkpoint.closed:
        yield "This run is still going, or was cut off. Here it is as last saved."
    elif run.episodes < progress.episodes:
        yield f"{EPISODES} has only {run.episodes:,} of the {progress.episodes:,} episodes."
    if run.steps < progress.steps:
        yield (
            f"{TRANSITIONS} has only {run.steps:,} of the {progress.steps:,} steps. Later episodes"
            " cannot be shown, nor judged unless they have a goal."
        )


def _facts(run: Closeup) -> dict[str, str]:
    saved = run.saved
    steps = max(run.steps, saved.checkpoint.latest.progress.steps)
    return {
        "Task": saved.task.name or NONE,
        "Plant": words.kind_of_plant(saved),
        "Learner": saved.settings.learner + ", frozen" * saved.settings.frozen,
        "Episodes": f"{run.episodes:,}",
        "Steps": f"{steps:,}",
        "Plant time": words.duration(run.verdict.seconds),
        "On the clock": words.duration(clock) if (clock := run.verdict.clock_seconds) else NONE,
    }


def _strip(run: Closeup) -> Markup:
    """A cell for each of the latest episodes, so that a streak shows at a glance."""
    episodes = run.verdict.episodes[-_MOST_CELLS:]
    if not episodes:
        return Markup()
    kinds = endings(run.verdict.scores.successes[-_MOST_CELLS:], [e.outcome for e in episodes])
    cells = [
        tag("span", style=f"background:{kind.colour}", title=f"episode {e.number:,}: {kind.word}")
        for e, kind in zip(episodes, kinds, strict=True)
    ]
    span = tag("small", f"Episodes {episodes[0].number:,} to {episodes[-1].number:,}")
    key = legend({kind.word: (kind.colour, "dot") for kind in sorted(set(kinds))})
    return Markup(tag("div", *cells, class_="strip") + tag("div", span, key, class_="caption"))


def _health(health: Health) -> Markup:
    task = health.task
    ahead = f"{health.steps_ahead * task.period:.2g} s"
    note = (
        f"A model like the learner's was fitted anew to {health.fitted:,} steps, and tested on the"
        f" {health.tested:,} that followed. Each forecast starts from a measured state and runs for"
        f" {ahead} on the commands alone. An error is the root of the mean square; in brackets is"
        " its share of the variable's usual motion in that time."
    )
    rows = [
        [
            name,
            f"{health.step_error[i]:.2g} ({health.misses[i]:.0%})",
            f"{health.ahead_error[i]:.2g} ({health.drifts[i]:.0%})",
            f"{health.noise[i]:.1g}" if health.noise[i] else "none seen",
        ]
        for i, name in enumerate(task.state_names)
    ]
    header = ["Variable", "Error after a step", f"Error after {ahead}", "Sensor noise"]
    found = {"Delay": health.delay_in_words}
    found |= {f"{name} at a limit": f"{share:.0%}" for name, share in health.at_limits.items()}
    if health.hidden:
        found["Added to the state"] = ", ".join(health.hidden)
    pictures = plots(figures.forecasts(health), 1.9)
    return section("The model's health", note, pictures, table(header, rows), facts(found))


def _timing(run: Closeup) -> str:
    seconds = EngFormatter("s", places=1)
    median, high, worst = map(seconds, np.quantile(run.latencies, (0.5, 0.99, 1)))
    count = len(run.sample)
    among = f"a sample of {count:,}" if count < run.steps else f"all {count:,}"
    changed = (np.abs(run.sample["asked"] - run.sample["applied"]) > 0).any(axis=1).sum()
    return (
        f"In {among} steps, the controller answered in a median of {median}, in {high} at the 99th"
        f" percentile and in {worst} at worst. The period is {run.task.period:g} s."
        + f" In {changed:,} of them, the action applied was not the one asked for."
        * bool(changed)
    )


def _versions(saved: SavedRun) -> list[tuple[str, str]]:
    try:
        about = json.loads((saved.path / ABOUT).read_bytes())
        return [
            (f"version of {key}", str(about[key])) for key in ("nsl_ros", "python", "numpy")
        ] + [("commit", str(about["commit"] or NONE))]
    except (OSError, ValueError, KeyError, TypeError):
        return []
