"""Old transitions under a changed task: states and rewards worked out again from raw signals."""

import math
import re
from collections.abc import Iterable, Iterator

from nsl_ros.errors import NslError
from nsl_ros.loop.controller_side import Step
from nsl_ros.loop.steps import Reward
from nsl_ros.robot.fault import Fault
from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.settings import RobotSettings
from nsl_ros.robot.transitions import Transitions
from nsl_ros.task import Outcome, Task, Transition

_FAILURES = ("failure", "guard.when", "stop_when")


def state_difference(task: Task, old: Task) -> str:
    """Say why a state or an action would mean something else than it did, or return ""."""
    if bool(task.formulas) != bool(old.formulas):
        return ""  # one is a plant of the user's own, whose names are all there is to go by
    ours, theirs = _behind(task, ("state",)), _behind(old, ("state",))
    for name in sorted(ours.keys() | theirs.keys()):
        if ours.get(name) != theirs.get(name):
            return f"its {name} is {theirs.get(name, 'not set')}, not {ours.get(name, 'unset')}"
    return _hardware_difference(task, old)


def relabel(
    steps: Iterable[tuple[int, Step]], old: Task, task: Task, settings: RobotSettings
) -> Iterator[tuple[int, Step]]:
    """Yield the steps as `task` would have seen them, leaving out those with no raw signals."""
    meaning = _checked_meaning(old, task, settings)
    columns = [old.signals.index(name) if name in old.signals else None for name in task.signals]
    # A guard or a limit may trip between two steps, where no recorded signal shows it.
    same_failures = _behind(task, _FAILURES) == _behind(old, _FAILURES)
    transitions = Transitions(meaning, None)
    seen = kept = 0
    for episode, step in steps:
        _, action, _, _, outcome, previous = step.transition
        seen += 1
        before, after = (
            tuple(math.nan if i is None else raw[i] for i in columns)
            for raw in (step.signals, step.next_signals)
        )
        if outcome is Outcome.ABORTED or math.isnan(step.transition.state[0]):
            continue
        try:
            if transitions.count.key != (episode, step.number - 1):
                transitions.begin(episode, before, previous, step.number - 1)
            state = transitions.latest.state[2:]
            failed = outcome is Outcome.FAILURE if same_failures else None
            report = transitions.step(after, action, failed)
        except Fault:
            continue
        reward = Reward.read(report.reward or ())
        ending = Outcome(int(reward.outcome))
        if outcome and not ending:
            ending = Outcome.TIMEOUT  # the old episode ends here, but the value goes on
        moved = Transition(state, action, reward.reward, report.state[2:], ending, previous)
        yield episode, step._replace(transition=moved, signals=before, next_signals=after)
        kept += 1
    if seen and not kept:
        raise NslError("none of its transitions has the raw signals that this task needs")


def _checked_meaning(old: Task, task: Task, settings: RobotSettings) -> Meaning:
    if not math.isclose(task.period, old.period):
        raise NslError(f"its period is {old.period:g} s, not {task.period:g} s")
    if task.action_names != old.action_names:
        raise NslError(f"its actions are {', '.join(old.action_names)}")
    if difference := _hardware_difference(task, old):
        raise NslError(difference)
    needed = {word for name, text in _texts(task).items() for word in _words(text)}
    if missing := [name for name in task.signals if name in needed and name not in old.signals]:
        raise NslError(f"it did not record the signal {missing[0]}")
    meaning = Meaning(settings) if settings.signals else None
    if meaning is None or meaning.task.formulas != task.formulas:
        raise NslError(
            "its task differs, and to recompute it the controller needs the bridge's files"
        )
    return meaning


def _hardware_difference(task: Task, old: Task) -> str:
    """A signal's name stands for its meaning, so a simulator and a rig may each have a source."""
    for name, text in task.formulas.items():
        if name.startswith("command.") and old.formulas.get(name) != text:
            return f"its {name} is {old.formulas.get(name)}, not {text}"
    was = {text: name for name, text in old.formulas.items() if name.startswith("signals.")}
    for name, source in task.formulas.items():
        if was.get(source, name) != name and old.formulas.get(name, source) != source:
            return f"{name} now reads what {was[source]} did"
    return ""


def _texts(task: Task) -> dict[str, str]:
    return {
        k: text for k, text in task.formulas.items() if not k.startswith(("signals.", "command."))
    }


def _words(text: str) -> list[str]:
    return re.findall(r"[A-Za-z_]\w*", text)


def _behind(task: Task, groups: tuple[str, ...]) -> dict[str, str]:
    """Return the formulas of these settings, and those of the definitions that they lean on."""
    texts = _texts(task)
    pending = [name for name in texts if name in groups or name.split(".")[0] in groups]
    found: dict[str, str] = {}
    while pending:
        name = pending.pop()
        if name in texts and name not in found:
            found[name] = texts[name]
            pending += [
                f"{kind}.{word}" for word in _words(texts[name]) for kind in ("define", "state")
            ]
    return found
