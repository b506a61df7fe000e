"""A verdict in words, the same for the terminal, the report and RViz."""

import math
from collections.abc import Sequence

from nsl_ros.runs.episode_table import Episode, final_episodes
from nsl_ros.runs.folder import ACCOUNT, SavedRun
from nsl_ros.runs.statistics import mean_interval
from nsl_ros.runs.verdict.judge import State, Verdict
from nsl_ros.runs.verdict.scores import Aim


def outcome(verdict: Verdict) -> str:
    successes = verdict.scores.successes
    if verdict.state is State.IMPORTED:
        return f"Imported {duration(verdict.seconds)} of recordings, and its policy is untried"
    if verdict.state is State.DEPLOYED:
        return f"Deployed for {duration(verdict.seconds)}"
    if verdict.state is State.BASELINE:
        return f"The baseline drove alone for {duration(verdict.seconds)}"
    if verdict.frozen and len(successes):
        return f"The frozen policy succeeded in {successes.sum():,} of {counted(len(successes))}"
    seconds = verdict.learned_after if verdict.streak else verdict.seconds
    return f"{verdict.state.value.capitalize()} after {duration(seconds)}"


def headline(verdict: Verdict) -> str:
    """Return one short line, such as "Learned after 11 s; 13 failures, none since episode 13"."""
    if not verdict.causes:
        has_driven = verdict.episodes and verdict.state is not State.IMPORTED
        return outcome(verdict) + "; no failures" * bool(has_driven)
    last, count = max(verdict.causes), len(verdict.causes)
    is_past = verdict.streak and not verdict.frozen and last < verdict.episodes[-1].number
    since = f", none since episode {last:,}" if is_past else ""
    return f"{outcome(verdict)}; {counted(count, 'failure')}{since}"


def evidence(verdict: Verdict) -> list[str]:
    """Return the sentences that back the headline."""
    if not verdict.episodes:
        return ["No episode has finished."] * (verdict.state is not State.DEPLOYED)
    shown = shown_episodes(verdict)
    count, aim = len(shown), verdict.scores.aim
    successes = int(verdict.scores.successes[-count:].sum())
    among = f"{'its' if count == len(verdict.episodes) else 'the last'} {counted(count)}"
    share = {0: "none", count: "each"}.get(successes, f"{successes:,}")
    who = "The recording" if verdict.state is State.IMPORTED else "It"
    lines = [f"{who} {aim.value} in {share} of {among}."] if aim is not Aim.UNKNOWN else []
    trend = ", and still rising" * verdict.rising
    lines.append(f"Return over {among}: {mean_return(shown)}{trend}.")
    if any(verdict.failures):
        causes = (f"{n:,} by {cause or 'the plant'}" for cause, n in verdict.failures.most_common())
        lines.append(f"Failures: {', '.join(causes)}.")
    return lines


def shown_episodes(verdict: Verdict) -> Sequence[Episode]:
    """The episodes that tell how the policy does now."""
    if verdict.streak:
        return verdict.episodes[-verdict.streak :]
    return final_episodes(verdict.episodes, verdict.frozen)


def mean_return(episodes: Sequence[Episode]) -> str:
    mean, margin = mean_interval([episode.total_reward for episode in episodes])
    interval = "" if math.isnan(margin) else f" ± {rounded(margin, 2)} (95% interval)"
    return rounded(mean, 4) + interval


def kind_of_plant(saved: SavedRun) -> str:
    """Say whether anything real moved, as far as the run can know."""
    task = saved.task
    if saved.settings.robot.mock.enabled or (saved.was_simulated and task.signals):
        return "simulated mock"
    if (saved.path / ACCOUNT).exists():
        return "recorded"
    if saved.was_simulated:
        return "simulated"
    return "robot" if task.signals else "your own node"


def counted(count: int, thing: str = "episode") -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def duration(seconds: float) -> str:
    for unit, size in (("h", 3600), ("min", 60)):
        if seconds >= 5 * size:
            return f"{rounded(seconds / size, 2)} {unit}"
    return f"{rounded(seconds, 2)} s"


def rounded(number: float, digits: int) -> str:
    """Keep this many digits, or all of those before the point."""
    is_long = 10 ** (digits - 1) <= abs(number) < 1e12
    return f"{number:,.0f}" if is_long else f"{number:.{digits}g}"
