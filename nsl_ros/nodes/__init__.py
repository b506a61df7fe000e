"""The ROS 2 nodes: the only code that imports rclpy. They convert messages and keep time."""

from nsl_ros.process import use_one_thread

use_one_thread()  # here, because a node's own module imports numpy before its `main` runs
