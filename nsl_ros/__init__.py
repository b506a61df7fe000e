"""Reinforcement learning inside a ROS 2 control loop."""

__version__ = "0.1.0"
