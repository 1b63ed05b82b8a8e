"""Your own camera's topic crosses a modelled link, and comes out late and thinned.

    uav-secure fly examples/own_camera.yaml --domain 0 --speed 5
    python examples/own_camera.py

It sends more than the link can carry, and prints what arrives. docs/channels.md says more.
"""

import contextlib
import io

import rclpy
from PIL import Image
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.time import Time
from sensor_msgs.msg import CompressedImage

TOPIC = "ue0/camera/compressed"


class Camera(Node):
    """Sends ten pictures a second on the flight's clock, and watches the link's far end."""

    def __init__(self):
        super().__init__("camera", parameter_overrides=[Parameter("use_sim_time", value=True)])
        self.pictures = self.create_publisher(CompressedImage, TOPIC, 10)
        self.create_timer(0.1, self.shoot)
        self.create_subscription(CompressedImage, f"received/{TOPIC}", self.watch, 10)

    def shoot(self):
        """Noise stands in for a scene, and makes a JPEG of about 30 kB."""
        jpeg = io.BytesIO()
        Image.effect_noise((320, 180), 50).save(jpeg, "JPEG")
        picture = CompressedImage(format="jpeg", data=jpeg.getvalue())
        picture.header.stamp = self.get_clock().now().to_msg()
        self.pictures.publish(picture)

    def watch(self, picture):
        """The message is as it was sent, so its stamp tells how late it is."""
        late_s = (self.get_clock().now() - Time.from_msg(picture.header.stamp)).nanoseconds / 1e9
        text = f"a picture of {len(picture.data) / 1e3:.0f} kB came {late_s:.1f} s late"
        self.get_logger().info(text, throttle_duration_sec=1.0)


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Camera())
