"""Gymnasium's spaces as a task, with the learners that drive them."""

import importlib.util
import itertools
import sys

import numpy as np
import pytest

import nsl_ros
from nsl_ros.errors import NslError
from nsl_ros.plants.gym_plant import GymPlant
from nsl_ros.plants.gym_settings import GymSettings
from nsl_ros.runs.catalog import make_plant
from nsl_ros.runs.request import resolve
from nsl_ros.task import Outcome

gymnasium = pytest.importorskip("gymnasium")
Box, Discrete = gymnasium.spaces.Box, gymnasium.spaces.Discrete
Dict, Tuple = gymnasium.spaces.Dict, gymnasium.spaces.Tuple
MultiBinary, MultiDiscrete = gymnasium.spaces.MultiBinary, gymnasium.spaces.MultiDiscrete
_numbers = itertools.count()


class Strict(gymnasium.Env):
    """Refuses any action outside its space. Its state says which end of the space pays."""

    def __init__(self, actions, observations=None, rewards=None):
        self.action_space, self.rewards = actions, rewards
        self.observation_space = observations or Box(-1, 1, (1,))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.left = list(self.rewards or ())
        return self.look(), {}

    def look(self):
        self.state = np.float32(self.np_random.uniform(-1, 1, 1))
        return self.state

    def step(self, action):
        assert is_member(action, self.action_space)
        if self.rewards:
            return self.look(), self.left.pop(0), not self.left, False, {}
        reward = float(self.state[0]) * float(np.sum(action))
        return self.look(), reward, False, False, {}


def is_member(action, space):
    return space.contains(action) and (action.dtype, action.shape) == (space.dtype, space.shape)


def register(*arguments, **options):
    name = f"Strict{next(_numbers)}-v0"
    gymnasium.register(
        name, lambda: Strict(*arguments, **options), max_episode_steps=20, disable_env_checker=True
    )
    return f"gym:{name}"


ACTION_SPACES = [
    Discrete(2),
    Discrete(3, start=-1),
    Box(-0.1, 0.3, (1,)),
    Box(-0.1, 0.3, (), np.float64),
    Box(np.float32([[0.7, -3]]), np.float32([[0.7, 1e-3]])),
    Box(2, 5, (1,), np.int8),
]


@pytest.mark.parametrize("space", ACTION_SPACES, ids=str)
def test_the_planner_drives_both_ends_of_a_space_and_never_leaves_it(nsl, space):
    code, printed = nsl("train", register(space), "--steps", 100, "--out", "run")
    assert code == 0, printed
    policy = nsl_ros.load_policy("run")
    is_box = isinstance(space, Box)
    ends = (space.low, space.high) if is_box else (space.start, space.start + space.n - 1)
    for state, end in zip((-0.9, 0.9), ends, strict=True):
        assert is_member(policy([state]), space)
        assert np.array_equal(policy([state]), end)


@pytest.mark.parametrize("space", ACTION_SPACES, ids=str)
def test_nsl_never_leaves_a_space(nsl, space):
    code, printed = nsl("train", register(space), "--learner", "nsl", "--steps", 200, "--out", "a")
    assert code == 0, printed
    assert all(is_member(nsl_ros.load_policy("a")([x]), space) for x in (-1.1, 1.1))


@pytest.mark.parametrize("bound", [np.inf, 3.4e38, 0])
def test_only_the_papers_method_needs_a_variable_to_be_bounded(nsl, bound):
    task = register(Discrete(2), Box(-bound, bound, (1,)))
    words = ("train", task, "--learner", "nsl", "--steps", 20)
    assert nsl(*words)[0] == 0
    words += ("--set", "sarsa.replay=0")
    code, printed = nsl(*words)
    assert code != 0
    assert "bounds.obs0" in printed
    assert nsl(*words, "--set", "bounds.obs0=[-0.9, 0.9]")[0] == 0


@pytest.mark.parametrize(
    ("rewards", "outcome"),
    [
        ([-1, -1, -1], Outcome.GOAL),
        ([0, 0, 1], Outcome.GOAL),
        ([-1, -1, np.array([-1.1])], Outcome.GOAL),
        ([1, 1, 1.01], Outcome.FAILURE),
        ([-1, -1, -100], Outcome.FAILURE),
        ([9.1, 8.7, -1], Outcome.FAILURE),
        ([0, 0, -1], Outcome.FAILURE),
        ([0.02, 0.05, 0.04], Outcome.ENDED),
        ([0.05, 0.04, 0.001], Outcome.ENDED),
        ([0, 0, 0], Outcome.ENDED),
    ],
)
def test_an_end_is_labelled_by_its_rewards(rewards, outcome):
    plant = GymPlant(register(Discrete(2), rewards=rewards))
    plant.reset(np.random.default_rng(0))
    assert [plant.step((0.0,))[2] for _ in rewards] == [Outcome.RUNNING, Outcome.RUNNING, outcome]


