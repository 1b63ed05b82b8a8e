"""What a page is told once: the site, the vehicles, the checklist and the instructor's faults.

The scenario itself is never sent, as it holds the truth.
"""

import base64
import io

from uav_secure.console import measured
from uav_secure.console.access import Role
from uav_secure.console.picture import TRAIL_S, Picture
from uav_secure.missions.display import Entry, FaultForm, Json, Mark
from uav_secure.scenario.base import OBSTACLE_CLEARANCE_M, Scenario
from uav_secure.sites import relief_map
from uav_secure.sites.site import CROWN, Site

STATION = "#1d2330"
CHECKLIST = (
    "Pads are clear, and airframes are inspected",
    "The airspace is ours, and the wind is within limits",
    "The crew is briefed on hold, return and land",
)


def checklist_of(picture: Picture) -> list[str]:
    return [*CHECKLIST, *picture.display.checklist]


def setting_of(picture: Picture, role: Role) -> Json:
    scenario, mission, truth = picture.scenario, picture.mission, role == "instructor"
    forms = [*picture.display.fault_forms(), *_fault_forms(picture.names)]
    return {
        "role": role,
        "title": mission.title,
        "slots": scenario.slots,
        "reserve": 100 * scenario.failsafes.battery_reserve,
        "trail_s": TRAIL_S,
        "site": _site(scenario),
        "marks": _control_station(scenario),
        "vehicles": [{"name": v.name, "colour": v.colour, "pad": v.pad} for v in picture.vehicles],
        "cameras": picture.display.cameras(),
        "plots": [*picture.display.plots(truth), measured.PLOT],
        "checklist": checklist_of(picture),
        "caveats": mission.caveats(scenario),
        "fault_forms": forms if truth else [],
    }


def _site(scenario: Scenario) -> Json:
    site, under_m = scenario.place, scenario.lowest_m - OBSTACLE_CLEARANCE_M
    return {
        "name": site.name,
        "credit": site.credit,
        "size_m": site.size_m,
        "fence_m": scenario.extent_m,
        "ground": site.ground,
        "terrain": _terrain(site),
        "areas": [(area.cover, area.outline) for area in site.areas],
        "streets": [(street.width_m, street.points) for street in site.streets],
        "trees": [(x, y, CROWN * height_m) for x, y, height_m in site.trees],
        "buildings": [
            (b.height_m > under_m + 1e-6, [b.footprint, *b.courtyards]) for b in site.buildings
        ],
        "keep_in": site.fences.keep_in,
        "keep_out": site.fences.keep_out,
        "rally_points": site.rally_points,
    }


def _terrain(site: Site) -> Json | None:
    if site.terrain is None:
        return None
    relief_map.shaded(site.terrain).save(file := io.BytesIO(), "jpeg", quality=88)
    lines = relief_map.contours(site.terrain, site.origin.altitude_m if site.origin else 0.0)
    return {
        "size_m": site.terrain.size_m,
        "picture": f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}",
        "contours": [line.round(1).tolist() for line in lines],
        "contour_step_m": relief_map.contour_step_m(site.terrain),
    }


def _control_station(scenario: Scenario) -> list[Mark]:
    station = scenario.control_station
    if station is None:
        return []
    ranges_m = {"command": station.command_range_m, "backhaul": station.backhaul_range_m}
    return [
        *(
            Mark("ring", [station.at], STATION, f"{link} range", range_m, faint=True)
            for link, range_m in ranges_m.items()
            if range_m
        ),
        Mark("mast", [station.at], STATION, "control station"),
    ]


def _fault_forms(names: list[str]) -> list[FaultForm]:
    vehicle = Entry("vehicle", "Vehicle", names[-1], names)
    wind = [
        Entry("speed_mps", "Speed, m/s", 8),
        Entry("from_deg", "From, °", 270),
        Entry("gust_mps", "Gusts, m/s", 3),
    ]
    messages = [Entry("loss", "Share lost", 0.3), Entry("delay_s", "Delay, s", 0.3)]
    return [
        FaultForm("wind", "Wind and gusts", wind),
        FaultForm("gps", "GPS error", [Entry("error_m", "Error, m", 3)]),
        FaultForm("messages", "Lost and late messages", messages),
        FaultForm("failure", "A vehicle fails", [vehicle]),
        FaultForm("weak_battery", "Weak battery", [vehicle, Entry("share", "Share left", 0.3)]),
        FaultForm("clear_airspace", "Order to clear the airspace"),
    ]
