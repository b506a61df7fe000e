"""Plants whose episodes go as a script says, whatever the learner does."""

from nsl_ros.plants.plant import Plant
from nsl_ros.task import Action, Outcome, Task, Variable

_ENDS = {"G": Outcome.GOAL, "F": Outcome.FAILURE, "E": Outcome.ENDED}


class Scripted(Plant):
    """A letter is an episode that ends so. A digit is one that settles at that many ninths."""

    task = Task(0.1, (Variable("level", 0, 1),), (Action("push", -1, 1),), "scripted")

    def __init__(self, script, pay=lambda level, push: level, episode_steps=10):
        self.episode_steps = episode_steps
        self._pay, self._left = pay, iter(script)

    def reset(self, random):
        self._step = 0
        return (0.0,)

    def step(self, action):
        if not self._step:
            self._letter = next(self._left)
        self._step += 1
        is_over = self._letter in _ENDS and self._step == self.episode_steps // 2
        level = int(self._letter) / 9 if self._letter.isdigit() and self._step > 3 else 0.0
        outcome = _ENDS[self._letter] if is_over else Outcome.RUNNING
        return (level,), self._pay(level, action[0]), outcome
