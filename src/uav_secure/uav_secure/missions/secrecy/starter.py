"""The scenario that `site import` writes: the shipped scene, fitted to a site."""

import math

import numpy as np

from uav_secure.errors import BadInput
from uav_secure.schema import Point
from uav_secure.sites.geometry import free_spot
from uav_secure.sites.site import Site
from uav_secure.sites.streets import streets_of

FILE = "scenario.yaml"
LOWEST_M, HIGHEST_M = 10, 110
TEXT = """\
# Alice sends to Bob while Jammer drowns out four Eves. docs/sites.md explains the keys.
# A position is [east, north] in metres from the south-west corner, or {{lat: ..., lon: ...}}.
extends: dual_uav
site: .
policy: greedy

bob: {bob}
alice: {{start: {alice}, height_m: {alice_m}, height_range_m: [{low_m}, {high_m}]}}
jammer: {{start: {jammer}, height_m: {jammer_m}, height_range_m: [{low_m}, {high_m}]}}
eves:
  - {{path: [{walk}], streets: {streets}, speed_mps: 1}}
  - {{at: {eves[0]}}}
  - {{at: {eves[1]}}}
  - {{at: {eves[2]}}}
"""


def _written(point: Point) -> str:
    return f"[{point[0]:.1f}, {point[1]:.1f}]"


def scenario_text(site: Site) -> str:
    size_m = site.size_m
    taken = [free_spot(site, (size_m[0] / 2, size_m[1] / 2), size_m, clearance_m=4)]
    bob, scale = taken[0], min(1.0, min(size_m) / 400)

    def wish(range_m: float, bearing_deg: float) -> Point:
        turn = math.radians(bearing_deg)
        offset = scale * range_m * np.array([math.cos(turn), math.sin(turn)])
        x, y = np.clip(bob + offset, 4, np.subtract(size_m, 4)).tolist()
        return x, y

    def open_ground(point: Point) -> str:
        taken.append(free_spot(site, point, size_m, clearance_m=3.2, taken=taken, apart_m=9))
        return _written(taken[-1])

    def on_street(point: Point) -> str:
        street = streets_of(site, size_m).nearest(point) if site.streets else None
        is_near = street and math.dist(street, point) < 20 * scale
        return _written(street) if street and is_near else open_ground(point)

    # They start above most roofs, where a policy that knows nothing of buildings can fly too.
    roofs_m = [building.height_m for building in site.buildings] + [t[2] for t in site.trees]
    usual_m = math.ceil(np.percentile(roofs_m or [0], 90))
    alice_m = min(max(usual_m + 4, 15), HIGHEST_M - 10)
    try:
        return TEXT.format(
            bob=_written(bob),
            alice=open_ground(wish(40, 180)),
            jammer=open_ground(wish(120, 220)),
            alice_m=alice_m,
            jammer_m=alice_m + 5,
            low_m=LOWEST_M,
            high_m=min(max(alice_m + 25, math.ceil(site.tallest_m) + 4), HIGHEST_M),
            eves=[on_street(wish(*place)) for place in ((45, 90), (70, 210), (100, 330))],
            walk=", ".join(_written(wish(170, bearing)) for bearing in (195, 345)),
            streets="true" if site.streets else "false",
        )
    except BadInput:
        raise BadInput("site: it has too little open ground for two pads and five people") from None
