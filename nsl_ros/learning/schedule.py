"""How the step size and the temperature fall: equations 29 and 30 of the paper."""

from nsl_ros.learning.sarsa_settings import SarsaSettings


class Schedule:
    """η and T for the current episode. They depend on its number alone."""

    def __init__(self, settings: SarsaSettings, episode: int = 0) -> None:
        self._settings = settings
        self.episode = 0
        self.step_size = settings.step_size
        self.temperature = settings.temperature
        for _ in range(episode):
            self.advance()

    def advance(self) -> None:
        """Move on to the next episode."""
        if 0 < self._settings.restart_after == self.episode:
            self.step_size = self._settings.step_size
            self.temperature = 0.25 * self._settings.temperature
        self.episode += 1
        if self.episode % 4 == 0:
            self.step_size /= 1.001
            cooling = 0.4 if self.episode < 25 else 0.2
            self.temperature -= 0.99**self.episode * cooling * self.temperature
