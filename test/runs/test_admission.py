"""What is refused before anything moves, and what a policy will not guess."""

from pathlib import Path

import numpy as np
import pytest
from workbench import Workbench

from nsl_ros import NslError, SavedRun, load_policy
from nsl_ros.runs.catalog import make_plant
from nsl_ros.task import MAX_STATE_VARIABLES

# Standing still costs 1 a step, and the planner looks 100 steps ahead.
CRASH = """\
/**:
  ros__parameters:
    period: 0.2
    steps: 5
    signals:
      x: {topic: /odom, type: nav_msgs/msg/Odometry, field: pose.pose.position.x}
    state:
      x: {low: -1.0, high: 1.0}
    actions:
      forward: {low: -0.22, high: 0.22, field: linear.x}
    command: {topic: /cmd_vel, kind: twist_stamped}
    reward: "-1"
    failure: abs(x) > 0.5
    failure_reward: "-70"
"""
SLOW = ("--set", "actions.torque.max_rate=4")


def test_a_reward_that_makes_crashing_pay_is_refused_over_the_learners_own_horizon(nsl):
    Path("crash.yaml").write_text(CRASH)
    code, output = nsl("train", "crash.yaml", "--out", "run")
    assert (code, Path("run").exists()) == (1, False)
    assert "going on is worth -100 here, over the 100 steps" in output
    assert nsl("train", "crash.yaml", "--set", "discount=0.98")[0] == 0
    bench = Workbench("crash.yaml")
    bench.discount = 0.99  # as the controller's heartbeat gives it
    assert "would learn to crash" in bench.run(0.1).supervisor.obstacle()


def test_check_refuses_a_task_that_the_learner_cannot_take(nsl):
    extra = range(MAX_STATE_VARIABLES - 2)
    words = [word for i in extra for word in ("--set", f"state.s{i}.formula=omega * {i}")]
    code, output = nsl("check", "pendulum_robot", *words)
    assert (code, f"{MAX_STATE_VARIABLES} state variables" in output) == (1, True)
    code, output = nsl("check", "pendulum_robot", *words, "--learner", "nsl")
    assert (code, "weights; the limit is 100,000" in output) == (1, True)


@pytest.mark.parametrize("command", ["train", "check"])
def test_a_run_with_no_policy_cannot_be_frozen(nsl, command):
    nsl("train", "pendulum_robot", "--steps", 5, "--out", "short")
    code, output = nsl(command, "pendulum_robot", "--from", "short", "--frozen")
    assert (code, "it has learned no policy in its 5 steps" in output) == (1, True)


def test_a_rate_limit_travels_with_its_policy(nsl):
    nsl("train", "pendulum_robot", *SLOW, "--steps", 100, "--out", "run")
    frozen = ("train", "pendulum_robot", "--from", "run", "--frozen", "--steps", 5)
    assert "may change by at most 4 per s" in nsl(*frozen)[1]
    assert nsl(*frozen, "--set", "actions.torque.max_rate=3")[0] == 0

    policy = load_policy("run")
    with pytest.raises(NslError, match=r"policy\.start\(\)"):
        policy([0.0, 0.0])
    for _ in range(2):  # each episode starts from rest
        act = policy.start()
        actions = [0.0, *(act(state)[0] for state in SavedRun("run").transitions()["state"])]
        assert np.abs(np.diff(actions)).max() == pytest.approx(0.2)
    assert abs(policy([0.0, 0.0], [1.0])[0] - 1.0) <= 0.2 + 1e-9


def test_start_remembers_the_action_that_a_delay_makes_matter(nsl):
    nsl("train", "pendulum_robot", "--set", "mock.delay=0.05", "--steps", 300, "--out", "run")
    policy, plant = load_policy("run"), make_plant(SavedRun("run").settings)
    state, previous, act = plant.reset(np.random.default_rng(1)), [0.0], policy.start()
    with pytest.raises(NslError, match=r"policy\.start\(\)"):
        policy(state)
    for _ in range(150):
        action = act(state)
        assert action == policy(state, previous)
        (state, _, _), previous = plant.step(tuple(action.tolist())), action
    assert abs(state[0]) > 2.8
