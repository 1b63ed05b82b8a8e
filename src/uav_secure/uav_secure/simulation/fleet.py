"""A batch of flights from pad to pad: blown about, unsure where they are, and on batteries."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints, Records
from uav_secure.faults.conditions import Conditions, conditions_of, gps_error_m, wind_mps
from uav_secure.faults.schedule import Schedule
from uav_secure.flight import state as s
from uav_secure.flight.audit import NewZones, Surroundings
from uav_secure.flight.motion import Dynamics
from uav_secure.flight.rules import new_guards, rules_for
from uav_secure.flight.safety import new_planes
from uav_secure.flight.stations import Stations
from uav_secure.flight.vehicle import REST_HEIGHT_M
from uav_secure.scenario.base import TICK_S
from uav_secure.simulation import legs
from uav_secure.sites.ground import on_ground

# Wind and GPS error are drawn this often, and change evenly in between.
LEG_TICKS = 10
# Guards give up on their goals long before this.
ENDLESS_TICKS = 10**7
MAX_LOGGED = 5000
# From the seconds since slot 0 began, to (episodes, people, 3) zones: x, y and radius.
People = Callable[[float], Floats]


@dataclass(frozen=True)
class Landing:
    """How a batch of flights ended. Arrays are (episodes, vehicles)."""

    battery_left: Floats
    """The least over its landings."""
    used_wh: Floats
    crashed: Bools
    landed: Bools
    left_s: Floats
    """When it left the mission early, from the start of slot 0; NaN if it stayed."""
    left_why: Ints
    """The `Reason` for that."""
    began_s: float
    """When slot 0 began on the first episode's clock, which starts at take-off."""
    changes: Records
    """The first episode's `legs.CHANGE`s of phase, on that clock."""


