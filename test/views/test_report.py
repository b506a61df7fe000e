"""`nsl report` and `nsl export`."""

import csv
import dataclasses
import html
import os
import re
import shutil

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from support import NSL

from nsl_ros import load_policy
from nsl_ros.runs.episode_table import Episode
from nsl_ros.runs.folder import TRANSITIONS, SavedRun
from nsl_ros.task import Action, Outcome, Task, Variable
from nsl_ros.views.beliefs import Beliefs
from nsl_ros.views.curve import Curve, running_mean
from nsl_ros.views.plane import Plane
from nsl_ros.views.report.animation import animate
from nsl_ros.views.report.closeup import Closeup, best_episode
from nsl_ros.views.report.comparison import row
from nsl_ros.views.report.curves import curve_panels, mean_of_seeds
from nsl_ros.views.report.drawing import for_print, styled
from nsl_ros.views.report.variants import find_runs, leading
from nsl_ros.views.scenes import scene_for

ODD_NAMES = (r"$\no{$", "</svg><b>", '=1+1,"\n\x00温', "</script>")
ODD_TASK = Task(
    0.05,
    tuple(Variable(name, -1, 1) for name in ODD_NAMES[:3]),
    (Action(ODD_NAMES[3], -1, 1),),
    "<img src=x onerror=alert(1)>",
)


@pytest.fixture
def car(car_run, tmp_path):
    return shutil.copytree(car_run.folder, tmp_path / "car")


@pytest.fixture
def sweep(make_run, tmp_path):
    for discount in (0.5, 0.9):
        for seed in (2, 10):
            out = tmp_path / "sweep" / f"discount={discount}" / f"seed-{seed}"
            make_run(
                "mountain_car", out, seed=seed, discount=discount, episodes=4, episode_steps=20
            )
    return tmp_path / "sweep"


def find_variants(paths):
    return find_runs(paths).variants


@pytest.fixture
def page_of(report):
    return lambda *arguments: report(*arguments).read_text("utf-8")


def test_a_browser_plays_one_episode_at_a_time_with_no_error_no_request_and_names_as_text(
    report, browser, car, make_run, tmp_path
):
    from playwright.sync_api import expect

    odd = make_run(ODD_TASK, tmp_path / "_<i>$odd$", episodes=2).folder
    address = report(car, odd).as_uri()
    page, complaints, requests = browser.new_page(viewport={"width": 700, "height": 800}), [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda complaint: complaints.append(complaint))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    result = page.locator(".answer").first.bounding_box()
    assert result["y"] + result["height"] < 800
    for run in page.locator("main > .tabs > [role=tablist] > button").all():
        run.click()
        assert page.evaluate("document.documentElement.scrollWidth") == 700
        assert page.locator(".controls:visible").count() == 1
        player = page.locator(".player:visible")
        expect(player.locator("output")).not_to_have_text("0.0 s")
        for episode in player.get_by_role("tab").all():
            episode.click()
            pictures, cursors = set(), set()
            for frame in ("0", player.locator("input").get_attribute("max")):
                player.locator("input").fill(frame)
                pictures.add(player.locator(".clip:visible .moving").inner_html())
                cursors.add(player.locator(".cursor:visible").bounding_box()["x"])
            assert len(pictures) == len(cursors) == 2
        assert player.locator(".controls button").inner_text() == "Play"
    assert page.locator(".clip").count() >= 4
    assert page.locator("img, i, svg b").count() == 0
    assert {ODD_TASK.name, odd.name} <= set(page.locator("td").all_text_contents())
    assert odd.name in page.locator(".key li").all_text_contents()
    plotted = page.locator(".plot text").all_text_contents()
    assert {*ODD_NAMES[:2], ODD_NAMES[3]} <= set(plotted)
    assert set(ODD_NAMES[:2]) <= set(page.locator(".stage text").all_text_contents())
    assert not complaints
    assert [url for url in requests if not url.startswith("data:")] == [address]


