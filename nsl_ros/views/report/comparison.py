"""The top of a page about several runs: who leads, and a row for each."""

import collections
import math
from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np

from nsl_ros.runs.episode_table import FINAL_EPISODES
from nsl_ros.runs.statistics import mean_interval
from nsl_ros.runs.verdict import words
from nsl_ros.runs.verdict.judge import State
from nsl_ros.runs.verdict.ranking import conclusion
from nsl_ros.views.report.layout import NONE, card, section
from nsl_ros.views.report.markup import table, tag
from nsl_ros.views.report.variants import Variant, leading, settings_of


def headline(variants: Sequence[Variant]) -> str:
    if len(variants) == 1:
        return _verdicts(variants[0])
    return conclusion({v.name: v.final_returns for v in variants}, _differing(variants))


def answer(variants: Sequence[Variant]) -> Iterator[str]:
    rows = [row(variant) for variant in leading(variants, len(variants))]
    # What they all share is said once, below the table.
    shared = [name for name in ("Task", "Learner", "Seeds") if len({r[name] for r in rows}) == 1]
    header = [name for name in rows[0] if name not in shared]
    note = "".join(f"{name}: {rows[0][name]}. " for name in shared) + (
        f"The final return is the mean of the last {FINAL_EPISODES} episodes, or of all of a frozen"
        " run's. ± is a 95% interval. Counts are means over seeds."
    )
    if any(len(variant.folders) == 1 for variant in variants):
        note += " With one seed, the interval is over episodes: another seed may rank otherwise."
    if any(variant.left_out for variant in variants):
        note += " Seeds that are damaged, or unfinished beside finished ones, are left out."
    cells = [[own[name] for name in header] for own in rows]
    yield card("neutral", headline(variants), table(header, cells), tag("p", note, class_="note"))


def row(variant: Variant) -> dict[str, str]:
    saved, (mean, margin) = variant.first, mean_interval(variant.final_returns)
    episodes, steps = np.mean(variant.counts, axis=0)
    interval = "" if math.isnan(margin) else f" ± {words.rounded(margin, 2)}"
    return {
        "Run": variant.name,
        "Final return": NONE if math.isnan(mean) else words.rounded(mean, 4) + interval,
        "Verdict": _verdicts(variant),
        "Failures": words.rounded(fmean(seed.failures for seed in variant.standings), 3),
        "Episodes": f"{episodes:,.0f}",
        "Steps": f"{steps:,.0f}",
        "Seeds": _seeds(variant),
        "Task": saved.task.name or NONE,
        "Learner": saved.settings.learner + ", frozen" * saved.settings.frozen,
    }


def differing_settings(variants: Sequence[Variant]) -> Iterator[str]:
    if names := _differing(variants):
        rows = []
        for variant in leading(variants, len(variants)):
            own = settings_of(variant.first)
            rows.append([variant.name, *(own.get(name, NONE) for name in names)])
        yield section("Settings that differ", "", table(["Run", *names], rows))


def _differing(variants: Sequence[Variant]) -> list[str]:
    settings = [settings_of(variant.first) for variant in variants]
    names = dict.fromkeys(name for own in settings for name in own)
    return [name for name in names if len({own.get(name) for own in settings}) > 1]


def _verdicts(variant: Variant) -> str:
    seeds = variant.standings
    if len(seeds) == 1:
        return seeds[0].outcome
    counts = collections.Counter(seed.state for seed in seeds)
    parts = {state: f"{counts[state]} {state.value}" for state in State if counts[state]}
    if times := [seed.learned_after for seed in seeds if seed.state is State.LEARNED]:
        parts[State.LEARNED] += f" (median {words.duration(float(np.median(times)))})"
    return ", ".join(parts.values())


def _seeds(variant: Variant) -> str:
    count = len(variant.folders)
    among = f" of {count + len(variant.left_out)}" if variant.left_out else ""
    return f"{count}{among}" + ", unfinished" * (not variant.finished)
