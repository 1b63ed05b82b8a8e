"""Positions written as `{lat: 60.17, lon: 24.94}`, wherever a scenario takes `[x, y]`."""

import math
from typing import Any

from uav_secure.core.errors import BadInput
from uav_secure.core.schema import KeyProblem, Point
from uav_secure.sites.geodesy import to_local
from uav_secure.sites.site import Origin, load_site

LATITUDE = ("lat", "latitude", "latitude_deg")
LONGITUDE = ("lon", "lng", "long", "longitude", "longitude_deg")
FORM = "{lat: 60.1713, lon: 24.944}"
# No place on a site is farther than this from its corner, in degrees of latitude.
NEAR_DEG = 0.2


def in_metres(keys: dict[str, Any]) -> dict[str, Any]:
    """A scenario's raw keys, with every such position turned into `[x, y]`."""

    def converted(value: Any, key: str) -> Any:
        if isinstance(value, list | tuple):
            return [converted(item, f"{key}.{index}") for index, item in enumerate(value)]
        if not isinstance(value, dict):
            return value
        if value.keys() & {*LATITUDE, *LONGITUDE}:
            return _placed(key, _degrees(key, value), *frame_of(key, keys))
        return {name: converted(item, f"{key}.{name}") for name, item in value.items()}

    return {key: v if key == "origin" else converted(v, key) for key, v in keys.items()}


def _degrees(key: str, value: dict[str, Any]) -> Point:
    try:
        (latitude,), (longitude,) = (
            [float(value[name]) for name in names if name in value]
            for names in (LATITUDE, LONGITUDE)
        )
        if len(value) == 2 and math.isfinite(latitude + longitude):
            return latitude, longitude
    except (TypeError, ValueError):
        pass
    raise KeyProblem(key, f"write a place in decimal degrees, as {FORM}")


def frame_of(key: str, keys: dict[str, Any]) -> tuple[Origin, Point]:
    """The origin and the size of the site that a scenario's raw keys name. `key` needs them."""
    try:
        site = load_site(str(keys.get("site")))
    except BadInput as error:
        raise KeyProblem("site", str(error)) from None
    try:
        origin = Origin.model_validate(keys["origin"]) if keys.get("origin") else site.origin
    except ValueError:
        raise KeyProblem("origin", "give latitude_deg and longitude_deg, in degrees") from None
    if origin is None:
        raise KeyProblem(key, "this site has no place on Earth; write [x, y], or set origin")
    return origin, site.size_m


def _within(degrees: Point, origin: Origin, size_m: Point) -> Point | None:
    if abs(degrees[0] - origin.latitude_deg) > NEAR_DEG or abs(degrees[1]) > 180:
        return None
    x, y = (round(float(metres), 2) for metres in to_local(origin, *degrees))
    on_this_side = math.cos(math.radians(degrees[1] - origin.longitude_deg)) > 0
    return (x, y) if on_this_side and 0 <= x <= size_m[0] and 0 <= y <= size_m[1] else None


def _placed(key: str, degrees: Point, origin: Origin, size_m: Point) -> Point:
    if point := _within(degrees, origin, size_m):
        return point
    if _within((degrees[1], degrees[0]), origin, size_m):
        remedy = f"write {{lat: {degrees[1]}, lon: {degrees[0]}}}"
        raise KeyProblem(key, f"latitude and longitude are swapped; {remedy}")
    raise KeyProblem(
        key,
        f"is outside the site, which reaches {size_m[0]:g} m east and {size_m[1]:g} m north of "
        f"{{lat: {origin.latitude_deg:.5f}, lon: {origin.longitude_deg:.5f}}}",
    )


def refuse_bare_degrees(key: str, point: Point, origin: Origin | None, size_m: Point) -> None:
    """`[60.1713, 24.944]` would pass for metres, and put the point in the site's corner."""
    if origin is None or all(round(value, 2) == value for value in point):
        return
    for latitude, longitude in (point, point[::-1]):
        if _within((latitude, longitude), origin, size_m):
            remedy = f"write {{lat: {latitude}, lon: {longitude}}}"
            raise KeyProblem(key, f"[x, y] is in metres, and this looks like degrees; {remedy}")
