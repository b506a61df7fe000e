"""What the terminal and the first screen of a report say about how a run went."""

import csv
import html
import os
import re
from pathlib import Path

import numpy as np
import pytest
from scripted import Scripted

from nsl_ros.runs.comparison import with_baseline
from nsl_ros.runs.display import summary
from nsl_ros.runs.folder import ACCOUNT, TRANSITIONS, SavedRun
from nsl_ros.runs.verdict import words
from nsl_ros.runs.verdict.judge import judge
from nsl_ros.task import Outcome
from nsl_ros.views.beliefs import Beliefs
from nsl_ros.views.board import Board
from nsl_ros.views.report import comparison, figures, one_run
from nsl_ros.views.report.closeup import Closeup
from nsl_ros.views.report.curves import curve_panels
from nsl_ros.views.report.drawing import for_print
from nsl_ros.views.report.variants import find_runs
from nsl_ros.views.summary import Introduction


def closeup(folder):
    return Closeup(*find_runs([folder]).variants)


def text_of(markup):
    return html.unescape(" ".join(re.sub("<[^>]*>", " ", "".join(markup)).split()))


@pytest.fixture(scope="module")
def cartpole(make_run):
    return make_run("cartpole_robot", learner="planner", steps=620)


def test_a_balanced_pole_is_called_learned_everywhere_and_from_its_first_good_episode(
    cartpole, report
):
    saved = SavedRun(cartpole.folder)
    rows, episodes = saved.transitions(), saved.episodes()
    tilts = [rows[rows["episode"] == e.number]["next_state"][-40:, 2] for e in episodes]
    fallen = [i for i, tilt in enumerate(tilts) if len(tilt) < 40 or np.cos(tilt).mean() > -0.8]
    first_good = episodes[max(fallen, default=-1) + 1]
    failures = sum(episode.outcome is Outcome.FAILURE for episode in episodes)
    headline = words.headline(judge(saved))
    assert headline.startswith(f"Learned after {0.05 * first_good.total_steps:.2g} s; ")
    assert f"; {failures or 'no'} failure" in headline

    page = report(cartpole.folder).read_text("utf-8")
    assert re.search("<h2>(.*?)</h2>", page)[1] == headline
    assert f'title="episode {episodes[-1].number}: success"' in page
    assert {"measured", "predicted"} <= set(text_of(page.partition("s health")[2]).split())
    assert f"\n{headline}\n" in summary(cartpole.folder)
    board = Board(Introduction.of(cartpole, False))
    board.beliefs = Beliefs(cartpole.folder, cartpole.task, board.scene.plane)
    assert board.still()["titles"]["verdict"].text == headline


def test_a_balanced_poles_trace_is_continuous(cartpole):
    run = closeup(cartpole.folder)
    assert np.abs(np.diff(run.best.poses[:, 2])).max() > 6  # it does cross ±π
    (line,) = figures.traces(run, [run.best], 5).axes[2].lines
    assert np.abs(np.diff(line.get_ydata())).max() < 1.5


def test_goals_at_random_distances_show_as_a_streak_with_a_recent_best(make_run):
    pays = iter(np.repeat(-np.arange(30.0), 5))  # each goal lies further off than the last
    plant = Scripted("G" * 30, pay=lambda level, push: next(pays))
    run = closeup(make_run(plant, episodes=30, learning=False).folder)
    assert "reached the goal in each of its 30 episodes" in text_of(one_run.answer(run))
    assert run.best.rows["episode"][0] == 21
    first = for_print(curve_panels(find_runs([run.saved.path]).variants), 3).axes[0]
    assert first.get_ylabel() == "share of successes"


def test_a_frozen_run_is_summed_up_over_all_of_its_episodes(make_run, car_run):
    options = {"from": str(car_run.folder), "frozen": True, "episode_steps": 70}
    folder = make_run("mountain_car", episodes=100, successes=1000, **options).folder
    episodes = SavedRun(folder).episodes()
    goals = sum(episode.outcome is Outcome.GOAL for episode in episodes)
    mean = np.mean([episode.total_reward for episode in episodes])
    assert 0 < goals < 100
    for said in (summary(folder), text_of(one_run.answer(closeup(folder)))):
        assert f"The frozen policy succeeded in {goals} of 100 episodes" in said
        assert f"Return over its 100 episodes: {mean:.4g} ± " in said


