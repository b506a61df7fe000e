"""report.html: one page that needs no other file and no network."""

import base64
import hashlib
import json
import math
from collections.abc import Iterator, Sequence
from importlib import resources

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from nsl_ros.runs.episode_table import RECENT_EPISODES
from nsl_ros.runs.folder import ABOUT, EPISODES, SavedRun
from nsl_ros.settings import schema
from nsl_ros.views.report import figures
from nsl_ros.views.report.animation import VIEW_BOX, animate
from nsl_ros.views.report.closeup import MOST_STEPS, Clip, Closeup
from nsl_ros.views.report.curves import MOST_VARIANTS, learning_curves
from nsl_ros.views.report.drawing import as_svg, styled
from nsl_ros.views.report.markup import Markup, table, tag
from nsl_ros.views.report.variants import Found, Variant, leading
from nsl_ros.views.track import FRAME_RATE

MOST_CLOSEUPS = 3
_NONE = "–"
_NOTHING_FETCHED = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def render(found: Found, axes: Sequence[str] = ()) -> str:
    variants, damaged = found
    alone = len(variants) == len(variants[0].folders) == 1 and not variants[0].left_out
    runs = sum(len(variant.folders) for variant in variants)
    title = variants[0].name if alone else f"{runs} run{'s' * (runs > 1)} compared"
    with styled():
        body = [*_overview(variants, alone)]
        if damaged:
            first = next(iter(damaged.values()))
            body.insert(0, _notice(f"Damaged runs left out: {len(damaged):,}. The first: {first}"))
        for variant in leading(variants, MOST_CLOSEUPS):
            if not alone:
                seeds = len(variant.folders) + len(variant.left_out)
                seed = f", {variant.folders[0].name}" if seeds > 1 else ""
                body.append(tag("h1", variant.name + seed, class_="run"))
            rows, counted = variant.counts[0][0], variant.first.checkpoint.latest.progress.episodes
            if rows < counted and variant.first.checkpoint.closed:
                body.append(_notice(f"{EPISODES} has only {rows:,} of the {counted:,} episodes."))
            body += _details(Closeup(variant, axes))
    script, style = (
        Markup(resources.files(__package__).joinpath(name).read_text("utf-8"))
        for name in ("player.js", "page.css")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"{_NOTHING_FETCHED}; script-src 'sha256-{digest}'"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("link", rel="icon", href="data:,"),
        tag("title", f"{title} · nsl_ros"),
        tag("style", style),
    )
    main = tag("main", tag("h1", title), *body)
    return "<!DOCTYPE html>\n" + tag(
        "html", head, tag("body", main, tag("script", script)), lang="en"
    )


def _overview(variants: Sequence[Variant], alone: bool) -> Iterator[str]:
    longest = max(len(curve.numbers) for variant in variants for curve in variant.curves)
    rows = [_facts(variant, min(longest, RECENT_EPISODES)) for variant in variants]
    if alone:
        facts = [tag("div", tag("dt", name), tag("dd", value)) for name, value in rows[0].items()]
        yield tag("dl", *facts)
    else:
        cells = [
            [variant.name, _seeds(variant), *row.values()]
            for variant, row in zip(variants, rows, strict=True)
        ]
        note = "Counts are means over seeds. ± is a 95% interval, over seeds if there are several."
        if any(variant.left_out for variant in variants):
            note += " Seeds that are damaged, or unfinished beside finished ones, are left out."
        yield _section("Results", note, table(["Run", "Seeds", *rows[0]], cells))
    note = "Aborted episodes are left out."
    if not alone:
        note += (
            " Lines are running means. Over seeds, the mean and its 95% interval end with the"
            " shortest run."
        )
    if len(variants) > MOST_VARIANTS:
        note += f" These are the {MOST_VARIANTS} with the highest final return."
    yield _figure("Learning curve", note, learning_curves(variants), "No episode has finished yet.")
    settings = [_settings(variant.first) for variant in variants]
    names = dict.fromkeys(name for own in settings for name in own)
    if differing := [name for name in names if len({own.get(name) for own in settings}) > 1]:
        cells = [
            [variant.name, *(own.get(name, _NONE) for name in differing)]
            for variant, own in zip(variants, settings, strict=True)
        ]
        yield _section("Settings that differ", "", table(["Run", *differing], cells))
    if len(variants) > MOST_CLOSEUPS:
        yield tag("p", f"The {MOST_CLOSEUPS} with the highest final return follow in detail.")


def _seeds(variant: Variant) -> str:
    count = len(variant.folders)
    among = f" of {count + len(variant.left_out)}" if variant.left_out else ""
    return f"{count}{among}" + ", unfinished" * (not variant.finished)


