"""A verdict on each of the paper's claims, computed from the results."""

from collections.abc import Sequence
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np

from nsl_ros.runs.statistics import mean_interval
from nsl_ros.studies import published
from nsl_ros.studies.output import plus_minus
from nsl_ros.studies.protocol import (
    ACROBOT_EPISODES,
    METHODS,
    PAPER_RUNS,
    Experiment,
    Results,
    acrobot,
    car,
    samples,
)
from nsl_ros.studies.significance import published_p
from nsl_ros.studies.theorem import ONLINE_STEPS, TheoremCheck

HOLDS = "holds"
NOT_SHOWN = "not shown"
FAILS = "fails"
LEVEL = 0.05
_ABOUT = 4 / 3  # "about 15" allows up to 20


class Verdict(NamedTuple):
    claim: str
    verdict: str
    evidence: str


def judge(results: Results, theorem: TheoremCheck) -> list[Verdict]:
    return [
        _table(results),
        _car_edge(results, "ldi", "NSL learns the car in fewer episodes"),
        _car_edge(results, "test_length", "NSL's policy for the car is quicker"),
        _scatter(results),
        _temperature(results),
        *_acrobot(results, published.ACROBOT_DISCOUNT),
        *_acrobot(results, published.KINDER_DISCOUNT),
        _theorem(theorem),
    ]


def below(values: Sequence[float], limit: float = 0.0) -> tuple[str, str]:
    """Judge by its 95% interval whether a mean is below a limit; also return that interval."""
    mean, margin = mean_interval(values)
    verdict = HOLDS if mean + margin < limit else FAILS if mean - margin > limit else NOT_SHOWN
    return verdict, plus_minus(mean, margin)


def _edge(claim: str, measure: str, nsl: Sequence[float], baseline: Sequence[float]) -> Verdict:
    verdict, interval = below(np.subtract(nsl, baseline).tolist())
    return Verdict(claim, verdict, f"{measure}, NSL minus baseline: {interval}")


def _car_mean(
    results: Results, method: str, measure: str, schedules: Sequence[tuple[float, float]]
) -> list[float]:
    """Each seed's mean over some rows of Table 1. Seeds are independent; rows are not."""
    rows = [samples(results[car(method, *schedule)])[measure] for schedule in schedules]
    return list(np.mean(rows, axis=0))


def _agreement(results: Results, experiment: Experiment, measure: str) -> float:
    both = {name: samples(results[experiment._replace(method=name)])[measure] for name in METHODS}
    own = both[experiment.method]
    # Rare bad runs make most of the scatter, and one method's runs may happen to have none.
    deviation = max(map(stdev, both.values()))
    gap = fmean(own) - published.TABLE_1[experiment][measure]
    return published_p(gap, deviation, len(own), PAPER_RUNS)


def _table(results: Results) -> Verdict:
    cells = [
        (_agreement(results, experiment, measure), experiment, measure)
        for experiment in published.TABLE_1
        for measure in published.MEASURES
    ]
    least, experiment, measure = min(cells)
    agreeing = sum(p >= LEVEL for p, _, _ in cells)
    limit = LEVEL / len(cells)  # Bonferroni's correction
    verdict = HOLDS if least >= limit else FAILS
    found = fmean(samples(results[experiment])[measure])
    return Verdict(
        "Table 1 reproduces",
        verdict if len(results[experiment]) >= PAPER_RUNS else NOT_SHOWN,
        f"{agreeing} of {len(cells)} figures agree at 95%; furthest: {measure} of "
        f"{METHODS[experiment.method]} at T0 = {experiment.t0:g}, "
        f"{found:.1f} against {published.TABLE_1[experiment][measure]:g}, "
        f"p = {least:.2g} (limit {limit:g})",
    )


def _car_edge(results: Results, measure: str, claim: str) -> Verdict:
    means = [_car_mean(results, method, measure, published.SCHEDULES) for method in METHODS]
    return _edge(claim, f"{published.MEASURES[measure]} over all rows", *means)


def _scatter(results: Results) -> Verdict:
    ldis = [_car_mean(results, method, "ldi", published.SCHEDULES[:1]) for method in METHODS]
    distances = [np.abs(np.subtract(ldi, np.median(ldi))).tolist() for ldi in ldis]
    return _edge("NSL's LDI scatters less", "Distance from the median at T0 = 1", *distances)


def _temperature(results: Results) -> Verdict:
    coldest, *middle, hottest = sorted(published.SCHEDULES)
    middling = _car_mean(results, "nsl", "length", middle)
    verdicts, evidence = [], []
    for extreme in (coldest, hottest):
        lengths = _car_mean(results, "nsl", "length", [extreme])
        verdict, interval = below(np.subtract(middling, lengths).tolist())
        verdicts.append(verdict)
        evidence.append(f"minus that at {extreme[0]:g}: {interval}")
    return Verdict(
        "A middling T0 is best",
        max(verdicts, key=(HOLDS, NOT_SHOWN, FAILS).index),
        f"NSL's length at T0 = 0.1 and 1, {'; '.join(evidence)}",
    )


def _acrobot(results: Results, discount: float) -> list[Verdict]:
    nsl, baseline = (samples(results[acrobot(method, discount)]) for method in METHODS)
    episodes = published.ACROBOT_CONVERGENCE["nsl"]
    verdict, interval = below(nsl["settled"], _ABOUT * episodes)
    never = sum(episode > ACROBOT_EPISODES for episode in nsl["settled"])
    evidence = f"Settled at: {interval}; {never} of {len(nsl['settled'])} runs never settle"
    prefix = f"Acrobot, γ = {discount:g}: NSL"
    return [
        Verdict(f"{prefix} converges in about {episodes} episodes", verdict, evidence),
        _edge(f"{prefix} converges sooner", "Settled at", nsl["settled"], baseline["settled"]),
        _edge(
            f"{prefix} ends with a better policy",
            "Final length",
            nsl["final_length"],
            baseline["final_length"],
        ),
    ]


def _theorem(check: TheoremCheck) -> Verdict:
    errors = ", ".join(f"{error:.1%}" for error in check.online_errors)
    return Verdict(
        "Theorem 1, on a small problem",
        HOLDS if check.holds else FAILS,
        f"Rank {check.rank} of {check.columns}; update {check.update_at_fixed_point:.0e} at the "
        f"fixed point, {check.least_update_elsewhere:.0e} or more elsewhere; on-line error "
        f"{errors} by step {ONLINE_STEPS[-1]:,}",
    )
