"""The ROS topics that a scenario sends across a modelled link."""

import re
from typing import Annotated

from pydantic import AfterValidator

from uav_secure.core.schema import Section

MAX_LINK_TOPICS = 64
RECEIVED = "/received"


def _topic_name(name: str) -> str:
    if len(name) > 100 or not re.fullmatch(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", name, re.ASCII):
        raise ValueError("is no ROS topic's name; write one such as /ue0/camera/compressed")
    return "/" + name.removeprefix("/")


def _type_name(name: str) -> str:
    if not (parts := re.fullmatch(r"([a-z]\w*)(?:/msg)?/([A-Z]\w*)", name, re.ASCII)):
        raise ValueError("is no message type; write one such as sensor_msgs/msg/CompressedImage")
    return f"{parts[1]}/msg/{parts[2]}"


class LinkTopic(Section):
    """A topic that `vehicle` sends over its radio link."""

    topic: Annotated[str, AfterValidator(_topic_name)]
    type: Annotated[str, AfterValidator(_type_name)]
    vehicle: str

    @property
    def received(self) -> str:
        """The topic on which its messages come out at the far end."""
        return RECEIVED + self.topic
