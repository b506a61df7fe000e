import re
from pathlib import Path

import pytest

from nsl_ros.errors import NslError
from nsl_ros.studies.grid import PLAN, Order, Plan, make_plan, parse_grid


def plan(*axes, saved=None, tasks=("mountain_car",), first_seed=None, seeds=None, **options):
    return make_plan(Order(tasks, options, parse_grid(axes), first_seed, seeds), saved)


def test_every_combination_is_a_variant_and_a_repeated_value_counts_once():
    made = plan("learner=nsl,framling", "sarsa.centres=[5,5,3],4", "discount=0.9,0.90")
    assert [variant.label for variant in made.variants] == [
        "nsl_sarsa.centres=5x5x3_discount=0.9",
        "nsl_sarsa.centres=4_discount=0.9",
        "framling_sarsa.centres=5x5x3_discount=0.9",
        "framling_sarsa.centres=4_discount=0.9",
    ]
    assert made.seeds == list(range(10))


def test_free_text_gives_safe_labels_that_differ():
    long = "+".join(["1"] * 200)
    made = Plan({}, {}, parse_grid([f"reward=../a/b, ../a*b, {long}, {long}+2"]), [0])
    labels = {variant.label for variant in made.variants}
    assert len(labels) == 4
    assert all(re.fullmatch(r"\w[\w.=+-]{0,120}", label) for label in labels)


@pytest.mark.parametrize(
    ("axes", "options", "message"),
    [
        (["discount"], {}, "--grid needs NAME=VALUE,VALUE"),
        (["discount="], {}, "discount needs at least one value"),
        (["discount=0.9,2"], {}, "discount must be a number from 0 up to 1, not '2'"),
        (["discont=0.9"], {}, "did you mean discount?"),
        (["sarsa.centres=[3,3"], {}, "cannot read the values"),
        (["discount=0.9", "discount=1"], {}, "on the grid twice"),
        (["discount=0.9"], {"discount": 1}, "cannot also have one value"),
        (["seed=1,2"], {}, "use --seed and --seeds"),
        (["plant=acrobot"], {}, "run one sweep for each"),
        ([], {"tasks": (), "plant": "acrobot"}, "give --episodes or --steps"),
        (["discount=0,1"], {"seeds": 100_000}, "200,000 runs; the limit is 100,000"),
    ],
)
def test_a_bad_order_names_its_cause(axes, options, message):
    with pytest.raises(NslError, match=re.escape(message)):
        plan(*axes, **options)


@pytest.mark.parametrize("tasks", [(), ("mountain_car",)])
def test_what_is_not_given_comes_from_the_folder(tasks):
    first = plan("discount=0.9,1", first_seed=5, seeds=2, episodes=7, episode_steps=50)
    first.save(Path())
    assert plan(saved=Plan.load(Path()), tasks=tasks) == first


def test_a_sweep_can_gain_seeds_values_learners_and_budget():
    first = plan("discount=0.9", first_seed=5, seeds=2, episodes=7)
    wider = plan("discount=1", "learner=framling", saved=first, tasks=(), seeds=3, episodes=9)
    assert wider.grid == {"learner": ["nsl", "framling"], "discount": [0.9, 1.0]}
    assert (wider.seeds, wider.shared["episodes"]) == ([5, 6, 7], 9)


def test_repeating_a_resume_that_added_seeds_adds_no_more():
    wider = plan(saved=plan(seeds=2), first_seed=100)
    assert wider.seeds == plan(saved=wider, first_seed=100).seeds == [0, 1, 100, 101]


@pytest.mark.parametrize(
    ("axes", "options", "message"),
    [
        (["sarsa.width=1"], {}, "sarsa.width is not on this sweep's grid"),
        ([], {"episode_steps": 9}, "episode_steps was 700 in this sweep and cannot become 9"),
        ([], {"episodes": 6}, "episodes was 7 in this sweep and cannot become 6"),
        ([], {"steps": 6}, "steps was unset in this sweep and cannot become 6"),
        ([], {"tasks": ("acrobot",)}, "in this sweep and cannot become"),
    ],
)
def test_a_change_that_would_mix_meanings_is_refused(axes, options, message):
    with pytest.raises(NslError, match=message):
        plan(*axes, saved=plan("discount=0.9", episodes=7), **options)


@pytest.mark.parametrize("text", ["", "[]", '{"format_version": 1}', '{"format_version": 2}'])
def test_a_damaged_plan_is_one_error(text):
    Path(PLAN).write_text(text)
    with pytest.raises(NslError, match=r"sweep\.json cannot be used"):
        Plan.load(Path())
