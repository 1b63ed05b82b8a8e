"""The scenario that `site import` writes: the shipped scene, fitted to a site."""

import math

import numpy as np

from uav_secure.core.schema import Point
from uav_secure.missions.starters import (
    HEADROOM_M,
    USUAL_CEILING_M,
    base_of,
    needed_ceiling_m,
    roomy_spot,
)
from uav_secure.sites.geometry import free_spot
from uav_secure.sites.site import Site

LOWEST_M, HIGHEST_M = 10, 110
# Above most roofs, with the clearance that real aircraft keep.
OVER_ROOFS_M = 10
TEXT = """\
# Alice sends to Bob while Jammer drowns out four Eves. docs/sites.md explains the keys.
# A position is [east, north] in metres from the south-west corner, or {{lat: ..., lon: ...}}.
extends: dual_uav
site: .
policy: team
margins: field
# Each aircraft needs a return height of its own above the tallest obstacle, of {tallest_m:g} m.
ceiling_m: {ceiling_m}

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
    """The scenario as YAML. Raises BadInput if the site has no room for it."""
    from uav_secure.sites.streets import streets_of  # SciPy is slow to import.

    size_m = site.size_m
    bob = roomy_spot(site, base_of(site))
    scale = min(1.0, min(size_m) / 400)

    def wish(range_m: float, bearing_deg: float) -> Point:
        turn = math.radians(bearing_deg)
        offset = scale * range_m * np.array([math.cos(turn), math.sin(turn)])
        x, y = np.clip(bob + offset, 4, np.subtract(size_m, 4)).tolist()
        return x, y

    def on_street(point: Point) -> Point:
        street = streets_of(site, size_m).nearest(point) if site.streets else None
        if street and math.dist(street, point) < 20 * scale:
            return street
        return free_spot(site, point, size_m, clearance_m=1, taken=[bob], apart_m=5)

    eves = [on_street(wish(*place)) for place in ((45, 90), (70, 210), (100, 330))]
    walk = [wish(170, bearing) for bearing in (195, 345)]
    walker = streets_of(site, size_m).nearest(walk[0]) if site.streets else walk[0]
    people = [bob, *eves, walker]
    alice = roomy_spot(site, wish(40, 180), people)
    jammer = roomy_spot(site, wish(120, 220), [*people, alice])

    # They start above most roofs, where a policy that knows nothing of buildings can fly too.
    roofs_m = [b.height_m for b in site.buildings if not b.thin] + [t[2] for t in site.trees]
    forest_m = site.terrain.layers.canopy_m.max() if site.terrain else 0
    usual_m = math.ceil(max(np.percentile(roofs_m or [0], 90), forest_m))
    alice_m = min(max(usual_m + OVER_ROOFS_M, 15), HIGHEST_M - 10)
    return TEXT.format(
        tallest_m=site.tallest_m,
        ceiling_m=max(USUAL_CEILING_M, needed_ceiling_m(site, 2)),
        bob=_written(bob),
        alice=_written(alice),
        jammer=_written(jammer),
        alice_m=alice_m,
        jammer_m=alice_m + 5,
        low_m=LOWEST_M,
        high_m=min(max(alice_m + 25, math.ceil(site.tallest_m) + HEADROOM_M), HIGHEST_M),
        eves=[_written(eve) for eve in eves],
        walk=", ".join(map(_written, walk)),
        streets="true" if site.streets else "false",
    )