def test_the_report_gives_the_runs_own_figures(page_of, car, car_run):
    page = page_of(car, "--axes", "v", "x")
    count = int(re.search(r"Return over the last (\d+) episodes", page)[1])
    mean = np.mean([episode.total_reward for episode in SavedRun(car).episodes()[-count:]])
    assert f"episodes: {mean:.4g} ± " in page
    assert f"<dd>{car_run.progress.steps:,}</dd>" in page
    assert "<td>discount</td><td>0.99</td>" in page
    titles = ["Learning curve", "Episodes", "Values and policy", "Loop timing", "Settings"]
    assert re.findall("<h2>(.*?)</h2>", page)[1:] == titles
    assert "still going" not in page


def test_each_clip_is_a_whole_episode(car):
    (variant,) = find_variants([car])
    episodes, clips = variant.first.episodes(), Closeup(variant).clips
    assert [clip.title for clip in clips] == ["First", "Best", "Latest"]
    shown = (episodes[0], episodes[best_episode(variant.curves[0], True)], episodes[-1])
    for clip, episode in zip(clips, shown, strict=True):
        assert set(clip.rows["episode"]) == {episode.number}
        assert clip.rows["reward"].sum() == episode.total_reward
        assert len(clip.poses) == episode.steps + 1


def test_the_best_episode_is_neither_aborted_nor_a_lucky_start():
    endings = [(90, Outcome.GOAL), (1, Outcome.ABORTED), (2, Outcome.GOAL), (70, Outcome.GOAL)]
    curve = Curve.of(Episode(i, n, -n, how, 0) for i, (n, how) in enumerate(endings, 1))
    assert curve.numbers[best_episode(curve, may_be_luck=True)] == 4


def test_the_first_goals_among_timeouts_are_not_luck():
    endings = [(500, Outcome.TIMEOUT), (120, Outcome.GOAL), (500, Outcome.TIMEOUT)]
    curve = Curve.of(Episode(i, n, -n, how, 0) for i, (n, how) in enumerate(endings, 1))
    assert curve.numbers[best_episode(curve, may_be_luck=True)] == 2


def test_nothing_is_luck_where_every_episode_starts_alike(car):
    (variant,) = find_variants([car])
    assert Closeup(variant).passes_over_luck
    rows = np.array(variant.first.transitions())
    rows["state"][rows["step"] == 1] = (-0.5, 0)
    (car / TRANSITIONS).write_bytes(rows.tobytes())
    assert Closeup(variant).best.rows["reward"].sum() == variant.curves[0].returns[-10:].max()


def test_means_along_a_run_and_across_seeds():
    assert running_mean(np.arange(10.0))[:4].tolist() == [0, 0.5, 1.5, 2.5]
    lines = [(np.arange(3.0), np.zeros(3)), (np.arange(5.0), 2 * np.arange(5.0))]
    places, mean, margin = mean_of_seeds(lines)
    assert places.tolist() == mean.tolist() == [0, 1, 2]
    assert margin == pytest.approx(12.706 * mean, rel=1e-4)  # Student's t, one degree of freedom


def test_runs_of_any_length_are_smoothed_alike(car):
    (whole,) = find_variants([car])
    start = whole._replace(name="start", curves=[Curve(*(c[:9] for c in whole.curves[0]))])
    lines = for_print(curve_panels([whole, start]), 3).axes[1].lines
    short, long = sorted((line.get_ydata() for line in lines), key=len)
    assert long[:9].tolist() == short.tolist()


def test_long_names_are_whole_and_inside_the_figure(car):
    (variant,) = find_variants([car])
    names = [f"framling_sarsa.temperature=0.1_sarsa.step_size=0.2_discount=0.9{i}" for i in "123"]
    with styled():
        figure = for_print(curve_panels([variant._replace(name=name) for name in names]), 3)
        (legend,) = figure.legends
        box = legend.get_window_extent(FigureCanvasAgg(figure).get_renderer())
    assert [text.get_text() for text in legend.get_texts()] == names
    assert 0 < box.x0 < box.x1 < figure.bbox.x1


def test_an_aborted_last_episode_is_counted_as_in_the_runs_own_summary(car, car_run):
    with (car / "episodes.csv").open("a") as table:
        table.write(Episode(26, 1, 0.0, Outcome.ABORTED, car_run.progress.steps + 1).line())
    assert row(*find_variants([car]))["Episodes"] == "26"


