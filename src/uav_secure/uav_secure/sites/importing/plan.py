"""Fences and rally points from a QGroundControl `.plan` file."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from uav_secure.core.errors import BadInput
from uav_secure.core.schema import Point
from uav_secure.sites.geodesy import to_local
from uav_secure.sites.geometry import fenced_off
from uav_secure.sites.site import Fences, Origin, Site

CIRCLE_SIDES = 32


def with_plan(site: Site, origin: Origin, path: Path) -> Site:
    try:
        plan = json.loads(path.read_bytes())
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path}: is cut short or is not JSON ({error}); export it again") from None
    if not isinstance(plan, dict) or plan.get("fileType") != "Plan":
        raise BadInput(f"{path}: is not a QGroundControl plan; save one from its Plan view")

    def placed(places: Any) -> list[Point]:
        degrees = np.array([place[:2] for place in places], float).reshape(-1, 2)
        if not (np.abs(degrees) <= (90, 180)).all():
            raise ValueError("a place is not latitude, longitude")
        east, north = np.round(to_local(origin, *degrees.T), 2).reshape(2, -1).tolist()
        return list(zip(east, north, strict=True))

    rings: dict[bool, list[list[Point]]] = {True: [], False: []}
    try:
        fence = plan.get("geoFence", {})
        if fence.get("polygon"):  # Version 1 has one polygon, to stay inside.
            rings[True].append(placed(fence["polygon"]))
        for polygon in fence.get("polygons", ()):
            rings[polygon["inclusion"]].append(placed(polygon["polygon"]))
        for item in fence.get("circles", ()):
            centre, radius_m = (
                placed([item["circle"]["center"]])[0],
                float(item["circle"]["radius"]),
            )
            # The polygon errs on the safe side of the circle.
            radius_m /= 1 if item["inclusion"] else math.cos(math.pi / CIRCLE_SIDES)
            disc = shapely.Point(centre).buffer(radius_m, quad_segs=CIRCLE_SIDES // 4)
            rings[item["inclusion"]].append(disc.exterior.coords[:-1])
        rally_points = placed(plan.get("rallyPoints", {}).get("points", ()))
        fences = Fences(keep_in=rings[True], keep_out=rings[False])
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        cause = str(error).splitlines()[0]
        raise BadInput(
            f"{path}: a fence or rally point is damaged ({cause}); save it again"
        ) from None

    site = site.model_copy(update={"fences": fences, "rally_points": tuple(rally_points)})
    if not (site.fenced or rally_points):
        raise BadInput(f"{path}: has no fence and no rally point; draw some, or leave out --plan")
    if not all(shapely.Polygon(ring).is_valid for ring in (*fences.keep_in, *fences.keep_out)):
        raise BadInput(f"{path}: geoFence: a polygon crosses itself; redraw it")
    allowed = shapely.box(0, 0, *site.size_m) - shapely.union_all(fenced_off(site))
    if allowed.is_empty:
        raise BadInput(f"{path}: geoFence: leaves no room on this site; is the plan for this map?")
    for index, point in enumerate(rally_points):
        if not allowed.intersects(shapely.Point(point)):
            raise BadInput(
                f"{path}: rallyPoints: point {index + 1} is outside the site or its fence; move it"
            )
    return site