def test_a_mock_is_called_simulated_and_the_guard_is_named(make_run):
    run = closeup(make_run("cartpole_robot", episodes=2, **{"guard.when": "time > 0.12"}).folder)
    said = text_of(one_run.answer(run))
    assert "Plant simulated mock" in said
    assert "2 by the guard" in said
    assert "failed in 3 steps, ended by the guard" in run.clips[0].caption


def test_an_end_of_unknown_kind_is_neither_a_failure_nor_red(make_run):
    run = closeup(make_run(Scripted("EE"), episodes=2).folder)
    answer = "".join(one_run.answer(run))
    assert "no failures" in answer
    assert 'style="background:#6b7789" title="episode 2: ended"' in answer


def test_a_sweep_names_its_leader_and_has_one_final_return(nsl):
    options = ("--grid", "sarsa.step_size=0.001,0.7", "--seeds", 2, "--episodes", 12, "--jobs", 1)
    code, printed = nsl("sweep", "acrobot", *options, "--set", "episode_steps=5", "--out", "study")
    assert code == 0
    assert "within the noise." in printed
    assert "Goals" not in printed
    with open("study/sweep.csv", encoding="utf-8") as file:
        table = {row["variant"]: float(row["final_return"]) for row in csv.DictReader(file)}
    variants = find_runs([Path("study")]).variants
    assert {variant.name: np.mean(variant.final_returns) for variant in variants} == table
    assert f"{comparison.headline(variants)}." in printed


def test_a_comparison_ranks_its_runs_and_leaves_their_own_pages_alone(nsl, make_run, tmp_path):
    for name, script in (("a", "1212"), ("b", "8989")):
        make_run(Scripted(script), tmp_path / name, episodes=4)
    (tmp_path / "a/report.html").write_text("its own")
    code, printed = nsl("report", "a", "b")
    assert (code, printed.splitlines()[0]) == (0, str(tmp_path / "a/comparison.html"))
    assert "Wrote comparison.html, about 2 runs compared. b leads a by 5.44 ± " in printed
    assert (tmp_path / "a/report.html").read_text() == "its own"
    page = (tmp_path / "a/comparison.html").read_text("utf-8")
    assert re.findall("<tr><td>(.*?)</td>", page)[:2] == ["b", "a"]
    assert nsl("report", "a", "--out", "a/checkpoint.npz")[0] == 1


def test_a_cut_record_gets_a_notice_and_true_captions(make_run, report):
    folder = make_run(Scripted("0999999"), episodes=7).folder
    os.truncate(folder / TRANSITIONS, 45 * SavedRun(folder).row_format.dtype.itemsize + 3)
    said = text_of(report(folder, "--out", "pages/cut.html").read_text("utf-8"))
    assert "transitions.bin has only 45 of the 70 steps." in said
    assert "Learned after 2 s" in said
    assert "last recorded" in said.lower()
    assert "Episode 4 succeeded in 10 steps" in said


def test_what_a_recording_or_a_baseline_achieved_is_not_called_learned(make_run):
    folder = make_run(Scripted("GGGGG"), episodes=5).folder
    assert words.outcome(judge(SavedRun(folder))) == "Learned after 0.5 s"
    rows = np.array(SavedRun(folder).transitions())
    rows["latency"] = np.nan
    (folder / TRANSITIONS).write_bytes(rows.tobytes())
    (folder / ACCOUNT).write_text("<b>bag</b>: 25 steps")
    run = closeup(folder)
    assert words.headline(run.verdict).startswith("Imported 2.5 s of recordings")
    assert "&lt;b&gt;bag" in next(one_run.evidence(run))

    options = {"baseline.command": ["0"], "baseline.seconds": 1.2}
    for episodes, outcome in ((3, "The baseline drove alone for 1.5 s"), (6, "Learned after 2 s")):
        folder = make_run(Scripted("G" * 6), episodes=episodes, **options).folder
        assert words.outcome(judge(SavedRun(folder))) == outcome
    compared = with_baseline(SavedRun(folder))
    assert "baseline" in compared
    assert compared in summary(folder)
    assert compared in text_of(one_run.answer(closeup(folder)))


def test_a_deployed_policy_is_not_told_to_run_more_episodes(make_run, cartpole):
    options = {"from": str(cartpole.folder), "frozen": True, "episodic": False, "steps": 20}
    said = summary(make_run("cartpole_robot", learner="planner", **options).folder)
    assert said.splitlines()[1:-1] == ["Deployed for 1 s"]
