"""A camera UAV's agent: it turns its assignment into velocity, power and video setpoints."""

import math
from typing import Any

import numpy as np

from uav_secure.flight.frames import yaw_of
from uav_secure.flight.safety import NO_ZONES
from uav_secure.flight.situation import STILL
from uav_secure.missions.wildfire.fires import NONE
from uav_secure.missions.wildfire.levers import velocities_to
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.watch.layout import keep_out
from uav_secure.nodes.agent import Agent
from uav_secure.nodes.base import Host
from uav_secure.nodes.graph import Flight, NodeSpec
from uav_secure.nodes.traffic import read_traffic
from uav_secure.nodes.wildfire.fires import read_fires
from uav_secure.nodes.wire import xyz
from uav_secure.radio.units import SILENT_DBM


class UeAgent(Agent):
    scenario: WildfireScenario

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        self._assignments = self.inbox("/bs/assignments", awaited=True)
        self._fires = self.inbox("/fires", awaited=True)
        self._heard: Any = None
        self._odometry = self.inbox(f"/{spec.name}/odom", awaited=True)
        self._video, self._bitrate_bps = self.outlet(f"/{spec.name}/video_setpoint"), 0.0
        self._video.message.place = self._video.message.region = NONE
        # Compiled now, so that no tick has to wait for it.
        velocities_to(self.scenario, np.zeros((1, 1, 3)), np.zeros((1, 1, 3)), NO_ZONES[None], 1.0)

    def informed(self, now_ns: int) -> bool:
        return super().informed(now_ns) and self._assignments.is_fresh(now_ns)

    def decide(self, now_ns: int, state: Any) -> None:
        self._heard = self._assignments.at(now_ns)
        self.do_without(now_ns, state)

    def do_without(self, now_ns: int, state: Any) -> None:
        """It keeps its last assignment; the first is given before take-off."""
        self._heard = self._heard or self._assignments.at(now_ns)
        scenario, assignments = self.scenario, self._heard.ues
        if len(assignments) <= self.index - scenario.bs_count:
            self.setpoint, self.power_dbm = STILL, SILENT_DBM
            return
        mine = assignments[self.index - scenario.bs_count]
        positions, velocities = read_traffic(self.traffic.at(now_ns))
        rest = positions[self.index] + scenario.simulated_lag_s * velocities[self.index]
        zones = keep_out(scenario, read_fires(self._fires.at(now_ns), scenario.max_fires))
        velocity = velocities_to(
            scenario, rest[None, None], np.array([[xyz(mine.goal)]]), zones, scenario.ues.speed_mps
        )
        x, y, z = velocity[0, 0].tolist()
        self.setpoint = x, y, z, 0.0 if mine.place == NONE else self._yaw_rate(now_ns, mine)
        self.power_dbm = mine.power_dbm if mine.bitrate_bps > 0 else SILENT_DBM
        self._bitrate_bps = mine.bitrate_bps
        self._video.message.place, self._video.message.region = mine.place, mine.region

    def _yaw_rate(self, now_ns: int, assignment: Any) -> float:
        """That which faces the fire by the end of the slot."""
        pose, target = self._odometry.at(now_ns).pose.pose, assignment.look_at
        bearing = math.atan2(target.y - pose.position.y, target.x - pose.position.x)
        turn = bearing - yaw_of((pose.orientation.w, *xyz(pose.orientation)))
        return math.remainder(turn, math.tau) / max(self.scenario.slot_s, 2.0)

    def send_extras(self, now_ns: int, on_air: bool) -> None:
        video = self._video.message
        video.bitrate_bps = self._bitrate_bps if on_air else 0.0
        self._video.repeat(now_ns, (video.bitrate_bps, video.place, video.region))
