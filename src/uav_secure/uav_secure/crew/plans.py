"""QGroundControl's `.plan` file."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from uav_secure.core.schema import Point
from uav_secure.crew.routes import Waypoint
from uav_secure.scenario.base import Scenario
from uav_secure.sites.geodesy import to_geodetic
from uav_secure.sites.ground import ground_of, heights_at
from uav_secure.sites.site import Origin
from uav_secure.vehicles.px4 import fence

# MAVLink's commands, frames, autopilot and vehicle types, and QGroundControl's altitude mode.
WAYPOINT, LAND, TAKEOFF, CHANGE_SPEED = 16, 21, 22, 178
NO_PLACE, ABOVE_HOME = 2, 3
PX4, ROTORCRAFT = 12, {4: 2, 6: 13, 8: 14}
RELATIVE = 1
# What PX4 stores on any flight controller.
MOST_ITEMS = 500


def _degrees(origin: Origin, point: Sequence[float]) -> list[float]:
    return [round(float(value), 7) for value in to_geodetic(origin, point[0], point[1])]


def _geofence(scenario: Scenario, origin: Origin) -> dict[str, Any]:
    polygons, circles = [], []
    for shape in fence.shapes(scenario):
        corners = [_degrees(origin, point) for point in shape.points]
        entry = {"inclusion": shape.keep_in, "version": 1}
        if shape.radius_m is None:
            polygons.append(entry | {"polygon": corners})
        else:
            circle = {"center": corners[0], "radius": round(shape.radius_m, 2)}
            circles.append(entry | {"circle": circle})
    return {"version": 2, "polygons": polygons, "circles": circles}


def plan_of(
    scenario: Scenario, origin: Origin, pad: Point, waypoints: Sequence[Waypoint]
) -> dict[str, Any]:
    """Takes off to the first waypoint, and lands under the last.

    Altitudes are above the pad, so an error in the receiver's or the map's sea level cancels.
    """
    ground = ground_of(scenario.place)
    home_m = float(heights_at(ground, np.array(pad)))

    def placed(command: int, at: Waypoint) -> dict[str, Any]:
        altitude_m = round(at.z - home_m, 2)
        return {
            "command": command,
            "frame": ABOVE_HOME,
            "params": [round(at.hold_s, 1), 0, 0, None, *_degrees(origin, at), altitude_m],
            "Altitude": altitude_m,
            "AltitudeMode": RELATIVE,
            "AMSLAltAboveTerrain": None,
        }

    items, speed_mps = [placed(TAKEOFF, waypoints[0])], None
    for waypoint in waypoints[1:]:
        if waypoint.speed_mps != speed_mps:
            params = [1, speed_mps := waypoint.speed_mps, -1, 0, 0, 0, 0]
            items.append({"command": CHANGE_SPEED, "frame": NO_PLACE, "params": params})
        items.append(placed(WAYPOINT, waypoint))
    items.append(placed(LAND, Waypoint(*pad, home_m, 0.0)))
    rallies = [
        [*_degrees(origin, at), round(float(heights_at(ground, np.array(at))) - home_m, 2)]
        for at in scenario.place.rally_points
    ]
    return {
        "fileType": "Plan",
        "version": 1,
        "groundStation": "uav_secure",
        "mission": {
            "version": 2,
            "firmwareType": PX4,
            "vehicleType": ROTORCRAFT[scenario.airframe.rotors],
            "globalPlanAltitudeMode": RELATIVE,
            "cruiseSpeed": waypoints[0].speed_mps,
            "hoverSpeed": waypoints[0].speed_mps,
            "plannedHomePosition": [*_degrees(origin, pad), round(origin.altitude_m + home_m, 2)],
            "items": [
                {"type": "SimpleItem", "autoContinue": True, "doJumpId": number, **item}
                for number, item in enumerate(items, start=1)
            ],
        },
        "geoFence": _geofence(scenario, origin),
        "rallyPoints": {"version": 2, "points": rallies},
    }
