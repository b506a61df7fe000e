import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nsl_ros.errors import NslError
from nsl_ros.robot.meaning import Meaning
from nsl_ros.runs.request import parse_assignments, resolve
from nsl_ros.settings import parameter_file, schema

CLEAN = """\
/**:
  ros__parameters:
    plant: mountain_car
    discount: 1.0
    sarsa:
      step_size: 0.001
    bounds:
      x: [-1.0, 0.5]
"""


def load(text, name="task.yaml", encoding="utf-8", **options):
    Path(name).write_bytes(text.encode(encoding))
    return resolve([name], options).settings


def body(*lines, section="/**"):
    return f"{section}:\n  ros__parameters:\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize(
    "saved",
    [
        {"text": CLEAN, "encoding": "utf-8-sig"},
        {"text": CLEAN, "encoding": "utf-16"},
        {"text": CLEAN.replace("\n", "\r\n")},
        {"text": "# ماشین کوهستان 山 🚗\n---\n" + CLEAN},
        {"text": CLEAN.replace("0.001", "1e-3")},
        {"text": CLEAN.replace("1.0", "1")},
        {"text": CLEAN.replace("0.001", "!!float 0.001  # small")},
        {"text": CLEAN.replace("sarsa:\n      ", "sarsa.")},
        {"text": CLEAN, "name": "my task (copy).yaml"},
        {"text": CLEAN + "    start_type_description_service: false\n    use_sim_time: no\n"},
    ],
)
def test_a_file_as_people_save_it_means_the_same(saved):
    assert load(**saved) == load(CLEAN, "clean.yaml")


