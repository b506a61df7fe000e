"""How the step size and the temperature fall: equations 29 and 30 of the paper."""

from nsl_ros.learning.sarsa.settings import SarsaSettings


class Schedule:
    """η and T for the current episode. They depend on its number alone; an unset one is 0."""

    def __init__(self, settings: SarsaSettings, episode: int = 0) -> None:
        self._restart_after = settings.restart_after
        self.episode = 0
        self.step_size = self._first_step_size = settings.step_size or 0.0
        self.temperature = self._first_temperature = settings.temperature or 0.0
        for _ in range(episode):
            self.advance()

    def advance(self) -> None:
        """Move on to the next episode."""
        if 0 < self._restart_after == self.episode:
            self.step_size = self._first_step_size
            self.temperature = 0.25 * self._first_temperature
        self.episode += 1
        if self.episode % 4 == 0:
            self.step_size /= 1.001
            cooling = 0.4 if self.episode < 25 else 0.2
            self.temperature -= 0.99**self.episode * cooling * self.temperature
