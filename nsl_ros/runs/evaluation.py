"""Score a run's greedy policy on its simulated plant or mock, as a frozen run with no folder."""

import collections
import contextlib
import dataclasses
import json
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from nsl_ros.errors import NslError
from nsl_ros.loop.randomness import PLANT, episode_random
from nsl_ros.plants.gym_plant import PREFIX, describe_object, object_id
from nsl_ros.runs.catalog import make_plant
from nsl_ros.runs.episode_table import Episode
from nsl_ros.runs.folder import SavedRun, replacing
from nsl_ros.runs.request import Request, resolve
from nsl_ros.runs.run import Run
from nsl_ros.runs.statistics import mean_interval
from nsl_ros.runs.train import simulation, train
from nsl_ros.runs.upgrades import with_joint_order
from nsl_ros.runs.verdict.words import counted
from nsl_ros.settings import schema
from nsl_ros.settings.declared import STOPPING_RULES
from nsl_ros.settings.schema import Values
from nsl_ros.task import TERMINAL, Outcome

EVALUATION = "evaluation.json"
DEFAULT_EPISODES = 20
# Not a run's default seed, whose episodes the policy has practised.
DEFAULT_SEED = 1000
_REPLAYED_STEPS = 5000
# These say how a run starts and stops, not what it runs on.
_OF_THE_RUN = (*STOPPING_RULES, "seed", "include", "out", "resume", "from", "frozen", "episodic")


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """How a policy did. `changes` are the settings that differed from its run's."""

    episodes: tuple[Episode, ...]
    seed: int
    changes: Values

    @property
    def returns(self) -> list[float]:
        return [episode.total_reward for episode in self.episodes]

    @property
    def mean_return(self) -> float:
        return mean_interval(self.returns)[0]

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 95% interval of the mean return. One episode gives none."""
        mean, margin = mean_interval(self.returns)
        return None if math.isnan(margin) else (mean - margin, mean + margin)

    @property
    def goals(self) -> int:
        return sum(episode.outcome is Outcome.GOAL for episode in self.episodes)

    @property
    def failures(self) -> int:
        return sum(episode.outcome is Outcome.FAILURE for episode in self.episodes)

    def __str__(self) -> str:
        count, (mean, margin) = len(self.episodes), mean_interval(self.returns)
        spread = f" ± {margin:.3g} (95% interval)" if count > 1 else ""
        endings = collections.Counter(episode.outcome.name.lower() for episode in self.episodes)
        return f"Return over {counted(count)}: {mean:.5g}{spread}; " + ", ".join(
            f"{ending} {number}" for ending, number in endings.most_common()
        )

    def write(self, folder: Path) -> Path:
        content = {
            "episodes": len(self.episodes),
            "mean_return": self.mean_return,
            "interval": self.interval,
            "goals": self.goals,
            "failures": self.failures,
            "seed": self.seed,
            "changes": schema.plain(self.changes),
            "returns": self.returns,
            "steps": [episode.steps for episode in self.episodes],
            "endings": [episode.outcome.name.lower() for episode in self.episodes],
        }
        with replacing(folder / EVALUATION) as file:
            file.write(f"{json.dumps(content, indent=2)}\n".encode())
        return folder / EVALUATION


def frozen_request(
    folder: Path, episodes: object, seed: object, changes: Values, env: Any = None
) -> Request:
    """Ask for a frozen run of a folder's policy, under the folder's own settings."""
    saved = SavedRun(folder)
    if name := next((name for name in changes if name in _OF_THE_RUN), None):
        hint = f"give --{name}" if name in ("episodes", "seed") else "it describes a run"
        raise NslError(f"{name} cannot be set for an evaluation: {hint}")
    values = with_joint_order(saved.task, saved.checkpoint.values)
    kept = {name: value for name, value in values.items() if name not in _OF_THE_RUN}
    if env is not None:
        if not saved.settings.plant.startswith(PREFIX):
            raise NslError(f"{folder} did not learn on a Gymnasium task, so it takes no env")
        kept["plant"] = describe_object(env)["plant"]
    elif remade := _remade(saved):
        kept["plant"] = remade
    frozen = {"from": str(folder), "frozen": True, "episodes": episodes, "seed": seed}
    return resolve([], {**kept, **changes, **frozen})


def score(
    folder: Path,
    episodes: object,
    seed: object,
    changes: Mapping[str, object],
    interrupted: Callable[[], bool] = bool,
    env: Any = None,
) -> Evaluation:
    """Play whole episodes. The folder is only read."""
    checked = schema.check(changes)
    request = frozen_request(folder, episodes, seed, checked, env)
    settings = request.settings
    if not (settings.plant or settings.robot.signals):
        raise NslError(
            f"{folder} learned on a plant node of your own, so there is nothing to simulate; "
            f"score it there with `nsl controller --from {folder} --frozen`"
        )
    with simulation(settings, env=env) as plant, Run(request, plant.task, recording=False) as run:
        run.news = played = collections.deque[Episode]()
        train(run, plant, interrupted)
    if not run.finished:
        raise KeyboardInterrupt
    return Evaluation(tuple(played), settings.seed, checked)


def _remade(saved: SavedRun) -> str:
    """For a run on a program's own object: name a plant that repeats its record, if its id does.

    The program may have wrapped or altered the environment, which only a replay can show.
    """
    if not (identifier := object_id(saved.settings.plant)):
        return ""
    settings = dataclasses.replace(saved.settings, plant=PREFIX + identifier)
    try:
        with contextlib.closing(make_plant(settings)) as plant:
            for row in saved.transitions()[:_REPLAYED_STEPS]:
                if row["step"] == 1:
                    plant.reset(episode_random(settings.seed, int(row["episode"]), PLANT))
                state, reward, outcome = plant.step(tuple(row["asked"]))
                if (*state, reward) != (*row["next_state"], row["reward"]):
                    return ""
                if (outcome in TERMINAL) != (row["outcome"] in TERMINAL):
                    return ""
    except NslError:
        return ""
    return settings.plant
