"""What the faults that every mission shares, and the control station's ranges, do to vehicles."""

from dataclasses import dataclass

import numpy as np

from uav_secure.arrays import Bools, Floats, Ints
from uav_secure.faults.schedule import Schedule

GUST_MEMORY_S, GPS_MEMORY_S = 4.0, 30.0
# Why a vehicle must go home; the first is that it need not.
RECALLS = (
    "",
    "it is beyond the command link's range",
    "the wind is over its limit",
    "the airspace must be cleared",
    "its payload has failed",
)
OUT_OF_RANGE, WINDY, CLEARED, FAILED = range(1, 5)


def wind_mps(schedule: Schedule, time_s: float) -> Floats:
    """(episodes, 3): the air's velocity, the same all over the site."""
    wind = np.zeros((len(schedule.draws), 3))
    for drawn in schedule.of_kind("wind"):
        along, across = drawn.effect.gust_mps * drawn.wander(time_s, GUST_MEMORY_S, 2).T
        along = along + drawn.between("speed", drawn.effect.speed_mps)
        source = np.radians(drawn.between("from", drawn.effect.from_deg))
        east, north, strength = -np.sin(source), -np.cos(source), drawn.strength(time_s)
        wind[:, 0] += strength * (along * east - across / 2 * north)
        wind[:, 1] += strength * (along * north + across / 2 * east)
    return wind


def gps_error_m(schedule: Schedule, time_s: float) -> Floats:
    """(episodes, vehicles, 3): each estimate less the truth. Height comes from a barometer."""
    vehicles = len(schedule.scenario.vehicle_names)
    errors = np.zeros((len(schedule.draws), vehicles, 3))
    for drawn in schedule.of_kind("gps"):
        sizes_m = drawn.effect.error_m * drawn.strength(time_s)[:, None] * drawn.vehicles
        errors[..., :2] += sizes_m[..., None] * drawn.wander(time_s, GPS_MEMORY_S, vehicles, 2)
    return errors


@dataclass(frozen=True)
class Conditions:
    """Those that hold for a whole slot. Arrays are (episodes, vehicles), but for `backhaul`."""

    missed: Bools
    delay_s: Floats
    battery_share: Floats
    recalls: Ints
    backhaul: Bools


def conditions_of(schedule: Schedule, slot: int, positions: Floats) -> Conditions:
    """From the true positions as the slot begins."""
    scenario, shape = schedule.scenario, positions.shape[:2]
    time_s = slot * scenario.slot_s
    missed, delay_s, shares = np.zeros(shape, bool), np.zeros(shape), np.ones(shape)
    recalls, backhaul = np.zeros(shape, np.int64), np.ones(shape[0], bool)
    if station := scenario.control_station:
        east, north, up = (positions - (*station.at, 0.0)).transpose(2, 0, 1)
        ranges_m = np.sqrt(east * east + north * north + up * up)
        recalls[ranges_m > (station.command_range_m or np.inf)] = OUT_OF_RANGE
        backhaul = ranges_m[:, 0] <= (station.backhaul_range_m or np.inf)
    east, north, _ = wind_mps(schedule, time_s).T
    recalls[np.hypot(east, north) > scenario.airframe.max_wind_mps] = WINDY
    for drawn in schedule.faults:
        hit, effect = drawn.acts(time_s)[:, None] & drawn.vehicles, drawn.effect
        if drawn.kind == "messages":
            missed |= hit & (drawn.uniform("loss", shape[1], slot=slot) < effect.loss)
            delay_s = np.maximum(delay_s, hit * effect.delay_s)
        elif drawn.kind == "weak_battery":
            shares[hit] *= effect.share
        elif drawn.kind in ("clear_airspace", "failure"):
            recalls[hit] = FAILED if drawn.kind == "failure" else CLEARED
    return Conditions(missed, delay_s, shares, recalls, backhaul)
