"""Model files as they come, and what is made of them."""

import math
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nsl_ros.errors import NslError
from nsl_ros.formula import Formula
from nsl_ros.plants.models.files import read_model
from nsl_ros.plants.models.inertia import joint_inertias
from nsl_ros.plants.models.model import Spot, from_rpy, to_rpy
from nsl_ros.plants.models.packages import find_mesh
from nsl_ros.plants.models.urdf import parse_urdf
from nsl_ros.plants.rigs.mujoco_model import as_mjcf
from nsl_ros.robot.shorthand.kinematics import position_formulas


def joint(name, parent, child, inside="", kind="revolute"):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="{name}" type="{kind}">{ends}{inside}</joint>'


def robot(*parts, links="ab"):
    return f"""<robot>{"".join(f'<link name="{x}"/>' for x in links)}{"".join(parts)}</robot>"""


def load(text, name="model.urdf", **arguments):
    path = Path(name).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return parse_urdf(read_model(path, arguments))


triples = st.tuples(*[st.sampled_from([0.0, 0.0, 0.3, -0.7, 1.0, math.pi / 2])] * 3)
kinds = st.sampled_from(["revolute", "continuous", "prismatic", "fixed", "mimic"])


@given(st.lists(st.tuples(kinds, triples, triples, triples.filter(any)), max_size=6), triples)
def test_formulas_poses_and_mujoco_agree_on_where_a_link_is(chain, offset):
    mujoco = pytest.importorskip("mujoco")
    parts = [joint("q0", "l0", "l1")]
    for i, (kind, *vectors) in enumerate(chain, 1):
        xyz, rpy, axis = (" ".join(map(str, vector)) for vector in vectors)
        inside = f'<origin xyz="{xyz}" rpy="{rpy}"/><axis xyz="{axis}"/>'
        inside += '<mimic joint="q0" multiplier="-2" offset="0.1"/>' * (kind == "mimic")
        parts.append(
            joint(f"q{i}", f"l{i}", f"l{i + 1}", inside, kind.replace("mimic", "revolute"))
        )
    links = [f"l{i}" for i in range(len(chain) + 2)]
    model, spot = parse_urdf(robot(*reversed(parts), links=links)), Spot(links[-1], offset)
    pose = {own.name: math.sin(7 * i + 1) for i, own in enumerate(model.movable)}

    physics = mujoco.MjModel.from_xml_string(as_mjcf(model, 1, 1, False, {}))
    data = mujoco.MjData(physics)
    data.qpos[:] = [model.position_of(j, pose) for j in model.joints.values() if j.has_axis]
    mujoco.mj_forward(physics, data)
    expected = data.xpos[-1] + data.xmat[-1].reshape(3, 3) @ offset

    scope = dict(pose)
    for name, text in position_formulas(model, spot, "tip", {x: x for x in pose}).items():
        scope[name] = Formula(name, text, scope).evaluate(scope)
    assert [scope[f"tip_{x}"] for x in "xyz"] == pytest.approx(expected, abs=2e-4)
    assert (model.poses(pose)[spot.link] @ [*offset, 1])[:3] == pytest.approx(expected, abs=1e-9)
    batch = {name: np.array([x]) for name, x in pose.items()}
    assert model.positions_of(spot, batch)[0] == pytest.approx(expected, abs=1e-9)
    first = np.zeros(physics.nv)
    mujoco.mj_mulM(physics, data, first, np.eye(physics.nv)[0])
    assert joint_inertias(model, pose)["q0"] == pytest.approx(first[0], rel=1e-5)


@given(triples)
def test_a_rotation_survives_being_written_as_roll_pitch_and_yaw(angles):
    assert from_rpy(*to_rpy(from_rpy(*angles))) == pytest.approx(from_rpy(*angles))


UNTIDY = f"""
  <?xml version="1.0"?>
<robot name="untidy" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <ros2_control name="x"><joint name="1 / é"><param name="x"/></joint></ros2_control>
  <gazebo><sensor:camera name="$(find gone)"/></gazebo>
  <link name="a"><visual><geometry><mesh filename="package://gone/a.dae"/></geometry></visual></link>
  <link name="b"/><link name="c"/><link name="d"/>
  {joint("weld", "world", "a", '<axis xyz="0 0 0"/>', "fixed")}
  {joint("1 / é", "a", "b", '<limit lower="0" upper="0" effort="0" velocity="-1"/>')}
  {joint("d", "c", "d", '<mimic joint="c" multiplier="3" offset="1"/>')}
  {joint("c", "b", "c", '<mimic joint="1 / é" multiplier="2" offset="0.5"/>')}
</robot>"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_untidy_file_is_taken_as_it_is_meant(encoding):
    model = load(UNTIDY.encode(encoding))
    (own,) = model.movable
    assert (model.root, own.name) == ("world", "1 / é")
    assert (own.high, own.max_effort, own.max_speed) == (math.inf,) * 3
    assert model.joints["d"].mimic == ("1 / é", 6, 2.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "line 1: no element found"),
        ("\n\n<robot>\n<link></robot>", "line 4: mismatched tag"),
        ("<sdf/>", "it begins with 'sdf'"),
        ('<!DOCTYPE r [<!ENTITY e "x">]><robot/>', "the entity 'e'"),
        (robot(), "no joint connects link 'b' to 'a'"),
        (robot(links="aa"), "link 'a' is given twice"),
        (robot(joint("j", "a", "c")), "joint 'j': its child link 'c' is missing"),
        (robot(joint("j", "a", "b", kind="planar")), "joint 'j': its type is 'planar'"),
        (robot(joint("j", "a", "b", '<origin xyz="0,1 0 0"/>')), "joint 'j': <origin> xyz must be"),
        (robot(joint("j", "a", "b", '<origin rpy="nan 0 0"/>')), "joint 'j': <origin> rpy must be"),
        (robot(joint("j", "a", "b", '<axis xyz="0 0 0"/>')), "joint 'j': its <axis> has no length"),
        (robot(joint("j", "a", "b", '<limit lower="1"/>')), "joint 'j': its <limit> has lower 1"),
        (robot(joint("j", "a", "b", '<mimic joint="k"/>')), "joint 'j': it mimics 'k'"),
        (robot(joint("j", "a", "b", '<mimic joint="j"/>')), "joint 'j': its <mimic> leads in a"),
        (robot(joint("j", "a", "b"), joint("k", "b", "a")), "joint 'j' is part of a loop"),
        (robot(joint("j", "a", "b"), joint("k", "a", "b")), "link 'b' is the child of both"),
        (
            '<robot><link name="a"><inertial><mass value="-1"/></inertial></link></robot>',
            "'a': <mass>",
        ),
        (robot(links=range(201)), "it has 201 links; it needs 1 to 200"),
        (" " * 2**22 + robot(links="a"), "limit of 4 MiB"),
        ("<a>" * 500, "nested more than 100 deep"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_broken_file_gets_one_line_that_names_the_element(text, cause):
    with pytest.raises(NslError) as caught:
        load(text)
    assert all(part in str(caught.value) for part in ("model.urdf", cause))
    assert "\n" not in str(caught.value)


XACRO = """<robot name="$(arg name)" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="name" default="mine"/><xacro:arg name="length" default="1"/>
  <xacro:include filename="$(find mine)/parts/arm.xacro"/>
