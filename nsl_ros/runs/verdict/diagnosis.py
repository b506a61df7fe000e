"""The likeliest reason why a run has not learned, and what to try."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nsl_ros.runs.episode_table import FINAL_EPISODES
from nsl_ros.runs.folder import SavedRun
from nsl_ros.runs.health import Health
from nsl_ros.runs.verdict import words
from nsl_ros.runs.verdict.formulas import meaning_of, unseen_signals
from nsl_ros.runs.verdict.judge import State, Verdict
from nsl_ros.runs.verdict.scores import Aim
from nsl_ros.task import Outcome

_POOR_MODEL = 0.3  # the share of a step's motion that it misses
_HARMLESS = 0.02  # a forecast's error, as a share of its variable's range
_SATURATED = 0.5  # the share of the steps at a limit
_MORE_STEPS = "go on with --resume and a larger --steps or --episodes"


class Diagnosis(NamedTuple):
    reason: str  # empty if it only needs more time
    remedy: str

    def labelled(self) -> list[tuple[str, str]]:
        pairs = (("Likely reason", self.reason), ("Try", self.remedy))
        return [(label, f"{text}.") for label, text in pairs if text]


class _Case(NamedTuple):
    saved: SavedRun
    verdict: Verdict
    health: Health | None

    def share_of(self, outcome: Outcome) -> float:
        latest = self.verdict.episodes[-FINAL_EPISODES:]
        return sum(episode.outcome is outcome for episode in latest) / max(len(latest), 1)


def diagnose(saved: SavedRun, verdict: Verdict, health: Health | None) -> Diagnosis | None:
    """Return None for a run that has learned, or that is not meant to."""
    case = _Case(saved, verdict, health)
    if verdict.state in (State.LEARNED, State.DEPLOYED):
        return None
    if found := _delay(case):  # no amount of time would help
        return found
    if verdict.state is State.IMPORTED:
        return Diagnosis("", "nsl evaluate on its mock, or go on from it with --from")
    if verdict.state is State.BASELINE and not saved.settings.baseline.authority:
        return None
    if verdict.state is not State.STUCK:
        return Diagnosis("", "more episodes" if verdict.frozen else _MORE_STEPS)
    if verdict.frozen:
        return Diagnosis(
            "the policy was not fully learned, or it was learned on a plant that differs",
            "let it learn here: --from without --frozen",
        )
    return next(filter(None, (suspect(case) for suspect in _SUSPECTS)), None) or _unexplained(case)


def _delay(case: _Case) -> Diagnosis | None:
    if not (case.health and case.health.delay_is_too_long):
        return None
    seconds = case.health.delay * case.saved.task.period
    return Diagnosis(
        f"commands take effect over {seconds:.2g} s late, more than the planner allows for",
        "shorten the delay, or lengthen the period",
    )


def _unseen(case: _Case) -> Diagnosis | None:
    meaning = meaning_of(case.saved)
    if not (meaning and (names := ", ".join(unseen_signals(meaning)))):
        return None
    return Diagnosis(
        f"the state lacks {names}, on which the reward or the goal depends",
        f"add {names} to the state",
    )


def _poor_model(case: _Case) -> Diagnosis | None:
    health = case.health
    if not health:
        return None
    # Of a plant that hardly stirs, any model misses much of the motion, and no harm is done.
    spans = np.array([np.ptp(variable.span or (0,)) for variable in health.task.state])
    misses = np.where(health.ahead_error > _HARMLESS * spans, health.misses, 0)
    if misses.max() < _POOR_MODEL:
        return None
    worst = int(misses.argmax())
    name, miss = health.task.state_names[worst], health.misses[worst]
    if health.noisiness[worst] > miss / math.sqrt(2):
        return Diagnosis(
            f"{name} is too noisy: its readings scatter by {health.noise[worst]:.2g}, which hides "
            "the motion in a step",
            "lengthen the period, or use a better sensor",
        )
    return Diagnosis(
        f"the state lacks something that moves {name}: the model misses {miss:.0%} of its motion",
        "add what is missing to the state, such as another joint, a speed or a load",
    )


def _no_reward(case: _Case) -> Diagnosis | None:
    if case.verdict.scores.aim is not Aim.UNKNOWN:
        return None
    return Diagnosis(
        "no state has paid more than any other, so there is nothing to aim for",
        "check the reward, and make it grow as the plant nears its goal",
    )


def _unknown_ends(case: _Case) -> Diagnosis | None:
    if case.share_of(Outcome.ENDED) < 0.5:
        return None
    return Diagnosis(
        "episodes end early, and the task does not say whether that is good",
        "say so with --set gym.ends=goal or gym.ends=failure",
    )


def _no_model(case: _Case) -> Diagnosis | None:
    if case.saved.settings.learner == "planner":
        return None
    return Diagnosis(
        f"the learner {case.saved.settings.learner} needs settings that suit the task",
        "use --learner planner, or sweep sarsa.centres, sarsa.temperature and sarsa.step_size",
    )


def _failures(case: _Case) -> Diagnosis | None:
    if (share := case.share_of(Outcome.FAILURE)) < 0.5:
        return None
    cause = case.verdict.failures.most_common(1)[0][0]
    return Diagnosis(
        f"{share:.0%} of the last episodes fail" + f", mostly by {cause}" * bool(cause),
        "leave more room before that limit, or make a failure cost more",
    )


def _out_of_reach(case: _Case) -> Diagnosis | None:
    scores, health = case.verdict.scores, case.health
    if scores.successes.any():
        return None
    reason, remedy = "the goal was never reached", "check that the goal can be met"
    if scores.aim is Aim.HOLD:
        closeness = np.nanmax(scores.closeness, initial=0)
        reason = (
            f"a step can pay {words.rounded(scores.best_pay, 3)}, and the best episode ended only "
            f"{closeness:.0%} of the way there"
        )
        remedy = "check that the plant can hold the state that pays most"
    if health and (pinned := [name for name, x in health.at_limits.items() if x > _SATURATED]):
        reason += f", with {pinned[0]} at a limit {health.at_limits[pinned[0]]:.0%} of the time"
        remedy += f", and widen the range of {pinned[0]} if that is safe"
    remedy += "; or lengthen the episodes"
    return Diagnosis(f"the aim may be out of reach: {reason}", remedy)


def _unexplained(case: _Case) -> Diagnosis:
    return Diagnosis(
        "it succeeds only now and then, so the plan may be too coarse or the episodes too short",
        "raise planner.effort or episode_steps, or " + _MORE_STEPS,
    )


# From what spoils everything after it, to what is left when all else is sound.
_SUSPECTS: tuple[Callable[[_Case], Diagnosis | None], ...] = (
    _unseen,
    _no_reward,
    _poor_model,
    _unknown_ends,
    _no_model,
    _failures,
    _out_of_reach,
)
