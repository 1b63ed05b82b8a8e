"""Your own node flies Alice: a plain rclpy program that imports only our messages.

    ros2 launch uav_secure dual_uav.launch.py external:=alice
    python examples/own_agent.py

docs/ros.md walks through it.
"""

import contextlib
import math

import rclpy
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node

from uav_secure_msgs.msg import TxPower


class Courier(Node):
    """Flies to Bob, and transmits only once she is near him."""

    def __init__(self):
        super().__init__("courier")
        self.declare_parameter("bob_m", [280.0, 250.0])
        self.declare_parameter("near_m", 20.0)
        # The names are relative, so the node follows a flight into its namespace.
        self.velocity = self.create_publisher(TwistStamped, "alice/cmd_vel", 10)
        self.power = self.create_publisher(TxPower, "alice/tx_power", 10)
        self.create_subscription(Odometry, "alice/odom", self.steer, 10)

    def steer(self, odometry):
        """Odometry comes at every tick, and answering each keeps our setpoints fresh."""
        here, bob = odometry.pose.pose.position, self.get_parameter("bob_m").value
        east_m, north_m = bob[0] - here.x, bob[1] - here.y
        request = TwistStamped(header=odometry.header)
        # The guard holds her to her speed and height, and takes off and lands for us.
        request.twist.linear.x, request.twist.linear.y = 0.5 * east_m, 0.5 * north_m
        self.velocity.publish(request)
        near = math.hypot(east_m, north_m) < self.get_parameter("near_m").value
        self.power.publish(TxPower(header=odometry.header, transmitting=near, power_dbm=10.0))


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Courier())
