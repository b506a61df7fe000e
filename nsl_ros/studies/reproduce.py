"""Run the paper's experiments, and write its tables, its figures and the verdicts."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path

from nsl_ros.errors import NslError
from nsl_ros.studies import output, published
from nsl_ros.studies.claims import judge
from nsl_ros.studies.paper_figures import draw_figures
from nsl_ros.studies.paper_tables import print_tables, write_tables
from nsl_ros.studies.protocol import Results, run_trial
from nsl_ros.studies.theorem import check_theorem
from nsl_ros.studies.workers import Failure, in_processes

# The longest go first, so that the workers finish together.
EXPERIMENTS = (*published.ACROBOTS, *published.TABLE_1)


def reproduce(
    folder: Path, seeds: Sequence[int], workers: int | None, interrupted: Callable[[], bool] = bool
) -> None:
    with output.claiming(folder):
        if output.is_occupied(folder):
            raise NslError(f"{folder} is not empty; choose another --out")
        results = run_experiments(seeds, workers, interrupted)
        verdicts = judge(results, check_theorem(seeds[0]))
        write_tables(results, folder)
        output.write_csv(folder / "verdicts.csv", [verdict._asdict() for verdict in verdicts])
        for name, figure in draw_figures(results):
            figure.savefig(folder / f"{name}.png", dpi=110)
    print(f"Tables and figures: {folder}\n")
    print_tables(results)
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
