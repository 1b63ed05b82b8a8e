"""The four flight regions round a fire (equation 5): north, west, south and east of it.

Those of a fire that spreads are squares that follow its head, its two flanks and its heel.
A post is one region of one fire place, numbered `4 * place + region`.
"""

import math
from typing import NamedTuple

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints, compiled, merged
from uav_secure.missions.wildfire.fires import BERTH, STATIONS
from uav_secure.missions.wildfire.keys import CREW, FIRE_CLEARANCE_M, REGION_INSET_M
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.sites.ground import Surface, ground_of, height_at

# Goals stay this far inside a region, so that a real vehicle's overshoot does not end its stream.
SLACK_M = 4.0
OUTWARD = np.array([(0.0, 1.0), (-1.0, 0.0), (0.0, -1.0), (1.0, 0.0)])


class Shape(NamedTuple):
    """The size of every region, in metres, as compiled code reads it."""

    middle_m: float
    """From the fire's centre to a region's."""
    half_depth_m: float
    half_length_m: float
    floor_m: float
    ceiling_m: float
    ground: Surface
    """What the floor, the ceiling and each fire's height are measured from."""
    crew: int
    """Only this many of a fire's regions are staffed."""

    @classmethod
    def of(cls, scenario: WildfireScenario) -> "Shape":
        half_depth_m = scenario.region_depth_m / 2
        inset = half_depth_m - REGION_INSET_M, scenario.zone_m - REGION_INSET_M
        heights_m = scenario.safe_floor_m + 0.5, scenario.ceiling_m
        return cls(
            scenario.zone_m + half_depth_m,
            *inset,
            *heights_m,
            ground_of(scenario.place),
            scenario.crew,
        )


@merged
def spreads(layout: Floats, b: int, place: int) -> bool:
    """Whether the fire in that place of a `Fires.layout` does."""
    return layout.shape[2] > BERTH and not math.isnan(layout[b, place, BERTH])


@merged
def box(
    shape: Shape, layout: Floats, b: int, post: int
) -> tuple[float, float, float, float, float]:
    """A post's centre x and y, its half extents in x and y, and its UE's height above the ground."""
    place, region = post // CREW, post % CREW
    east, north = OUTWARD[region, 0], OUTWARD[region, 1]
    half_x = shape.half_depth_m if east else shape.half_length_m
    half_y = shape.half_depth_m if north else shape.half_length_m
    height_m = max(layout[b, place, 2] + FIRE_CLEARANCE_M, shape.floor_m)
    x, y = layout[b, place, 0] + east * shape.middle_m, layout[b, place, 1] + north * shape.middle_m
    if spreads(layout, b, place):
        first = STATIONS + 2 * region
        x, y = layout[b, place, first], layout[b, place, first + 1]
        half_x = half_y = shape.half_depth_m
    return x, y, half_x, half_y, height_m


@merged
def entry(
    shape: Shape, layout: Floats, b: int, post: int, x: float, y: float
) -> tuple[float, float, float]:
    """The point of a post's long centre line that is nearest to (x, y), in `map`."""
    cx, cy, half_x, half_y, height_m = box(shape, layout, b, post)
    short = min(half_x, half_y)
    x = min(max(x, cx - half_x + short), cx + half_x - short)
    y = min(max(y, cy - half_y + short), cy + half_y - short)
    return x, y, height_m + height_at(shape.ground, x, y)


@compiled
def on_post(shape: Shape, layout: Floats, posts: Ints, ues: Floats) -> Bools:
    """Whether each UE is in its region, and above its fire."""
    inside = np.zeros(posts.shape, np.bool_)
    for b in range(posts.shape[0]):
        for ue in range(posts.shape[1]):
            if posts[b, ue] >= 0:
                x, y, half_x, half_y, _ = box(shape, layout, b, posts[b, ue])
                place = posts[b, ue] // CREW
                if spreads(layout, b, place):  # It moved during the slot.
                    half_x = half_y = half_x + layout[b, place, BERTH]
                over = (abs(ues[b, ue, 0] - x) <= half_x) & (abs(ues[b, ue, 1] - y) <= half_y)
                height_m = ues[b, ue, 2] - height_at(shape.ground, ues[b, ue, 0], ues[b, ue, 1])
                inside[b, ue] = (
                    over & (layout[b, place, 2] <= height_m) & (height_m <= shape.ceiling_m)
                )
    return inside


@compiled
def for_ues(values: Floats, columns: Ints) -> Floats:
    """`np.take_along_axis` for (episodes, n) values and (episodes, UEs) columns, five times as fast."""
    picks = np.empty(columns.shape, values.dtype)
    for b in range(columns.shape[0]):
        for ue in range(columns.shape[1]):
            picks[b, ue] = values[b, columns[b, ue]]
    return picks


@compiled
def stations(
    shape: Shape, layout: Floats, posts: Ints, ues: Floats, homes: Floats, centres: bool
) -> Floats:
    """Where dispatch sends each UE: home, or to its region's centre or nearest entry."""
    goals = np.empty(ues.shape)
    for b in range(posts.shape[0]):
        for ue in range(posts.shape[1]):
            x, y, z = homes[ue, 0], homes[ue, 1], homes[ue, 2]
            if posts[b, ue] >= 0 and centres:
                x, y, _, _, z = box(shape, layout, b, posts[b, ue])
                z += height_at(shape.ground, x, y)
            elif posts[b, ue] >= 0:
                x, y, z = entry(shape, layout, b, posts[b, ue], ues[b, ue, 0], ues[b, ue, 1])
            goals[b, ue, 0], goals[b, ue, 1], goals[b, ue, 2] = x, y, z
    return goals
