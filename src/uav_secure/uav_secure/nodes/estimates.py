"""Where PX4 autopilots believe their vehicles to be, gathered into `/traffic`."""

import itertools
import math

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.core.errors import RunFailure
from uav_secure.flight.phases import Stage
from uav_secure.nodes import traffic
from uav_secure.nodes.base import FlightNode, Host
from uav_secure.nodes.graph import Flight, NodeSpec
from uav_secure.nodes.wire import SECOND_NS
from uav_secure.scenario.base import STALE_S
from uav_secure.vehicles.world import POSITION, VELOCITY, on_pads

# Pads may differ in altitude by this much, or by this many standard deviations of the difference.
UNEVEN_M, UNEVEN_SIGMAS = 2.0, 1.5


class Estimates:
    def __init__(self, node: FlightNode) -> None:
        flight = node.flight
        self.pads = on_pads(flight.scenario.place, flight.vehicles)
        self.inboxes = [
            node.inbox(f"/{n}/autopilot", awaited=flight.lockstep) for n in flight.names
        ]

    def at(self, now_ns: int) -> tuple[Floats, Floats]:
        """The state, carried forward to now, and each row's age. The unheard stand on their pads."""
        state, ages_s = self.pads.copy(), np.full(len(self.pads), math.inf)
        for index, inbox in enumerate(self.inboxes):
            message = inbox.at(now_ns)
            if message and message.estimate:
                state[index] = message.estimate
                ages_s[index] = message.age_s + (now_ns - inbox.raw_at(now_ns)[0]) / SECOND_NS
        state[:, POSITION] += state[:, VELOCITY] * np.minimum(ages_s, STALE_S)[:, None]
        state[ages_s > STALE_S, VELOCITY] = 0.0
        return state, ages_s


class TrafficNode(FlightNode):
    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        self._out, self._estimates = self.outlet("/traffic"), Estimates(self)
        self._out.message.names = flight.names
        self._mission = self.inbox("/mission/state", driving=True)

    def on_tick(self, now_ns: int) -> None:
        if self._mission.at(now_ns).phase == Stage.PREFLIGHT:
            self._require_distinct_ids(now_ns)
            self._require_level_pads(now_ns)
        state, ages_s = self._estimates.at(now_ns)
        traffic.fill_traffic(self._out.message, state)
        self._out.message.ages_s = traffic.doubles(ages_s)
        self._out.send(now_ns)

    def _require_level_pads(self, now_ns: int) -> None:
        """Each height counts from that aircraft's own pad, so the pads must lie as the site has them."""
        mapped_m = self._estimates.pads[:, 2].tolist()
        states = zip(self.flight.names, self._estimates.inboxes, mapped_m, strict=True)
        pads = sorted(
            (state.pad_altitude_m - ground_m, state.vertical_error_m, name)
            for name, inbox, ground_m in states
            if (state := inbox.at(now_ns)) and math.isfinite(state.pad_altitude_m)
        )
        for (low_m, low_error_m, low), (high_m, high_error_m, high) in itertools.combinations(
            pads, 2
        ):
            allowed_m = max(UNEVEN_M, UNEVEN_SIGMAS * math.hypot(low_error_m, high_error_m))
            if high_m - low_m > allowed_m:
                mapped = (
                    "by more than the terrain says"
                    if self.scenario.place.terrain
                    else "and the site is flat"
                )
                raise RunFailure(
                    f"{high} stands {high_m - low_m:.1f} m higher than {low}, {mapped}; "
                    f"move their pads to ground that is level within {allowed_m:.1f} m"
                )

    def _require_distinct_ids(self, now_ns: int) -> None:
        owners: dict[int, str] = {}
        for name, inbox in zip(self.flight.names, self._estimates.inboxes, strict=True):
            system_id = getattr(inbox.at(now_ns), "system_id", 0)
            if system_id and owners.setdefault(system_id, name) != name:
                raise RunFailure(
                    f"the autopilots of {owners[system_id]} and {name} both have system id "
                    f"{system_id}; give each its own MAV_SYS_ID"
                )
