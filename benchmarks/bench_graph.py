"""The graph's latency with a process for each node, and its start and speed under `ros2 launch`."""

import json
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil
import rclpy
from geometry_msgs.msg import TwistStamped
from measuring import Figure, run, scratch, summary_of
from nav_msgs.msg import Odometry

from uav_secure.nodes import wire
from uav_secure.nodes.network import dds_environment, private_domain

SLOTS = 60


def latencies_ms(folder: Path, domain: int) -> np.ndarray:
    """From the DDS source stamp of Alice's odometry to that of her guard's setpoint of the same tick."""
    arguments = "dual_uav", "--set", f"slots={SLOTS}", "--speed", "2", "--out", str(folder)
    plan = json.loads(subprocess.check_output(["uav-secure", "plan", *arguments]))
    nodes = [
        subprocess.Popen(
            ["uav-secure", "node", plan["folder"], node["name"]], stdout=subprocess.DEVNULL
        )
        for node in plan["nodes"]
    ]
    rclpy.init(domain_id=domain)
    listener, sent = rclpy.create_node("latency"), ({}, {})
    topics = (Odometry, "/alice/odom"), (TwistStamped, "/alice/cmd_vel_safe")
    subscriptions = [
        listener.create_subscription(*topic, print, wire.SUBSCRIBING, raw=True) for topic in topics
    ]
    try:
        # Read now and then, from deep queues, so that listening takes no core from the flight.
        while summary_of(folder)["status"] != "complete":
            assert nodes[0].poll() is None
            time.sleep(1.0)
            for subscription, times in zip(subscriptions, sent, strict=True):
                while taken := subscription.handle.take_message(subscription.msg_type, True):
                    times[wire.stamp_of(taken[0])] = taken[1]["source_timestamp"]
    finally:
        for node in nodes:
            node.terminate()
        for node in nodes:
            node.wait()
        rclpy.shutdown()
    return np.array(
        [(sent[1][tick] - sent[0][tick]) / 1e6 for tick in sent[0].keys() & sent[1].keys()]
    )


def launched_to_take_off(name: str, folder: Path) -> str:
    """The launch file as it comes, until mission control logs the take-off."""
    began = time.perf_counter()
    command = "ros2", "launch", "uav_secure", f"{name}.launch.py", f"out:={folder}"
    unbuffered = os.environ | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=unbuffered) as launch:
        assert launch.stdout and any("[mission]: deploying" in line for line in launch.stdout)
        seconds, parent = time.perf_counter() - began, psutil.Process(launch.pid)
        time.sleep(5)
        family = [parent, *parent.children(recursive=True)]
        megabytes = sum(member.memory_info().rss for member in family) / 1e6
        launch.send_signal(signal.SIGINT)
        launch.communicate()
    return f"{seconds:.1f} s, {len(family)} processes, {megabytes:.0f} MB"


def measure() -> Iterator[Figure]:
    with private_domain() as domain:
        os.environ |= dds_environment(False, None) | {"ROS_DOMAIN_ID": str(domain)}
        with scratch() as folder:
            delays = latencies_ms(folder, domain)
        median, slow = np.percentile(delays, (50, 99))
        text = f"median {median:.1f} ms, 99th percentile {slow:.1f} ms, of {len(delays)} ticks"
        yield Figure("Odometry in to setpoint out", text)
        if not shutil.which("ros2"):
            yield Figure("`ros2 launch`", "not run: there is no `ros2` command")
            return
        with scratch() as folder:
            text = launched_to_take_off("wildfire", folder)
        yield Figure("`ros2 launch`, `wildfire`, to take-off", text)
        for name in ("dual_uav", "wildfire"):
            with scratch() as folder:
                options = "composed:=false", "speed:=max", f"out:={folder}"
                done = run("ros2", "launch", "uav_secure", f"{name}.launch.py", *options)
                summary = summary_of(folder)
            assert summary["status"] == "complete", summary["reason"]
            text = f"{summary['real_time_factor']:.1f}× real time, {done.peak_mb:.0f} MB"
            yield Figure(f"`ros2 launch`, `{name}`, `composed:=false`", text)
