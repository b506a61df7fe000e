"""The verdict, the model's health, and the reasons given for a run that has not learned."""

import dataclasses
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import Scripted
from support import ROOT

from nsl_ros.plants.plant import Plant
from nsl_ros.robot.meaning import Meaning
from nsl_ros.runs import display
from nsl_ros.runs.folder import TRANSITIONS, SavedRun
from nsl_ros.runs.health import examine
from nsl_ros.runs.request import resolve
from nsl_ros.runs.statistics import difference_interval
from nsl_ros.runs.verdict import words
from nsl_ros.runs.verdict.diagnosis import diagnose
from nsl_ros.runs.verdict.formulas import unseen_signals
from nsl_ros.runs.verdict.judge import State, final_streak, judge
from nsl_ros.runs.verdict.ranking import conclusion
from nsl_ros.task import Action, Outcome, Task, Variable


@pytest.fixture
def saved_of(make_run):
    def make(script, **options):
        plant = Scripted(script, **options)
        return SavedRun(make_run(plant, episodes=len(script), learning=False).folder)

    return make


def streak_of(letters):
    return final_streak(np.array([letter == "+" for letter in letters], bool))


@pytest.mark.parametrize(
    ("letters", "streak"),
    [
        ("", 0),
        ("....++", 0),
        ("....+++", 3),
        ("..+++++.+++++", 11),
        ("++++++..+++++++", 7),
        ("+.+..+.++.+.+++", 0),  # as often by luck
        ("+" * 50 + "...", 0),
    ],
)
def test_a_streak_is_too_steady_for_luck(letters, streak):
    assert streak_of(letters) == streak


@given(st.lists(st.booleans(), max_size=60))
def test_a_streak_starts_with_a_success_and_has_over_three_in_four(successes):
    if streak := final_streak(np.array(successes, bool)):
        assert successes[-streak]
        assert np.mean(successes[-streak:]) > 0.75


def test_a_policy_that_succeeds_half_of_the_time_seldom_passes():
    tosses = np.random.default_rng(0).random((1000, 30)) < 0.5
    assert np.mean([bool(final_streak(own)) for own in tosses]) < 0.06


@pytest.mark.parametrize(
    ("script", "headline"),
    [
        ("F" * 13 + "999999", "Learned after 7.5 s; 13 failures, none since episode 13"),
        ("00GGGG", "Learned after 2.5 s; no failures"),
        ("0GEGEGE", "Learned after 1.5 s; no failures"),
        ("001122334", "Still improving after 9 s; no failures"),
        ("FFFFFF09", "Still improving after 5 s; 6 failures"),
        ("FFF", "Too early to tell after 1.5 s; 3 failures"),
        ("EEEEEEEE", "Too early to tell after 4 s; no failures"),
    ],
)
def test_the_headline(saved_of, script, headline):
    assert words.headline(judge(saved_of(script))) == headline


@pytest.mark.parametrize(
    ("script", "pay", "reason"),
    [
        ("0944444", lambda level, push: level, "needs settings that suit"),
        ("0000000", lambda level, push: -1.0, "no state has paid more"),
        ("0000000", lambda level, push: 1.0, "no state has paid more"),
        ("F0000000", lambda level, push: -1.0, "no state has paid more"),
        ("0000000", lambda level, push: -(push**2), "no state has paid more"),
        ("09" + "E" * 12, lambda level, push: level, "does not say whether that is good"),
    ],
)
def test_a_long_run_that_gains_nothing_is_stuck(saved_of, script, pay, reason):
    saved = saved_of(script, pay=pay, episode_steps=720)
    verdict = judge(saved)
    assert verdict.state is State.STUCK
    assert reason in diagnose(saved, verdict, None).reason


def test_lasting_is_success_where_every_step_pays_alike(saved_of):
    verdict = judge(saved_of("FF000", pay=lambda level, push: 1.0))
    assert words.evidence(verdict)[0] == "It lasted to the end in each of the last 3 episodes."


@pytest.mark.parametrize(
    ("options", "has_learned"),
    [
        ({"reward": "1"}, True),
        ({"reward": "1 - 1e-3 * abs(omega)"}, True),
        ({"reward": "1", "failure": ""}, False),
        ({"reward": "1 + (abs(theta - 3) < 1e-6)"}, False),
    ],
)
def test_a_robot_that_never_fails_has_learned_only_if_no_more_was_asked(
    make_run, options, has_learned
):
    run = make_run("pendulum_rig", learner="nsl", episodes=3, episode_steps=10, **options)
    assert (judge(SavedRun(run.folder)).state is State.LEARNED) == has_learned


def test_a_simulation_of_format_1_is_called_one():
    assert words.kind_of_plant(SavedRun(ROOT / "test/runs/format_1/nsl")) == "simulated"


def test_a_fault_in_the_summary_does_not_fail_a_saved_run(nsl, monkeypatch):
    monkeypatch.setattr(display, "examine", lambda saved: 1 / 0)
    code, output = nsl("train", "mountain_car", "--steps", 20, "--out", "run")
    assert code == 0
    for part in ("Too early to tell", "cut short: ZeroDivisionError", "Run folder: run"):
        assert part in output


