import csv
import os
import shutil
import signal
import statistics
from pathlib import Path

import pytest
from support import NSL, ROOT, contents, episode_rows, wait_for

from nsl_ros import SavedRun
from nsl_ros.studies.grid import Order
from nsl_ros.studies.sweep import sweep

SHORT_RUNS = ("mountain_car", "--seeds", 2, "--set", "episode_steps=60")
SMALL = (*SHORT_RUNS, "--learner", "nsl,framling")


def table(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def everything(folder):
    runs = {path.relative_to(folder): contents(path) for path in Path(folder).glob("*/seed-*")}
    assert runs
    return runs, table(f"{folder}/sweep.csv"), table(f"{folder}/runs.csv")


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    options, grid = {"episodes": 12, "episode_steps": 60}, {"learner": ["nsl", "framling"]}
    sweep(Order(["mountain_car"], options, grid, seeds=2), folder, workers=1)
    return folder


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler and two worker processes, whose relative paths lead elsewhere than ours."""
    distributed = pytest.importorskip("distributed")
    scratch = tmp_path_factory.mktemp("cluster")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=str(scratch),
        ) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        client.run(os.chdir, str(scratch))
        yield client


def test_a_run_is_the_one_that_nsl_train_makes(nsl, reference):
    options = ("--learner", "framling", "--seed", 1, "--episodes", 12, "--set", "episode_steps=60")
    assert nsl("train", "mountain_car", *options, "--out", "one")[0] == 0
    assert contents(reference / "framling/seed-1") == contents("one")


def test_the_table_has_students_interval_of_the_last_ten_episodes(reference):
    runs = [SavedRun(reference / f"nsl/seed-{seed}").episodes() for seed in (0, 1)]
    first, second = (statistics.mean(episode.steps for episode in run[2:]) for run in runs)
    row = table(reference / "sweep.csv")[0]
    assert first != second
    assert (row["variant"], row["finished"]) == ("nsl", "2")
    assert float(row["final_length"]) == pytest.approx((first + second) / 2)
    assert float(row["final_length_ci95"]) == pytest.approx(12.7062 * abs(first - second) / 2)


def test_two_workers_give_the_same_numbers_as_one_even_in_two_stages(nsl, reference):
    assert nsl("sweep", *SMALL, "--episodes", 5, "--jobs", 2, "--out", "s")[0] == 0
    assert nsl("sweep", "--resume", "--episodes", 12, "--jobs", 2, "--out", "s")[0] == 0
    assert everything("s") == everything(reference)


def test_dask_gives_the_same_numbers_without_a_shared_folder(nsl, reference, cluster):
    dask = ("--dask", cluster.scheduler.address)
    assert nsl("sweep", *SMALL, "--episodes", 5, *dask, "--out", "s")[0] == 0
    assert nsl("sweep", "--resume", "--episodes", 12, *dask, "--out", "s")[0] == 0
    assert everything("s") == everything(reference)
    assert not any(cluster.run(os.path.exists, "s").values())


@pytest.mark.parametrize("where", ["here", "dask"])
def test_a_failed_run_is_reported_and_spoils_no_other(nsl, reference, request, where):
    place = ("--jobs", 1)
    if where == "dask":
        place = ("--dask", request.getfixturevalue("cluster").scheduler.address)
    grid = ("--grid", "sarsa.step_size=1e9,0.2")
    code, printed = nsl("sweep", *SHORT_RUNS, "--episodes", 12, *grid, *place, "--out", "s")
    assert code == 1
    assert printed.splitlines()[-1].startswith("nsl: 2 of 4 runs failed")
    assert ["diverged" in row["error"] for row in table("s/runs.csv")] == [True, False] * 2
    bad, good = table("s/sweep.csv")
    assert (bad["failed"], bad["return"]) == ("2", "")
    assert good["return"] == table(reference / "sweep.csv")[0]["return"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_sweep_leaves_nothing_running_and_goes_on(nsl, start, number):
    words = ("mountain_car", "--steps", 40_000, "--jobs", 1)
    program = start(*NSL, "sweep", *words, "--seeds", 2, "--out", "s")
    wait_for(Path("s/nsl/seed-1/episodes.csv").exists, "the second run")
    (program.signal_group if number == signal.SIGINT else program.signal)(number)
    code = program.wait()
    wait_for(lambda: not program.members(), "the workers to go")
    if number == signal.SIGINT:
        assert code == 130
        assert program.output.splitlines()[2:] == [
            "Interrupted; go on with: nsl sweep --resume --out s"
        ]
        assert table("s/sweep.csv")[0]["unfinished"] != "0"
    kept = Path("s/nsl/seed-0/checkpoint.npz").stat().st_mtime_ns
    assert "add --resume" in nsl("sweep", *words, "--seeds", 3, "--out", "s")[1]
    again = ("--resume",) if number == signal.SIGINT else (*words, "--seeds", 2)
    code, printed = nsl("sweep", *again, "--out", "s")
    assert (code, printed.splitlines()[1]) == (0, "1 of 2 runs to do")
    assert Path("s/nsl/seed-0/checkpoint.npz").stat().st_mtime_ns == kept
    assert nsl("train", "mountain_car", "--steps", 40_000, "--seed", 1, "--out", "whole")[0] == 0
    assert contents("s/nsl/seed-1") == contents("whole")


def test_ctrl_c_frees_the_clusters_workers(start, cluster):
    def running():
        counts = cluster.run(lambda dask_worker: len(dask_worker.active_threads))
        return sum(counts.values())

    dask = ("--dask", cluster.scheduler.address)
    program = start(*NSL, "sweep", "mountain_car", "--steps", 10**9, "--seeds", 1, *dask)
    wait_for(running, "a run to start")
    program.signal_group(signal.SIGINT)
    assert program.wait() == 130
    assert "Traceback" not in program.output
    wait_for(lambda: not running(), "the run to stop")


def test_a_finished_sweep_needs_resume_and_then_has_nothing_to_do(nsl, reference):
    shutil.copytree(reference, "s")
    assert nsl("sweep", *SMALL, "--episodes", 12, "--out", "s") == (
        1,
        "nsl: s already holds a sweep: add --resume, or choose another --out\n",
    )
    code, printed = nsl("sweep", "--resume", "--out", "s")
    assert (code, printed.splitlines()[1]) == (0, "0 of 4 runs to do")
    assert everything("s") == everything(reference)


def test_ctrl_c_is_heard_while_the_finished_runs_are_read(reference):
    shutil.copytree(reference, "s")
    with pytest.raises(KeyboardInterrupt):
        sweep(Order([], {}, {}), Path("s"), resume=True, interrupted=lambda: True)
    assert everything("s") == everything(reference)


def test_a_damaged_or_foreign_run_is_kept_but_not_counted(nsl, reference):
    shutil.copytree(reference, "s")
    Path("s/nsl/seed-0/checkpoint.npz").write_text("damaged")
    shutil.copytree("s/nsl/seed-1", "s/framling/seed-1", dirs_exist_ok=True)
    assert nsl("sweep", "--resume", "--out", "s")[0] == 1
    errors = [row["error"] for row in table("s/runs.csv")]
    assert "is damaged" in errors[0]
    assert errors[1:] == ["", "", "s/framling/seed-1 holds a run with another learner"]
    assert len(episode_rows("s/nsl/seed-0")) == 12


def test_episodes_that_a_spreadsheet_sorted_count_the_same_and_filtered_ones_not(nsl, reference):
    shutil.copytree(reference, "s")
    path = Path("s/nsl/seed-0/episodes.csv")
    header, *rows = (f"{line}\r\n" for line in path.read_text().splitlines())
    path.write_bytes("".join([header, *reversed(rows)]).encode("utf-8-sig"))
    assert nsl("sweep", "--resume", "--out", "s")[0] == 0
    assert table("s/sweep.csv") == table(reference / "sweep.csv")
    path.write_text("".join([header, *rows[:3]]))
    assert nsl("sweep", "--resume", "--out", "s")[0] == 1
    assert "has 3 whole rows, but the checkpoint counts 12" in table("s/runs.csv")[0]["error"]


def test_frozen_runs_start_from_another_folder(nsl, reference):
    source = reference / "framling/seed-0"
    words = ("mountain_car", "--from", source, "--frozen", "--steps", 30, "--seeds", 1)
    assert nsl("sweep", *words, "--out", "s")[0] == 0
    assert contents("s/framling/seed-0")["weights"] == contents(source)["weights"]
    assert "--from cannot go with --dask" in nsl("sweep", *words, "--dask", "127.0.0.1:1")[1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), "give a task"),
        (("--resume",), "--resume needs --out"),
        (("--resume", "--out", "s"), "there is no sweep to resume in s"),
        (("--resume", "--out", "~no one/s"), "there is no sweep to resume in ~no one/s"),
        (("mountain_car", "--learner", "nsl,dqn"), "learner must be one of"),
        (("mountain_car", "--set", "plant=moon"), "there is no plant 'moon'"),
    ],
)
def test_a_refusal_is_one_line_and_makes_no_folder(nsl, words, message):
    code, printed = nsl("sweep", *words)
    assert (code, printed.count("\n")) == (1, 1)
    assert message in printed
    assert not any(Path().iterdir())


def test_ctrl_c_closes_a_plant_on_the_cluster(start, cluster):
    pytest.importorskip("gymnasium")
    (there,) = set(cluster.run(os.getcwd).values())
    shutil.copy(ROOT / "test/runs/pucks.py", there)
    log = Path(there, "log")
    log.touch()
    task = ("gym:pucks:Puck-v0", "--learner", "nsl", "--steps", 10**9, "--seeds", 1)
    program = start(*NSL, "sweep", *task, "--dask", cluster.scheduler.address)
    wait_for(lambda: "stepped" in log.read_text(), "the run to start")
    program.signal_group(signal.SIGINT)
    wait_for(lambda: "closed" in log.read_text(), "the plant to be closed")