def test_whole_numbers_serve_for_doubles():
    settings = load(body("discount: 1", "actions.f.values: [-1, 0, 1]", "steps: 1e3"))
    assert (
        repr((settings.discount, settings.robot.actions["f"].values)) == "(1.0, (-1.0, 0.0, 1.0))"
    )
    assert repr(settings.steps) == "1000"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (body("speed: true"), "speed must be a number from 0.001 or max, not 'true'"),
        (body("speed: 0"), "speed must be a number from 0.001 or max, not '0'"),
        (body("period: 0"), "period must be a number from 0.001 up to 60, not '0'"),
        (body("discount: nan"), "discount must be a number from 0 up to 1, not 'nan'"),
        (body("discount: 0,9"), "not '0,9'"),
        (body("episodes: 2.5"), "episodes must be a whole number from 1"),
        (body("seed: 010"), "ROS reads as octal"),
        (body("learner: sarsa"), "one of nsl, framling, planner"),
        (body("discont: 0.9"), "'discont' is not a setting; did you mean discount?"),
        (body("temperature: 1"), "did you mean sarsa.temperature?"),
        (body("sarsa: {discount: 0.9}"), "did you mean discount?"),
        (body("signals.a.jont: b"), "did you mean signals.a.joint?"),
        (body("sarsa.centres: 1000000"), "up to 1000, not '1000000'"),
        (body("discount: 0.9", section="/**/controler"), "did you mean /**/controller?"),
        (body("discont: 0.9", section="/**/plnat"), "did you mean /**/plant?"),
        (body("discount: 0.9", section="my_robot"), "did you mean /**?"),
        (body("update_rate: 200", section="controller_manager"), "; move that section to"),
        (body("joints: [a]", section="arm_controller"), "; move that section to"),
        (body("use_sim_time: true", section="rviz"), "; move that section to"),
        (body("qos_overrides./state.publisher.depth: 3"), "qos_overrides would do nothing"),
        (body("qos_overrides: {/state: {publisher: {depth: 3}}}"), "qos_overrides would do"),
        (body("discount: 0.9", section="controller"), "matches no node in /nsl"),
        (body("discount: 0.9", section="/other/controller"), "matches no node in /nsl"),
        (body("discount: 0.9", section="/**/plant"), "move it to /** or /**/controller"),
        (body("discount: 0.9", "discount: 1"), "line 4: 'discount' is given twice"),
        (body("sarsa.width: 1", "sarsa: {width: 2}"), "sarsa.width is given twice"),
        (body("discount:"), "'discount' has no value"),
        (body("seed: &a 1", "steps: *a"), "does not allow aliases"),
        (body("rest: ! (abs(theta) > 0.5)"), "line 3.*write `not`"),
        (body("rest: !moving"), "line 3.*write `not`"),
        (body("goal: |", "  x > 1  # right", "  or x < -1"), "line 3.*put the comment above"),
        (body("goal: >", "  x > 1  # right", "  or x < -1"), "line 3.*put the comment above"),
        (body('goal: "x > 1  # right', '  or x < -1"'), "line 3.*put the comment above"),
        (body("goal: >", "  x > 1  # right", "  or x < -1").rstrip(), "put the comment above"),
        (body(r'goal: "x > 1  # right\nor x < -1"'), "goal.*put the comment above"),
        (body("include: base_robot", "reward: 1 +"), "reward: cannot read '1 +'"),
        (body("include: base_robot", "define.far: distanse"), "define.far: 'distanse' is not"),
        (body("seed: " + "[" * 1000), "nested more than 12 deep"),
        (body("include: task.yaml"), "does it include itself"),
        (body(f"reward: {'1+' * 2000}1"), "the limit is 2,000"),
        ("/**:\n\tros__parameters:\n", "line 2.*spaces, not tabs"),
        ("/**:\n  ros_parameters:\n    seed: 1\n", "ros__parameters"),
        (body("seed:\xa01", "steps: 2"), "no-break space"),
        ("discount: 0.9\n", "ros__parameters"),
        ("", "ros__parameters"),
        ("#" * 300_000, "limit of 256 KiB"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_fault_is_named_with_its_file(text, cause):
    with pytest.raises(NslError) as caught:
        load(text)
    assert "task.yaml" in str(caught.value)
    assert all(part in str(caught.value) for part in cause.split(".*"))


@pytest.mark.parametrize("style", ["|", ">", ""])
def test_a_formula_may_take_several_lines(style):
    lines = ("include: base_robot", "# either side", f"goal: {style}", "  x > 1", "  or x < -1")
    assert Meaning(load(body(*lines)).robot).goal.text == "x > 1 or x < -1"


def test_a_comment_that_hides_nothing_and_a_tuple_from_pyyaml_are_fine():
    settings = load(body("goal: >", "  x > 1  # right", "sarsa.centres: !!python/tuple [3, 4]"))
    assert (settings.robot.goal, settings.sarsa.centres) == ("x > 1  # right\n", (3, 4))


def test_another_encoding_is_refused():
    with pytest.raises(NslError, match=r"task\.yaml.*save it as UTF-8"):
        load("# café\n" + CLEAN, encoding="latin-1")


def test_a_missing_file_is_refused_with_the_nearest_name():
    with pytest.raises(NslError, match="no parameter file mountaincar; did you mean mountain_car"):
        resolve(["mountaincar"], {})


@pytest.mark.parametrize(
    "name", ["pendulum_robot.yaml", "config/pendulum_robot.yaml", "~nobody9/x"]
)
def test_a_missing_copy_never_becomes_the_shipped_file(name):
    with pytest.raises(NslError, match="there is no parameter file"):
        resolve([name], {})


def test_a_robots_setting_is_refused_where_it_would_do_nothing():
    with pytest.raises(NslError, match="period describes a robot"):
        resolve(["mountain_car"], {"period": 0.5})


def test_later_files_then_options_win_and_a_budget_replaces_every_rule():
    Path("over.yaml").write_text(body("discount: 0.5", "seed: 3", section="/nsl/controller"))
    settings = resolve(["mountain_car", "over.yaml"], {"seed": "4", "steps": "9"}).settings
    assert (settings.plant, settings.discount, settings.seed) == ("mountain_car", 0.5, 4)
    assert (settings.steps, settings.episodes, settings.successes) == (9, None, None)


@pytest.mark.parametrize(
    ("tasks", "learner"),
    [([], "nsl"), (["acrobot"], "nsl"), (["gym:X-v0"], "planner"), (["pendulum_rig"], "planner")],
)
def test_the_default_learner_follows_the_task(tasks, learner):
    assert resolve(tasks, {}).settings.learner == learner


def test_deploying_runs_past_the_files_budget():
    assert resolve(["base_robot"], {"episodic": "false"}, owns_folder=False).settings.steps is None


def test_set_takes_numbers_lists_and_bare_text():
    typed = ["speed=max", "sarsa.centres=[3, 4, 5]", "reward=-hypot(x, y)", "out=a: b #1"]
    settings = resolve([], parse_assignments(typed)).settings
    assert (settings.speed, settings.sarsa.centres) == (math.inf, (3, 4, 5))
    assert (settings.robot.reward, settings.out) == ("-hypot(x, y)", "a: b #1")


@given(st.text(max_size=20) | st.sampled_from(["y", "1e-3", "null", "'"]), st.floats(0, 1))
def test_a_written_file_reads_back_the_same(text, number):
    settings = resolve(
        ["base_robot"], {"out": text, "discount": number}, owns_folder=False
    ).settings
    Path("again.yaml").write_text(parameter_file.render(schema.flatten(settings)), "utf-8")
    assert resolve(["again.yaml"], {}, owns_folder=False).settings == settings