def test_a_robot_that_rests_below_its_formulas_best_has_not_learned(make_run):
    """Nothing in its record pays more than hanging still does."""
    options = {"actions.torque.low": -0.3, "actions.torque.high": 0.3, "episode_steps": 12}
    saved = SavedRun(make_run("pendulum_robot", episodes=4, learning=False, **options).folder)
    verdict = judge(saved)
    assert saved.transitions()["reward"].max() < 0.1
    assert verdict.scores.best_pay == pytest.approx(1, abs=0.01)
    assert not verdict.scores.successes.any()
    planner = dataclasses.replace(saved.settings, learner="planner")
    saved.settings, stuck = planner, dataclasses.replace(verdict, state=State.STUCK)
    assert "out of reach: a step can pay 1," in diagnose(saved, stuck, None).reason


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"failure": "time > 0.12", "define.side": "sign(theta)"}, "the rule time > 0.12"),
        ({"stop_when.late": "time > 5"}, "the hard limit late"),
    ],
)
def test_a_failure_is_put_down_to_its_rule(make_run, options, cause):
    verdict = judge(SavedRun(make_run("pendulum_robot", episodes=2, **options).folder))
    assert verdict.failures == {cause: 2}


def test_who_leads_and_whether_that_is_noise():
    from scipy.stats import ttest_ind

    first, second = [5.0, 7, 6, 9], [1.0, 2, 6]
    gap, margin = difference_interval(first, second)
    assert ttest_ind(np.add(first, margin - gap), second, equal_var=False)[1] == pytest.approx(0.05)
    assert conclusion({"b": second, "a": first, "c": []}, ()).startswith("a leads b by 3.75 ± ")
    assert conclusion({"b": second, "a": first}, ()).endswith("within the noise")
    assert conclusion({"b": [0.0, 0.1], "a": first}, ()).endswith("more than noise")
    assert conclusion({"a": first, "b": second, "c": second}, ()).startswith("No clear leader: a ")
    assert "more seeds" in conclusion({"b": [0.0], "a": [1.0]}, ())
    assert conclusion({"b": second, "a": first}, ["reward"]).startswith("No leader")


class Lag(Plant):
    """x follows the push. It may be read with noise, and be shoved by a wind that no one sees."""

    task = Task(0.1, (Variable("x", -1, 1),), (Action("push", -1, 1),))
    episode_steps = 40

    def __init__(self, noise=0.0, wind=0.0, delay=0):
        self._noise, self._wind, self._delay = noise, wind, delay

    def reset(self, random):
        self._random, self._x, self._gust = random, 0.0, 0.0
        self._pushes = [0.0] * self._delay
        return (0.0,)

    def step(self, action):
        self._gust = 0.5 * self._gust + self._random.normal(0, self._wind)
        self._pushes.append(action[0])
        self._x += 0.1 * (self._pushes.pop(0) - 0.3 * self._x) + self._gust
        return (self._x + self._random.normal(0, self._noise),), -abs(self._x), Outcome.RUNNING


@pytest.fixture
def random_walk(make_run):
    """A planner that never plans acts at random, which is quick and shows every motion."""

    def make(plant):
        folder = make_run(plant, learner="nsl", learning=False, steps=600).folder
        saved = SavedRun(folder)
        saved.settings = dataclasses.replace(saved.settings, learner="planner")
        return saved

    return make


def reason_if_stuck(saved, health):
    stuck = dataclasses.replace(judge(saved), state=State.STUCK, frozen=False)
    return diagnose(saved, stuck, health).reason


def test_health_is_measured_on_steps_that_the_model_did_not_see(random_walk):
    saved = random_walk(Lag())
    health = examine(saved)
    assert (health.fitted, health.tested, health.steps_ahead) == (480, 120, 5)
    assert health.misses[0] < 0.02
    assert (health.delay, health.delay_is_too_long) == (0, False)
    rows = np.array(saved.transitions())
    assert health.at_limits["push"] == np.mean(np.abs(rows["applied"][480:]) >= 0.96)
    # Reverse the motor in the held-out part: a model that had seen it would miss less than all.
    rows["applied"][480:] *= -1
    (saved.path / TRANSITIONS).write_bytes(rows.tobytes())
    assert examine(saved).misses[0] == pytest.approx(2, rel=0.2)


def test_noise_is_measured_and_told_from_a_missing_variable(random_walk):
    noisy, windy = random_walk(Lag(noise=0.05)), random_walk(Lag(wind=0.06))
    health = examine(noisy)
    assert health.noise[0] == pytest.approx(0.05, rel=0.3)
    assert "x is too noisy" in reason_if_stuck(noisy, health)
    assert "the state lacks something that moves x" in reason_if_stuck(windy, examine(windy))


@pytest.mark.parametrize("delay", [3, 7, 12])
def test_a_delay_is_measured_and_blamed_when_it_is_too_long(random_walk, delay):
    saved = random_walk(Lag(delay=delay))
    health = examine(saved)
    assert health.delay == pytest.approx(delay, abs=1)
    assert (health.misses[0] < 0.05) or delay > 5
    assert (" late" in reason_if_stuck(saved, health)) == health.delay_is_too_long == (delay > 5)


def test_a_signal_that_is_paid_for_but_not_in_the_state_is_named():
    settings = resolve(["cartpole_robot"], {}).settings.robot
    for dropped, unseen in (((), []), (("omega",), []), (("theta", "omega"), ["theta", "omega"])):
        state = {name: own for name, own in settings.state.items() if name not in dropped}
        assert unseen_signals(Meaning(dataclasses.replace(settings, state=state))) == unseen


def test_a_learner_with_no_model_or_too_few_steps_has_no_health(car_run, make_run):
    assert examine(SavedRun(car_run.folder)) is None
    assert examine(SavedRun(make_run(Lag(), learner="planner", steps=15).folder)) is None
    assert math.isnan(judge(SavedRun(make_run(Lag(), steps=15).folder)).learned_after)