@pytest.mark.parametrize(
    ("actions", "observations", "message"),
    [
        (Discrete(2), Discrete(5), "its observation is one Discrete label"),
        (Discrete(2), Box(0, 1, (9, 9)), "has 81 numbers in an observation; the limit is 64"),
        (Dict(say=gymnasium.spaces.Text(3)), None, "it has a Text space; use Box, Discrete"),
        (Box(-np.inf, np.inf, (1,)), None, "action0 has no bounds; .* gym.action_low=-1"),
        (Box(-np.inf, np.inf, (1,), np.int64), None, "action0 has no bounds"),
        (MultiBinary(9), None, "has 9 action variables; it needs 1 to 8"),
    ],
)
def test_other_spaces_are_refused(actions, observations, message):
    with pytest.raises(NslError, match=message):
        GymPlant(register(actions, observations))


def test_an_error_in_making_the_environment_is_one_line_that_names_it():
    gymnasium.register("Broken-v0", lambda: {}["mass"])
    with pytest.raises(NslError, match=r"^cannot make gym:Broken-v0: KeyError: 'mass'$"):
        GymPlant("gym:Broken-v0")


def test_an_error_in_the_environment_is_one_line_that_names_it():
    plant = GymPlant(register(Discrete(2), rewards=[1]))
    plant.reset(np.random.default_rng(0))
    plant.step((0.0,))
    with pytest.raises(NslError, match=r"^gym:Strict\d+-v0 failed in step: IndexError: pop from"):
        plant.step((0.0,))


def register_with(**members):
    """Register a task with these members in place of its own."""
    name = f"Custom{next(_numbers)}-v0"
    defaults = {
        "observation_space": Box(-1, 1, (1,)),
        "action_space": Discrete(2),
        "reset": lambda self, seed=None, options=None: (np.zeros(1), {}),
        "step": lambda self, action: (np.zeros(1), 0.0, False, False, {}),
    }
    kind = type("Custom", (gymnasium.Env,), defaults | members)
    gymnasium.register(name, kind, max_episode_steps=20)
    return f"gym:{name}"


NESTED = Dict(
    {
        "arm": Dict(angle=Box(0, 1, (2,)), grip=Discrete(2, start=3)),
        "tip height": Tuple((Box(5, 6, (1,)), MultiBinary(1))),
    }
)
NESTED_NAMES = ("arm_angle_0", "arm_angle_1", "arm_grip", "tip_height_0", "tip_height_1")


def test_nested_observations_are_flattened_under_their_names_and_a_policy_takes_them(nsl):
    # Its keys are not in the space's order.
    seen = {"tip height": ([5.5], [1]), "arm": {"grip": 4, "angle": np.array([0.25, 0.75])}}
    task = register_with(
        observation_space=NESTED,
        action_space=Box(-1, 1, (1,)),
        reset=lambda self, seed=None, options=None: (seen, {}),
        step=lambda self, action: (seen, action[0], False, False, {}),
    )
    assert nsl("train", task, "--learner", "nsl", "--steps", 30, "--out", "run")[0] == 0
    saved, policy = nsl_ros.SavedRun("run"), nsl_ros.load_policy("run")
    assert saved.task.state_names == NESTED_NAMES
    assert [x.span for x in saved.task.state] == [(0, 1), (0, 1), (3, 4), (5, 6), (0, 1)]
    assert saved.transitions()["state"][0].tolist() == [0.25, 0.75, 4, 5.5, 1]
    assert policy(seen) == policy([0.25, 0.75, 4, 5.5, 1])
    with pytest.raises(NslError, match="a finite number for each of arm_angle_0"):
        policy({"arm": seen["arm"]})


@pytest.mark.parametrize(
    ("space", "names", "best"),
    [
        (MultiDiscrete([2, 3], start=[5, -1]), ("action0", "action1"), [6, 1]),
        (MultiBinary((1, 2)), ("action0", "action1"), [[1, 1]]),
        (
            Dict(gear=Discrete(2), push=Box(2, 3, (1,), int)),
            ("gear", "push"),
            {"gear": 1, "push": [3]},
        ),
        (Tuple((Discrete(2), MultiBinary(2))), ("action0", "action1_0", "action1_1"), (1, [1, 1])),
    ],
    ids=str,
)
def test_a_policy_gives_the_best_member_of_a_compound_space(nsl, space, names, best):
    def step(self, action):
        assert space.contains(action)
        paid = np.array_equal(*(gymnasium.spaces.flatten(space, x) for x in (action, best)))
        return np.zeros(1), float(paid), True, False, {}

    task = register_with(action_space=space, step=step)
    code, printed = nsl("train", task, "--learner", "nsl", "--steps", 1000, "--out", "run")
    assert code == 0, printed
    policy = nsl_ros.load_policy("run")
    assert policy.task.action_names == names
    assert step(None, policy([0], previous_action=best))[1] == 1