class Fleet:
    """Takes off when it is made, and stands at the start of slot 0. Arrays lead with the episodes.

    `positions` are the truth, and guards and policies see `estimates`. Until slot 0, wind, GPS error,
    people and zones are as they are when it begins.
    """

    conditions: Conditions | None

    def __init__(
        self,
        schedule: Schedule,
        stations: Stations,
        zones: Floats,
        people: People | None = None,
        duties: Ints | None = None,
    ) -> None:
        """`zones` are (episodes, zones, 3): the x, y and radius of those at take-off.

        A mission with relief gives each vehicle's first duty, and sets `duties` from slot to slot.
        """
        self._schedule, scenario = schedule, schedule.scenario
        self._rules = rules = rules_for(scenario, stations.envelopes)
        self._world, self._dynamics = Surroundings.of(scenario), Dynamics.of(scenario.airframe)
        self._zones, self._people, self._new_zones = zones, people, NewZones(scenario)
        shape = episodes, vehicles = stations.starts.shape[:2]
        self._bodies = legs.Bodies(
            guards=new_guards(scenario, rules, stations.pads, stations.starts),
            positions=on_ground(
                scenario.place, np.dstack([stations.pads, np.full(shape, REST_HEIGHT_M)])
            ),
            velocities=np.zeros((*shape, 3)),
            learnt_mps2=np.zeros((*shape, 2)),
            contacts=np.zeros(shape, np.int64),
            clock_s=np.zeros(episodes),
            min_separation_m=np.full(episodes, math.inf),
            fence_breaches=np.zeros(episodes, np.int64),
            log=np.zeros(MAX_LOGGED, legs.CHANGE),
            logged=np.zeros(1, np.int64),
        )
        self.duties = np.full(shape, s.NO_DUTY) if duties is None else duties
        self.guards = self._bodies.guards
        self.min_separation_m = self._bodies.min_separation_m
        self.fence_breaches = self._bodies.fence_breaches
        self._tick, self._requests = 0, np.zeros((2, *shape, 3))
        self._air = self._air_at(0)
        count = zones.shape[1] + self._air[2].shape[1]
        estimates, setpoints, before, was_mps = np.empty((4, vehicles, 3))
        planes, room = new_planes(rules.solids, vehicles + count), np.empty((count, 3))
        self._room = legs.Scratch(estimates, setpoints, before, was_mps, room, planes)
        self._now = Conditions.none(shape)
        self._fly(legs.DEPLOYING, ENDLESS_TICKS, self._air)
        self._began_s = self._bodies.clock_s.copy()
        self._begin_slot()

    @property
    def estimates(self) -> Floats:
        return self.positions + self._air[1]

    def advance(self, requests: Floats, zones: Floats | None = None) -> None:
        """Flies one slot at (episodes, vehicles, 3) velocities, among zones shaped as at take-off."""
        self._zones = self._zones if zones is None else zones
        self._requests = np.stack([self._requests[1], requests])
        ticks = self._schedule.scenario.ticks_per_slot
        for done in range(0, ticks, LEG_TICKS):
            self._fly_on(legs.RUNNING, min(LEG_TICKS, ticks - done), done * TICK_S)
        self._begin_slot()

    def land(self) -> Landing:
        """Flies every vehicle home."""
        while not self._fly_on(legs.RECOVERING, LEG_TICKS):
            pass
        bodies, guards = self._bodies, self._bodies.guards
        return Landing(
            battery_left=np.minimum(guards["charge"], guards["least_charge"]),
            used_wh=guards["used_j"] / 3600,
            crashed=guards["phase"] == s.CRASHED,
            landed=guards["phase"] == s.LANDED,
            left_s=np.maximum(guards["left_s"] - self._began_s[:, None], 0.0),
            left_why=guards["left_why"].copy(),
            began_s=float(self._began_s[0]),
            changes=bodies.log[: bodies.logged[0]].copy(),
        )

    def skip(
        self, slots: int, positions: Floats, velocities: Floats, used_j: Floats, zones: Floats
    ) -> None:
        """Takes over at the end of slots that were flown elsewhere, and in which no failsafe acted."""
        bodies, guards, ticks = self._bodies, self._bodies.guards, self._tick
        self._fly_on(legs.RUNNING, 1)  # The guards enter the mission.
        self._tick, self._zones = ticks + slots * self._schedule.scenario.ticks_per_slot, zones
        bodies.positions[:], bodies.velocities[:] = positions, velocities
        bodies.clock_s[:] = self._began_s + self._tick * TICK_S
        guards["time_s"] = bodies.clock_s[:, None]
        guards["used_j"] += used_j
        guards["charge"] -= used_j / self._rules.capacity_j

    def _begin_slot(self) -> None:
        """Its arrays are new, so a view of the slot before stays as it was."""
        bodies, scenario = self._bodies, self._schedule.scenario
        self.positions, self.velocities = bodies.positions.copy(), bodies.velocities.copy()
        phases, slot = bodies.guards["phase"], self._tick // scenario.ticks_per_slot
        self.in_mission = (phases == s.READY) | (phases == s.MISSION)
        if slot < scenario.slots:  # The last slot's conditions hold until the landing.
            self._now = conditions_of(self._schedule, slot, self.positions)
        self.conditions = self._now

    def _air_at(self, tick: int) -> tuple[Floats, Floats, Floats]:
        """The wind, the GPS errors and the people."""
        time_s, schedule = tick * TICK_S, self._schedule
        people = self._people(time_s) if self._people else self._zones[:, :0]
        return wind_mps(schedule, time_s), gps_error_m(schedule, time_s), people

    def _fly_on(self, stage: int, ticks: int, into_slot_s: float = math.inf) -> bool:
        done = self._fly(stage, ticks, self._air_at(self._tick + ticks), into_slot_s)
        self._tick += ticks
        return done

    def _fly(
        self,
        stage: int,
        ticks: int,
        air: tuple[Floats, Floats, Floats],
        into_slot_s: float = math.inf,
    ) -> bool:
        wind, errors_m, people = (np.stack(ends) for ends in zip(self._air, air, strict=True))
        time_s = -ENDLESS_TICKS if stage == legs.DEPLOYING else self._tick * TICK_S
        leg = legs.Leg(
            stage=stage,
            ticks=ticks,
            wind_mps=wind,
            errors_m=errors_m,
            zones=np.concatenate([np.stack([self._zones] * 2), people], axis=2),
            people=people.shape[2],
            audited=self._new_zones.audited(self._zones, time_s, self._bodies.positions),
            requests=self._requests,
            heard_s=np.maximum(self._now.delay_s - into_slot_s, 0.0),
            recalls=self._now.recalls,
            battery_share=self._now.battery_share,
            duties=self.duties,
        )
        self._air = air
        self.fence_breaches += self._new_zones.overtaken
        return legs.fly_leg(self._rules, self._world, self._dynamics, self._bodies, leg, self._room)
