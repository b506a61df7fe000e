import io
import os
import resource
import signal
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support import NSL, SHORT_EPISODES, contents, episode_rows, kill_past_a_checkpoint, wait_for

from nsl_ros import NslError, SavedRun, load_policy
from nsl_ros.learning.registry import LEARNERS
from nsl_ros.loop.controller_side import ControllerSide
from nsl_ros.runs.request import resolve
from nsl_ros.runs.run import Run
from nsl_ros.runs.train import simulation
from nsl_ros.settings.parameter_file import shipped_folder

CHECKPOINT = Path("run/checkpoint.npz")


@pytest.mark.parametrize(
    ("task", "budget", "first", "total"),
    [
        (["mountain_car", "--set", "discount=0.95"], "--episodes", 10, 20),
        (["acrobot", "--learner", "framling", "--seed", "3"], "--steps", 333, 900),
        (["pendulum_rig", "--learner", "nsl"], "--steps", 200, 330),
        (
            ["mountain_car", "--learner", "planner", "--set", "episode_steps=60"],
            "--steps",
            150,
            230,
        ),
    ],
)
def test_stopping_and_going_on_gives_the_same_run(nsl, task, budget, first, total):
    nsl("train", *task, budget, total, "--out", "whole")
    nsl("train", *task, budget, first, "--out", "halves")
    assert nsl("train", task[0], "--resume", budget, total, "--out", "halves")[0] == 0
    assert contents("halves") == contents("whole")


def test_kills_at_any_moment_change_nothing(nsl, start):
    task = ("train", "acrobot", "--episodes", 40)
    nsl(*task, "--out", "whole")
    for number, rows in enumerate((0, 3, 14, 30)):
        program = start(*NSL, *task, "--speed", 600, "--out", "run", *["--resume"] * bool(number))
        wait_for(lambda rows=rows: CHECKPOINT.exists() and len(episode_rows("run")) >= rows)
        program.kill()
        for name in ("transitions.bin", "episodes.csv"):  # as if it died in mid-write
            with Path("run", name).open("ab") as file:
                file.write(b"12")
    assert nsl("train", "--resume", "--out", "run")[0] == 0
    assert contents("run") == contents("whole")


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_goes_on_exactly_from_a_checkpoint_taken_in_mid_run(nsl, start, learner):
    task = ("train", *SHORT_EPISODES, "--learner", learner)
    kill_past_a_checkpoint(start(*NSL, *task, "--speed", 1, "--out", "run"), "run")
    assert nsl("train", "--resume", "--out", "run")[0] == 0
    nsl(*task, "--out", "whole")
    assert contents("run") == contents("whole")


def test_a_plant_that_cannot_replay_keeps_every_row():
    def play(options, steps):
        request = resolve(["acrobot"], {"out": "run", "episode_steps": 10, **options})
        plant = simulation(request.settings, lock_step=False)
        with Run(request, plant.task) as run:
            first_checkpoint = CHECKPOINT.read_bytes()
            side = ControllerSide(plant.task, run, plant.hear_action, float)
            while run.progress.steps < steps:
                if plant.reward:
                    side.hear_reward(plant.reward)
                side.hear_state(plant.state)
                plant.advance()
        return first_checkpoint

    CHECKPOINT.write_bytes(play({}, 25))  # as if no later checkpoint had reached the disk
    rows = SavedRun("run").transitions().tobytes()
    play({"resume": True}, 35)
    saved = SavedRun("run")
    assert saved.transitions()[:25].tobytes() == rows
    assert [(e.steps, e.outcome) for e in saved.episodes()] == [(10, 3), (10, 3), (5, 4), (10, 3)]


def test_a_finished_run_exits_0_and_is_left_alone(nsl):
    nsl("train", "acrobot", "--steps", 250, "--out", "run")
    before = CHECKPOINT.stat().st_mtime_ns
    code, output = nsl("train", "acrobot", "--resume", "--out", "run")
    assert (code, CHECKPOINT.stat().st_mtime_ns) == (0, before)
    assert "finished" in output


