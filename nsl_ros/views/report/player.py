"""A run's episodes under one control: each is animated beside its traces, which have a cursor."""

import json

from nsl_ros.views.report import figures
from nsl_ros.views.report.animation import VIEW_BOX, animate
from nsl_ros.views.report.closeup import MOST_STEPS, Clip, Closeup
from nsl_ros.views.report.drawing import as_svg
from nsl_ros.views.report.layout import section, tabs
from nsl_ros.views.report.markup import Markup, tag
from nsl_ros.views.track import FRAME_RATE


def player(run: Closeup) -> Markup:
    note = "The best has the highest return of the latest episodes."
    if run.passes_over_luck:
        note += " Starts vary, so goals that came sooner than usual are left aside."
    if (traced := len(run.task.state) + len(run.task.action) + 1) > figures.MOST_TRACES:
        note += f" Of {traced} traces, {figures.MOST_TRACES} are shown."
    if any(len(clip.rows) == MOST_STEPS for clip in run.clips):
        note += f" Only the first {MOST_STEPS:,} steps of an episode are shown."
    controls = tag(
        "div",
        tag("button", "Play"),
        tag("input", type="range", min="0", aria_label="Time"),
        tag("output"),
        class_="controls",
    )
    clips = {clip.title: [_clip(run, clip)] for clip in run.clips}
    chosen = run.clips.index(run.best) if run.best else 0
    return section("Episodes", note, tag("div", controls, tabs(clips, chosen), class_="player"))


def _clip(run: Closeup, clip: Clip) -> Markup:
    scenery, pieces, frames, seconds, speed = animate(run.scene, clip.poses)
    traces = figures.traces(run, [clip], 5.4)
    left, right = figures.time_span(traces, seconds)
    data = {
        "pieces": pieces,
        "frames": frames,
        "seconds": seconds,
        "speed": speed,
        "rate": FRAME_RATE,
        "left": left,
        "right": right,
    }
    last = tag("g", Markup("".join(pieces[i] for i in frames[-1])), class_="moving")
    stage = tag("svg", Markup(scenery), last, viewBox=VIEW_BOX, role="img", aria_label=clip.caption)
    return tag(
        "figure",
        tag("div", stage, tag("figcaption", clip.caption), class_="stage"),
        tag("div", Markup(as_svg(traces)), tag("div", class_="cursor"), class_="plot"),
        tag(
            "script",
            Markup(json.dumps(data, separators=(",", ":")).replace("</", r"<\/")),
            type="application/json",
        ),
        class_="clip",
    )
