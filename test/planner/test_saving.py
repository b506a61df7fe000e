"""Saving, restoring, and starting from another run."""

import subprocess
import sys

import numpy as np
import pytest
from planner.lab import Puck, new_planner, teach, trial, wander
from support import ROOT

from nsl_ros.errors import NslError


@pytest.fixture(scope="module")
def saved():
    return teach(new_planner(Puck()), Puck(), range(5)).save()


@pytest.fixture(scope="module", params=["grid", "gradient"])
def either(request):
    """A solver, and what it saved."""
    return request.param, teach(new_planner(Puck(), solver=request.param), Puck(), range(5)).save()


def as_bytes(arrays):
    return {name: (array.dtype, array.shape, array.tobytes()) for name, array in arrays.items()}


def test_a_restored_planner_goes_on_bit_for_bit(either):
    solver, saved = either
    early = teach(new_planner(Puck(), solver=solver), Puck(), range(3)).save()
    np.savez("early.npz", **early)
    resumed = new_planner(Puck(), solver=solver)
    resumed.restore(dict(np.load("early.npz", allow_pickle=False)))
    assert as_bytes(teach(resumed, Puck(), range(3, 5)).save()) == as_bytes(saved)


def test_what_was_saved_never_changes(either):
    solver, saved = either
    planner = new_planner(Puck(), solver=solver)
    planner.restore(saved)
    arrays = teach(planner, Puck(), [5]).save()
    before = as_bytes(arrays)
    teach(planner, Puck(), [6]).finish()
    assert as_bytes(arrays) == before
    assert all(np.isfinite(array).all() for array in arrays.values())


def test_memory_is_bounded():
    planner = teach(new_planner(Puck(), memory=200), Puck(), range(9))
    planner.finish()
    arrays = planner.save()
    assert (len(arrays["memory"]), len(arrays["backlog"]), arrays["steps"]) == (200, 0, 360)


def test_any_array_of_the_wrong_shape_or_not_finite_is_refused(either):
    _, saved = either
    for name, array in saved.items():
        spoilt = [array[..., None]]
        if array.dtype.kind == "f" and array.size:
            spoilt.append(array * np.nan)
        for wrong in spoilt:
            with pytest.raises(NslError, match="the saved"):
                new_planner(Puck()).restore({**saved, name: wrong})


def test_an_index_out_of_range_is_refused(saved):
    with pytest.raises(NslError, match=r"the saved plan\.grid\.best is not within 0 to 8"):
        new_planner(Puck()).restore({**saved, "plan.grid.best": saved["plan.grid.best"] + 9})


def test_acting_on_a_saved_plan_needs_no_scipy_and_no_thread(either):
    _, saved = either
    np.savez("saved.npz", **saved)
    code = """
import sys, threading, numpy
from planner.lab import Puck, new_planner
planner = new_planner(Puck(), lock_step=False)
planner.restore(dict(numpy.load("saved.npz")))
print(planner.greedy((-0.5, 0.0), (0.0,)), "scipy" in sys.modules, threading.active_count())
"""
    code = f"import sys; sys.path[:] = {sys.path!r}{code}"
    planner = new_planner(Puck())
    planner.restore(saved)
    expected = f"{planner.greedy((-0.5, 0.0), (0.0,))} False 1\n"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == expected


def miss(planner, plant):
    return abs(trial(planner, plant)[-1].next_state[0] - 0.5)


def test_an_inherited_plan_acts_at_once_and_survives_a_replan_on_little_new_data(saved):
    planner = new_planner(Puck())
    planner.inherit(saved)
    assert miss(planner, Puck()) < 0.05
    short = Puck()
    short.episode_steps = 20
    assert len(teach(planner, short, [7]).save()["memory"]) == 220
    assert miss(planner, Puck()) < 0.05


def test_own_data_soon_outweighs_a_simulator_with_the_wrong_sign_and_no_delay():
    plant = Puck(gain=-1, late=1)
    planner = new_planner(plant)
    planner.absorb(wander(Puck(), 50))
    assert miss(planner, Puck()) < 0.05 < miss(planner, plant)
    assert miss(teach(planner, plant, range(3)), plant) < 0.05
    assert planner.needs_previous


def test_every_saved_name_is_in_the_documented_format(either):
    page = (ROOT / "docs/planner_format.md").read_text(encoding="utf-8")
    words = {word for name in either[1] for word in name.split(".")}
    assert words <= {word for quoted in page.split("`")[1::2] for word in quoted.split(".")}
