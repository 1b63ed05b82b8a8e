"""The base station's inference node: it dispatches the UEs and decides all four levers."""

from dataclasses import replace
from typing import Any

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.missions.spec import flown_draws
from uav_secure.missions.wildfire.dispatch import Commands, Dispatcher, View
from uav_secure.missions.wildfire.fires import NONE
from uav_secure.missions.wildfire.keys import CREW
from uav_secure.missions.wildfire.levers import Levers, Orders, velocities_to
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.world.arrivals import FireSource
from uav_secure.nodes.agent import Agent
from uav_secure.nodes.base import Host
from uav_secure.nodes.graph import Flight, NodeSpec
from uav_secure.nodes.measurements import Corrections
from uav_secure.nodes.traffic import read_traffic
from uav_secure.nodes.wildfire.fires import read_fires
from uav_secure.nodes.wire import set_xyz
from uav_secure.policies import load_policy, restart
from uav_secure_msgs.msg import Assignment


def fill_assignments(message: Any, slot: int, view: View, orders: Orders) -> None:
    """From those of one episode."""
    message.slot = slot
    message.ues = message.ues or [Assignment() for _ in view.posts[0]]
    for ue, (assignment, post) in enumerate(zip(message.ues, view.posts[0].tolist(), strict=True)):
        assignment.place, assignment.region = (NONE, NONE) if post == NONE else divmod(post, CREW)
        goal = orders.ue_goals[0, ue].tolist()
        set_xyz(assignment.goal, *goal)
        set_xyz(
            assignment.look_at,
            *(goal if post == NONE else view.fires.aim(0, post).tolist()),
        )
        assignment.bitrate_bps = float(orders.bitrates_bps[0, ue])
        assignment.power_dbm = float(orders.powers_dbm[0, ue])


class BaseStationAgent(Agent):
    scenario: WildfireScenario

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        scenario = self.scenario
        self._policy, self._levers = load_policy(scenario), Levers(scenario)
        fires = next(FireSource(scenario, flown_draws(scenario)))
        self._dispatcher = Dispatcher(scenario, fires)
        # Compiled now, so that no tick has to wait for it.
        starts = self._dispatcher.starts
        self._dispatcher.assign(fires, starts[:, 1:])
        self._orders(self._dispatcher.view(starts, 0 * starts))
        restart(self._policy, 1)
        self._fires, self._out = self.inbox("/fires", awaited=True), self.outlet("/bs/assignments")
        self._corrections, self._assigned_ns = Corrections(self), -1

    def informed(self, now_ns: int) -> bool:
        return super().informed(now_ns) and self._fires.is_fresh(now_ns)

    def _orders(self, view: View) -> tuple[Commands, Orders, Floats]:
        """What the policy asks for, what may be done of it, and the BS's own velocity."""
        scenario, commands = self.scenario, self._policy(view)
        orders, zones = self._levers.orders(view, commands), view.fires.zones(scenario.zone_m)
        way = view.bs[:, None], orders.bs_goal[:, None], zones, scenario.bs.speed_mps
        return commands, orders, velocities_to(scenario, *way)

    def decide(self, now_ns: int, state: Any) -> None:
        scenario, dispatcher = self.scenario, self._dispatcher
        positions, velocities = (values[None] for values in read_traffic(self.traffic.at(now_ns)))
        fires = read_fires(self._fires.at(now_ns), scenario.max_fires)
        dispatcher.assign(fires, positions[:, 1:], np.array([state.in_mission[1:]]))
        view = dispatcher.view(positions, velocities)
        view = replace(view, channel=self._corrections.applied(view.channel, now_ns, positions[0]))
        commands, orders, velocity = self._orders(view)
        dispatcher.note(view, commands)
        x, y, z = velocity[0, 0].tolist()
        self.setpoint = x, y, z, 0.0

        fill_assignments(self._out.message, state.slot, view, orders)
        self._assigned_ns = now_ns

    def do_without(self, now_ns: int, state: Any) -> None:
        """It is where the assignments come from."""
        self.decide(now_ns, state)

    def send_extras(self, now_ns: int, on_air: bool) -> None:
        self._out.repeat(now_ns, self._assigned_ns)
