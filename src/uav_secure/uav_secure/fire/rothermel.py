"""Rothermel's (1972) surface fire, with Albini's (1976) changes, and the ellipse that it burns.

As in Behave, the wind has no upper limit.
The equations are empirical, so they are worked in feet, pounds and minutes. Arguments and results are SI.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from uav_secure.core.arrays import Floats, Ints, Record, Records, compiled, inlined
from uav_secure.fire.fuels import FIRST_DYNAMIC, MODELS, FuelModel

FOOT_M = 0.3048
FT_MIN_PER_MPS = 60 / FOOT_M
LB_FT2_PER_TON_ACRE = 2000 / 43560
DENSITY_LB_FT3, MINERALS, ACTIVE_MINERALS = 32.0, 0.0555, 0.01
SURFACE_10_HOUR, SURFACE_100_HOUR = 109.0, 30.0
# Particles whose surface-to-volume ratios lie between the same two of these burn as one class.
SIZE_CLASSES = (16, 48, 96, 192, 1200)
# The wind 10 m above the vegetation, over that at 20 ft.
TEN_METRES_OVER_20_FT = 1.15
# The share of a tree's height that its crown takes up.
CROWN_RATIO = 0.5
MAX_LENGTH_TO_WIDTH = 8.0

BED = np.dtype(
    [
        ("calm_mps", float),  # The rate of spread with no wind and no slope; 0 if it cannot burn.
        ("wind_scale", float),  # The wind factor is wind_scale × (midflame ft/min) ^ wind_power.
        ("wind_power", float),
        ("slope_scale", float),
        ("heat_btu_ft2", float),
        ("open_share", float),  # The midflame wind over that at 20 ft, with no canopy.
    ]
)


class Moisture(NamedTuple):
    """Water as a share of dry weight: in dead fuel of 1, 10 and 100 hours, live herbs and live wood."""

    one_hour: float = 0.06
    ten_hour: float = 0.07
    hundred_hour: float = 0.08
    herbs: float = 0.6
    wood: float = 0.9


class Behaviour(NamedTuple):
    """How fire runs at each node. Each array has the shape of the fuel's."""

    head_mps: Floats
    """Along the ground, in the direction of the fastest spread; 0 where nothing burns."""
    east: Floats
    """That direction on the map, as a unit vector."""
    north: Floats
    eccentricity: Floats
    """Of the ellipse that grows from a point, which stays at its rear focus."""
    heat_btu_ft2: Floats

    @property
    def flame_m(self) -> Floats:
        """Byram's flame length at the head."""
        return 0.45 * FOOT_M * (self.heat_btu_ft2 * self.head_mps / FOOT_M) ** 0.46


def _moisture_damping(moisture: float, extinction: float) -> float:
    ratio = moisture / extinction
    return 1 - 2.59 * ratio + 5.11 * ratio**2 - 3.52 * ratio**3 if ratio < 1 else 0.0


def _particles(model: FuelModel, dynamic: bool, moisture: Moisture) -> Floats:
    """(3, 6): load in lb/ft², surface in 1/ft and moisture. Four dead classes come first, then two live."""
    *dead, herbs, wood = LB_FT2_PER_TON_ACRE * np.array(model.loads_tons_acre)
    cured = dynamic * min(max((1.2 - moisture.herbs) / 0.9, 0.0), 1.0)
    fine, herb_surface, wood_surface = model.surface_per_ft
    return np.array(
        [
            (*dead, cured * herbs, (1 - cured) * herbs, wood),
            (fine, SURFACE_10_HOUR, SURFACE_100_HOUR, herb_surface, herb_surface, wood_surface),
            (*moisture[:3], moisture.one_hour, *moisture[3:]),
        ]
    )


def _live_extinction(particles: Floats, dead_extinction: float) -> float:
    """Live fuel burns while the fine dead fuel has the heat to dry it."""
    load, surface, water = particles
    dead, live = load[:4] * np.exp(-138 / surface[:4]), load[4:] * np.exp(-500 / surface[4:])
    if not live.any():
        return dead_extinction
    dryness = 1 - np.average(water[:4], weights=dead) / dead_extinction
    return max(2.9 * dead.sum() / live.sum() * dryness - 0.226, dead_extinction)


