<?xml version="1.0"?>
<!-- A small six-joint arm, 0.64 m from shoulder to tool. It stands straight up with every joint at 0. -->
<robot name="arm">
  <material name="light"><color rgba="0.80 0.82 0.85 1"/></material>
  <material name="dark"><color rgba="0.25 0.28 0.33 1"/></material>
  <material name="accent"><color rgba="0.16 0.47 0.84 1"/></material>

  <link name="base_link">
    <visual>
      <origin xyz="0 0 0.03"/>
      <geometry><cylinder radius="0.08" length="0.06"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="waist" type="revolute">
    <parent link="base_link"/>
    <child link="turret"/>
    <origin xyz="0 0 0.06"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" effort="30" velocity="2.0"/>
    <dynamics damping="0.15" friction="0.03" armature="0.06"/>
  </joint>
  <link name="turret">
    <inertial>
      <origin xyz="0 0 0.04"/>
      <mass value="1.2"/>
      <inertia ixx="0.0014" iyy="0.0014" izz="0.0015" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.04"/>
      <geometry><cylinder radius="0.05" length="0.08"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="shoulder" type="revolute">
    <parent link="turret"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0.08"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.9" upper="1.9" effort="40" velocity="2.0"/>
    <dynamics damping="0.2" friction="0.04" armature="0.08"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0 0 0.15"/>
      <mass value="1.3"/>
      <inertia ixx="0.01" iyy="0.01" izz="0.00084" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.15"/>
      <geometry><cylinder radius="0.036" length="0.3"/></geometry>
      <material name="light"/>
    </visual>
    <visual>
      <origin rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.045" length="0.101"/></geometry>
      <material name="accent"/>
    </visual>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0 0 0.3"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.6" upper="2.6" effort="20" velocity="2.5"/>
    <dynamics damping="0.1" friction="0.02" armature="0.04"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0 0 0.07"/>
      <mass value="0.8"/>
      <inertia ixx="0.0015" iyy="0.0015" izz="0.00036" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.07"/>
      <geometry><cylinder radius="0.03" length="0.14"/></geometry>
      <material name="light"/>
    </visual>
    <visual>
      <origin rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.0375" length="0.084"/></geometry>
      <material name="accent"/>
    </visual>
  </link>

  <joint name="forearm_roll" type="revolute">
    <parent link="forearm"/>
    <child link="wrist"/>
    <origin xyz="0 0 0.14"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" effort="8" velocity="3.0"/>
    <dynamics damping="0.04" friction="0.008" armature="0.016"/>
  </joint>
  <link name="wrist">
    <inertial>
      <origin xyz="0 0 0.055"/>
      <mass value="0.45"/>
      <inertia ixx="0.00053" iyy="0.00053" izz="0.00015" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.055"/>
      <geometry><cylinder radius="0.026" length="0.11"/></geometry>
      <material name="light"/>
    </visual>
  </link>

  <joint name="wrist_pitch" type="revolute">
    <parent link="wrist"/>
    <child link="hand"/>
    <origin xyz="0 0 0.11"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.0" upper="2.0" effort="8" velocity="3.0"/>
    <dynamics damping="0.04" friction="0.008" armature="0.016"/>
  </joint>
  <link name="hand">
    <inertial>
      <origin xyz="0 0 0.025"/>
      <mass value="0.25"/>
      <inertia ixx="8.2e-05" iyy="8.2e-05" izz="6e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.025"/>
      <geometry><cylinder radius="0.022" length="0.05"/></geometry>
      <material name="light"/>
    </visual>
    <visual>
      <origin rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.0275" length="0.0616"/></geometry>
      <material name="accent"/>
    </visual>
  </link>

  <joint name="wrist_roll" type="revolute">
    <parent link="hand"/>
    <child link="flange"/>
    <origin xyz="0 0 0.05"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" effort="4" velocity="3.0"/>
    <dynamics damping="0.02" friction="0.004" armature="0.008"/>
  </joint>
  <link name="flange">
    <inertial>
      <origin xyz="0 0 0.02"/>
      <mass value="0.12"/>
      <inertia ixx="2.4e-05" iyy="2.4e-05" izz="1.5e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.02"/>
      <geometry><cylinder radius="0.016" length="0.04"/></geometry>
      <material name="accent"/>
    </visual>
  </link>

  <joint name="tool_mount" type="fixed">
    <parent link="flange"/>
    <child link="tool"/>
    <origin xyz="0 0 0.04"/>
  </joint>
  <link name="tool"/>
</robot>
