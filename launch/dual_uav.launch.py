"""The dual-UAV secrecy mission. `--show-args` lists the arguments."""

from launch import LaunchDescription

from uav_secure.nodes.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe("dual_uav")
