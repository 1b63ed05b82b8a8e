"""Namespaces, parameters, logs and middleware, seen by a plain rclpy node as a user's would be."""

import contextlib
import os
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from support import ROOT, cli, events_of, needs_ros, recorded, summary_of, wait_for, wait_for_event

from uav_secure.nodes.network import dds_environment
from uav_secure.runs.slots import read_slots

pytestmark = needs_ros
FLY = "uav-secure", "fly", "dual_uav", "--vehicles=kinematic"


class Visitor:
    def __init__(self, node, executor):
        self.node, self._executor = node, executor

    def answer(self, future):
        self._executor.spin_until_future_complete(future, 60)
        return future.result()

    def parameters_of(self, name):
        from rclpy.parameter_client import AsyncParameterClient

        client = AsyncParameterClient(self.node, name)
        assert client.wait_for_services(60)
        return client

    def set(self, node, name, value):
        from rclpy.parameter import Parameter

        asked = self.parameters_of(node).set_parameters([Parameter(name, value=value)])
        return self.answer(asked).results[0]

    def start(self, namespace=""):
        from std_srvs.srv import Trigger

        client = self.node.create_client(Trigger, f"{namespace}/mission/start")
        assert client.wait_for_service(60)
        assert self.answer(client.call_async(Trigger.Request())).success

    def hear(self, topic, message_type, qos, wanted):
        heard = []
        self.node.create_subscription(message_type, topic, heard.append, qos)
        return wait_for(lambda: self._executor.spin_once(0.1) or any(map(wanted, heard)), topic)


@pytest.fixture
def visitor(domain):
    import rclpy
    from rclpy.executors import SingleThreadedExecutor

    context = rclpy.Context()
    with mock.patch.dict(os.environ, dds_environment(False, None)):
        no_signals = rclpy.signals.SignalHandlerOptions.NO
        rclpy.init(context=context, domain_id=domain, signal_handler_options=no_signals)
        node = rclpy.create_node("visitor", context=context, start_parameter_services=False)
    with contextlib.ExitStack() as held:
        held.callback(context.try_shutdown)
        held.callback(node.destroy_node)
        executor = SingleThreadedExecutor(context=context)
        held.callback(executor.shutdown)
        executor.add_node(node)
        yield Visitor(node, executor)


def test_two_flights_share_a_domain_and_name_nothing_outside_their_namespaces(
    programs, domain, visitor
):
    options = "--wait", "--speed=20", f"--domain={domain}"
    flights = {
        name: programs.start(
            *FLY, *options, f"--set=slots={slots}", f"--namespace=site/{name}", f"--out={name}"
        )
        for name, slots in (("red", 4), ("blue", 7))
    }
    for name, flight in flights.items():
        wait_for_event(name, "mission", "call /mission/start", flight)
    node = visitor.node
    wait_for(lambda: all(node.count_publishers(f"/site/{n}/diagnostics") for n in flights), "both")
    names = [name for name, _ in node.get_topic_names_and_types()]
    names += [name for name, _ in node.get_service_names_and_types()]
    outside = {name for name in names if not name.startswith(("/site/red/", "/site/blue/"))}
    assert outside == {"/rosout", "/parameter_events", "/visitor/get_type_description"}
    for name in flights:
        visitor.start(f"/site/{name}")
    for name, flight in flights.items():
        assert flight.wait(120) == 0, flight.output()
        assert recorded(name, "/alice/odom")
    assert [summary_of(name)["scored_slots"] for name in flights] == [4, 7]