def test_the_arguments_are_asked_for_and_arrive_in_their_types(nsl):
    given = []
    task = register_with(__init__=lambda self, port, **others: given.append((port, others)))
    words = ("train", task, "--learner", "nsl", "--steps", 2)
    code, printed = nsl(*words)
    assert (code, printed.count("\n")) == (1, 1)
    assert "'port'; give its arguments as --set 'gym.arguments=" in printed
    arguments = """[port=/dev/tty0, g=1e-3, n=2, on=false, "size=(1, 2)", tag='7']"""
    assert nsl(*words, "--set", f"gym.arguments={arguments}", "--out", "run")[0] == 0
    assert nsl("train", "run/settings.yaml")[0] == 0
    others = {"g": 0.001, "n": 2, "on": False, "size": (1, 2), "tag": "7"}
    assert repr(given) == repr([("/dev/tty0", others)] * 2)
    assert "must be NAME=VALUE, not 'port'" in nsl(*words, "--set", "gym.arguments=port")[1]
    assert "do nothing to acrobot" in nsl("train", "acrobot", "--set", "gym.period=1")[1]


def test_action_bounds_narrow_a_space_and_never_widen_it():
    task = register(Box(np.float32([-np.inf, 0]), np.float32([np.inf, 1])))
    plant = GymPlant(task, settings=GymSettings(action_low=(-2,), action_high=(3, 0.5)))
    assert [(action.low, action.high) for action in plant.task.action] == [(-2, 3), (0, 0.5)]
    with pytest.raises(NslError, match="action_low has 3 numbers; give one, or one for each of 2"):
        GymPlant(task, settings=GymSettings(action_low=(0, 0, 0)))
    with pytest.raises(NslError, match="leave action1 no value between 0 and 1"):
        GymPlant(task, settings=GymSettings(action_low=(2,), action_high=(3,)))


@pytest.mark.parametrize(
    ("dt", "given", "period"),
    [(1, None, 1), (np.float32(0.05), None, 0.05), (None, None, 0.02), (0.05, 0.3, 0.3)],
)
def test_the_period_is_the_setting_or_any_kind_of_number_in_dt(dt, given, period):
    assert GymPlant(register_with(dt=dt), settings=GymSettings(period=given)).task.period == period


@pytest.mark.parametrize(
    ("call", "result", "cause"),
    [
        ("reset", np.zeros(1), "reset must return a pair (observation, info)"),
        ("reset", (0.5, 0.5), "reset must return a pair (observation, info)"),
        ("reset", (np.zeros(2), {}), "observation_space: [0.0, 0.0] has length 2, not 1"),
        ("step", (np.zeros(1), 0, False, {}), "step must return (observation, reward, terminated"),
        ("step", ([], 0, False, False, {}), "from step does not fit observation_space"),
    ],
)
def test_a_result_of_the_wrong_form_is_one_line_that_gives_the_right_one(nsl, call, result, cause):
    code, printed = nsl("train", register_with(**{call: lambda *_, **__: result}))
    assert (code, printed.count("\n")) == (1, 1)
    assert cause in printed


@pytest.mark.parametrize(
    ("info", "ends", "ending"),
    [
        ({}, "", "ended"),
        ({}, "goal", "goal"),
        ({"is_success": False}, "goal", "failure"),
        ({"is_success": True}, "", "goal"),
    ],
)
def test_an_end_is_of_unknown_kind_unless_someone_says(nsl, info, ends, ending):
    task = register_with(step=lambda self, action: (np.zeros(1), 0.0, True, False, info))
    code, printed = nsl("train", task, "--steps", 3, "--set", f"gym.ends={ends}", "--out", "run")
    assert (code, printed.count(f"return 0, {ending}\n")) == (0, 3)
    assert {e.outcome.name.lower() for e in nsl_ros.SavedRun("run").episodes()} == {ending}


@pytest.mark.parametrize(
    ("name", "period"),
    [
        ("cartpole-swingup", 0.01),
        ("reacher-easy", 0.02),
        ("ball_in_cup-catch", 0.02),
        ("finger-spin", 0.02),
    ],
)
def test_dm_control_runs_with_its_own_period_and_repeats_by_its_seed(name, period):
    if not all(map(importlib.util.find_spec, ("shimmy", "dm_control"))):
        pytest.skip("needs Shimmy and dm_control")
    plant = make_plant(resolve([f"gym:dm_control/{name}-v0"], {"repeat": 4}).settings)
    assert (plant.task.period, plant.task.state_names[0]) == (
        pytest.approx(4 * period),
        "position_0",
    )
    starts = [plant.reset(np.random.default_rng(seed)) for seed in (0, 1, 0)]
    assert starts[0] == starts[2] != starts[1]
    outcomes = [plant.step(plant.task.rest)[2] for _ in range(250)]
    assert outcomes == [Outcome.RUNNING] * 249 + [Outcome.TIMEOUT]
    plant.close()


def test_dm_control_names_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "shimmy", None)
    with pytest.raises(NslError, match="pip install shimmy dm_control"):
        GymPlant("gym:dm_control/cartpole-swingup-v0")
