"""Helpers for tests that run the product as a user does."""

import importlib.util
import json
import os
import subprocess
import time
import uuid
from pathlib import Path
from unittest import mock

import psutil
import pytest

ROOT = Path(__file__).resolve().parents[1]
# A wildfire whose vehicles are on station within seconds, for tests that its distances do not concern.
SMALL_FIRE = {
    "site": "flat",
    "max_fires": 1,
    "fire_radius_m": 15,
    "safe_distance_m": 5,
    "region_depth_m": 40,
    "bs.start": [250, 330],
    "fires": [{"at": [250, 250], "height_m": 1, "slots": 2000}],
}


def needs(module):
    try:
        missing = importlib.util.find_spec(module) is None
    except ModuleNotFoundError:
        missing = True
    return pytest.mark.skipif(missing, reason=f"{module} is not installed")


needs_ros, needs_gazebo, needs_launch = needs("rclpy"), needs("gz"), needs("launch_ros")


def cli(*arguments, timeout=300, **options):
    command = ["uav-secure", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)


def summary_of(folder):
    return json.loads((Path(folder) / "summary.json").read_text())


def events_of(folder, source):
    return [event["text"] for event in summary_of(folder)["events"] if event["source"] == source]


def wait_for(condition, what, timeout=120):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


def wait_for_slots(folder, count=1):
    def scored():
        return (Path(folder) / "summary.json").exists() and summary_of(folder)[
            "scored_slots"
        ] >= count

    wait_for(scored, f"{count} scored slots")


def recorded(folder, topic):
    """A topic's messages, decoded by `rosbags` from the file's own schemas."""
    from rosbags.highlevel import AnyReader

    with AnyReader([Path(folder) / "flight.mcap"]) as reader:
        connections = [c for c in reader.connections if c.topic == topic]
        assert connections, f"{topic} is not in the recording"
        return [reader.deserialize(data, c.msgtype) for c, _, data in reader.messages(connections)]


class Programs:
    """Marks the environment of what it starts, so that it can find their descendants too."""

    def __init__(self, folder):
        self._folder, self._mark, self._count = folder, uuid.uuid4().hex, 0

    def start(self, *command, **environment):
        self._count += 1
        log = self._folder / f"program-{self._count}.log"
        with log.open("w") as stream:
            process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=stream,
                stderr=stream,
                start_new_session=True,
                env=os.environ | environment | {"UAV_SECURE_TEST": self._mark},
            )
        process.output = log.read_text
        return process

    def start_nodes(self, domain, *plan_arguments):
        """A process for each node of a flight, by name."""
        planned = cli("plan", *plan_arguments)
        assert planned.returncode == 0, planned.stderr
        plan = json.loads(planned.stdout)
        command = "uav-secure", "node", plan["folder"]
        return {
            n["name"]: self.start(*command, n["name"], ROS_DOMAIN_ID=str(domain))
            for n in plan["nodes"]
        }

    def running(self, word=""):
        return [
            process
            for process in psutil.process_iter(["environ", "cmdline"])
            if (process.info["environ"] or {}).get("UAV_SECURE_TEST") == self._mark
            and word in " ".join(process.info["cmdline"] or ())
        ]

    def kill_survivors(self):
        deadline = time.monotonic() + 60
        while (survivors := self.running()) and time.monotonic() < deadline:
            time.sleep(0.1)
        for process in survivors:
            process.kill()
        return [process.info["cmdline"] for process in survivors]


def stop_all(processes):
    for process in processes:
        process.terminate()
    for process in processes:
        process.wait(120)  # The recorder writes the report first.


class Operator:
    """A plain rclpy node on a flight's domain, as an operator's own tools would be."""

    def __init__(self, domain):
        import rclpy
        from rclpy.executors import SingleThreadedExecutor

        from uav_secure.nodes.network import dds_environment

        self._context = rclpy.Context()
        with mock.patch.dict(os.environ, dds_environment(False, None)):
            no_signals = rclpy.signals.SignalHandlerOptions.NO
            rclpy.init(context=self._context, domain_id=domain, signal_handler_options=no_signals)
            self._node = rclpy.create_node("operator", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self._node)
        self._clients = {}

    def call(self, service, vehicle=""):
        from std_srvs.srv import Trigger

        from uav_secure_msgs.srv import Order

        kind, fields = (Trigger, {}) if service == "start" else (Order, {"vehicle": vehicle})
        if service not in self._clients:
            name = service if service.startswith("/") else f"/mission/{service}"
            self._clients[service] = self._node.create_client(kind, name)
        assert self._clients[service].wait_for_service(120)
        answer = self._clients[service].call_async(kind.Request(**fields))
        self._executor.spin_until_future_complete(answer, 60)
        return answer.result()

    def close(self):
        self._executor.shutdown()
        self._node.destroy_node()
        self._context.try_shutdown()


def wait_for_event(folder, source, words, program=None):
    """The first event of that source which has those words."""

    def found():
        ended = program and program.poll() is not None
        events = summary_of(folder)["events"] if (Path(folder) / "summary.json").exists() else []
        event = next((e for e in events if e["source"] == source and words in e["text"]), None)
        assert event or not ended, program.output()
        return event

    return wait_for(found, f"'{words}' from {source}", timeout=240)


def set_options(settings):
    return [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]


def phases_of(folder, vehicle):
    """The phases that it went through after its checks."""
    from uav_secure.flight.phases import WAITING, Phase

    words = (text.partition(":")[0] for text in events_of(folder, vehicle))
    return [word for word in words if word in set(Phase) - set(WAITING)]
