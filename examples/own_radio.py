"""Your own radio reports its links, and the policy acts on what it measures.

    uav-secure fly wildfire --domain 0 --speed 10 --set channel.unknown_loss_db=8
    python examples/own_radio.py

There is no radio here, so this node reads the simulation's true links and adds a receiver's noise.
Put your radio's driver in the place of that subscription. docs/channels.md says more.
"""

import contextlib
import random

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node

from uav_secure_msgs.msg import LinkMeasured, Links

TX_POWER_DBM, NOISE_DB = 20.0, 2.0


class Radio(Node):
    """Publishes a reading of each link that carries data."""

    def __init__(self):
        super().__init__("radio")
        self.readings = {}
        self.create_subscription(Links, "channel/links", self.listen, 10)

    def listen(self, message):
        """Stands in for the hardware."""
        for link in message.links:
            if link.receiver.startswith(("bob", "bs")) and link.rate_bps > 0:
                self.report(link.transmitter, random.gauss(TX_POWER_DBM - link.loss_db, NOISE_DB))

    def report(self, vehicle, rx_power_dbm):
        """With no stamp, a reading counts from when it arrives."""
        if vehicle not in self.readings:
            topic = f"{vehicle}/link_measured"
            self.readings[vehicle] = self.create_publisher(LinkMeasured, topic, 10)
        reading = LinkMeasured(tx_power_dbm=TX_POWER_DBM, rx_power_dbm=rx_power_dbm)
        self.readings[vehicle].publish(reading)


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Radio())
