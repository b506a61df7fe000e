"""Table 1 and the acrobot's comparison, beside what the paper reports."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from nsl_ros.studies import published
from nsl_ros.studies.output import Row, interval_columns, plus_minus, print_table, write_csv
from nsl_ros.studies.protocol import ACROBOT_EPISODES, METHODS, Experiment, Results, samples
from nsl_ros.studies.significance import paired_p

_ACROBOT_MEASURES = {
    "settled": "Settled at episode",
    "success": "Success %",
    "final_length": "Final length",
}


def write_tables(results: Results, folder: Path) -> None:
    write_csv(folder / "table1.csv", _car_rows(results))
    write_csv(folder / "acrobot.csv", _acrobot_rows(results))
    runs = [
        {**experiment._asdict(), "seed": trial.seed, **trial.measures}
        for experiment, trials in results.items()
        for trial in trials
    ]
    write_csv(folder / "runs.csv", runs)


def print_tables(results: Results) -> None:
    runs = len(next(iter(results.values())))
    legend = f"mean of {runs} runs ± 95% interval (the paper's); p tests NSL against the baseline"
    _print(f"Table 1: {legend}", {"t0": "T0", "eta0": "η0"}, published.MEASURES, _car_rows(results))
    title = f"Acrobot: a run that never settles counts as {ACROBOT_EPISODES + 1}"
    _print(title, {"discount": "γ"}, _ACROBOT_MEASURES, _acrobot_rows(results))


def _car_rows(results: Results) -> list[Row]:
    return [
        _row(results, experiment, ("t0", "eta0"), paper)
        for experiment, paper in published.TABLE_1.items()
    ]


def _acrobot_rows(results: Results) -> list[Row]:
    rows = []
    for experiment in published.ACROBOTS:
        paper = {"settled": published.ACROBOT_CONVERGENCE[experiment.method]}
        reported = experiment.discount == published.ACROBOT_DISCOUNT
        rows.append(_row(results, experiment, ("discount",), paper if reported else {}))
    return rows


def _row(
    results: Results, experiment: Experiment, keys: Iterable[str], paper: Mapping[str, float]
) -> Row:
    own = samples(results[experiment])
    nsl, baseline = (samples(results[experiment._replace(method=method)]) for method in METHODS)
    return {
        "method": experiment.method,
        **{key: getattr(experiment, key) for key in keys},
        **interval_columns(own),
        **{f"{name}_paper": value for name, value in paper.items()},
        **{f"{name}_p": paired_p(nsl[name], baseline[name]) for name in own},
        "runs": len(results[experiment]),
    }


def _print(
    title: str, keys: Mapping[str, str], measures: Mapping[str, str], rows: Sequence[Row]
) -> None:
    """One line for each measure, with the methods side by side: that fits 80 columns."""

    def cell(row: Row, name: str) -> str:
        paper = f" ({row[f'{name}_paper']:g})" if f"{name}_paper" in row else ""
        return plus_minus(row[name], row[f"{name}_ci95"]) + paper

    lines = [
        [
            "" if index else ", ".join(f"{nsl[key]:g}" for key in keys),
            label,
            cell(nsl, name),
            cell(baseline, name),
            f"{nsl[f'{name}_p']:.2f}",
        ]
        for nsl, baseline in zip(rows[::2], rows[1::2], strict=True)
        for index, (name, label) in enumerate(measures.items())
    ]
    print_table(title, [", ".join(keys.values()), "", *METHODS.values(), "p"], lines)
