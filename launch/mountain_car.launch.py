"""Learn the paper's mountain car. `--show-args` lists the arguments."""

from nsl_ros.bringup import launch_file


def generate_launch_description():
    return launch_file.simulation(__file__, "mountain_car")
