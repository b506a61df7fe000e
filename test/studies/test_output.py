import math
from pathlib import Path

import pytest

from nsl_ros.errors import NslError
from nsl_ros.runs.folder import claiming, new_folder
from nsl_ros.studies.output import plus_minus, print_table, write_csv


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers():
    write_csv(Path("t.csv"), [{"a": "=1+1", "b": -2.5, "c": math.nan, "d": "x,y"}])
    assert Path("t.csv").read_text().splitlines() == ["a,b,c,d", '\'=1+1,-2.5,,"x,y"']


def test_text_is_not_markup_on_the_terminal(capsys):
    print_table("[b]", ["[/red]"], [["[bold]x :smile:"]])
    assert capsys.readouterr().out.split() == ["[b]", "[/red]", "[bold]x", ":smile:"]


def test_a_small_interval_keeps_its_digits():
    assert plus_minus(0.01234, 0.002) == "0.012 ± 0.002"
    assert (plus_minus(3.0, math.nan), plus_minus(math.nan, math.nan)) == ("3", "-")


def test_a_default_folder_is_new_even_within_a_second(monkeypatch):
    monkeypatch.setattr("time.strftime", lambda *_: "now")
    assert [new_folder("sweep").name for _ in range(2)] == ["sweep-now", "sweep-now-2"]


def test_two_studies_cannot_share_a_folder():
    with claiming(Path("a")), pytest.raises(NslError, match="still going"), claiming(Path("a")):
        pass