def test_episodes_that_a_spreadsheet_sorted_or_filtered(page_of, car):
    facts, path = row(*find_variants([car])), car / "episodes.csv"
    header, *rows = (f"{line}\r\n" for line in path.read_text().splitlines())
    path.write_bytes("".join([header, *reversed(rows)]).encode("utf-8-sig"))
    assert row(*find_variants([car])) == facts
    path.write_text("".join([header, *rows[:3]]))
    assert "episodes.csv has only 3 of the 25 episodes." in page_of(car)


def test_a_sweep_is_grouped_by_variant(page_of, sweep):
    variants = find_variants([sweep])
    assert [variant.name for variant in variants] == ["discount=0.5", "discount=0.9"]
    assert [folder.name for folder in variants[0].folders] == ["seed-2", "seed-10"]
    page = page_of(sweep)
    assert "4 runs compared" in page
    assert "<th>Run</th><th>discount</th></tr>" in page


def test_a_seed_that_is_unfinished_or_damaged_is_in_no_mean(nsl, make_run, sweep):
    before = [(variant.final_returns, variant.counts) for variant in find_variants([sweep])]
    begun = sweep / "discount=0.5/seed-0"
    make_run("mountain_car", begun, lambda run: run.progress.steps > 7, episode_steps=3)
    damaged = shutil.copytree(begun, sweep / "discount=0.9/seed-0")
    (damaged / "checkpoint.npz").write_text("damaged")
    variants = find_variants([sweep])
    assert [(variant.final_returns, variant.counts) for variant in variants] == before
    assert [variant.left_out for variant in variants] == [[begun], [damaged]]
    assert [row(variant)["Seeds"] for variant in variants] == ["2 of 3"] * 2
    assert row(*find_variants([begun]))["Seeds"] == "1, unfinished"


def test_a_seed_that_a_raised_budget_has_not_reached_is_unfinished(make_run, sweep):
    ahead, behind = (sweep / f"discount=0.5/seed-{seed}" for seed in (2, 10))
    make_run("mountain_car", ahead, resume=True, episodes=6)
    variant = find_variants([sweep])[0]
    assert (variant.folders, variant.left_out) == ([ahead], [behind])


def test_a_variant_with_no_sound_seed_spoils_no_other(nsl, page_of, sweep):
    for checkpoint in sweep.glob("discount=0.5/*/checkpoint.npz"):
        checkpoint.write_text("damaged")
    page = page_of(sweep)
    assert "2 runs compared" in page
    assert "Damaged runs left out: 2." in page
    code, printed = nsl("export", sweep)
    assert (code, "all is exported but 2 of the runs" in printed) == (1, True)
    assert len(list(sweep.glob("export/*/*/transitions.csv"))) == 2
    for named in ([sweep / "discount=0.5"], [sweep, sweep / "discount=0.5/seed-2"]):
        code, printed = nsl("report", *named)
        assert (code, printed.count("\n"), "is damaged" in printed) == (1, 1, True)


def test_steps_count_where_no_seed_has_finished_an_episode(make_run, tmp_path):
    for seed in (0, 1):
        make_run("acrobot", tmp_path / f"seed-{seed}", seed=seed, steps=9)
    assert row(*find_variants([tmp_path]))["Steps"] == "9"


def test_the_leading_variants_have_the_highest_final_return(car):
    (variant,) = find_variants([car])
    (standing,) = variant.standings
    variants = [
        variant._replace(name=str(i), standings=[standing._replace(final_returns=returns)])
        for i, returns in enumerate([[], [-5.0], [-4.0]])
    ]
    assert [variant.name for variant in leading(variants, 2)] == ["2", "1"]


def test_a_run_that_has_only_just_begun(page_of, make_run):
    pages = []
    make_run("acrobot", watch=lambda run: pages.append(page_of(run.folder)) or True)
    for words in ("still going", "No episode has finished yet", "No step was recorded"):
        assert words in pages[0]


def test_an_unfinished_episode_with_gaps_no_bounds_and_half_a_row(page_of, make_run):
    task = Task(0.1, (Variable("free"),), (Action.among("push", (0, 1)),))
    folder = make_run(task, stride=1e6, learner="planner", steps=9).folder
    rows = np.array(SavedRun(folder).transitions())
    for field in ("state", "asked", "previous", "latency"):
        rows[field][[0, 4]] = np.nan
    (folder / TRANSITIONS).write_bytes(np.delete(rows, 3).tobytes() + bytes(20))
    page = page_of(folder)
    assert "An episode that did not finish" in page
    assert "In all 8 steps" in page
    assert "nan" not in html.unescape(page).partition('class="clip"')[2].partition("</figure>")[0]


