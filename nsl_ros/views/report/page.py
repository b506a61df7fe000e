"""report.html: one page that needs no other file and no network. It answers first."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from importlib import resources
from typing import NamedTuple

from nsl_ros.runs.verdict import words
from nsl_ros.views.report import comparison, one_run
from nsl_ros.views.report.closeup import Closeup
from nsl_ros.views.report.curves import MOST_VARIANTS, curve_panels
from nsl_ros.views.report.drawing import styled
from nsl_ros.views.report.layout import notice, plots, section, tabs
from nsl_ros.views.report.markup import Markup, tag
from nsl_ros.views.report.variants import Found, Variant, leading

MOST_CLOSEUPS = 3
_NOTHING_FETCHED = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


class Report(NamedTuple):
    title: str
    headline: str
    page: str


def render(found: Found, axes: Sequence[str] = ()) -> Report:
    variants, damaged = found
    with styled():
        if len(variants) == len(variants[0].folders) == 1 and not variants[0].left_out:
            run = Closeup(variants[0], axes)
            title, headline = variants[0].name, words.headline(run.verdict)
            body = [*one_run.answer(run), _learning(variants), *one_run.evidence(run)]
        else:
            runs = sum(len(variant.folders) for variant in variants)
            title, headline = (
                f"{words.counted(runs, 'run')} compared",
                comparison.headline(variants),
            )
            body = [*comparison.answer(variants), _learning(variants), *_closeups(variants, axes)]
    if damaged:
        first = next(iter(damaged.values()))
        body.insert(0, notice(f"Damaged runs left out: {len(damaged):,}. The first: {first}"))
    return Report(title, headline, _document(title, body))


def _learning(variants: Sequence[Variant]) -> Markup:
    note = "Aborted episodes are left out."
    if len(variants) > 1 or len(variants[0].curves) > 1:
        note += (
            " Lines are running means. Over seeds, the mean and its 95% interval end with the"
            " shortest run."
        )
    if len(variants) > MOST_VARIANTS:
        note += f" These are the {MOST_VARIANTS} with the highest final return."
    if panels := curve_panels(variants):
        return section("Learning curve", note, plots(panels, 2.5))
    return section("Learning curve", "No episode has finished yet.")


def _closeups(variants: Sequence[Variant], axes: Sequence[str]) -> Iterator[str]:
    yield from comparison.differing_settings(variants)
    pages = {}
    for variant in leading(variants, MOST_CLOSEUPS):
        seed = f", {variant.folders[0].name}" * (len(variant.folders) + len(variant.left_out) > 1)
        run = Closeup(variant, axes)
        pages[variant.name + seed] = [*one_run.answer(run), *one_run.evidence(run)]
    among = f"The best {MOST_CLOSEUPS}" if len(variants) > MOST_CLOSEUPS else "Each run"
    yield tag("h1", f"{among} in detail", class_="part")
    yield tabs(pages)


def _document(title: str, body: Sequence[str]) -> str:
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
