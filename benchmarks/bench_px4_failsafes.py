"""Twenty faults on real PX4, each while its vehicle flies at the fence at 10 m/s. Needs PX4_BIN.

A flight is two trials, one for each vehicle. Delays are in the flight's time.
"""

import itertools
import math
import os
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measuring import Figure, scratch

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from px4_desk import FIELD, OFFBOARD, DeskAutopilot
from support import (
    Operator,
    Programs,
    recorded,
    set_options,
    stop_all,
    summary_of,
    wait_for,
    wait_for_event,
    wait_for_slots,
)

from uav_secure.flight.energy import Battery
from uav_secure.nodes.network import dds_environment, private_domain
from uav_secure.runs.folder import scenario_of

PADS = {"alice": (70, 250), "jammer": (70, 150)}
# `loud` takes Alice to Bob and Jammer to the Eve, who both stand on the western fence.
DASH = FIELD | {"policy": "loud", "slots": 16, "bob": [0, 250], "eves": [{"at": [0, 150]}]}
DASH |= {"failsafes.off_people_m": 1}
for _name, _pad in PADS.items():
    DASH |= {f"{_name}.start": _pad, f"{_name}.speed_mps": 10}
# At full speed, and while braking for the fence.
FAULT_SLOTS = (3, 5)
# A link is cut by place instead, so that the trials cover the whole of the braking.
CUTS_M = {3: (40, 24), 5: (12, 4)}
NAN_AGENTS = """
import math, sys, rclpy
from geometry_msgs.msg import TwistStamped
from uav_secure_msgs.msg import MissionState
rclpy.init()
node = rclpy.create_node("agents")
outlets = [node.create_publisher(TwistStamped, f"/{n}/cmd_vel", 10) for n in ("alice", "jammer")]
def send(state):
    twist = TwistStamped()
    twist.twist.linear.x = -10.0 if state.slot < int(sys.argv[1]) else math.nan
    for outlet in outlets:
        outlet.publish(twist)
node.create_subscription(MissionState, "/mission/state", send, 10)
rclpy.spin(node)
"""
# The delay in seconds, and the least distance inside the fence in metres.
Trial = tuple[float, float]


def seconds(message: Any) -> float:
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


def outcome(run: Path, name: str, fault_s: float, reaction: str) -> Trial:
    events = [e for e in summary_of(run)["events"] if e["source"] == name]
    assert events[-1]["text"] == "landed", events
    began_s = next(
        e["time_s"] for e in events if reaction in e["text"] and e["time_s"] > fault_s - 1
    )
    return began_s - fault_s, min(
        m.pose.pose.position.x for m in recorded(run, f"/truth/{name}/odom")
    )


def a_process_a_node(programs: Programs, domain: int, run: Path, *options: str) -> dict[str, Any]:
    return programs.start_nodes(
        domain,
        "dual_uav",
        "--vehicles=px4",
        "--speed=3",
        *set_options(DASH),
        *options,
        "--out",
        run,
    )


def signalled(signum: int, programs: Programs, domain: int, run: Path, slot: int) -> list[Trial]:
    nodes = a_process_a_node(programs, domain, run)
    wait_for_slots(run, slot - 1)
    for name in PADS:
        nodes[name].send_signal(signum)
    nodes["recorder"].wait(600)
    for name in PADS:
        nodes[name].kill()
    stop_all(nodes.values())
    last_words_s = {name: seconds(recorded(run, f"/{name}/cmd_vel")[-1]) for name in PADS}
    return [outcome(run, name, last_words_s[name], "hold: its agent is silent") for name in PADS]


def not_finite(programs: Programs, domain: int, run: Path, slot: int) -> list[Trial]:
    environment = dds_environment(False, None) | {"ROS_DOMAIN_ID": str(domain)}
    agents = programs.start(sys.executable, "-c", NAN_AGENTS, slot, **environment)
    nodes = a_process_a_node(programs, domain, run, "--external=alice,jammer")
    nodes["recorder"].wait(600)
    stop_all([agents, *nodes.values()])
    fault_s = summary_of(run)["mission_start_s"] + slot
    return [
        outcome(run, name, fault_s, "hold: its agent's setpoint is not finite") for name in PADS
    ]


