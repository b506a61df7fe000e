"""NSL's defaults beyond the paper's plants."""

import dataclasses
import itertools
import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nsl_ros import SavedRun, load_policy
from nsl_ros.errors import NslError
from nsl_ros.learning.sarsa.exploration import Explorer
from nsl_ros.learning.sarsa.inputs import Input, InputFitter
from nsl_ros.learning.sarsa.memory import Memory
from nsl_ros.learning.sarsa.rbf import Axis, FactoredGrid
from nsl_ros.learning.sarsa.sarsa import Sarsa
from nsl_ros.learning.sarsa.settings import SarsaSettings
from nsl_ros.task import Action, Outcome, Task, Transition, Variable

PENDULUM = Task(0.05, tuple(map(Variable, ("cos", "sin", "speed"))), (Action("u", -1, 1),))
LINE = Task(0.1, (Variable("x", 0, 1),), (Action.among("u", (-1, 1)),))
GYM = ("train", "gym:Pendulum-v1", "--learner", "nsl")


def swing(act, episodes, begin=lambda: None, units=(1, 1, 1), pay=lambda height: height):
    """Yield each step of a weak pendulum that starts hanging, with the action that follows it."""

    def seen():
        return units[0] * math.cos(angle), units[1] * math.sin(angle), units[2] * speed

    for _ in range(episodes):
        angle, speed = 0.1, 0.0
        begin()
        state = seen()
        action = act(state, (0.0,))
        for step in range(1, 101):
            speed += 0.05 * (8 * action[0] - 15 * math.sin(angle) - 0.2 * speed)
            angle += 0.05 * speed
            after, end = seen(), Outcome.TIMEOUT if step == 100 else Outcome.RUNNING
            following = act(after, action)
            yield Transition(state, action, pay(-math.cos(angle)), after, end, action), following
            state, action = after, following


def learn(learner, episodes, **plant):
    random, taken = np.random.default_rng(0), []
    for step in swing(learner.act, episodes, lambda: learner.begin_episode(random, True), **plant):
        learner.observe(*step)
        taken.append(step[0].action)
    return taken


def stays_up(learner):
    return min(step.reward for step, _ in list(swing(learner.greedy, 1))[-30:]) > 0.9


def test_it_swings_up_with_no_ranges_and_no_tuning():
    learner = Sarsa(PENDULUM, SarsaSettings())
    learn(learner, 60)
    assert stays_up(learner)
    states = np.array([[-1.0, 0, 0], [1.0, 0, 0]])
    up, down = learner.values(states)[0]
    assert down < up == pytest.approx(100, rel=0.1)


def test_it_learns_from_actions_that_it_did_not_choose():
    random, learner, held = np.random.default_rng(0), Sarsa(PENDULUM, SarsaSettings()), [0.0]

    def wander(state, previous):
        if random.random() < 0.2:
            held[0] = float(np.clip(random.normal(0, 1.5), -1, 1))
        return (held[0],)

    steps = list(swing(wander, 80))
    learner.absorb(steps)
    returns = np.reshape([step.reward for step, _ in steps], (80, -1)).sum(axis=1)
    assert sum(step.reward for step, _ in swing(learner.greedy, 1)) > np.quantile(returns, 0.9)


def test_a_record_gives_no_hope_for_an_action_that_it_lacks():
    learner, places = Sarsa(LINE, SarsaSettings()), np.random.default_rng(0).random(200).tolist()
    steps = (
        Transition((x,), (1.0,), x, (y,), Outcome.RUNNING, ())
        for x, y in itertools.pairwise(places)
    )
    learner.absorb((step, (1.0,)) for step in steps)
    assert (learner.values(np.linspace(0, 1, 9)[:, None])[1] == 1).all()


POWERS = st.floats(-3, 3).map(lambda power: 10**power)


@settings(max_examples=6)
@given(POWERS, st.floats(-100, 100), st.tuples(POWERS, POWERS, POWERS), st.booleans())
def test_no_unit_or_offset_changes_what_it_does(scale, shift, units, is_sparse):
    def pay(height):
        return float(height > -0.5) if is_sparse else height

    plain, changed = Sarsa(PENDULUM, SarsaSettings()), Sarsa(PENDULUM, SarsaSettings())
    taken = learn(plain, 4, pay=pay)
    assert learn(changed, 4, units=units, pay=lambda x: scale * (pay(x) + shift)) == taken
    assert len(set(taken)) > 3
    state = np.array([[0.6, 0.8, 1.0]])
    expected = scale * (plain.action_values(state) + shift / (1 - plain.discount))
    assert changed.action_values(state * units) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("usual", "last", "best"), [(-1, -1, 1), (0, 0.01, 1), (1, 1, -1)])
