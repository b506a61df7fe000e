"""Gymnasium's spaces as a task, with the learners that drive them."""

import itertools

import numpy as np
import pytest

import nsl_ros
from nsl_ros.errors import NslError
from nsl_ros.plants.gym_plant import GymPlant
from nsl_ros.task import Outcome

gymnasium = pytest.importorskip("gymnasium")
Box, Discrete = gymnasium.spaces.Box, gymnasium.spaces.Discrete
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
def test_nsl_names_an_unbounded_variable_and_the_setting_that_bounds_it(nsl, bound):
    task = register(Discrete(2), Box(-bound, bound, (1,)))
    words = ("train", task, "--learner", "nsl", "--steps", 20)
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
    ],
)
def test_an_end_is_labelled_by_its_rewards(rewards, outcome):
    plant = GymPlant(register(Discrete(2), rewards=rewards))
    plant.reset(np.random.default_rng(0))
    assert [plant.step((0.0,))[2] for _ in rewards] == [Outcome.RUNNING, Outcome.RUNNING, outcome]


@pytest.mark.parametrize(
    ("actions", "observations", "message"),
    [
        (Discrete(2), Discrete(5), "has Discrete observations; only Box is supported"),
        (Discrete(2), Box(0, 1, (9, 9)), "has 81 numbers in an observation; the limit is 64"),
        (gymnasium.spaces.MultiBinary(2), None, "has MultiBinary actions; only Discrete and Box"),
        (Box(-np.inf, np.inf, (1,)), None, "'action0' needs finite values or bounds"),
        (Box(-np.inf, np.inf, (1,), np.int64), None, "has whole-number actions without bounds"),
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
