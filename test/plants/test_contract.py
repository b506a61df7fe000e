"""What every shipped task must do."""

import math

import numpy as np
import pytest

from nsl_ros.loop.task_message import decode_task, encode_task
from nsl_ros.runs.catalog import make_plant
from nsl_ros.runs.request import resolve
from nsl_ros.settings.parameter_file import shipped_folder

SHIPPED = sorted(path.stem for path in shipped_folder().glob("*.yaml"))


def play(plant, seed):
    random = np.random.default_rng(seed)
    states = [plant.reset(random)]
    for _ in range(10):
        action = tuple(a.nearest(random.uniform(a.low, a.high)) for a in plant.task.action)
        state, reward, outcome = plant.step(action)
        assert len(state) == len(plant.task.state)
        assert math.isfinite(sum(state) + reward)
        states.append(state)
        if outcome:
            break
    return states


@pytest.mark.parametrize("name", SHIPPED)
def test_an_episode_depends_on_its_generator_alone(name):
    plant = make_plant(resolve([name], {}).settings)
    first, other, again = play(plant, 1), play(plant, 2), play(plant, 1)
    assert first == again != other


@pytest.mark.parametrize("name", SHIPPED)
def test_a_task_survives_the_wire(name):
    task = make_plant(resolve([name], {}).settings).task
    assert decode_task(encode_task(task)) == task


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_file_spells_out_its_discount_and_works_in_any_namespace(name):
    assert "discount:" in (shipped_folder() / f"{name}.yaml").read_text()
    assert resolve([name], {}, "/lab/rig2").settings == resolve([name], {}, "/").settings
