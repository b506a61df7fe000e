"""The user's controller around a learner: who drives when, and that it travels with the run."""

import math
import re

import numpy as np
import pytest
from workbench import request_of, settings_of

from nsl_ros import SavedRun, load_policy
from nsl_ros.errors import NslError
from nsl_ros.learning.baseline.learner import WithBaseline
from nsl_ros.learning.baseline.settings import BaselineSettings
from nsl_ros.learning.learner import Learner
from nsl_ros.runs.comparison import with_baseline
from nsl_ros.runs.evaluation import score
from nsl_ros.runs.request import resolve
from nsl_ros.task import Action, Outcome, Task, Transition, Variable

PD = "-20 * tilt - 4 * spin"
PERIOD, STEPS = 0.02, 250


class Stubborn(Learner):
    """It always asks for the same, and keeps what it is told."""

    discount, has_policy = 0.9, True

    def __init__(self, wish):
        self.wish, self.seen = wish, []

    def begin_episode(self, random, learning): ...
    def values(self, states): ...
    def restore(self, arrays): ...

    def save(self):
        return {}

    def act(self, state, previous):
        return (self.wish(*state),)

    greedy = act

    def observe(self, transition, next_action):
        self.seen.append(transition)


def upright(wish, command=PD, action=None, **settings):
    """A pole on a motor, which falls by itself."""
    formulas = {"failure": "abs(tilt) > 0.5", "state.tilt": "tilt", "state.spin": "spin"}
    task = Task(
        PERIOD,
        (Variable("tilt"), Variable("spin")),
        (action or Action("torque", -10, 10),),
        signals=("tilt", "spin", "heat"),
        formulas=formulas,
    )
    return WithBaseline(Stubborn(wish), task, BaselineSettings((command,), **settings))


def drive(learner, episodes, pay=lambda tilt: -(tilt**2)):
    """Return each step's tilt, spin and torque."""
    for episode in range(episodes):
        random = np.random.default_rng(episode)
        learner.begin_episode(random, True)
        state, previous = (random.uniform(-0.15, 0.15), 0.0), (0.0,)
        for step in range(1, STEPS + 1):
            action = learner.act(state, previous)
            spin = state[1] + PERIOD * (10 * math.sin(state[0]) + action[0])
            after = (state[0] + PERIOD * spin, spin)
            outcome = Outcome.FAILURE if abs(after[0]) > 0.5 else Outcome(3 * (step == STEPS))
            learner.observe(Transition(state, action, pay(after[0]), after, outcome, previous), ())
            state, previous = after, action
            if outcome:
                break
    return np.array([(*step.state, *step.action) for step in learner.learner.seen])


def departures(steps):
    return steps[:, 2] - steps[:, :2] @ [-20, -4]


def good(tilt, spin):
    return -60 * tilt - 12 * spin


def test_it_drives_alone_then_probes_and_then_gives_way_step_by_step():
    learner = upright(good)
    steps = drive(learner, 12)
    apart = np.abs(departures(steps))
    assert apart[:500].max() < 1e-12
    assert 0 < apart[500:600].max() <= 0.03 * 20
    assert departures(steps)[500:1000].mean() == pytest.approx(0, abs=0.03)
    assert learner.share > 0.9
    assert learner.start()((0.05, 0.0), (0.0,)) == pytest.approx([good(0.05, 0)])


@pytest.mark.parametrize("cap", [0, 0.02, 0.2])
def test_the_learner_never_passes_the_cap_on_its_authority(cap):
    learner = upright(lambda *_: 10.0, authority=cap)
    apart = np.abs(departures(drive(learner, 8, pay=lambda tilt: tilt)))
    assert 0.8 * cap * 20 <= apart.max() <= cap * 20 + 1e-9
    assert 0.8 * cap <= learner.share <= cap


@pytest.mark.parametrize(
    "wish",
    [
        lambda *_: 10.0,
        lambda tilt, spin: math.copysign(10, tilt),
        lambda tilt, spin: math.copysign(10, spin),
    ],
    ids=["pushes", "topples", "rocks"],
)
def test_the_worst_learner_cannot_make_it_fall_even_if_that_paid(wish):
    steps = drive(upright(wish), 14, pay=abs)
    assert len(steps) == 14 * STEPS
    assert 0.2 < np.abs(steps[:, 0]).max() < 0.4


def test_a_learner_that_does_worse_than_the_baseline_earns_no_more():
    learner = upright(lambda *_: 10.0, seconds=5)
    drive(learner, 12, pay=lambda tilt: -float(tilt > 0.14))
    assert learner.share < 0.15


def test_a_learner_that_only_ever_does_harm_is_left_out_of_the_frozen_policy():
    learner = upright(lambda *_: 10.0, seconds=5)
    drive(learner, 1)
    drive(learner, 8, pay=lambda tilt: -1.0)
    assert learner.start()((0.05, 0.0), (0.0,)) == pytest.approx([-20 * 0.05])


def test_near_a_limit_or_rushing_at_one_the_frozen_policy_is_the_baseline():
    learner = upright(good, limit="spin < -3")
    drive(learner, 12)
    assert learner.start()((0.35, 0.0), (0.0,)) == pytest.approx([-20 * 0.35])
    assert learner.start()((0.1, -2.0), (0.0,)) == pytest.approx([-2 + 8])
    act = learner.start()
    assert act((0.05, 0.0), (0.0,)) == pytest.approx([good(0.05, 0)])
    assert act((0.08, 0.0), (0.0,)) == pytest.approx([-20 * 0.08])


