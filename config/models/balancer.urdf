<?xml version="1.0"?>
<!-- A body that balances on a driven base, as a two-wheeled robot does when it goes straight. -->
<robot name="balancer">
  <link name="floor"/>
  <joint name="travel" type="prismatic">
    <parent link="floor"/>
    <child link="base"/>
    <origin xyz="0 0 0.06"/>
    <axis xyz="1 0 0"/>
    <limit lower="-10" upper="10" effort="12" velocity="10"/>
    <dynamics damping="0.3"/>
  </joint>
  <link name="base">
    <inertial>
      <mass value="0.8"/>
      <inertia ixx="0.004" iyy="0.002" izz="0.004" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.06" length="0.24"/></geometry>
    </visual>
  </link>
  <joint name="pitch" type="revolute">
    <parent link="base"/>
    <child link="body"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.5" upper="1.5" effort="0" velocity="30"/>
    <dynamics damping="0.002"/>
  </joint>
  <link name="body">
    <inertial>
      <origin xyz="0 0 0.3"/>
      <mass value="1.0"/>
      <inertia ixx="0.032" iyy="0.03" izz="0.003" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.3"/>
      <geometry><box size="0.05 0.16 0.6"/></geometry>
    </visual>
  </link>
</robot>