</robot>"""


def test_a_xacro_finds_its_unbuilt_package_and_takes_arguments(monkeypatch):
    pytest.importorskip("xacro")
    parts = Path("checkout/description/parts")
    parts.mkdir(parents=True)
    Path("checkout/package.xml").write_text("<package><name>mine</name></package>")
    arm = robot(joint("j", "a", "b", '<origin xyz="${2 * $(arg length)} 0 0"/>'))
    (parts / "arm.xacro").write_text(arm)
    path = "checkout/description/urdf/robot.urdf.xacro"
    assert load(XACRO, path, length="0.3").joints["j"].origin[0, 3] == 0.6
    with pytest.raises(NslError, match="no argument 'lenght'; did you mean length"):
        load(XACRO, path, lenght="0.3")
    mesh = find_mesh("package://mine/description/parts/arm.xacro", Path(path).resolve())
    assert mesh == (parts / "arm.xacro").resolve()
    with pytest.raises(NslError, match="the package yours is not found"):
        load(XACRO.replace("find mine", "find yours"), path)
    monkeypatch.setitem(sys.modules, "xacro", None)
    with pytest.raises(NslError, match="pip install"):
        load(XACRO, path)


BODIES = """<mujoco><default><joint damping="0.2" range="-60 90"/></default>
  <asset><mesh file="gone.stl"/><texture file="t.png"/><material name="m" texture="t"/></asset>
  <worldbody>
    <body pos="0 0.1 1" euler="10 90 30"><geom type="mesh" mesh="gone" material="m"/>
      <joint name="a" pos="0.1 0 0.2" axis="0 1 0" ref="20"/>
      <joint name="b" type="slide" range="-1 1"/>
      <geom type="capsule" fromto="0 0 0 0.3 0.1 0" size="0.02"/>
      <body pos="0.3 0 0"><joint name="c"/><geom size="0.05" pos="0.1 0 0"/>
        <site name="tip" pos="0.2 0 0"/></body>
    </body>
    <body name="ball"><freejoint/><geom size="0.1"/></body>
  </worldbody>
  <actuator><motor joint="a" gear="3" ctrlrange="-2 2"/></actuator>
</mujoco>"""


def test_an_mjcf_moves_as_it_does_in_mujoco_though_its_meshes_are_missing():
    mujoco = pytest.importorskip("mujoco")
    Path("bodies.xml").write_text(BODIES)
    model = load('<mujoco><include file="bodies.xml"/></mujoco>', "scene.xml")
    assert (model.floating, model.joints["a"].max_effort) == (None, 6)
    assert model.joints["a"].high == pytest.approx(math.pi / 2)
    lines = [line for line in BODIES.splitlines() if "<asset>" not in line]
    original = "".join(lines).replace('<geom type="mesh" mesh="gone" material="m"/>', "")
    accelerations = []
    for text in (original, as_mjcf(model, 1, 1, False, {})):
        physics = mujoco.MjModel.from_xml_string(text)
        data = mujoco.MjData(physics)
        data.qpos[:3], data.qvel[:3] = (0.5, 0.2, -0.4), (1, -1, 2)
        mujoco.mj_forward(physics, data)
        accelerations.append(data.qacc[:3])
        if text is original:
            tip = model.poses({"a": 0.5, "b": 0.2, "c": -0.4})["tip"][:3, 3]
            assert tip == pytest.approx(data.site("tip").xpos, abs=1e-6)
    assert accelerations[1] == pytest.approx(accelerations[0], rel=0.01)
    with pytest.raises(NslError, match="joint 'c': ball joints"):
        load(BODIES.replace('name="c"', 'name="c" type="ball" range="0 9"'), "ball.xml")
    with pytest.raises(NslError, match=r"typo\.xml: .*sise"):
        load(BODIES.replace('size="0.05"', 'sise="0.05"'), "typo.xml")
