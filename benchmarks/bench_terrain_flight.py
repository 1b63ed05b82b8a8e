"""`wildfire_hills` on real mountains: 1,000 rehearsed episodes, and the first ten flown in Gazebo.

UAV_SECURE_TERRAINS names imported sites of 4 km, separated by colons. Without it, `hills` is used.
"""

import csv
import os
from collections.abc import Iterator
from pathlib import Path

from bench_rehearsal import FLIGHTS, against_flights, rehearsed
from measuring import Figure, scratch, summary_of

from uav_secure import api

EPISODES = 1000


def measure() -> Iterator[Figure]:
    slots = api.load_scenario("wildfire_hills").slots
    for site in os.environ.get("UAV_SECURE_TERRAINS", "hills").split(":"):
        name = f"wildfire_hills` on `{Path(site).name}"
        # The scenario's control station stands on a lookout that only `hills` has.
        settings = "--set", f"site={site}", "--set", "control_station=null"
        with scratch() as folder:
            out = folder / "rehearsal"
            yield rehearsed(f"`{name}`", out, EPISODES, "", "wildfire_hills", *settings)
            yield against_flights(name, out, slots, "")
            with (out / "episodes.csv").open(encoding="utf-8-sig") as file:
                rows = list(csv.DictReader(file))
            flown = [summary_of(out / f"flight-{episode}") for episode in range(FLIGHTS)]
        for key in ("crashes", "fence_breaches"):
            counts = sum(float(row[f"worst.{key}"]) for row in rows), sum(one[key] for one in flown)
            yield Figure(f"`{name}`: {key}", "{:.0f} rehearsed, {} flown".format(*counts))
