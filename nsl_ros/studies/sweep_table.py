"""A sweep's results: a row for each run, and a row with intervals for each variant."""

import collections
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from nsl_ros.errors import NslError
from nsl_ros.runs.folder import EPISODES, SavedRun
from nsl_ros.studies.grid import Plan, as_text
from nsl_ros.studies.output import Row, interval_columns, plus_minus, print_table, write_csv
from nsl_ros.studies.protocol import mean_length, success_rate

TABLE = "sweep.csv"
RUNS = "runs.csv"
FINAL_EPISODES = 10  # fewer than a single run's summary takes, as the seeds average out the noise
FINISHED, FAILED, UNFINISHED = "finished", "failed", "unfinished"

_MEASURES = ("episodes", "steps", "return", "final_return", "final_length", "final_success")
_PRINTED = {
    "episodes": "Episodes",
    "final_return": "Return",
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
    if not episodes:
        return {**dict.fromkeys(_MEASURES, math.nan), "episodes": 0, "steps": 0}
    final = episodes[-FINAL_EPISODES:]
    return {
        "episodes": len(episodes),
        "steps": episodes[-1].total_steps,
        "return": fmean(episode.total_reward for episode in episodes),
        "final_return": fmean(episode.total_reward for episode in final),
        "final_length": mean_length(final),
        "final_success": success_rate(final),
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
    lines = [
        [
            *(str(row[_column(name)]) for name in plan.grid),
            f"{row[FINISHED]}/{len(plan.seeds)}",
            *(plus_minus(row[name], row[f"{name}_ci95"]) for name in _PRINTED),
        ]
        for row in _variant_rows(plan, statuses)
    ]
    title = f"Mean ± 95% interval over seeds, from each run's last {FINAL_EPISODES} episodes"
    print_table(title, [*plan.grid, "Runs", *_PRINTED.values()], lines)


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
