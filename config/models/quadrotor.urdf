<?xml version="1.0"?>
<!-- A quadrotor of 0.5 kg. URDF has no rotors, so <thruster> is our own: its force and torque
     are in its link's frame, for a command of 1. -->
<robot name="quadrotor">
  <material name="dark"><color rgba="0.25 0.28 0.33 1"/></material>
  <material name="light"><color rgba="0.80 0.82 0.85 1"/></material>
  <material name="accent"><color rgba="0.16 0.47 0.84 1"/></material>

  <link name="world"/>
  <joint name="flight" type="floating">
    <parent link="world"/>
    <child link="body"/>
    <origin xyz="0 0 1"/>
  </joint>
  <link name="body">
    <inertial>
      <mass value="0.5"/>
      <inertia ixx="0.004" iyy="0.004" izz="0.007" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin rpy="0 0 0"/>
      <geometry><box size="0.12 0.08 0.04"/></geometry>
      <material name="light"/>
    </visual>
    <visual>
      <origin rpy="0 0 0.7854"/>
      <geometry><box size="0.34 0.016 0.012"/></geometry>
      <material name="dark"/>
    </visual>
    <visual>
      <origin rpy="0 0 -0.7854"/>
      <geometry><box size="0.34 0.016 0.012"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="front_left_mount" type="fixed">
    <parent link="body"/>
    <child link="front_left_rotor"/>
    <origin xyz="0.12 0.12 0.015"/>
  </joint>
  <link name="front_left_rotor">
    <visual>
      <geometry><cylinder radius="0.07" length="0.004"/></geometry>
      <material name="accent"/>
    </visual>
  </link>
  <thruster name="front_left" link="front_left_rotor" force="0 0 1" torque="0 0 0.02" upper="3"/>

  <joint name="rear_left_mount" type="fixed">
    <parent link="body"/>
    <child link="rear_left_rotor"/>
    <origin xyz="-0.12 0.12 0.015"/>
  </joint>
  <link name="rear_left_rotor">
    <visual>
      <geometry><cylinder radius="0.07" length="0.004"/></geometry>
      <material name="light"/>
    </visual>
  </link>
  <thruster name="rear_left" link="rear_left_rotor" force="0 0 1" torque="0 0 -0.02" upper="3"/>

  <joint name="rear_right_mount" type="fixed">
    <parent link="body"/>
    <child link="rear_right_rotor"/>
    <origin xyz="-0.12 -0.12 0.015"/>
  </joint>
  <link name="rear_right_rotor">
    <visual>
      <geometry><cylinder radius="0.07" length="0.004"/></geometry>
      <material name="light"/>
    </visual>
  </link>
  <thruster name="rear_right" link="rear_right_rotor" force="0 0 1" torque="0 0 0.02" upper="3"/>

  <joint name="front_right_mount" type="fixed">
    <parent link="body"/>
    <child link="front_right_rotor"/>
    <origin xyz="0.12 -0.12 0.015"/>
  </joint>
  <link name="front_right_rotor">
    <visual>
      <geometry><cylinder radius="0.07" length="0.004"/></geometry>
      <material name="accent"/>
    </visual>
  </link>
  <thruster name="front_right" link="front_right_rotor" force="0 0 1" torque="0 0 -0.02" upper="3"/>
</robot>
