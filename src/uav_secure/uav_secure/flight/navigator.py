"""Where one vehicle may fly, and how it finds its way when its guard is flying it."""

import math

import numpy as np

from uav_secure.arrays import Floats
from uav_secure.flight.detours import FLOWN_M, Hop, Planner, Route, clear_from_m
from uav_secure.flight.fieldwork import with_room_to_coast
from uav_secure.flight.frames import Vector
from uav_secure.flight.obstacles import obstacle_planes, obstacles_of
from uav_secure.flight.routing import towards
from uav_secure.flight.safety import (
    HIGH,
    HORIZON_S,
    LOW,
    NO_WALLS,
    NO_ZONES,
    Envelope,
    safe_velocity,
)
from uav_secure.flight.vehicle import Vehicle
from uav_secure.scenario.base import Scenario
from uav_secure.schema import Point
from uav_secure.sites.geometry import free_spot

APPROACH_S = 1.5
# A route is planned anew when its goal has moved this far, and its height counts as reached this near.
MOVED_M, LEVEL_M = 1.0, 1.0
# While it climbs to a route's height, a vehicle moves on only if this much of the way is clear.
AHEAD_M = 20.0


class Navigator:
    def __init__(
        self, scenario: Scenario, vehicle: Vehicle, index: int, real: bool = False
    ) -> None:
        """A `real` aircraft passes over no other, and keeps room to stop with its link cut."""
        self._me, self._airframe, self._scenario = index, scenario.airframe, scenario
        self._floor_m = min(scenario.floor_m, vehicle.envelope.low_m[2])
        self._solids = solids = obstacles_of(scenario)
        self._route: Route | None = None
        self._routed_to: Vector | None = None
        if solids is not None:
            speeds_mps = scenario.airframe.max_speed_mps, scenario.airframe.climb_mps
            self._planner = Planner(solids, scenario.fence_m, *speeds_mps)
            self._hop = Hop(solids, self._planner.passable_m)
            self._planes = np.empty((len(solids.walls) + 1, 4))

        def limits(envelope: Envelope) -> Floats:
            airframe = scenario.airframe
            row = envelope.limits(airframe, scenario.separation_m, airframe.lag_s, not real)
            return with_room_to_coast(row) if real else row

        fence_m, fastest_mps = scenario.fence_m, scenario.airframe.max_speed_mps
        self._on_mission = limits(vehicle.envelope)
        self._in_transit = limits(Envelope((0, 0, self._floor_m - 1), fence_m, fastest_mps))
        self._near_ground = limits(Envelope((0, 0, -100), fence_m, fastest_mps))
        box = self._on_mission[LOW : LOW + 3], self._on_mission[HIGH : HIGH + 3]
        x, y, z = np.clip(vehicle.start, *box).tolist()
        self.start = (x, y, z)
        """As near to the vehicle's start as its limits allow."""
        # Compiled now, so that no tick has to wait for it.
        still = np.zeros((index + 1, 3))
        self.safe_request(self.start, still, still, NO_ZONES)
        self.velocity_to(self.start, self.start, NO_ZONES)

    def is_clear(self, here: Vector) -> bool:
        """Whether it is high enough to leave the column above its pad."""
        return here[2] > self._floor_m - 1

    def cruise_height_m(self, here: Vector) -> float:
        """The least height at which to fly home from here."""
        return max(here[2], self._floor_m)

    def landing_spot(self, here: Vector) -> Point:
        """Where to come down away from its pad: the nearest rally point, or else open ground."""
        site, area_m = self._scenario.place, self._scenario.extent_m
        rallies = [(x, y) for x, y in site.rally_points if x <= area_m[0] and y <= area_m[1]]
        wish = min(rallies, key=lambda point: math.dist(point, here[:2]), default=here[:2])
        return free_spot(site, wish, area_m)

    def velocity_to(self, here: Vector, goal: Vector, zones: Floats) -> Vector:
        goal = self._next_stop(here, goal)
        if self._solids is not None:
            goal = self._hop.lifted(here, goal)
        airframe, range_m = self._airframe, math.dist(here[:2], goal[:2])
        speed_mps = min(airframe.max_speed_mps, math.sqrt(2 * airframe.braking_mps2 * range_m))
        return towards(here, goal, zones, speed_mps, airframe.climb_mps, APPROACH_S)

    def _next_stop(self, here: Vector, goal: Vector) -> Vector:
        """The goal if nothing is in the way, and else the next corner of a route to it."""
        solids, (x, y, z) = self._solids, here
        if solids is None or not math.isfinite(sum(here) + sum(goal)):
            return goal

        def clear(point: Point, height_m: float) -> bool:
            return clear_from_m(solids, (x, y), point, FLOWN_M) <= height_m

        if clear(goal[:2], min(z, goal[2])):
            self._routed_to = None
            return goal
        route = self._route
        pushed_off = route and not clear(route.corners[0], route.height_m) and clear((x, y), z)
        if pushed_off or self._routed_to is None or math.dist(goal, self._routed_to) > MOVED_M:
            route = self._route = self._planner.route(here, goal)
            self._routed_to = goal
        if route is None:  # The filter still keeps it clear, and the guard gives up in time.
            return goal
        corners = route.corners
        while (
            len(corners) > 1
            and clear_from_m(solids, (x, y), corners[1], FLOWN_M + 0.1) <= route.height_m
        ):
            corners.pop(0)
        share = min(1.0, AHEAD_M / max(math.dist((x, y), corners[0]), 1e-9))
        ahead = (x + share * (corners[0][0] - x), y + share * (corners[0][1] - y))
        climbing = z < route.height_m - LEVEL_M and not clear(ahead, z)
        return (*((x, y) if climbing else corners[0]), route.height_m)

    def safe_request(
        self, wanted: Vector, positions: Floats, velocities: Floats, zones: Floats
    ) -> Vector:
        """An agent's request, within the mission's limits."""
        return self._safe(wanted, positions, velocities, self._on_mission, zones)

    def safe_transit(
        self, wanted: Vector, positions: Floats, velocities: Floats, zones: Floats, landing: bool
    ) -> Vector:
        """The guard's own velocity, within the airframe's limits."""
        low = landing or positions[self._me, 2] < self._floor_m
        limits = self._near_ground if low else self._in_transit
        return self._safe(wanted, positions, velocities, limits, zones)

    def _safe(
        self, wanted: Vector, positions: Floats, velocities: Floats, limits: Floats, zones: Floats
    ) -> Vector:
        me, walls = self._me, NO_WALLS
        if self._solids is not None:
            wanted, count = obstacle_planes(
                self._solids, wanted, positions[me], velocities[me], limits, HORIZON_S, self._planes
            )
            walls = self._planes[:count]
        return safe_velocity(me, wanted, positions, velocities, limits, zones, walls)