@pytest.mark.parametrize("edited", ["option", "task.yaml", "run/settings.yaml"])
def test_a_changed_setting_is_refused_wherever_it_was_changed(nsl, edited):
    Path("task.yaml").write_text((shipped_folder() / "mountain_car.yaml").read_text())
    nsl("train", "task.yaml", "--episodes", 2, "--out", "run")
    words = ["--set", "discount=0.5"] if edited == "option" else []
    if not words:
        Path(edited).write_text(Path(edited).read_text().replace("0.99", "0.5"))
    code, output = nsl("train", "task.yaml", "--resume", "--episodes", 4, "--out", "run", *words)
    assert code == 1
    assert "discount was 0.99 in run and cannot become 0.5" in output


def test_a_line_deleted_from_the_saved_settings_is_a_change_too(nsl):
    nsl("train", "acrobot", "--episodes", 1, "--seed", 4, "--out", "run")
    path = Path("run/settings.yaml")
    path.write_text(path.read_text().replace("episodes: 1", "steps: 3000"))
    assert nsl("train", "--resume", "--out", "run")[0] == 0
    assert len(SavedRun("run").transitions()) == 3000
    path.write_text(path.read_text().replace("seed: 4", ""))
    assert "seed was 4 in run and cannot become 0" in nsl("train", "--resume", "--out", "run")[1]


@pytest.mark.parametrize("files_replaced", [1, 2, 3])
def test_a_new_budget_survives_a_death_while_resuming(nsl, monkeypatch, files_replaced):
    def replace_then_die(draft, path):
        replaced.append(os.replace(draft, path))
        if len(replaced) == files_replaced:
            raise KeyboardInterrupt

    nsl("train", "mountain_car", "--episodes", 2, "--out", "run")
    replaced = []
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_then_die)
        assert nsl("train", "--resume", "--steps", 2000, "--out", "run")[0] == 130
    nsl("train", "--resume", "--out", "run")
    assert len(SavedRun("run").transitions()) == 2000


@pytest.mark.parametrize("out", ["missing", CHECKPOINT])
def test_resuming_needs_a_folder(nsl, out):
    nsl("train", "mountain_car", "--episodes", 1, "--out", "run")
    assert f"there is no folder {out}" in nsl("train", "mountain_car", "--resume", "--out", out)[1]


@pytest.mark.parametrize(
    "save",
    [
        lambda lines: "\ufeff" + "\r\n".join(lines),
        lambda lines: "\n".join([lines[0], *reversed(lines[1:])]),
        lambda lines: "".join(f"note,{line}\n" for line in lines) + ",,,,,,\n\n",
        lambda lines: "\n".join([*lines, "mean,,-430.2,,,", ""]),
        lambda lines: "\n".join([*lines, "\0" * 99]),
    ],
)
def test_a_table_that_a_spreadsheet_saved_reads_and_resumes_the_same_and_is_kept(nsl, save):
    nsl("train", "mountain_car", "--episodes", 6, "--out", "whole")
    nsl("train", "mountain_car", "--episodes", 4, "--out", "run")
    path, episodes = Path("run/episodes.csv"), SavedRun("run").episodes()
    path.write_bytes(saved := save(path.read_text().splitlines()).encode())
    assert SavedRun("run").episodes() == episodes
    nsl("train", "--resume", "--episodes", 6, "--out", "run")
    assert contents("run") == contents("whole")
    assert Path("run/episodes.edited-1.csv").read_bytes() == saved


