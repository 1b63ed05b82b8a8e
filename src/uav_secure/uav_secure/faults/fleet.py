"""The batched simulator's vehicles in the field: blown about, unsure where they are, on batteries."""

import math
from collections.abc import Sequence

import numpy as np

from uav_secure.arrays import Floats, Ints, compiled
from uav_secure.faults.conditions import conditions_of, gps_error_m, wind_mps
from uav_secure.faults.schedule import Schedule
from uav_secure.flight.audit import audit
from uav_secure.flight.energy import SETTLING_S, Battery, RotorPower
from uav_secure.flight.fleet import Fleet
from uav_secure.flight.routing import head_for
from uav_secure.flight.safety import HORIZON_S, Envelope
from uav_secure.flight.wind import drift_mps
from uav_secure.scenario.base import Scenario
from uav_secure.sites.solids import Solids


def needs_field(scenario: Scenario) -> bool:
    """Whether anything but the safety filter may come between a policy and its vehicles."""
    if scenario.faults or scenario.control_station:
        return True
    airframe, battery = scenario.airframe, Battery(scenario.airframe, 0.0)
    watts = max(map(RotorPower(airframe).watts, (0.0, airframe.max_speed_mps)))
    flown = watts * scenario.slots * scenario.slot_s / battery.capacity_j
    out_and_back = 2 * battery.home_share(math.hypot(*scenario.extent_m), scenario.ceiling_m)
    return flown + out_and_back + scenario.failsafes.battery_reserve > 1


@compiled
def _audit_all(
    before: Floats,
    after: Floats,
    fence_m: tuple[float, float, float],
    zones: Floats,
    solids: Solids | None,
    least_m: Floats,
    breaches: Ints,
) -> None:
    for b in range(len(before)):
        separation_m, new_breaches = audit(before[b], after[b], fence_m, zones[b], solids)
        least_m[b] = min(least_m[b], separation_m)
        breaches[b] += new_breaches


class FieldFleet(Fleet):
    """`positions` are the truth, and the safety filter works on `estimates`, as a guard does.

    A vehicle that leaves the mission makes for its home within its mission's limits and waits there.
    Its battery is charged at once with what the guard's way home would take.
    """

    def __init__(
        self, schedule: Schedule, starts: Floats, envelopes: Sequence[Envelope], homes: Floats
    ) -> None:
        self._schedule, self._scenario = schedule, schedule.scenario
        scenario, airframe = self._scenario, self._scenario.airframe
        super().__init__(scenario, starts, envelopes)
        self._parts = math.ceil(scenario.slot_s / HORIZON_S)
        self._part_s = scenario.slot_s / self._parts
        self._believed = Fleet(
            scenario.model_copy(update={"slot_s": self._part_s}), starts, envelopes
        )
        self.homes = np.broadcast_to(homes, self.positions.shape).copy()
        self._battery, self._rotors = Battery(airframe, 0.0), RotorPower(airframe)
        self._requests, self._slot = np.zeros_like(self.positions), 0
        self.in_mission = np.ones(self.positions.shape[:2], bool)
        self.battery_left = np.ones(self.in_mission.shape)
        """What each would land with if it left now, or when it did leave."""

        # All hover on station until the last has arrived.
        heights_m = self.positions[..., 2]
        ways_s = self._home_range_m() / airframe.max_speed_mps + heights_m / airframe.climb_mps
        waiting_j = (ways_s.max(axis=1, keepdims=True) + SETTLING_S) * self._rotors.watts(0.0)
        self._used = (waiting_j + airframe.weight_n * heights_m) / self._battery.capacity_j
        self._begin_slot()

    def _home_range_m(self) -> Floats:
        east, north, _ = (self.positions - self.homes).transpose(2, 0, 1)
        return np.hypot(east, north)

    def _begin_slot(self) -> None:
        self.conditions = now = conditions_of(self._schedule, self._slot, self.positions)
        self._errors_m = gps_error_m(self._schedule, self._slot * self._slot_s)
        home = self._battery.home_share(self._home_range_m(), self.positions[..., 2])
        left = now.battery_share - self._used - home
        self.battery_left = np.where(self.in_mission, np.maximum(left, 0.0), self.battery_left)
        # A guard turns for home within the slot in which the reserve is reached.
        slot_share = self._rotors.watts(0.0) * self._slot_s / self._battery.capacity_j
        able = (now.recalls == 0) & (left - slot_share >= self._scenario.failsafes.battery_reserve)
        self.in_mission = self.in_mission & able

    @property
    def estimates(self) -> Floats:
        return self.positions + self._errors_m

    def advance(self, requests: Floats, zones: Floats | None = None) -> None:
        airframe, zones = self._scenario.airframe, self._no_zones if zones is None else zones
        if not self.in_mission.all():
            speeds = airframe.max_speed_mps, airframe.climb_mps, self._slot_s
            homeward = head_for(self.estimates, self.homes, zones, *speeds)
            requests = np.where(self.in_mission[..., None], requests, homeward)
        audited = self._audited(zones)
        for part in range(self._parts):
            # Until its messages arrive, a vehicle flies on as in the slot before.
            late = np.clip(self.conditions.delay_s / self._part_s - part, 0, 1)[..., None]
            time_s = self._slot * self._slot_s + part * self._part_s
            self._fly(requests + late * (self._requests - requests), zones, audited, time_s)
        self._requests, self._slot = np.nan_to_num(requests), self._slot + 1
        self._begin_slot()

    def _fly(self, requests: Floats, zones: Floats, audited: Floats, time_s: float) -> None:
        believed, before, step_s = self._believed, self.positions, self._part_s
        errors_m = gps_error_m(self._schedule, time_s) if time_s % self._slot_s else self._errors_m
        wind = wind_mps(self._schedule, time_s + step_s / 2)[:, None]
        believed.positions, believed.velocities = before + errors_m, self.velocities
        believed.advance(requests, zones)
        self.velocities = believed.velocities
        drift = drift_mps(self._scenario.airframe, self.velocities, wind)
        self.positions = believed.positions - errors_m + drift * step_s
        totals = self.min_separation_m, self.fence_breaches
        _audit_all(before, self.positions, self._fence_m, audited, self._solids, *totals)
        east, north, up = (self.velocities - wind).transpose(2, 0, 1)
        watts = self._rotors.watts(np.hypot(east, north), up)
        self._used += watts * step_s / self._battery.capacity_j
