"""Both missions on real PX4, beside `simulate` and the built-in autopilot. Needs PX4_BIN."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measuring import Figure, run, scratch, summary_of

ONE_FIRE = (
    "--policy=greedy",
    "--set",
    "max_fires=1",
    "--set",
    "slots=30",
    "--set",
    "arrivals.per_slot=1",
)


def result(folder: Path, *command: str) -> dict[str, Any]:
    run("uav-secure", *command, "--out", folder)
    return summary_of(folder)


def landed(summary: dict[str, Any]) -> int:
    """A PX4 vehicle counts as landed only once it has disarmed."""
    return sum(event["text"] == "landed" for event in summary["events"])


def measure() -> Iterator[Figure]:
    if not os.environ.get("PX4_BIN"):
        yield Figure("Real PX4", "not run: PX4_BIN is not set")
        return
    with scratch() as folder:
        simulated = result(folder / "simulated", "simulate", "dual_uav")["mean_secrecy"]
        built_in = result(folder / "built_in", "fly", "dual_uav")
        bridge = result(folder / "bridge", "fly", "dual_uav", "--vehicles=px4")
        own = result(folder / "sih", "fly", "dual_uav", "--autopilot=sih", "--speed=3")
        for name, flown in (("our bridge", bridge), ("PX4's own simulator", own)):
            secrecy = flown["mean_secrecy"]
            yield Figure(
                f"`dual_uav` secrecy, {name}",
                f"{secrecy:.3f} ({secrecy / simulated:.1%}), {landed(flown)} of 2 disarmed",
                f"`simulate` {simulated:.3f}",
            )
        yield Figure(
            "Two vehicles through the bridge",
            f"{bridge['real_time_factor']:.1f}× real time",
            f"built-in autopilot {built_in['real_time_factor']:.1f}×",
        )
        simulated = result(folder / "fire_simulated", "simulate", "wildfire", *ONE_FIRE)["mean_qoe"]
        fire = result(folder / "fire", "fly", "wildfire", "--vehicles=px4", *ONE_FIRE)
        yield Figure(
            "`wildfire`, one fire, 5 autopilots",
            f"{fire['status']}, {fire['min_separation_m']:.1f} m apart, QoE {fire['mean_qoe']:.3f}, "
            f"{landed(fire)} of 5 disarmed, {fire['real_time_factor']:.1f}× real time",
            f"`simulate` QoE {simulated:.3f}",
        )
