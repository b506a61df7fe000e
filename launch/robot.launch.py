"""Learn on the robot that `params_file` describes. It starts disarmed."""

from nsl_ros.bringup import launch_file


def generate_launch_description():
    return launch_file.robot(__file__)
