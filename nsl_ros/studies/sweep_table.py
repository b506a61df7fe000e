"""A sweep's results: a row for each run, and a row with intervals for each variant."""

import collections
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from nsl_ros.errors import NslError
from nsl_ros.runs.episode_table import FINAL_EPISODES, final_episodes
from nsl_ros.runs.folder import EPISODES, SavedRun
from nsl_ros.runs.verdict.judge import State, judge
from nsl_ros.runs.verdict.ranking import conclusion, ranked
from nsl_ros.studies.grid import Plan, as_text
from nsl_ros.studies.output import Row, interval_columns, plus_minus, print_table, write_csv
from nsl_ros.studies.protocol import mean_length, success_rate

TABLE = "sweep.csv"
RUNS = "runs.csv"
FINISHED, FAILED, UNFINISHED = "finished", "failed", "unfinished"

_MEASURES = (
    *("episodes", "steps", "return", "final_return", "final_length", "final_success"),
    *("learned", "learned_after"),
)
_PRINTED = {
    "final_return": "Return",
    "learned_after": "Learned after, s",
    "episodes": "Episodes",
    "final_length": "Length",
    "final_success": "Goals %",
}


class Status(NamedTuple):
    state: str
    measures: Mapping[str, float] = {}
    cause: str = ""


# By variant label and seed.
Statuses = Mapping[tuple[str, int], Status]


def measure(run: SavedRun) -> dict[str, float]:
    """Summarise a run's whole episodes. A budget in steps may leave it none."""
    episodes = run.episodes()
    counted = run.checkpoint.latest.progress.episodes
    if len(episodes) != counted:
        raise NslError(
            f"{run.path / EPISODES} has {len(episodes):,} whole rows, "
            f"but the checkpoint counts {counted:,}"
        )
    final, verdict = final_episodes(episodes, run.settings.frozen), judge(run)
    if not final:
        return {**dict.fromkeys(_MEASURES, math.nan), "episodes": 0, "steps": 0, "learned": 0}
    return {
        "episodes": len(episodes),
        "steps": episodes[-1].total_steps,
        "return": fmean(episode.total_reward for episode in episodes),
        "final_return": fmean(episode.total_reward for episode in final),
        "final_length": mean_length(final),
        "final_success": success_rate(final),
        "learned": 100.0 * (verdict.state is State.LEARNED),
        "learned_after": verdict.learned_after,
    }


def write_tables(folder: Path, plan: Plan, statuses: Statuses) -> None:
    runs = [
        {
            "variant": label,
            "seed": seed,
            "status": status.state,
            **{name: status.measures.get(name, math.nan) for name in _MEASURES},
            "error": status.cause,
        }
        for (label, seed), status in statuses.items()
    ]
    write_csv(folder / RUNS, runs)
    write_csv(folder / TABLE, _variant_rows(plan, statuses))


def print_summary(plan: Plan, statuses: Statuses) -> None:
    """Print the variants from the best down, and which of them leads."""
    rows = {str(row["variant"]): row for row in _variant_rows(plan, statuses)}
    runs = {label: [statuses[label, seed] for seed in plan.seeds] for label in rows}
    returns = {label: _known(own, "final_return") for label, own in runs.items()}
    printed = dict(_PRINTED)
    if not any(_known(list(statuses.values()), "final_success")):
        del printed["final_success"]  # the task may have no goal
    lines = [
        [
            *(str(rows[label][_column(name)]) for name in plan.grid),
            f"{rows[label][FINISHED]}/{len(plan.seeds)}",
            str(sum(map(bool, _known(runs[label], "learned")))),
            *(plus_minus(rows[label][name], rows[label][f"{name}_ci95"]) for name in printed),
        ]
        for label in ranked(returns)
    ]
    title = f"Mean ± 95% interval over seeds, from each run's last {FINAL_EPISODES} episodes"
    varied = [name for name, values in plan.grid.items() if len(values) > 1]
    leader = conclusion(returns, varied) if len(rows) > 1 else ""
    print_table(title, [*plan.grid, "Runs", "Learned", *printed.values()], lines, leader)


def _variant_rows(plan: Plan, statuses: Statuses) -> list[Row]:
    rows: list[Row] = []
    for label, values in plan.variants:
        runs = [statuses[label, seed] for seed in plan.seeds]
        counts = collections.Counter(run.state for run in runs)
        rows.append(
            {
                "variant": label,
                **{
                    _column(k): as_text(v) if isinstance(v, tuple) else v for k, v in values.items()
                },
                **{state: counts[state] for state in (FINISHED, FAILED, UNFINISHED)},
                **interval_columns({name: _known(runs, name) for name in _MEASURES}),
            }
        )
    return rows


def _column(setting: str) -> str:
    """A budget on the grid has the same name as a measure."""
    return f"{setting}_budget" if setting in _MEASURES else setting


def _known(runs: Sequence[Status], name: str) -> list[float]:
    return [value for run in runs if not math.isnan(value := run.measures.get(name, math.nan))]
