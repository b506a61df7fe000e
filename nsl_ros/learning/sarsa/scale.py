"""The reward's own scale and offset, which make learning the same in any units."""

import dataclasses

_UNDISCOUNTED_HORIZON = 1000  # steps


@dataclasses.dataclass
class RewardScale:
    """The network holds (Q - offset) / unit, so weights of 0 mean the starting value."""

    # Of the rewards of steps that go on, and of those that end the value.
    steps: int = 0
    least: float = 0.0
    most: float = 0.0
    mean: float = 0.0
    ends: int = 0
    least_end: float = 0.0
    most_end: float = 0.0

    @property
    def tells_apart(self) -> bool:
        """Whether anything seen so far makes one policy better than another."""
        return self.least < self.most or self.ends > 0

    def add(self, reward: float, terminal: bool) -> None:
        if terminal:
            self.least_end = min(self.least_end, reward) if self.ends else reward
            self.most_end = max(self.most_end, reward) if self.ends else reward
            self.ends += 1
        else:
            self.least = min(self.least, reward) if self.steps else reward
            self.most = max(self.most, reward) if self.steps else reward
            self.steps += 1
            self.mean += (reward - self.mean) / self.steps

    def unit(self, discount: float) -> float:
        """The range of a step's reward; failing that its size, or an end's share for each step."""
        at_ends = max(abs(self.least_end), abs(self.most_end)) / _horizon(discount)
        return self.most - self.least or abs(self.most) or at_ends or 1.0

    def offset(self, discount: float, optimism: float) -> float:
        """The value of being paid the best reward for ever, and a margin.

        The margin is `optimism` times the best reward's lead over the mean, or else the unit.
        """
        lead = self.most - self.mean if self.least < self.most else self.unit(discount)
        return (self.most + optimism * lead) * _horizon(discount)

    def limits(self, discount: float, offset: float) -> tuple[float, float]:
        """The lowest and the highest value that these rewards, or the starting value, allow."""
        ends = (self.least_end, self.most_end) if self.ends else ()
        values = (self.least * _horizon(discount), offset, *ends)
        return min(values), max(values)


def _horizon(discount: float) -> float:
    return 1 / (1 - discount) if discount < 1 else _UNDISCOUNTED_HORIZON
