import csv
import os
import signal
from pathlib import Path

import matplotlib.image
import pytest
from support import NSL, wait_for

from nsl_ros.errors import NslError
from nsl_ros.studies.protocol import car, run_trial


def test_it_writes_tables_figures_and_verdicts_with_no_ros_and_no_display(start, nsl):
    Path("blocked").mkdir()
    Path("blocked/rclpy.py").write_text("raise ImportError('no ROS here')")
    Path("matplotlibrc").write_text("text.usetex: True")
    env = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    env["PYTHONPATH"] = os.pathsep.join(["blocked", env.get("PYTHONPATH", "")])
    program = start(*NSL, "reproduce", "--runs", 2, "--seed", 5, "--out", "paper", env=env)
    assert program.wait() == 0
    lines = Path("paper/table1.csv").read_text().splitlines()
    assert lines[0].startswith("method,t0,eta0,ldi,success,length,test_success,test_length,")
    rows = {(row["method"], row["t0"]): row for row in csv.DictReader(lines)}
    assert len(rows) == 8
    trials = [run_trial((car("framling", 5.0, 0.2), seed)).measures for seed in (5, 6)]
    for name in trials[0]:
        mean = (trials[0][name] + trials[1][name]) / 2
        assert float(rows["framling", "5.0"][name]) == pytest.approx(mean)
    assert rows["framling", "5.0"]["ldi_paper"] == "53.06"
    pictures = sorted(Path("paper").glob("figure*.png"))
    assert [int(path.name[6:8]) for path in pictures] == [4, 5, 6, 8, 9, 10, 11, 12]
    for path in pictures:
        pixels = matplotlib.image.imread(path)
        assert (abs(pixels[..., 0] - pixels[..., 2]) > 0.2).sum() > 500, f"{path} shows no data"
    verdicts = list(csv.DictReader(Path("paper/verdicts.csv").read_text().splitlines()))
    for verdict, line in zip(verdicts, program.output.strip().splitlines()[-12:], strict=True):
        assert line.split() == " ".join(verdict.values()).split()

    before = {path: path.stat().st_mtime_ns for path in Path("paper").iterdir()}
    code, printed = nsl("reproduce", "--resume", "--out", "paper")
    assert (code, printed.splitlines()[-14:]) == (0, program.output.splitlines()[-14:])
    for words in (("--runs", 2, "--seed", 5), (), ("--resume", "--runs", 3)):
        code, printed = nsl("reproduce", *words, "--out", "paper")
        assert (code, printed.count("\n"), "--resume" in printed) == (1, 1, True)
    assert {path: path.stat().st_mtime_ns for path in Path("paper").iterdir()} == before


def test_verdicts_that_a_spreadsheet_saved_are_read_or_refused_in_one_line(nsl):
    Path("reproduce.json").write_text('{"first_seed": 0, "runs": 2}')
    text = 'claim,verdict,evidence,mine\r\nγ,holds,"1, 2",note\r\n'
    Path("verdicts.csv").write_bytes(text.encode("utf-8-sig"))
    code, printed = nsl("reproduce", "--resume", "--out", ".")
    assert (code, printed.split()[-4:]) == (0, ["γ", "holds", "1,", "2"])
    for unreadable in (text.encode("utf-16"), text.replace(",", ";").encode()):
        Path("verdicts.csv").write_bytes(unreadable)
        code, printed = nsl("reproduce", "--resume", "--out", ".")
        assert (code, printed.count("\n"), "verdicts.csv" in printed) == (1, 1, True)


def test_ctrl_c_leaves_no_process_no_traceback_and_no_table(start):
    program = start(*NSL, "reproduce", "--jobs", 2, "--out", "paper")
    wait_for(lambda: len(program.members()) > 3, "a worker to start")
    program.signal_group(signal.SIGINT)
    assert (program.wait(), program.output) == (130, "")
    wait_for(lambda: not program.members(), "the workers to go")
    assert os.listdir("paper") == ["reproduce.json"]


def test_one_that_was_cut_short_starts_again_with_its_seeds(nsl, monkeypatch):
    def cut_short(seeds, *_):
        Path("paper/table1.csv").touch()
        raise NslError(str(seeds))

    monkeypatch.setattr("nsl_ros.studies.reproduce.run_experiments", cut_short)
    for words in (("--seed", 7, "--runs", 3), ("--seed", 7, "--runs", 3), ("--resume",)):
        assert nsl("reproduce", *words, "--out", "paper") == (1, "nsl: range(7, 10)\n")
    Path("paper/reproduce.json").write_text('{"first_seed": 0, "runs": 1}')
    assert "reproduce.json is damaged" in nsl("reproduce", "--resume", "--out", "paper")[1]


def test_an_occupied_folder_is_left_alone(nsl):
    Path("table1.csv").write_text("mine")
    assert nsl("reproduce", "--out", ".") == (1, "nsl: . is not empty; choose another --out\n")
    assert Path("table1.csv").read_text() == "mine"


@pytest.mark.parametrize("runs", ["1", "-3", "many", "1000000"])
def test_a_count_that_gives_no_interval_is_refused(nsl, capsys, runs):
    with pytest.raises(SystemExit):
        nsl("reproduce", "--runs", runs)
    assert "--runs: must be a whole number from 2 up to 10,000" in capsys.readouterr().err