def test_safe_parameters_act_in_flight_the_rest_are_refused_and_all_is_recorded(
    programs, domain, visitor
):
    from rcl_interfaces.msg import Log
    from rclpy.qos import DurabilityPolicy, QoSProfile

    options = "--wait", "--set=slots=30", f"--domain={domain}", "--out=run"
    flight = programs.start(*FLY, *options)
    wait_for_event("run", "mission", "call /mission/start", flight)
    slots = visitor.answer(visitor.parameters_of("mission").get_parameters(["slots"]))
    assert slots.values[0].integer_value == 30
    for node, name, value, reason in (
        ("alice_guard", "separation_m", 1.0, "change the scenario"),
        ("alice_guard", "max_power_dbm", 30.0, "use a number from -90 to 10"),
        ("alice_guard", "max_speed_mps", float("nan"), "use a number from 0 to"),
        ("alice_guard", "max_speed_mps", None, "use a number from 0 to"),
        ("world", "speed", "fast", "use a number from 0.01 to 1000"),
        ("world", "pace", 2.0, "no such parameter"),
    ):
        result = visitor.set(node, name, value)
        assert not result.successful and reason in result.reason
    assert visitor.set("alice_guard", "max_speed_mps", 0.5).successful
    assert visitor.set("alice_guard", "max_power_dbm", -3).successful
    assert visitor.set("markers", "rate_hz", 1).successful
    latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    visitor.hear("/rosout", Log, latched, lambda log: "max_power_dbm from 10 to -3" in log.msg)
    assert visitor.set("world", "speed", 1000).successful
    visitor.start()
    assert flight.wait(120) == 0, flight.output()

    table, events = read_slots(Path("run")), events_of("run", "operator")
    steps_m = np.hypot(np.diff(table["alice_x"]), np.diff(table["alice_y"]))
    assert 0.4 < steps_m.max() < 0.501 and np.nanmax(table["alice_dbm"]) == -3
    assert summary_of("run")["real_time_factor"] > 2
    assert "set world's speed from 1 to 1000" in events
    assert sum(event.startswith("refused: set") for event in events) == 6


def test_the_example_agent_flies_alice_to_bob_in_a_namespace(programs, domain):
    options = "--external=alice", "--speed=5", "--set=slots=18", "--namespace=team"
    flight = programs.start(*FLY, *options, f"--domain={domain}", "--out=run")
    environment = dds_environment(False, None) | {"ROS_DOMAIN_ID": str(domain)}
    example = ROOT / "examples/own_agent.py", "--ros-args", "-r", "__ns:=/team"
    agent = programs.start(sys.executable, *example, **environment)
    assert flight.wait(180) == 0, flight.output()
    agent.terminate()
    table = read_slots(Path("run"))
    assert table["alice_x"][-1] > 275 and table["secrecy"][0] == 0 < table["secrecy"][-1]


def test_a_recording_offers_the_qos_that_it_was_published_with():
    from rosbags.highlevel import AnyReader

    from uav_secure.nodes.wire import PUBLISHING
    from uav_secure.runs.recording import Recording

    recording = Recording(Path("flight.mcap"))
    channel = recording.add_topic("/once", "std_msgs/msg/Bool", "bool data")
    recording.write(channel, 0, b"\0\1\0\0\1")
    recording.close()
    with AnyReader([Path("flight.mcap")]) as reader:
        (offered,) = reader.connections[0].ext.offered_qos_profiles
    for policy in ("history", "reliability", "durability"):
        assert getattr(offered, policy).name == getattr(PUBLISHING, policy).name
    assert offered.depth == PUBLISHING.depth


@pytest.mark.parametrize(
    ("option", "middleware", "words"),
    [
        ("--namespace=2 teams", "", "namespace: got '2 teams'; use up to 100 letters"),
        ("--namespace=a", "rmw_zenoh_cpp", "rmw_zenoh_cpp cannot be kept on this machine"),
    ],
)
def test_what_cannot_fly_is_refused_before_anything_starts(option, middleware, words):
    environment = os.environ | {"RMW_IMPLEMENTATION": middleware}
    done = cli(*FLY[1:], option, "--out=run", env=environment)
    assert done.returncode == 2 and words in done.stderr and not Path("run").exists()