def _bed(model: FuelModel, dynamic: bool, moisture: Moisture) -> tuple[float, ...]:
    """One row of BED."""
    load, surface, water = particles = _particles(model, dynamic, moisture)
    area = load * surface
    sigma, bulk = np.average(surface, weights=area), load.sum() / model.depth_ft
    packing = bulk / DENSITY_LB_FT3
    relative = packing / (3.348 * sigma**-0.8189)

    burning = 0.0
    extinctions = model.extinction, _live_extinction(particles, model.extinction)
    for part, extinction in zip((slice(0, 4), slice(4, 6)), extinctions, strict=True):
        if area[part].any():
            shares, sizes = area[part] / area[part].sum(), np.digitize(surface[part], SIZE_CLASSES)
            net_load = (1 - MINERALS) * load[part] @ np.bincount(sizes, shares)[sizes]
            burning += net_load * _moisture_damping(shares @ water[part], extinction)
    power = 133 * sigma**-0.7913
    velocity = (
        sigma**1.5 / (495 + 0.0594 * sigma**1.5) * (relative * math.exp(1 - relative)) ** power
    )
    reaction = velocity * burning * model.heat_btu_lb * 0.174 * ACTIVE_MINERALS**-0.19

    flux = math.exp((0.792 + 0.681 * sigma**0.5) * (packing + 0.1)) / (192 + 0.2595 * sigma)
    sink = bulk * np.average(np.exp(-138 / surface) * (250 + 1116 * water), weights=area)
    packed = relative ** (-0.715 * math.exp(-3.59e-4 * sigma))
    return (
        reaction * flux / sink / FT_MIN_PER_MPS,
        7.47 * math.exp(-0.133 * sigma**0.55) * packed,
        0.02526 * sigma**0.54,
        5.275 * packing**-0.3,
        reaction * 384 / sigma,
        1.83 / _log_profile(model.depth_ft),
    )


@lru_cache(maxsize=8)
def beds(moisture: Moisture) -> Records:
    """(256,) rows of BED, by the fuel model's number. Any other number does not burn."""
    table = np.zeros(256, BED)
    for number, model in MODELS.items():
        table[number] = _bed(model, number >= FIRST_DYNAMIC, moisture)
    return table


@inlined
def _log_profile(height_ft: float) -> float:
    return math.log((20 + 0.36 * height_ft) / (0.13 * height_ft))


@inlined
def midflame_share(bed: Record, canopy_m: float, cover: float) -> float:
    """The midflame wind over that 10 m above the vegetation, after Albini and Baughman (1979)."""
    filled, height_ft, share = cover * CROWN_RATIO / 3, canopy_m / FOOT_M, bed.open_share
    if filled >= 0.05 and height_ft >= 6:
        share = min(share, 0.555 / (math.sqrt(filled * height_ft) * _log_profile(height_ft)))
    return share / TEN_METRES_OVER_20_FT


@inlined
def length_to_width(wind_mps: float) -> float:
    """Anderson's (1983) ratio for that effective midflame wind, lowered to 1 in calm air."""
    ratio = 0.936 * math.exp(0.2566 * wind_mps) + 0.461 * math.exp(-0.1548 * wind_mps) - 0.397
    return min(max(ratio, 1.0), MAX_LENGTH_TO_WIDTH)


@compiled
def _midflame(table: Records, fuel: Ints, canopy_m: Floats, cover: Floats) -> Floats:
    shares = np.empty(len(fuel))
    for node in range(len(fuel)):
        shares[node] = midflame_share(table[fuel[node]], canopy_m[node], cover[node])
    return shares


def midflame_shares(fuel: Ints, canopy_m: Floats, cover: Floats) -> Floats:
    """`midflame_share` at each node, for three arrays of one shape."""
    flat = (np.ravel(values) for values in (fuel, canopy_m, cover))
    return _midflame(beds(Moisture()), *flat).reshape(np.shape(fuel))


@compiled
def _run(
    table: Records, fuel: Ints, winds_mps: Floats, to_rad: float, rise_x: Floats, rise_y: Floats
) -> Floats:
    found = np.zeros((5, len(fuel)))
    to_east, to_north = math.sin(to_rad), math.cos(to_rad)
    for node in range(len(fuel)):
        bed = table[fuel[node]]
        if bed.calm_mps <= 0:
            continue
        # The wind's and the slope's factors add as vectors.
        by_wind = bed.wind_scale * (winds_mps[node] * FT_MIN_PER_MPS) ** bed.wind_power
        by_slope = bed.slope_scale * math.sqrt(rise_x[node] ** 2 + rise_y[node] ** 2)
        east = by_wind * to_east + by_slope * rise_x[node]
        north = by_wind * to_north + by_slope * rise_y[node]
        factor = math.sqrt(east * east + north * north)
        east, north = (east / factor, north / factor) if factor else (0.0, 1.0)
        effective = (factor / bed.wind_scale) ** (1 / bed.wind_power)
        found[0, node], found[1, node], found[2, node] = bed.calm_mps * (1 + factor), east, north
        found[3, node] = math.sqrt(1 - length_to_width(effective / FT_MIN_PER_MPS) ** -2)
        found[4, node] = bed.heat_btu_ft2
    return found


def behaviour(
    fuel: Ints, moisture: Moisture, midflame_mps: Floats, from_deg: float, rise: Floats
) -> Behaviour:
    """For fuel models' numbers and midflame winds of one shape, and the ground's (2, ...) rise.

    The wind blows from `from_deg`, clockwise from north. The rise is for each metre east, then north.
    """
    winds_mps, to_rad = np.ravel(midflame_mps).astype(float), math.radians(from_deg + 180)
    slopes = (np.ravel(part).astype(float) for part in rise)
    found = _run(beds(moisture), np.ravel(fuel), winds_mps, to_rad, *slopes)
    return Behaviour(*found.reshape(5, *np.shape(fuel)))
