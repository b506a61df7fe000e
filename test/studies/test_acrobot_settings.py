import csv
from pathlib import Path


def test_nsl_learns_the_acrobot_with_the_shipped_settings(nsl):
    assert nsl("sweep", "acrobot", "--seeds", 4, "--jobs", 1, "--out", "s")[0] == 0
    (row,) = csv.DictReader(Path("s/sweep.csv").read_text().splitlines())
    assert (row["learner"], row["episodes"]) == ("nsl", "100.0")
    assert float(row["final_length"]) <= 120
