"""WGS 84 to and from the world frame, which is ENU about the site's origin. Ground is flat."""

from typing import Any

import pymap3d

from uav_secure.sites.site import Origin


def to_local(origin: Origin, latitude_deg: Any, longitude_deg: Any) -> tuple[Any, Any]:
    """East and north in metres, for floats or arrays."""
    at = origin.latitude_deg, origin.longitude_deg, origin.altitude_m
    east, north, _ = pymap3d.geodetic2enu(latitude_deg, longitude_deg, origin.altitude_m, *at)
    return east, north


def to_geodetic(origin: Origin, east_m: Any, north_m: Any) -> tuple[Any, Any]:
    """Latitude and longitude in degrees, for floats or arrays."""
    at = origin.latitude_deg, origin.longitude_deg, origin.altitude_m
    latitude_deg, longitude_deg, _ = pymap3d.enu2geodetic(east_m, north_m, 0 * east_m, *at)
    return latitude_deg, longitude_deg
