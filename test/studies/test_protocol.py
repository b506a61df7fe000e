from pathlib import Path

import pytest

from nsl_ros import SavedRun
from nsl_ros.learning.sarsa.sarsa import Sarsa
from nsl_ros.runs.episode_table import Episode
from nsl_ros.studies.protocol import Trial, acrobot, car, replay, run_trial
from nsl_ros.task import Outcome


def episodes(*lengths, limit=200):
    return [
        Episode(number, steps, -steps, Outcome.GOAL if steps < limit else Outcome.TIMEOUT, 0)
        for number, steps in enumerate(lengths, 1)
    ]


@pytest.mark.parametrize("method", ["nsl", "framling"])
def test_a_trial_trains_exactly_as_nsl_train_does_with_the_shipped_car(nsl, method):
    assert nsl("train", "mountain_car", "--learner", method, "--seed", 3, "--out", "run")[0] == 0
    trial = run_trial((car(method, 1.0, 0.2), 3))
    assert trial.training == SavedRun(Path("run")).episodes()
    goals = [episode.outcome is Outcome.GOAL for episode in trial.training]
    assert goals[-41:] == [False] + [True] * 40


def test_forty_test_episodes_follow_at_the_final_temperature_without_learning(monkeypatch):
    begin, seen = Sarsa.begin_episode, []

    def spy(self, random, learning):
        begin(self, random, learning)
        seen.append((self.temperature, self.weights.tobytes()))

    monkeypatch.setattr(Sarsa, "begin_episode", spy)
    trial = run_trial((car("nsl", 1.0, 0.2), 3))
    assert len(trial.test) == 40
    assert len(set(seen)) == len(trial.training) + 1
    assert set(seen[-40:]) == {(seen[-41][0], seen[-1][1])}


def test_the_cars_length_counts_failed_episodes_too():
    trial = Trial(0, episodes(700, 100, 100, 100, limit=700), episodes(50, 700, limit=700))
    assert trial.measures == {
        "ldi": 4,
        "success": 75,
        "length": 250,
        "test_success": 50,
        "test_length": 375,
    }


@pytest.mark.parametrize(
    ("lengths", "settled"),
    [((200, 90, 90, 90, 90, 200, 80, 80, 80, 80, 80), 7), ((200, 90, 90, 90, 90), 6)],
)
def test_the_acrobot_settles_where_five_goals_in_a_row_begin(lengths, settled):
    assert Trial(0, episodes(*lengths), []).measures["settled"] == settled


def test_a_replay_traces_the_trials_last_episode():
    experiment = acrobot("nsl", 0.99)
    trial, run = run_trial((experiment, 1)), replay(experiment, 1)
    assert (len(trial.training), trial.test) == (50, [])
    assert run.recent[-1] == trial.training[-1]
    assert len(run.states) == trial.training[-1].steps + 1
    assert run.states[0] == (0, 0, 0, 0)