def low_battery(programs: Programs, domain: int, run: Path, slot: int) -> list[Trial]:
    """The fault's time comes from a second battery, drained by the true motion."""
    options = *set_options(DASH | {"airframe.battery_wh": 1.3 + 0.14 * slot}), "--out", run
    programs.start("uav-secure", "fly", "dual_uav", "--vehicles=px4", *options).wait(600)
    scenario, trials = scenario_of(run), []
    for name, pad in PADS.items():
        battery = Battery(scenario.airframe, scenario.failsafes.battery_reserve)
        off_s = wait_for_event(run, name, "takeoff")["time_s"]
        flown = [m for m in recorded(run, f"/truth/{name}/odom") if seconds(m) >= off_s]
        for before, now in itertools.pairwise(flown):
            was, at = before.pose.pose.position, now.pose.pose.position
            battery.drain(10 * math.hypot(at.x - was.x, at.y - was.y), 10 * (at.z - was.z), 0.1)
            if battery.is_low(math.dist((at.x, at.y), pad), at.z):
                break
        trials.append(outcome(run, name, seconds(now), "return: its battery is low"))
    return trials


def cut_link(programs: Programs, domain: int, run: Path, slot: int) -> list[Trial]:
    """Nothing of ours reaches the vehicle, so this times PX4's own Return, on PX4's clock."""
    autopilots = {
        name: DeskAutopilot(run.with_name(f"{run.name}-{name}"), pad) for name, pad in PADS.items()
    }
    choices = [f"--autopilot={name}={autopilot.address}" for name, autopilot in autopilots.items()]
    options = *set_options(DASH), *choices, "--domain", domain, "--out", run
    flight, operator = programs.start("uav-secure", "fly", "dual_uav", *options), Operator(domain)
    try:
        wait_for_event(run, "mission", "call /mission/start", flight)
        wait_for(lambda: operator.call("start").success, "the start")
        for autopilot, from_fence_m in zip(autopilots.values(), CUTS_M[slot], strict=True):
            autopilot.cuts_west_of_m = from_fence_m
        wait_for(lambda: all(a.cut for a in autopilots.values()), "both links to be cut")
        wait_for(lambda: not any(a.armed for a in autopilots.values()), "both to disarm")
        return [
            (
                next(at_s for at_s, mode in a.modes if at_s > a.cut_s and mode != OFFBOARD)
                - a.cut_s,
                min(x for x, _ in a.track),
            )
            for a in autopilots.values()
        ]
    finally:
        stop_all([flight])
        for held in (operator, *autopilots.values()):
            held.close()


FAULTS = {
    "Agent killed": lambda *flight: signalled(signal.SIGKILL, *flight),
    "Agent frozen": lambda *flight: signalled(signal.SIGSTOP, *flight),
    "Agent sends NaN": not_finite,
    "Battery low": low_battery,
    "Link to PX4 cut": cut_link,
}


def measure() -> Iterator[Figure]:
    if not os.environ.get("PX4_BIN"):
        yield Figure("Failsafes on real PX4", "not run: PX4_BIN is not set")
        return
    for fault, fly in FAULTS.items():
        trials: list[Trial] = []
        for slot in FAULT_SLOTS:
            with scratch() as folder, private_domain() as domain:
                programs = Programs(folder)
                try:
                    trials += fly(programs, domain, folder / "run", slot)
                finally:
                    programs.kill_survivors()
        delays_s, inside_m = zip(*trials, strict=True)
        yield Figure(
            f"{fault}, {len(trials)} trials",
            f"acts within {max(delays_s):.2f} s; {sum(x < 0 for x in inside_m)} breaches, "
            f"nearest {min(inside_m):.1f} m",
            target="≤ 1 s, no breach",
        )