def test_a_last_row_that_is_cut_anywhere_is_not_read(nsl):
    nsl("train", "mountain_car", "--episodes", 2, "--out", "run")
    path, first = Path("run/episodes.csv"), SavedRun("run").episodes()[:1]
    text = path.read_text()
    for end in range(text.index("\n2,") + 1, len(text) - 1):
        path.write_text(text[:end])
        assert SavedRun("run").episodes() == first


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [(",", ";", "it needs the columns episode,steps"), ("\n2,", "\n1,", "lost or doubled rows")],
)
def test_a_table_that_cannot_be_trusted_is_refused_and_left_alone(nsl, old, new, cause):
    nsl("train", "mountain_car", "--episodes", 3, "--out", "run")
    path = Path("run/episodes.csv")
    path.write_text(text := path.read_text().replace(old, new))
    assert cause in nsl("train", "--resume", "--episodes", 4, "--out", "run")[1]
    assert path.read_text() == text


def test_a_folder_in_use_is_refused(nsl, start):
    start(*NSL, "train", "mountain_car", "--speed", 1, "--out", "run")
    wait_for(Path("run/episodes.csv").exists)
    assert "still going" in nsl("train", "--resume", "--out", "run")[1]


def rewritten(**changes):
    with np.load(CHECKPOINT) as file:
        arrays = {**file, **changes}
    np.savez(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


def huge_header():
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    with (
        zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive,
        archive.open("w.npy", "w") as file,
    ):
        np.lib.format.write_array_header_1_0(file, header)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda: b"", "is damaged"),
        (lambda: CHECKPOINT.read_bytes()[:-100], "is damaged"),
        (lambda: rewritten(**{"latest/weights": np.full((3, 9), np.nan)}), "is not finite"),
        (lambda: rewritten(**{"latest/weights": np.array([print])}), "is damaged"),
        (lambda: rewritten(format_version=np.array(99)), "format 99"),
        (huge_header, "shorter than it claims"),
    ],
)
def test_a_damaged_checkpoint_is_one_error_and_is_left_alone(nsl, damage, cause):
    nsl("train", "mountain_car", "--episodes", 2, "--out", "run")
    CHECKPOINT.write_bytes(damaged := damage())
    code, output = nsl("train", "mountain_car", "--resume", "--episodes", 4, "--out", "run")
    assert (code, output.count("\n"), CHECKPOINT.read_bytes()) == (1, 1, damaged)
    assert cause in output
    with pytest.raises(NslError, match=cause):
        load_policy("run")


def test_any_flipped_bit_in_an_arrays_header_is_noticed(nsl):
    nsl("train", "acrobot", "--steps", 5, "--set", "sarsa.centres=5", "--out", "run")
    sound = CHECKPOINT.read_bytes()
    start = sound.index(b"{'descr'")
    for bit in range(8 * (sound.index(b"}", start) - start + 1)):
        damaged = bytearray(sound)
        damaged[start + bit // 8] ^= 1 << bit % 8
        CHECKPOINT.write_bytes(damaged)
        with pytest.raises(NslError, match="is damaged"):
            SavedRun("run")


def test_another_plants_checkpoint_is_refused(nsl):
    nsl("train", "mountain_car", "--episodes", 2, "--out", "run")
    nsl("train", "acrobot", "--episodes", 2, "--out", "other")
    CHECKPOINT.write_bytes(Path("other/checkpoint.npz").read_bytes())
    before = {path: path.read_bytes() for path in Path("run").iterdir()}
    code, output = nsl("train", "mountain_car", "--resume", "--episodes", 4, "--out", "run")
    assert code == 1
    assert "plant was 'acrobot'" in output
    assert before == {path: path.read_bytes() for path in Path("run").iterdir()}


def test_a_full_disk_is_one_error_and_the_run_resumes_exactly(nsl, start):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    task = ("train", "mountain_car", "--episodes", 30)
    program = start(*NSL, *task, "--out", "run", preexec_fn=limit_file_size)
    assert program.wait() == 1
    assert program.output.splitlines()[-1] == "nsl: cannot write to run: File too large"
    nsl(*task, "--out", "run", "--resume")
    nsl(*task, "--out", "whole")
    assert contents("run") == contents("whole")
