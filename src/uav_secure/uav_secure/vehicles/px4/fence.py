"""The fence that PX4 gets. It is the second line: outside ours, so that the guard acts first."""

from dataclasses import dataclass

import numpy as np
import shapely

from uav_secure.core.errors import BadInput
from uav_secure.core.schema import Point
from uav_secure.scenario.base import Scenario

MARGIN_M = 2.0
# Corners are dropped where that moves an outline by less than this.
SLACK_M = 1.0
# What PX4 stores: an item for each corner, and one for a circle.
MOST_ITEMS = 64
# An outline is taken for a circle if it strays from one by no more than this share of the radius.
ROUNDNESS = 0.006


@dataclass(frozen=True)
class Shape:
    """A polygon's corners in `map`, or a circle's centre and radius."""

    keep_in: bool
    points: tuple[Point, ...]
    radius_m: float | None = None


def _shapes_of(outline: shapely.Polygon, keep_in: bool) -> list[Shape]:
    """The outline, moved by the margin into the ground that it forbids."""
    centre = outline.centroid
    least_m = centre.distance(outline.exterior)
    most_m = float(np.hypot(*(shapely.get_coordinates(outline) - centre.coords[0]).T).max())
    # A site stores a ground station's circle as a polygon, rounded to the centimetre.
    if most_m - least_m <= ROUNDNESS * most_m + 0.02:
        radius_m = most_m + MARGIN_M if keep_in else least_m - MARGIN_M
        return [Shape(keep_in, (centre.coords[0],), radius_m)] if radius_m > 0 else []
    moved = outline.buffer(MARGIN_M if keep_in else -MARGIN_M, join_style="mitre")
    return [
        Shape(keep_in, tuple(part.exterior.coords)[:-1])
        for part in shapely.get_parts(moved.simplify(SLACK_M))
        if not part.is_empty
    ]


def shapes(scenario: Scenario) -> list[Shape]:
    """PX4 stays inside every keep-in shape and outside the rest. Refuses more than it can store."""
    fences, area = scenario.place.fences, shapely.box(0, 0, *scenario.extent_m)
    keep_in = [area, *map(shapely.Polygon, fences.keep_in)]
    allowed = shapely.intersection_all(keep_in)
    keep_out = [ring for ring in map(shapely.Polygon, fences.keep_out) if ring.intersects(allowed)]
    if any(map(area.contains, keep_in[1:])):
        del keep_in[0]
    found = [shape for ring in keep_in for shape in _shapes_of(ring, True)]
    found += [shape for ring in keep_out for shape in _shapes_of(ring, False)]
    if (items := count_items(found)) > MOST_ITEMS:
        raise BadInput(
            f"site: its fences need {items} corners and circles, and PX4 stores {MOST_ITEMS}; "
            "redraw them with fewer corners, or as circles, which count as one each"
        )
    return found


def count_items(fence: list[Shape]) -> int:
    """How many of PX4's fence items the shapes take."""
    return sum(len(shape.points) for shape in fence)
