import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from support import contents, episode_rows, wait_for

import nsl_ros
from nsl_ros import NslError, SavedRun
from nsl_ros.process import ROBOT_SIGNALS
from nsl_ros.runs import blas_threads

SHORT = {"episode_steps": 30}
QUICK = {"steps": 90, "learner": "nsl", "settings": SHORT, "progress": False}


class Watched(gymnasium.Wrapper):
    closed = False

    def close(self):
        self.closed = True


def test_it_is_the_run_of_the_command_on_any_thread(nsl, capsys):
    nsl("train", "pendulum_rig", "--steps", 60, "--seed", 3, "--out", "a", "--set=episode_steps=30")
    seen = []
    options = {"steps": 60, "seed": 3, "out": Path("b"), "settings": SHORT}
    with ThreadPoolExecutor() as pool:
        job = pool.submit(nsl_ros.train, "pendulum_rig", on_episode=seen.append, **options)
    assert contents("a") == contents("b")
    assert seen == SavedRun("b").episodes()
    assert job.result().start()([1, 0]) == nsl_ros.load_policy("a").start()([1, 0])
    assert "episode 2: 30 steps" in capsys.readouterr().out


def test_arrays_serve_as_settings_and_a_policy_as_its_folder():
    policy = nsl_ros.train("mountain_car", steps=20, settings={"sarsa.centres": np.full(3, 4)})
    assert SavedRun(policy.folder).settings.sarsa.centres == (4, 4, 4)
    short = {"episodes": 2, "settings": SHORT}
    assert nsl_ros.evaluate(policy, **short) == nsl_ros.evaluate(policy.folder, **short)
    assert nsl_ros.export_policy(policy, "c") == policy.folder / "export/policy.h"


def test_it_leaves_the_process_as_it_was(capsys):
    def process():
        wakeup = signal.set_wakeup_fd(-1)
        signal.set_wakeup_fd(wakeup)
        return wakeup, [signal.getsignal(number) for number in ROBOT_SIGNALS]

    before, during = process(), []
    policy = nsl_ros.train("mountain_car", on_episode=lambda _: during.append(process()), **QUICK)
    assert during == [before] * 3
    assert process() == before
    assert capsys.readouterr().out == ""
    assert len(episode_rows(policy.folder)) == 3


def test_linear_algebra_has_one_thread_meanwhile_and_then_the_programs_own():
    if not (controls := list(blas_threads._controls())):
        pytest.skip("numpy does not use OpenBLAS")
    setters, getters = zip(*controls, strict=True)
    during = set()
    try:
        for set_threads in setters:
            set_threads(2)
        count = lambda _: during.update(get() for get in getters)  # noqa: E731
        nsl_ros.train("mountain_car", on_episode=count, **QUICK)
        assert (during, {get() for get in getters}) == ({1}, {2})
    finally:
        for set_threads in setters:
            set_threads(1)


def test_a_callback_ends_the_run_by_false_or_by_raising_and_it_is_saved():
    nsl_ros.train("mountain_car", out="a", on_episode=lambda e: np.less(e.number, 2), **QUICK)
    with pytest.raises(ZeroDivisionError):
        nsl_ros.train("mountain_car", out="b", on_episode=lambda e: 1 / (2 - e.number), **QUICK)
    assert contents("a") == contents("b")
    assert SavedRun("b").checkpoint.latest.progress.episodes == 2


def test_ctrl_c_saves_a_script_with_no_main_guard_and_it_resumes_exactly(start):
    Path("script.py").write_text(
        "import signal, nsl_ros\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"  # a background job ignores it
        "nsl_ros.train('mountain_car', steps=10**9, out='a', settings={'speed': 40})\n"
    )
    program = start(sys.executable, "script.py")
    wait_for(lambda: episode_rows("a"), "an episode")
    program.signal(signal.SIGINT)
    assert program.wait() == -signal.SIGINT
    assert "Run folder: a" in program.output
    saved = SavedRun("a").checkpoint
    assert saved.closed
    steps = saved.latest.progress.steps + 500
    nsl_ros.train("mountain_car", steps=steps, out="a", resume=True)
    nsl_ros.train("mountain_car", steps=steps, out="b")
    assert contents("a") == contents("b")


def test_an_environment_of_ones_own_learns_as_its_id_does_and_stays_open(nsl):
    env = Watched(gymnasium.make("Pendulum-v1", g=9.0))
    policy = nsl_ros.train(env, out="object", **QUICK)
    by_id = {**QUICK, "settings": {**SHORT, "gym.arguments": ["g=9.0"]}}
    nsl_ros.train("gym:Pendulum-v1", out="id", **by_id)
    assert contents("object") == contents("id")
    assert env.action_space.contains(policy(env.reset()[0]))
    expected = nsl_ros.evaluate("id", episodes=2).returns
    assert nsl_ros.evaluate("object", episodes=2).returns == expected
    assert nsl_ros.evaluate("object", episodes=2, env=env).returns == expected
    assert not env.closed


def test_an_altered_environment_is_never_replaced_by_its_id(nsl):
    env = gymnasium.make("Pendulum-v1")
    env.unwrapped.m = 2.0
    nsl_ros.train(env, out="run", **QUICK)
    code, output = nsl("evaluate", "run")
    assert code == 1
    assert "as env= to nsl_ros.evaluate" in output
    nsl_ros.train(env, out="run", resume=True, steps=120)
    assert len(episode_rows("run")) == 4


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        (gymnasium.Env, "neither a task's name nor an instance"),
        (None, "neither a task's name nor an instance"),
        (gymnasium.make_vec("Pendulum-v1"), "vectorised"),
        ("mountain_cat", "mountain_car"),
    ],
)
def test_what_is_no_task_is_refused_before_a_folder_is_made(task, cause):
    with pytest.raises(NslError, match=cause):
        nsl_ros.train(task)
    assert not Path("runs").exists()
