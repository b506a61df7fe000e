"""Run the paper's experiments, and write its tables, its figures and the verdicts."""

import contextlib
import csv
import json
from collections.abc import Callable, Sequence
from pathlib import Path

import matplotlib.style

from nsl_ros.errors import NslError
from nsl_ros.runs.folder import claiming, replacing
from nsl_ros.studies import output, published
from nsl_ros.studies.claims import Verdict, judge
from nsl_ros.studies.paper_figures import draw_figures
from nsl_ros.studies.paper_tables import print_tables, write_tables
from nsl_ros.studies.protocol import MAX_RUNS, PAPER_RUNS, Results, run_trial
from nsl_ros.studies.theorem import check_theorem
from nsl_ros.studies.workers import Failure, in_processes

SEEDS = "reproduce.json"
VERDICTS = "verdicts.csv"  # written last, so it marks a finished folder
# The longest go first, so that the workers finish together.
EXPERIMENTS = (*published.ACROBOTS, *published.TABLE_1)


def reproduce(
    folder: Path,
    first_seed: int | None = None,
    runs: int | None = None,
    resume: bool = False,
    workers: int | None = None,
    interrupted: Callable[[], bool] = bool,
) -> None:
    """A reproduction that was cut short has no result to keep, so it starts again."""
    with claiming(folder):
        saved = _saved_seeds(folder)
        usual = saved if resume and saved else range(PAPER_RUNS)
        first = usual.start if first_seed is None else first_seed
        seeds = range(first, first + (runs or len(usual)))
        if (folder / VERDICTS).exists():
            if seeds != saved:
                raise NslError(
                    f"{folder} already holds a reproduction with other seeds, which --resume "
                    "cannot change; choose another --out"
                )
            if not resume:
                raise NslError(
                    f"{folder} already holds this reproduction: add --resume to see its verdicts, "
                    "or choose another --out"
                )
            saved_verdicts = _saved_verdicts(folder / VERDICTS)
            print(f"Tables and figures: {folder}\n")
            _print_verdicts(saved_verdicts)
            return
        with replacing(folder / SEEDS) as file:
            file.write(json.dumps({"first_seed": first, "runs": len(seeds)}).encode())
        results = run_experiments(seeds, workers, interrupted)
        verdicts = judge(results, check_theorem(first))
        write_tables(results, folder)
        with matplotlib.style.context("default"):  # a user's matplotlibrc may call for LaTeX
            for name, figure in draw_figures(results):
                figure.savefig(folder / f"{name}.png", dpi=110)
        output.write_csv(folder / VERDICTS, [verdict._asdict() for verdict in verdicts])
    print(f"Tables and figures: {folder}\n")
    print_tables(results)
    _print_verdicts(verdicts)


def _saved_seeds(folder: Path) -> range | None:
    """Return None for an empty folder, and refuse one that holds anything else."""
    if not (folder / SEEDS).exists():
        if output.is_occupied(folder):
            raise NslError(f"{folder} is not empty; choose another --out")
        return None
    with contextlib.suppress(ValueError, LookupError, TypeError):
        saved = json.loads((folder / SEEDS).read_bytes())
        if saved["first_seed"] >= 0 and 2 <= saved["runs"] <= MAX_RUNS:
            return range(saved["first_seed"], saved["first_seed"] + saved["runs"])
    raise NslError(f"{folder / SEEDS} is damaged; choose another --out")


def _saved_verdicts(path: Path) -> list[Verdict]:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        try:
            return [
                Verdict(*map(row.__getitem__, Verdict._fields))
                for row in csv.DictReader(file, restval="")
            ]
        except (KeyError, csv.Error):
            raise NslError(
                f"{path} is no longer comma-separated text with its three columns"
            ) from None


def _print_verdicts(verdicts: Sequence[Verdict]) -> None:
    output.print_table("The paper's claims", ("Claim", "Verdict", "Evidence"), verdicts)


def run_experiments(
    seeds: Sequence[int], workers: int | None, interrupted: Callable[[], bool] = bool
) -> Results:
    jobs = [(experiment, seed) for experiment in EXPERIMENTS for seed in seeds]
    trials = {}
    with (
        output.progress_bar(len(jobs)) as advance,
        contextlib.closing(in_processes(run_trial, jobs, workers, interrupted)) as finished,
    ):
        for (experiment, seed), trial in finished:
            if isinstance(trial, Failure):
                raise NslError(f"seed {seed} of {experiment} failed: {trial.cause}")
            trials[experiment, seed] = trial
            advance()
    return {experiment: [trials[experiment, seed] for seed in seeds] for experiment in EXPERIMENTS}