def test_a_run_of_the_gradient_solver_has_its_maps_in_the_report_and_the_viewer(page_of, make_run):
    state = tuple(Variable(f"joint{i}") for i in range(9))
    task = Task(0.1, state, (Action("lift", -1, 1), Action("turn", -1, 1)))
    folder = make_run(task, learner="planner", steps=48, **{"planner.effort": 0.1}).folder
    assert "joint2 = 0" in page_of(folder)
    plane = Plane.through(task, (), SavedRun(folder).transitions()["state"])
    policy = load_policy(folder)
    values, corner = plane.sample(policy.learner, 5), [axis.low for axis in plane.axes] + [0] * 7
    assert np.ptp(values.best) > 0
    assert values.actions[0, 0] == pytest.approx(policy(corner), abs=1e-5)
    assert len(Beliefs(folder, task, plane).last_episode) == 12


def test_ten_million_steps_are_sampled_and_a_long_episode_is_cut(car):
    (variant,) = find_variants([car])
    os.truncate(car / TRANSITIONS, 10**7 * variant.first.row_format.dtype.itemsize)
    run = Closeup(variant)
    assert (run.steps, len(run.sample)) == (10**7, 100_000)
    animation = animate(run.scene, np.zeros((3000, 3)))
    assert (len(animation.frames), animation.speed, animation.seconds) == (301, 4, 50)
    slow = scene_for(dataclasses.replace(run.task, period=10.0), run.sample["state"])
    assert animate(slow, np.zeros((21, 3))).seconds == 200


@pytest.mark.parametrize("command", ["report", "export"])
def test_bad_input_gets_one_line(nsl, command, car, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "begun").mkdir()
    (tmp_path / "begun/sweep.json").touch()
    for arguments, cause in (
        (["missing"], "missing is not a folder"),
        (["~no one"], "~no one is not a folder"),
        (["begun"], "the sweep in begun has not saved a run yet"),
        (["empty"], "empty holds neither a run nor a sweep"),
        ([car, "--axes", "x", "vv"], "there is no state variable 'vv'; did you mean v?"),
        ([car, "--axes", "x", "x"], "the axes must be two different variables"),
    ):
        code, printed = nsl(command, *arguments)
        assert (code, printed.count("\n")) == (1, 1)
        assert cause in printed


def test_export_gives_every_number_exactly_and_leaves_the_run_alone(nsl, make_run):
    folder = make_run(ODD_TASK, episodes=3).folder
    before = {path: path.read_bytes() for path in folder.iterdir()}
    code, printed = nsl("export", folder, "--out", folder)
    figures = [folder / f"{name}.pdf" for name in ("learning_curve", "maps", "traces", "timing")]
    assert code == 0
    assert set(printed.splitlines()) == set(map(str, [*figures, folder / "transitions.csv"]))
    assert all(path.read_bytes().startswith(b"%PDF") for path in figures)
    assert {path: path.read_bytes() for path in before} == before
    with (folder / "transitions.csv").open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert header[6:9] == [f"state.{name}" for name in (*ODD_NAMES[:2], '=1+1,"??温')]
    assert rows[-1][:2] == ["3", "12"]
    assert np.array(rows, float).tobytes() == before[folder / TRANSITIONS]


def test_export_is_whole_when_no_one_reads_its_output(car, start):
    start("sh", "-c", '"$@" | true', "sh", *NSL, "export", car).wait()
    assert len(list(car.glob("export/*"))) == 5


def test_export_of_a_sweep_has_every_seed(nsl, sweep):
    damaged = shutil.copytree(sweep / "discount=0.5/seed-2", sweep / "discount=0.5/seed-0")
    (damaged / "checkpoint.npz").write_text("damaged")
    code, printed = nsl("export", sweep)
    assert (code, "all is exported but 1 of the runs" in printed) == (1, True)
    assert len(list(sweep.glob("export/discount=*/seed-*/transitions.csv"))) == 4
    assert (sweep / "export/learning_curve.pdf").exists()
