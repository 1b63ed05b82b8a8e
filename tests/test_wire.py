"""Messages that are written in place, against rclpy's own reading of them."""

from types import SimpleNamespace

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("uav_secure_msgs")

from geometry_msgs.msg import TwistStamped
from rclpy.serialization import deserialize_message

from uav_secure.nodes import traffic, wire
from uav_secure.nodes.agent import read_power, send_power
from uav_secure.nodes.base import Outlet
from uav_secure.nodes.inbox import Inbox
from uav_secure.radio.units import SILENT_DBM
from uav_secure_msgs.msg import TxPower


def node_sending_to(sent):
    return SimpleNamespace(create_publisher=lambda *_: SimpleNamespace(publish=sent.append))


def test_a_packed_setpoint_is_the_twist_that_rclpy_reads():
    sent = []
    traffic.SetpointOutlet(node_sending_to(sent), "/a/cmd_vel").send(2_300_000_000, (1, -2, 3, 0.5))
    message = deserialize_message(sent[0], TwistStamped)
    assert (wire.time_of(message), message.header.frame_id) == (2_300_000_000, "map")
    assert wire.xyz(message.twist.linear) == (1, -2, 3)
    assert wire.xyz(message.twist.angular) == (0, 0, 0.5)


def test_a_repeated_power_has_each_ticks_stamp_follows_changes_and_goes_stale():
    sent, inbox, powers_dbm = [], Inbox("/a/tx_power", TxPower), [5.0, 5.0, SILENT_DBM, 0.0, 0.0]
    outlet = Outlet(node_sending_to(sent), "/a/tx_power", TxPower)
    for tick, power_dbm in enumerate(powers_dbm):
        now_ns = wire.SECOND_NS + tick * wire.TICK_NS
        send_power(outlet, now_ns, power_dbm)
        message = deserialize_message(sent[-1], TxPower)
        assert (wire.time_of(message), message.power_dbm) == (now_ns, power_dbm)
        inbox.add(now_ns, sent[-1])
        assert read_power(inbox, now_ns) == power_dbm
    assert read_power(inbox, now_ns + wire.STALE_NS) == SILENT_DBM