def test_an_end_is_sought_or_shunned_as_the_rewards_say(usual, last, best):
    learner, random, x = Sarsa(LINE, SarsaSettings()), np.random.default_rng(0), 0.0
    learner.begin_episode(random, True)
    for _ in range(2000):
        action = learner.act((x,), (0.0,))
        after = max(x + 0.1 * action[0], 0.0)
        reward, end = (last, Outcome.ENDED) if after > 0.95 else (usual, Outcome.RUNNING)
        learner.observe(Transition((x,), action, reward, (after,), end, action), action)
        x = 0.0 if end else after
    assert learner.greedy((0.9,), (0.0,)) == (best,)


def test_a_restored_learner_goes_on_exactly():
    first, second = Sarsa(PENDULUM, SarsaSettings()), Sarsa(PENDULUM, SarsaSettings())
    learn(first, 2)
    saved = first.save()
    copies = {name: array.copy() for name, array in saved.items()}
    expected = learn(first, 2)
    assert all(np.array_equal(saved[name], copies[name]) for name in saved)
    second.restore(saved)
    assert learn(second, 2) == expected
    assert np.array_equal(first.weights, second.weights)


@pytest.mark.parametrize("part", ["inputs", "memory", "average", "weights"])
def test_arrays_that_do_not_fit_are_refused(part):
    learner = Sarsa(PENDULUM, SarsaSettings())
    learn(learner, 1)
    saved = learner.save()
    with pytest.raises(NslError):
        learner.restore({**saved, part: saved[part][:, 1:]})


def test_lasting_noise_still_draws_by_softmax():
    explorer, random = Explorer(persistence=3, beat=1), np.random.default_rng(0)
    draws = [explorer.draw(np.array([1.0, 2, 0]), 1.0, 1.0, random) for _ in range(20_000)]
    assert np.bincount(draws) / len(draws) == pytest.approx([0.245, 0.665, 0.090], abs=0.03)
    assert np.mean(np.diff(draws) == 0) > 0.8


@given(st.floats(-1e300, 1e300), st.floats(-30, 30))
def test_the_factored_grid_is_the_papers_network(x, angle):
    axes = [Axis(0, 1, 4, 0.8), Axis(-math.pi, math.pi, 5, 0.8, ring=True), Axis(2, 3, 1, 0.8)]
    grid = FactoredGrid(axes)
    expected = grid.features(np.array([[x, angle + math.tau, 0]]))[0]
    assert grid.heights([x, angle, 0]) == pytest.approx(expected, abs=1e-9)


def test_new_ranges_keep_what_was_learned():
    network = Sarsa(LINE, SarsaSettings()).greedy_network
    network.weights[:] = np.sin(np.linspace(0, 3, network.weights.shape[1]) * [[1], [2]])
    moved = network.moved_to([Input(0, -2, 2, 16, focus=0.5, scale=0.2)])
    states = np.linspace(0.1, 0.9, 20)[:, None]
    assert moved.action_values(states) == pytest.approx(network.action_values(states), abs=0.05)


def test_inputs_follow_the_data_unless_the_user_gave_bounds():
    state = (Variable("a", angle=True), *(Variable(name, -9, 9) for name in ("b", "c", "still")))
    x = np.random.default_rng(0).uniform(-0.5, 0.5, (300, 3))
    states = np.column_stack([x[:, 0] % math.tau - math.pi, x[:, 1:], np.ones(300)])
    fitter = InputFitter(dataclasses.replace(LINE, state=state), (), 1000, fixed=["c"])
    arc, free, bounded, still = fitter.fit(states)
    assert (arc.low, arc.high) == pytest.approx((math.pi - 0.6, math.pi + 0.6), abs=0.02)
    assert free.back(np.array([free.low, free.high])) == pytest.approx([-0.6, 0.6], abs=0.02)
    assert (bounded.low, bounded.high, bounded.scale) == (-9, 9, 0)
    assert [one.centres for one in (arc, free, bounded, still)] == [10, 10, 10, 1]


def test_two_goals_make_no_circle():
    states = np.repeat([[0.6, 0.8, 0.0], [0.8, 0.6, 1.0]], 50, axis=0)
    assert len(InputFitter(PENDULUM, (), 1000, ()).fit(states)) == 3