def test_a_learner_that_turns_bad_with_all_authority_is_caught():
    learner = upright(good)
    drive(learner, 12)
    learner.learner.wish = lambda tilt, spin: math.copysign(10, tilt)
    assert len(drive(learner, 4)) == 16 * STEPS
    assert learner.share < 0.3


def test_listed_values_are_the_only_ones_sent_and_a_small_authority_counts():
    values = np.linspace(-10, 10, 11).tolist()
    steps = drive(upright(good, action=Action.among("torque", values)), 3)
    assert set(steps[:, 2]) <= set(values)
    assert np.abs(departures(steps)[:500]).max() <= 1 < np.abs(departures(steps)[500:]).max()


def test_an_integral_adds_up_is_bounded_and_starts_each_episode_at_zero():
    learner = upright(good, command="100 * integral(tilt, 0.05)")
    act = learner.start()
    assert [act((1.0, 0.0), (0.0,))[0] for _ in range(5)] == pytest.approx([0, 2, 4, 5, 5])
    assert learner.start()((1.0, 0.0), (0.0,)) == (0.0,)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"command": "-tlit"}, "baseline.command: 'tlit' is not known here; did you mean tilt?"),
        ({"command": "tilt +"}, "baseline.command: cannot read 'tilt +'"),
        ({"command": "heat * tilt"}, "may need heat, and a policy is given only the state"),
        ({"command": "sin(time)"}, "'time' is not known here"),
        ({"command": "held(tilt > 0, 1)"}, "needs a memory"),
        ({"command": "integral(tilt)"}, "integral takes a formula and the most that it may reach"),
        ({"limit": "heat > 1"}, "baseline.limit: it must compare what the state shows"),
        ({"command": "1 / (tilt - tilt)"}, "baseline.command is not finite (tilt = "),
    ],
)
def test_a_baseline_that_cannot_work_names_the_cause(settings, cause):
    with pytest.raises(NslError, match=re.escape(cause)):
        drive(upright(good, **settings), 1)


def test_it_drives_between_episodes_unless_the_file_has_a_reset():
    reset = request_of("balancer_robot").settings.robot.reset
    assert reset.command == ("40 * tilt + 5 * spin + 0.8 * error + 0.8 * v + 0.2 * 0",)
    assert not request_of("balancer_robot", **{"reset.manual": True}).settings.robot.reset.command
    assert request_of("balancer_robot").settings.robot.safety.proof is False
    guarded = request_of("cartpole_robot", **{"baseline.command": ["-x"]}).settings.robot
    assert (guarded.safety.proof, guarded.reset) == (None, settings_of("cartpole_robot").reset)
    with pytest.raises(NslError, match=r"^baseline\.command has 2 formulas"):
        request_of("balancer_robot", **{"baseline.command": ["0", "0"]})


def test_a_baseline_never_takes_away_a_proof_or_its_own_support_in_silence():
    pumped = request_of("pendulum_robot", **{"baseline.command": ["sign(omega)"]}).settings.robot
    assert pumped.safety.proof is None
    guard = {"guard.when": "abs(x) > 1", "guard.command": ["-5 * v"]}
    with pytest.raises(NslError, match=r"set safety\.proof"):
        request_of("balancer_robot", **guard)
    assert request_of("balancer_robot", **guard, **{"safety.proof": True})
    target = {"topic": "/point", "names": ["target"], "low": [-1.0], "high": [1.0]}
    deployed = {f"target.{name}": value for name, value in target.items()} | {"episodic": False}
    with pytest.raises(NslError, match="would fall"):
        resolve(["balancer_robot"], deployed, owns_folder=False)


def test_it_travels_with_the_run_and_resumes_exactly(nsl):
    pump = ("--set", "baseline.command=sign(v)", "--set", "baseline.seconds=1")
    assert nsl("train", "mountain_car", *pump, "--episodes=20", "--out=whole")[0] == 0
    assert nsl("train", "mountain_car", *pump, "--steps=700", "--out=parts")[0] == 0
    assert nsl("train", "--resume", "--episodes=20", "--out=parts")[0] == 0
    whole, parts = SavedRun("whole"), SavedRun("parts")
    assert whole.transitions()["applied"].tolist() == parts.transitions()["applied"].tolist()
    assert with_baseline(whole).startswith("Against the baseline: return")

    assert (
        nsl("train", "mountain_car", "--from=whole", "--frozen", "--episodes=1", "--out=f")[0] == 0
    )
    frozen, act = SavedRun("f"), load_policy("whole").start()
    assert frozen.settings.baseline.command == ("sign(v)",)
    rows = frozen.transitions()
    assert [act(state).tolist() for state in rows["state"]] == rows["applied"].tolist()

    assert nsl("train", "mountain_car", "--from=whole", "--steps=5", "--out=anew")[0] == 0
    assert "still drives" in with_baseline(SavedRun("anew"))


def test_a_balancing_robot_never_falls_and_halves_the_cost_of_its_pid(nsl, tmp_path):
    words = ("--steps=750", "--seed=11", "--set=planner.effort=0.3", "--out=run")
    code, said = nsl("train", "balancer_robot", *words)
    assert code == 0
    assert Outcome.FAILURE not in SavedRun("run").transitions()["outcome"]
    assert "Against the baseline" in said
    learned = score(tmp_path / "run", 2, 1000, {})
    alone = score(tmp_path / "run", 2, 1000, {"baseline.authority": 0})
    assert learned.mean_return > alone.mean_return / 2
    with pytest.raises(NslError, match="start"):
        load_policy("run")([0.0] * 4)
