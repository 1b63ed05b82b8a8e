"""The fence that PX4 gets. It is the second line: outside ours, so that the guard acts first."""

import shapely

from uav_secure.scenario.base import Scenario
from uav_secure.schema import Point

MARGIN_M = 2.0


def _corners(polygon: shapely.Polygon) -> list[Point]:
    return list(polygon.exterior.coords)[:-1]


def polygons(scenario: Scenario, pad: Point) -> tuple[list[Point], list[list[Point]]]:
    """The one to stay inside, as versions of PX4 differ on what several mean, and those to avoid."""
    fences = scenario.place.fences
    rings = map(shapely.Polygon, fences.keep_in)
    allowed = shapely.intersection_all([shapely.box(0, 0, *scenario.extent_m), *rings])
    widened = shapely.get_parts(allowed.buffer(MARGIN_M, join_style="mitre"))
    narrowed = [
        shapely.Polygon(ring).buffer(-MARGIN_M, join_style="mitre") for ring in fences.keep_out
    ]
    avoided = (
        [part for part in shapely.get_parts(narrowed) if not part.is_empty] if narrowed else []
    )
    return _corners(min(widened, key=shapely.Point(pad).distance)), list(map(_corners, avoided))
