"""The commands as Python functions. They leave the process's signals as they are."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from nsl_ros.errors import NslError, shown
from nsl_ros.exporting.export import DEFAULT_KEEP, export
from nsl_ros.paths import user_path
from nsl_ros.plants.gym_plant import describe_object
from nsl_ros.runs.blas_threads import one_blas_thread
from nsl_ros.runs.episode_table import Episode
from nsl_ros.runs.evaluation import DEFAULT_EPISODES, DEFAULT_SEED, Evaluation, score
from nsl_ros.runs.policy import Policy, load_policy
from nsl_ros.runs.request import resolve
from nsl_ros.runs.train import learn

if TYPE_CHECKING:
    import gymnasium

Place: TypeAlias = str | os.PathLike[str]
Env: TypeAlias = "gymnasium.Env[Any, Any]"


@one_blas_thread()
def train(
    task: "Place | Sequence[Place] | Env",
    *,
    steps: int | None = None,
    episodes: int | None = None,
    seed: int | None = None,
    out: Place | None = None,
    learner: str | None = None,
    resume: bool = False,
    start_from: Place | None = None,
    settings: Mapping[str, object] | None = None,
    progress: bool = True,
    on_episode: Callable[[Episode], object] | None = None,
) -> Policy:
    """Learn a simulated task as `nsl train` does, save the run, and return its greedy policy.

    Args:
        task: A shipped name, a parameter file or "gym:ID"; a list of those, where later ones
            overlay; or a `gymnasium.Env`, which stays open for its owner to close.
        steps, episodes: Totals for the run. Either replaces the task's own stopping rules.
        seed: Fixes all randomness. Default: the task's, or 0.
        out: The run folder. Default: a new one under runs/, which `policy.folder` names.
        learner: "nsl", "framling" or "planner".
        resume: Go on with the run in `out`.
        start_from: Start a new run from what the one in this folder learned.
        settings: Any other settings, by their dotted names, as in {"mock.mass": 1.3}.
        progress: Print the progress and a summary.
        on_episode: Called with each finished `Episode`. If it returns False, the run ends.

    Ctrl-C, or an exception in `on_episode`, saves the run and is then raised.
    """
    named = {"steps": steps, "episodes": episodes, "seed": seed, "out": out, "learner": learner}
    named.update({"resume": resume or None, "from": start_from})
    options = _plain({**(settings or {}), **{k: v for k, v in named.items() if v is not None}})
    tasks = task if isinstance(task, Sequence) and not isinstance(task, str) else [task]
    names = [os.fspath(name) for name in tasks if isinstance(name, str | os.PathLike)]
    env = None if len(names) == len(tasks) else _checked_env(task)
    if env is not None:
        described = describe_object(env)
        options = {**({"plant": described["plant"]} if resume else described), **options}
    raised: list[Exception] = []

    def stop_after(episode: Episode) -> bool:
        try:
            answer = on_episode(episode) if on_episode else None
        except Exception as error:
            raised.append(error)
            return True
        return isinstance(answer, bool | np.bool_) and not answer

    folder = learn(resolve(names, options), env=env, progress=progress, stop_after=stop_after)
    if raised:
        raise raised[0]
    return load_policy(folder)


@one_blas_thread()
def evaluate(
    folder: Place | Policy,
    *,
    episodes: int = DEFAULT_EPISODES,
    seed: int = DEFAULT_SEED,
    settings: Mapping[str, object] | None = None,
    env: "Env | None" = None,
) -> Evaluation:
    """Score a run's greedy policy as `nsl evaluate` does, but write nothing.

    `settings` replace the run's own. `env` replaces its Gymnasium environment, and stays open.
    """
    env = None if env is None else _checked_env(env)
    return score(_run_of(folder), episodes, seed, _plain(settings or {}), env=env)


@one_blas_thread()
def export_policy(
    folder: Place | Policy,
    kind: Literal["onnx", "c"],
    *,
    out: Place | None = None,
    keep: float = DEFAULT_KEEP,
    on: Literal["plant", "model"] | None = None,
    env: "Env | None" = None,
    progress: bool = True,
) -> Path:
    """Write a run's policy as `nsl export --policy` does, and return the file's path.

    `env` replaces the run's Gymnasium environment, and stays open.
    """
    env = None if env is None else _checked_env(env)
    place = user_path(out) if out else _run_of(folder) / "export"
    tell = print if progress else lambda _: None
    return export(_run_of(folder), [kind], place, keep, on, env, tell)[0]


def _run_of(folder: Place | Policy) -> Path:
    return user_path(folder.folder if isinstance(folder, Policy) else folder)


def _plain(options: Mapping[str, object]) -> dict[str, object]:
    def plain(value: object) -> object:
        if isinstance(value, np.ndarray):
            return value.tolist()
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    return {name: plain(value) for name, value in options.items()}


def _checked_env(env: Any) -> Env:
    if hasattr(env, "num_envs"):
        raise NslError("the environment is vectorised; give a single one, as gymnasium.make does")
    if isinstance(env, type) or not all(hasattr(env, name) for name in ("step", "reset", "spec")):
        raise NslError(f"{shown(env)} is neither a task's name nor an instance of gymnasium.Env")
    checked: Env = env
    return checked