def test_a_fast_loop_is_remembered_by_the_beat_and_never_across_a_gap():
    memory = Memory(1, 2, discount=0.5, beat=2)
    for x, code in [(0, 0), (1, 1), (2, 0), (7, 1), (8, 1), (9, 0)]:
        end = Outcome.GOAL if x == 9 else Outcome.RUNNING
        memory.add(Transition((x,), (), 4.0, (x + 1,), end, ()), np.eye(2)[code])
    rows = np.column_stack(memory.take(slice(None)))
    assert rows.tolist() == [
        [0, 2, 0.5, 0.5, 6, 0.25, 0, 0],
        [7, 9, 0, 1, 6, 0.25, 0, 0],
        [9, 10, 1, 0, 4, 0.5, 1, 1],
    ]


def test_a_full_memory_thins_out_and_no_trace_crosses_a_cut():
    memory = Memory(1, 30_000, discount=0.9, beat=1)
    for x in range(200):
        memory.add(Transition((x,), (), 0.0, (x + 1,), Outcome.RUNNING, ()), np.zeros(30_000))
    rows = memory.take(slice(None))
    assert len(memory) <= 64
    assert rows.state[-1] == 199
    assert rows.follows.any()
    assert (np.diff(rows.state[:, 0])[rows.follows[1:] == 1] == 1).all()


def test_given_settings_keep_their_meaning():
    learner = Sarsa(PENDULUM, SarsaSettings(centres=(4, 5, 6, 3), temperature=2.0, width=0.5))
    learn(learner, 4)
    assert [len(axis) for axis in learner.greedy_network.grid.axes] == [4, 5, 6]
    assert learner.temperature == pytest.approx(2 * (1 - 0.4 * 0.99**4))
    with pytest.raises(NslError, match=r"optimism does nothing to the paper's method"):
        Sarsa(LINE, SarsaSettings(step_size=0.1, optimism=2))


def test_beside_replay_the_papers_update_takes_the_step_that_it_was_given():
    learner = Sarsa(LINE, SarsaSettings(replay=16, step_size=0.5, centres=(1,), optimism=0))
    learner.begin_episode(np.random.default_rng(0), True)
    learner.observe(Transition((0.5,), (1.0,), 2.0, (0.5,), Outcome.RUNNING, ()), (1.0,))
    learner.observe(Transition((0.5,), (1.0,), 2.0, (0.5,), Outcome.ENDED, ()), (1.0,))
    # Q starts at 2 / (1 - γ) = 200, so the end's δ is -198, or -99 units of 2.
    assert learner.weights.item() == pytest.approx(0.5 * -99)


@pytest.mark.parametrize(
    "words",
    [
        ("train", "own.yaml"),
        (*GYM, "--set", "sarsa.step_size=0.2"),
        (*GYM, "--set", "sarsa.replay=0"),
    ],
    ids=["the paper's plant", "a tuned step", "no replay"],
)
def test_the_papers_method_is_kept_where_it_was_meant(nsl, words):
    Path("own.yaml").write_text("/**:\n  ros__parameters:\n    plant: mountain_car\n")
    paper = ("replay=0", "temperature=1", "step_size=0.2", "centres=3")
    spelled = [word for one in paper for word in ("--set", f"sarsa.{one}")]
    nsl(*words, "--steps", 300, "--out", "a")
    nsl(*words, *spelled, "--steps", 300, "--out", "b")
    assert np.array_equal(load_policy("a").learner.weights, load_policy("b").learner.weights)


def test_an_old_run_hands_on_the_papers_method(nsl):
    shutil.copytree(Path(__file__).parents[1] / "runs/format_1/robot", "old")
    words = ("train", "pendulum_robot", "--from", "old", "--steps", 5)
    assert nsl(*words, "--out", "new")[0] == 0
    assert SavedRun("new").checkpoint.settings.sarsa.replay == 0


def test_a_robot_starts_softly_and_so_does_a_run_from_it(nsl):
    words = ("train", "pendulum_robot", "--learner", "nsl", "--steps", 150)
    nsl(*words, "--out", "first")
    nsl(*words, "--from", "first", "--out", "second")
    for folder in ("first", "second"):
        torques = np.abs(SavedRun(folder).transitions()["applied"])
        assert torques[:20].max() == pytest.approx(0.3 * 1.5)
        assert torques.max() > 0.8 * 1.5
