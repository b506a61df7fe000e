"""How a run's learner does, beside the baseline that it started from."""

import numpy as np

from nsl_ros.learning.baseline.learner import WithBaseline
from nsl_ros.runs.episode_table import Episode
from nsl_ros.runs.folder import SavedRun
from nsl_ros.runs.policy import Policy
from nsl_ros.task import Outcome

_RECENT = 5  # episodes, of a run that is learning


def with_baseline(saved: SavedRun) -> str:
    """Return a sentence or two, or "" for a run with no baseline."""
    if not saved.settings.baseline.command:
        return ""
    learner = Policy(saved.checkpoint, saved.path).learner
    assert isinstance(learner, WithBaseline)
    trial, recent = learner.authority.trial, _recent(saved, learner)
    if not (learner.share and recent):
        return "The baseline still drives: the learner has earned no authority."
    if trial.episodes:
        returns, outcomes = np.transpose(trial.episodes)
        what, theirs = "return", returns.mean()
        ours = sum(episode.total_reward for episode in recent) / len(recent)
        alone = _episodes(outcomes.tolist())
    else:
        what, theirs = "reward per step", trial.reward / trial.steps
        ours = sum(own.total_reward for own in recent) / sum(own.steps for own in recent)
        alone = f"{trial.steps:,} steps"
    cost = f", so {ours / theirs:.0%} of its cost" if theirs < 0 and ours <= 0 else ""
    return (
        f"Against the baseline: {what} {ours:.4g} in the last "
        f"{_episodes([episode.outcome for episode in recent])}, where it got {theirs:.4g} alone in "
        f"{alone}{cost}. The learner's authority is {learner.share:.0%}."
    )


def _recent(saved: SavedRun, learner: WithBaseline) -> list[Episode]:
    whole = [episode for episode in saved.episodes() if episode.outcome is not Outcome.ABORTED]
    if saved.settings.frozen:
        return whole
    return [own for own in whole if own.total_steps > learner.authority.trial.steps][-_RECENT:]


def _episodes(outcomes: list[float]) -> str:
    failed = outcomes.count(Outcome.FAILURE)
    return (
        f"{len(outcomes)} episode{'s' * (len(outcomes) > 1)}{f' ({failed} failed)' * bool(failed)}"
    )
