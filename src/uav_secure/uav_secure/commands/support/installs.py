"""The three ways to have this program, and how to get a missing part under each."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

JAZZY = Path("/opt/ros/jazzy")
# package.xml states the same. Older ones lack the events executor, and Gazebo's Python bindings.
LEAST_RCLPY, LEAST_GZ_SIM_VENDOR = "7.1.6", "0.0.13"


@dataclass(frozen=True)
class Remedies:
    python: str
    """For Python packages. `{}` takes an extra with its brackets, or nothing."""
    ros: str
    messages: str
    gazebo: str
    launch: str


def remedies() -> Remedies:
    """For the workspace of ./run, a ROS 2 install or plain pip, whichever this is."""
    get_jazzy = "install ROS 2 Jazzy, as docs/containers.md shows"
    if Path(sys.prefix).parent.name == ".workspace":
        again = "delete .workspace/ in the checkout, and ./run sets it up again"
        return Remedies(again, again, again, again, f"{get_jazzy}; `fly` runs without")
    if os.environ.get("ROS_DISTRO") == "jazzy":
        apt = "sudo apt update && sudo apt install ros-jazzy-"
        return Remedies(
            # ROS's binaries need NumPy 1, and pip's copy of this package would hide colcon's.
            "pip install '.{}' 'numpy<2' && pip uninstall -y uav_secure in the checkout",
            f"{apt}rclpy, for {LEAST_RCLPY} or later",
            "python -m colcon build --base-paths src && source install/setup.bash in the checkout",
            f"{apt}gz-sim-vendor, for {LEAST_GZ_SIM_VENDOR} or later",
            f"{apt}ros2launch",
        )
    pip = "pip install '.{}' in the checkout"
    if JAZZY.exists():
        source = f"source {JAZZY}/setup.bash, and build as docs/containers.md shows"
        return Remedies(pip, source, source, source, source)
    either = f"run commands through ./run in the checkout, or {get_jazzy}"
    return Remedies(pip, either, either, either, get_jazzy)
