"""What the faults that every mission shares, and the control station's links, do to vehicles."""

from dataclasses import dataclass

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints
from uav_secure.faults.schedule import Schedule
from uav_secure.flight.reasons import Reason
from uav_secure.radio.station import margin_db
from uav_secure.scenario.base import Scenario

GUST_MEMORY_S, GPS_MEMORY_S = 4.0, 30.0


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
    """(episodes, vehicles, 3): each estimate less the truth."""
    vehicles = len(schedule.scenario.vehicle_names)
    errors = np.zeros((len(schedule.draws), vehicles, 3))
    for drawn in schedule.of_kind("gps"):
        strengths = (drawn.strength(time_s)[:, None] * drawn.vehicles)[..., None]
        errors += (
            strengths * drawn.effect.errors_m * drawn.wander(time_s, GPS_MEMORY_S, vehicles, 3)
        )
    return errors


@dataclass(frozen=True)
class Conditions:
    """Those that hold for a whole slot. Arrays are (episodes, vehicles), but for `backhaul`."""

    missed: Bools
    delay_s: Floats
    battery_share: Floats
    recalls: Ints
    """The `Reason` for which each must go home."""
    backhaul: Bools

    @classmethod
    def none(cls, shape: tuple[int, ...]) -> "Conditions":
        """Those in which no fault acts, for (episodes, vehicles)."""
        nothing = np.zeros(shape, bool), np.zeros(shape), np.ones(shape), np.zeros(shape, np.int64)
        return cls(*nothing, np.ones(shape[0], bool))


def command_lost(scenario: Scenario, positions: Floats) -> Ints:
    """For (..., 3) points of `map`: the `Reason` for which no order reaches each, or NONE."""
    too_far, lost = (
        margin_db(scenario, "command", positions, hills) < 0 for hills in (False, True)
    )
    return np.select([too_far, lost], [Reason.OUT_OF_RANGE, Reason.SHADOWED], Reason.NONE)


def conditions_of(schedule: Schedule, slot: int, positions: Floats) -> Conditions:
    """From the true positions as the slot begins."""
    scenario, shape = schedule.scenario, positions.shape[:2]
    time_s, now = slot * scenario.slot_s, Conditions.none(shape)
    if scenario.control_station:
        now.recalls[:] = command_lost(scenario, positions)
        now.missed[now.recalls == Reason.SHADOWED] = True
        now.backhaul[:] = margin_db(scenario, "backhaul", positions[:, 0]) >= 0
    east, north, _ = wind_mps(schedule, time_s).T
    now.recalls[np.hypot(east, north) > scenario.airframe.max_wind_mps] = Reason.WINDY
    for drawn in schedule.faults:
        if drawn.kind in ("wind", "gps"):
            continue
        hit, effect = drawn.acts(time_s)[:, None] & drawn.vehicles, drawn.effect
        if drawn.kind == "messages":
            now.missed[hit & (drawn.uniform("loss", shape[1], slot=slot) < effect.loss)] = True
            np.maximum(now.delay_s, hit * effect.delay_s, out=now.delay_s)
        elif drawn.kind == "weak_battery":
            now.battery_share[hit] *= effect.share
        elif drawn.kind in ("clear_airspace", "failure"):
            now.recalls[hit] = Reason.FAILED if drawn.kind == "failure" else Reason.CLEARED
    return now
