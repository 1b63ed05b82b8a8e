"""Whole flights, recording on, beside the stock Gazebo baseline and beside `simulate`."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from measuring import Figure, run, scratch, summary_of

VEHICLES = {"dual_uav": 2, "wildfire_hills": 9, "wildfire": 13, "wildfire_large": 21}


def stock_factor(vehicles: int) -> float:
    script = Path(__file__).with_name("stock_gazebo.py")
    return float(subprocess.check_output([sys.executable, script, str(vehicles)]).split()[-1])


def measure() -> Iterator[Figure]:
    for name, vehicles in VEHICLES.items():
        with scratch() as folder:
            run("uav-secure", "simulate", name, "--out", folder / "simulated")
            flight = run("uav-secure", "fly", name, "--out", folder / "flown")
            flown, simulated = summary_of(folder / "flown"), summary_of(folder / "simulated")
        ours, stock, score = (
            flown["real_time_factor"],
            stock_factor(vehicles),
            f"mean_{flown['metric']}",
        )
        yield Figure(
            f"`fly {name}`, {vehicles} UAVs",
            f"{ours:.1f}× real time, {ours / stock:.1f}× the baseline, {flight.peak_mb:.0f} MB",
            f"{stock:.1f}× real time",
        )
        safety = f"{flown['min_separation_m']:.1f} m apart, {flown['fence_breaches']} breaches"
        yield Figure(
            "its score", f"{flown[score]:.3f}, {safety}", f"{simulated[score]:.3f} simulated"
        )
