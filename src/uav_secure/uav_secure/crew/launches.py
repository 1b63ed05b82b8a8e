"""Each flight of each aircraft, from a run's events."""

import csv
import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.flight.phases import IN_MISSION, LEAVING, PARKED, Phase
from uav_secure.flight.vehicle import Vehicle
from uav_secure.runs.summary import Summary
from uav_secure.sites.geodesy import to_geodetic
from uav_secure.sites.site import Origin


@dataclass
class Launch:
    """Times are seconds from the start of slot 0, and NaN where the run does not have them."""

    aircraft: str
    sortie: int
    """The aircraft's first is 1."""
    launch_s: float = math.nan
    on_station_s: float = math.nan
    leaves_s: float = math.nan
    landing_s: float = math.nan
    changed_s: float = math.nan
    """When its next battery is in."""
    battery: int = 0
    charge: float = math.nan
    """On landing, from 0 to 1."""
    remark: str = ""
    plan: str = ""
    """The name of its plan's file."""

    @property
    def title(self) -> str:
        return self.aircraft if self.sortie == 1 else f"{self.aircraft} sortie {self.sortie}"

    def at_work(self, track: Floats, lowest_m: float) -> Floats:
        """The rows of its aircraft's track from when it is about that high until it leaves."""
        times_s = track[:, 3]
        rows = track[~((times_s < self.launch_s) | (times_s > self.leaves_s + 1e-6))]
        return rows[np.maximum.accumulate(rows[:, 2] > 0.8 * lowest_m)]


def launches_of(summary: Summary, names: tuple[str, ...]) -> list[Launch]:
    """In order of time. A run that kept no events had one for each aircraft."""
    if not any(event.source in names for event in summary.events):
        return [Launch(name, 1, battery=number) for number, name in enumerate(names, start=1)]
    launches: list[Launch] = []
    latest: dict[str, Launch] = {}
    for event in (event for event in summary.events if event.source in names):
        name, time_s = event.source, event.time_s - (summary.mission_start_s or 0.0)
        (phase, _, reason), launch = event.text.partition(": "), latest.get(name)
        flying = launch and math.isnan(launch.landing_s)
        if phase == Phase.TAKEOFF and not flying:
            latest[name] = Launch(name, launch.sortie + 1 if launch else 1, time_s)
            launches.append(latest[name])
            latest[name].battery = len(launches)
        elif launch and not flying:
            if phase == Phase.STANDBY and math.isnan(launch.changed_s):
                launch.changed_s = time_s
        elif launch:
            if phase in IN_MISSION and math.isnan(launch.on_station_s):
                launch.on_station_s = time_s
            if phase in LEAVING and math.isnan(launch.leaves_s):
                launch.leaves_s, launch.remark = time_s, reason
            if phase in (Phase.LANDED, *PARKED):
                launch.landing_s = time_s
            if phase in (Phase.CRASHED, Phase.LOST):
                launch.remark = event.text
    _add_logbook(summary, launches)
    return launches


def _add_logbook(summary: Summary, launches: list[Launch]) -> None:
    """A watch logs each sortie's battery. In any other run an aircraft has one."""
    for launch in launches:
        logged = [sortie for sortie in summary.sorties if sortie.vehicle == launch.aircraft]
        if launch.sortie <= len(logged):
            sortie = logged[launch.sortie - 1]
            launch.battery = sortie.battery
            # A relief joins the mission over its pad, and is on station only later.
            told = np.array([sortie.on_station_s, sortie.charge], float)
            launch.on_station_s, launch.charge = told.tolist()
        elif launch.aircraft in summary.energy and not (logged or math.isnan(launch.landing_s)):
            launch.charge = summary.energy[launch.aircraft].battery_left


COLUMNS = (
    *("aircraft", "sortie", "battery", "launch_min", "on_station_min", "leaves_min", "landing_min"),
    *(
        "battery_changed_min",
        "charge_left_percent",
        "pad_latitude",
        "pad_longitude",
        "plan",
        "remark",
    ),
)


def table_of(launches: Sequence[Launch], vehicles: Mapping[str, Vehicle], origin: Origin) -> str:
    """As CSV, with minutes from the start of the mission."""
    writer = csv.writer(text := io.StringIO())
    writer.writerow(COLUMNS)
    for one in launches:
        times_s = one.launch_s, one.on_station_s, one.leaves_s, one.landing_s, one.changed_s
        figures = *(time_s / 60 for time_s in times_s), 100 * one.charge
        cells = ["" if math.isnan(figure) else f"{figure:z.1f}" for figure in figures]
        pad = [f"{degrees:.6f}" for degrees in to_geodetic(origin, *vehicles[one.aircraft].pad)]
        # A spreadsheet would take such a remark for a formula.
        remark = "'" * one.remark.lstrip().startswith(tuple("=+-@")) + one.remark
        writer.writerow([one.aircraft, one.sortie, one.battery, *cells, *pad, one.plan, remark])
    return text.getvalue()
