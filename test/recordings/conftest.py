"""Reading recordings without learning from them, which is quick."""

from pathlib import Path

import pytest

from nsl_ros.runs.importing import Import, Reading
from nsl_ros.runs.request import resolve


@pytest.fixture
def read():
    """Return a function from recordings to their rows, and what is said of them."""

    def read(*paths, task="pendulum_robot", settings=None, **reading):
        work = Import(resolve([task], settings or {}), Reading(**reading))
        for path in paths:
            work.read(Path(path))
        work.thin_spots()
        return work.rows, "\n".join(work.account)

    return read


@pytest.fixture(scope="session")
def swings():
    """Six seconds of the pendulum, with joint states at 100 Hz and commands at 20 Hz."""
    import bags

    return bags.drive_pendulum(6)
