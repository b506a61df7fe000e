"""Which of several runs or variants leads, and whether the lead is more than noise."""

from collections.abc import Collection, Mapping, Sequence
from statistics import fmean

from nsl_ros.runs.statistics import difference_interval
from nsl_ros.runs.verdict.words import rounded

# Returns that were earned under different values of these are not on one scale.
_SCALE = ("plant", "reward", "goal_reward", "failure_reward", "period", "episode_steps")


def ranked(returns: Mapping[str, Sequence[float]]) -> list[str]:
    """Return the names from the highest mean down, and last those with no return."""
    return sorted(returns, key=lambda name: (not returns[name], -fmean(returns[name] or [0])))


def conclusion(returns: Mapping[str, Sequence[float]], differing: Collection[str]) -> str:
    """`returns` are samples of each one's final return, and `differing` names settings."""
    if unlike := [name for name in _SCALE if name in differing]:
        return f"No leader: they differ in {', '.join(unlike)}, so their returns are not alike"
    names = [name for name in ranked(returns) if returns[name]]
    if len(names) < 2:
        return "No leader: fewer than two have finished an episode"
    leader, *others = names
    gaps = {name: difference_interval(returns[leader], returns[name]) for name in others}
    rivals = [name for name, (gap, margin) in gaps.items() if not gap > margin]
    name = (rivals or others)[0]
    gap, margin = gaps[name]
    if min(len(returns[leader]), len(returns[name])) < 2:
        return f"{leader} leads {name} by {rounded(gap, 3)}; it takes more seeds to know the noise"
    if len(rivals) > 1:
        return f"No clear leader: {leader} is first, but within the noise of {len(rivals)} others"
    lead = f"{leader} leads {name} by {rounded(gap, 3)} ± {rounded(margin, 2)}"
    return f"{lead}, which is {'within the' if rivals else 'more than'} noise"
