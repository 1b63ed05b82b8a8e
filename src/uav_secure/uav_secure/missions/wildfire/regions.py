"""The four flight regions round a fire (equation 5): north, west, south and east of it.

A post is one region of one fire place, numbered `4 * place + region`.
"""

from typing import NamedTuple

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints, compiled, inlined
from uav_secure.missions.wildfire.scenario import (
    CREW,
    FIRE_CLEARANCE_M,
    REGION_INSET_M,
    WildfireScenario,
)
from uav_secure.sites.ground import Surface, facet, ground_of

# Goals stay this far inside a region, so that a real vehicle's overshoot does not end its stream.
SLACK_M = 4.0
OUTWARD = ((0.0, 1.0), (-1.0, 0.0), (0.0, -1.0), (1.0, 0.0))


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

    @classmethod
    def of(cls, scenario: WildfireScenario) -> "Shape":
        half_depth_m = scenario.region_depth_m / 2
        inset = half_depth_m - REGION_INSET_M, scenario.zone_m - REGION_INSET_M
        heights_m = scenario.safe_floor_m + 0.5, scenario.ceiling_m
        return cls(scenario.zone_m + half_depth_m, *inset, *heights_m, ground_of(scenario.place))


@inlined
def ground_m(shape: Shape, x: float, y: float) -> float:
    """The ground's z in `map`."""
    return facet(shape.ground, x, y)[0]


@inlined
def box(shape: Shape, tops: Floats, b: int, post: int) -> tuple[float, float, float, float, float]:
    """A post's centre x and y, its half extents in x and y, and its UE's height above the ground."""
    place, (east, north) = post // CREW, OUTWARD[post % CREW]
    half_x = shape.half_depth_m if east else shape.half_length_m
    half_y = shape.half_depth_m if north else shape.half_length_m
    height_m = max(tops[b, place, 2] + FIRE_CLEARANCE_M, shape.floor_m)
    x, y = tops[b, place, 0] + east * shape.middle_m, tops[b, place, 1] + north * shape.middle_m
    return x, y, half_x, half_y, height_m


@inlined
def entry(
    shape: Shape, tops: Floats, b: int, post: int, x: float, y: float
) -> tuple[float, float, float]:
    """The point of a post's long centre line that is nearest to (x, y), in `map`."""
    cx, cy, half_x, half_y, height_m = box(shape, tops, b, post)
    short = min(half_x, half_y)
    x = min(max(x, cx - half_x + short), cx + half_x - short)
    y = min(max(y, cy - half_y + short), cy + half_y - short)
    return x, y, height_m + ground_m(shape, x, y)


@compiled
def on_post(shape: Shape, tops: Floats, posts: Ints, ues: Floats) -> Bools:
    """Whether each UE is in its region, and above its fire."""
    inside = np.zeros(posts.shape, np.bool_)
    for b in range(posts.shape[0]):
        for ue in range(posts.shape[1]):
            if posts[b, ue] >= 0:
                x, y, half_x, half_y, _ = box(shape, tops, b, posts[b, ue])
                over = abs(ues[b, ue, 0] - x) <= half_x and abs(ues[b, ue, 1] - y) <= half_y
                height_m = ues[b, ue, 2] - ground_m(shape, ues[b, ue, 0], ues[b, ue, 1])
                inside[b, ue] = (
                    over and tops[b, posts[b, ue] // CREW, 2] <= height_m <= shape.ceiling_m
                )
    return inside


@compiled
def stations(
    shape: Shape, tops: Floats, posts: Ints, ues: Floats, homes: Floats, centres: bool
) -> Floats:
    """Where dispatch sends each UE: home, or to its region's centre or nearest entry."""
    goals = np.empty(ues.shape)
    for b in range(posts.shape[0]):
        for ue in range(posts.shape[1]):
            x, y, z = homes[ue, 0], homes[ue, 1], homes[ue, 2]
            if posts[b, ue] >= 0 and centres:
                x, y, _, _, z = box(shape, tops, b, posts[b, ue])
                z += ground_m(shape, x, y)
            elif posts[b, ue] >= 0:
                x, y, z = entry(shape, tops, b, posts[b, ue], ues[b, ue, 0], ues[b, ue, 1])
            goals[b, ue, 0], goals[b, ue, 1], goals[b, ue, 2] = x, y, z
    return goals
