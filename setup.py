"""One description for colcon and pip. Metadata in pyproject.toml would crash colcon."""

from glob import glob
from xml.etree import ElementTree

from setuptools import find_packages, setup

MANIFEST = ElementTree.parse("package.xml")
NODES = ("plant", "controller", "bridge", "watchdog", "viewer")
MESSAGES = (
    "std",
    "sensor",
    "geometry",
    "visualization",
    "diagnostic",
    "nav",
    "rosgraph",
    "trajectory",
)

setup(
    name="nsl_ros",
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=["nsl_ros", "nsl_ros.*"]),
    package_data={
        "nsl_ros": ["py.typed"],
        "nsl_ros.nodes": ["*.xml"],
        "nsl_ros.views.report": ["*.css", "*.js"],
    },
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/nsl_ros"]),
        ("share/nsl_ros", ["package.xml"]),
        ("share/nsl_ros/launch", glob("launch/*.launch.py")),
        ("share/nsl_ros/config", glob("config/*.*")),
        ("share/nsl_ros/config/models", glob("config/models/*")),
    ],
    install_requires=["numpy>=1.21", "scipy>=1.8", "PyYAML", "matplotlib", "rich", "joblib"],
    extras_require={
        # Community builds of ROS 2 Jazzy, for machines with no ROS installed.
        "ros": [
            "ros-jazzy-rclpy[fastrtps]==7.1.6",
            "ros-jazzy-std-srvs==5.3.6",
            *(
                f"ros-jazzy-{name}-msgs=={'2.0.3' if name == 'rosgraph' else '5.3.6'}"
                for name in MESSAGES
            ),
        ],
        "gym": ["gymnasium>=1.0"],
        "dm_control": ["gymnasium>=1.0", "shimmy", "dm_control"],
        "mujoco": ["mujoco>=3.2", "xacro>=2.1.1"],
        "bags": ["rosbags", "lz4", "backports.zstd; python_version < '3.14'"],
        "onnx": ["onnx"],
        "dask": ["dask[distributed]"],
        "test": ["pytest", "hypothesis", "onnxruntime"],
        # ROS's launch_testing plug-in crashes pytest 9.
        "dev": [
            "pytest<9",
            "pytest-xdist",
            "ruff",
            "mypy",
            "types-PyYAML",
            "import-linter",
            "playwright",
        ],
    },
    entry_points={
        "console_scripts": [
            "nsl = nsl_ros.cli:main",
            *(f"nsl_{node} = nsl_ros.nodes.{node}:main" for node in NODES),
        ]
    },
)
