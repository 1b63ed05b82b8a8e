"""Where an autopilot believes its aircraft to be, in `map`, and how old that belief is."""

import math
import time

from uav_secure.flight.vehicle import Vehicle
from uav_secure.scenario.base import Scenario
from uav_secure.sites.ground import ground_of, height_at
from uav_secure.vehicles.px4.link import Link
from uav_secure.vehicles.world import REST_HEIGHT_M

# In lockstep the world can outrun MAVSDK's threads, so a tick waits this long for news.
NEWS_S = 0.3


class Estimate:
    def __init__(self, link: Link, scenario: Scenario, vehicle: Vehicle) -> None:
        self.state: list[float] | None = None
        """Position, attitude, velocity and angular velocity; None until PX4 has sent them."""
        self.age_s = math.inf
        self.errors_m = 0.0, 0.0
        """The standard deviations, across and up. Zero until they are reported."""
        self._link, self._ground = link, ground_of(scenario.place)
        self._home_m = height_at(self._ground, *map(float, vehicle.pad))
        """The ground's z where it was armed."""
        self._motion: tuple[float, ...] = ()
        self._heard_s = -math.inf

    def update(self, clock_s: float, *, on_pad: bool, awaits_news: bool) -> None:
        """Takes the latest that PX4 has sent. It is `on_pad` until it has been armed."""
        motion = self._link.motion()
        deadline = time.monotonic() + NEWS_S
        while awaits_news and motion == self._motion and time.monotonic() < deadline:
            time.sleep(0.001)
            motion = self._link.motion()
        if motion != self._motion and (row := self._link.estimate(motion)):
            # PX4 puts its home where it is armed. Until then that height is only drift.
            if on_pad:
                self._home_m = height_at(self._ground, row[0], row[1])
            row[2] = self._home_m + REST_HEIGHT_M + (0.0 if on_pad else row[2])
            self.state, self._motion, self._heard_s = row, motion, clock_s
        self.age_s = clock_s - self._heard_s
        self.errors_m = self._link.errors_m() or self.errors_m
