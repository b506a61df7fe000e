<robot name="two_links">
  <link name="base"/>
  <link name="upper"/>
  <link name="lower"/>
  <link name="tip"/>
  <joint name="shoulder" type="revolute">
    <parent link="base"/><child link="upper"/><axis xyz="0 -1 0"/>
    <limit lower="-2.1" upper="2.1" effort="20" velocity="3"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper"/><child link="lower"/><origin xyz="0.3 0 0"/><axis xyz="0 -1 0"/>
    <limit lower="-2.1" upper="2.1" effort="20" velocity="3"/>
  </joint>
  <joint name="end" type="fixed">
    <parent link="lower"/><child link="tip"/><origin xyz="0.25 0 0"/>
  </joint>
</robot>