def _facts(variant: Variant, recent: int = RECENT_EPISODES) -> dict[str, str]:
    saved, (mean, margin) = variant.first, variant.final_return
    episodes, steps = np.mean(variant.counts, axis=0)
    endings = variant.final_endings
    shares = [f"{n / endings.total():.0%} {how.name.lower()}" for how, n in endings.most_common()]
    interval = "" if math.isnan(margin) else f" ± {float(f'{margin:.3g}'):g}"
    last = f", last {recent}" if recent else ""
    return {
        "Task": saved.task.name or _NONE,
        "Learner": saved.settings.learner + ", frozen" * saved.settings.frozen,
        "Episodes": f"{episodes:,.0f}",
        "Steps": f"{steps:,.0f}",
        "Plant time": f"{steps * saved.task.period:,.1f} s",
        f"Return{last}": _NONE if math.isnan(mean) else f"{mean:.4g}{interval}",
        f"Endings{last}": ", ".join(shares) or _NONE,
    }


def _details(run: Closeup) -> Iterator[str]:
    if not run.saved.checkpoint.closed:
        yield _notice("This run is still going, or was cut off. Here it is as last saved.")
    if run.clips:
        note = (
            "The best has the highest return, leaving aside goals reached in under half of the"
            " usual time, as from a lucky start."
        ) * run.passes_over_luck
        players = tag("div", *(_player(run, clip) for clip in run.clips), class_="players")
        yield _section("Episodes", note, players)
    note = "What the learner believed when it was last saved."
    if run.best and not run.values.plane.is_line:
        note += " The line is the best episode."
    yield _figure("Values and policy", note, figures.maps(run))
    traced = len(run.task.state) + len(run.task.action) + 1
    note = (
        f"The first {figures.MOST_TRACES} of {traced} traces."
        if traced > figures.MOST_TRACES
        else ""
    )
    if any(len(clip.rows) == MOST_STEPS for clip in run.clips):
        note += f" Only the first {MOST_STEPS:,} steps of an episode are shown."
    yield _figure("States and actions", note, figures.traces(run), "No step was recorded.")
    yield _figure("Loop timing", _timing(run), figures.timing(run), "Too few steps were recorded.")
    rows = [*_settings(run.saved).items(), *_versions(run.saved)]
    listing = tag(
        "details", tag("summary", "All that were in force"), table(["Name", "Value"], rows)
    )
    yield _section("Settings", str(run.saved.path), listing)


def _player(run: Closeup, clip: Clip) -> Markup:
    scenery, pieces, frames, seconds, speed = animate(run.scene, clip.poses)
    data = {
        "pieces": pieces,
        "frames": frames,
        "seconds": seconds,
        "speed": speed,
        "rate": FRAME_RATE,
    }
    last = tag("g", Markup("".join(pieces[i] for i in frames[-1])), class_="moving")
    return tag(
        "figure",
        tag("figcaption", tag("b", clip.title), " ", clip.caption),
        tag("svg", Markup(scenery), last, viewBox=VIEW_BOX, role="img", aria_label=clip.caption),
        tag(
            "div",
            tag("button", "Play"),
            tag("input", type="range", min="0", max=str(len(frames) - 1), aria_label="Time"),
            tag("output"),
            class_="controls",
        ),
        tag(
            "script",
            Markup(json.dumps(data, separators=(",", ":")).replace("</", r"<\/")),
            type="application/json",
        ),
        class_="player",
    )


def _timing(run: Closeup) -> str:
    if not len(run.latencies):
        return ""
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


def _settings(saved: SavedRun) -> dict[str, str]:
    values = schema.plain(saved.checkpoint.values)
    return {name: str(value) for name, value in values.items() if value not in ("", [])}


def _versions(saved: SavedRun) -> list[tuple[str, str]]:
    try:
        about = json.loads((saved.path / ABOUT).read_bytes())
        return [
            (f"version of {key}", str(about[key])) for key in ("nsl_ros", "python", "numpy")
        ] + [("commit", str(about["commit"] or _NONE))]
    except (OSError, ValueError, KeyError, TypeError):
        return []


def _figure(title: str, note: str, figure: Figure | None, otherwise: str = "") -> Markup:
    if figure is None:
        return _section(title, otherwise)
    return _section(title, note, tag("div", Markup(as_svg(figure)), class_="plot"))


def _notice(words: str) -> Markup:
    return tag("p", words, class_="notice")


def _section(title: str, note: str, *content: str) -> Markup:
    return tag("section", tag("h2", title), tag("p", note) if note else "", *content)
