"""Verdicts on made-up results, whose truth is known."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from nsl_ros.studies import published
from nsl_ros.studies.claims import judge
from nsl_ros.studies.significance import paired_p, published_p
from nsl_ros.studies.theorem import TheoremCheck

SOUND = TheoremCheck(9, 9, 1e-14, 0.03, (0.1, 0.03, 0.01))
PAPER = {
    **published.TABLE_1,
    **{
        experiment: {
            "settled": published.ACROBOT_CONVERGENCE[experiment.method],
            "final_length": 80 if experiment.method == "nsl" else 90,
        }
        for experiment in published.ACROBOTS
    },
}


def judged(means, theorem=SOUND, runs=30):
    """Each run lies on either side of its mean: by 1 for NSL, and by 2 for the baseline."""
    results = {
        experiment: [
            SimpleNamespace(measures={name: mean + offset for name, mean in row.items()})
            for offset in ([-1, 1] if experiment.method == "nsl" else [-2, 2]) * (runs // 2)
        ]
        for experiment, row in means.items()
    }
    return judge(results, theorem)


def verdicts(*arguments, **options):
    return [verdict.verdict for verdict in judged(*arguments, **options)]


def test_every_claim_holds_on_the_papers_own_figures():
    assert verdicts(PAPER) == ["holds"] * 12


def test_the_comparisons_fail_when_the_methods_swap_figures():
    other = {"nsl": "framling", "framling": "nsl"}
    found = verdicts({e: PAPER[e._replace(method=other[e.method])] for e in PAPER})
    assert found[:3] + found[5:11] == ["fails"] * 9


def test_equal_methods_show_no_edge():
    found = verdicts({e: PAPER[e._replace(method="nsl")] for e in PAPER})
    assert [found[i] for i in (1, 2, 6, 7, 9, 10)] == ["not shown"] * 6


def test_one_extreme_that_beats_the_middle_fails_the_claim_on_temperature():
    found = verdicts({e: row | {"length": 50} if e.t0 == 5 else row for e, row in PAPER.items()})
    assert found[4] == "fails"


def test_a_table_that_differs_says_by_how_much():
    first = next(iter(PAPER))
    table = judged(PAPER | {first: PAPER[first] | {"ldi": 52.0}})[0]
    assert table.verdict == "fails"
    assert "ldi of NSL at T0 = 1, 52.0 against 47.83" in table.evidence


def test_fewer_runs_than_the_papers_cannot_confirm_its_table():
    assert verdicts(PAPER, runs=4)[0] == "not shown"


@pytest.mark.parametrize(
    "flaw",
    [
        {"rank": 8},
        {"update_at_fixed_point": 1e-4},
        {"least_update_elsewhere": 0.0},
        {"online_errors": (0.3, 0.2, 0.1)},
    ],
)
def test_any_flaw_fails_the_theorem(flaw):
    assert verdicts(PAPER, SOUND._replace(**flaw))[-1] == "fails"


def test_the_paired_test_agrees_with_scipy():
    first, second = np.random.default_rng(0).normal(size=(2, 12))
    assert paired_p(first, second) == pytest.approx(stats.ttest_rel(first, second).pvalue)
    assert paired_p([1, 2], [1, 2]) == 1


def test_a_published_mean_has_noise_of_its_own():
    gap = stats.t.ppf(0.975, 29) * 3 * np.sqrt(2 / 30)
    assert published_p(gap, 3, 30, 30) == pytest.approx(0.05)
