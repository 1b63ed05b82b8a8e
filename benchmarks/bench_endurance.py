"""Memory over an hour of simulated flight in Gazebo."""

import subprocess
import time
from collections.abc import Iterator

import numpy as np
import psutil
from measuring import Figure, scratch, summary_of

SLOTS = 3600


def measure() -> Iterator[Figure]:
    with scratch() as folder:
        settings = "--set", f"slots={SLOTS}", "--set", "airframe.battery_wh=null"
        command = "uav-secure", "fly", "dual_uav", *settings, "--out", folder
        slots, megabytes = [], []
        with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as flight:
            while flight.poll() is None and (not slots or slots[-1] < SLOTS - 150):
                time.sleep(0.5)
                if (folder / "summary.json").exists():
                    slots.append(summary_of(folder)["scored_slots"])
                    megabytes.append(
                        sum(p.memory_info().rss for p in (flight, *flight.children())) / 1e6
                    )
        assert summary_of(folder)["status"] == "complete"
    early, middle, late = np.interp((300, 1800, SLOTS), slots, megabytes)
    yield Figure(
        "Memory after 5, 30 and 58 minutes", f"{early:.0f}, {middle:.0f} and {late:.0f} MB"
    )
