"""A robot's links and joints, from its URDF, xacro or MJCF."""
