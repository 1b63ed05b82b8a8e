"""A watch's nodes: the dispatcher on the ground, and the agent of each aircraft that can be the BS."""

import time
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from uav_secure.core.errors import suggestion
from uav_secure.flight import state as s
from uav_secure.flight.orders import TOO_LATE
from uav_secure.flight.phases import Phase, Stage
from uav_secure.flight.safety import NO_ZONES
from uav_secure.missions.spec import flown_draws
from uav_secure.missions.wildfire.levers import velocities_to
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.simulator import stations_of
from uav_secure.missions.wildfire.watch.layout import keep_out, mast_top
from uav_secure.missions.wildfire.watch.roster import Roster
from uav_secure.missions.wildfire.watch.shifts import Readiness
from uav_secure.missions.wildfire.world.arrivals import FireSource
from uav_secure.nodes.agent import Agent
from uav_secure.nodes.base import FlightNode, Host
from uav_secure.nodes.graph import DUTIES, SORTIES, SWAPPED, Flight, NodeSpec
from uav_secure.nodes.measurements import Corrections
from uav_secure.nodes.traffic import doubles, read_traffic
from uav_secure.nodes.wildfire.base_station import fill_assignments
from uav_secure.nodes.wildfire.fires import read_fires
from uav_secure.nodes.wire import SECOND_NS, TICK_NS
from uav_secure.policies import load_policy, restart
from uav_secure_msgs import msg
from uav_secure_msgs.srv import Order


class WatchDispatcher(FlightNode):
    """Runs the policy and the roster. It is on the ground, since the BS aircraft come and go."""

    scenario: WildfireScenario

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        scenario, count = self.scenario, len(flight.names)
        self._policy, fires = (
            load_policy(scenario),
            next(FireSource(scenario, flown_draws(scenario))),
        )
        placed = stations_of(scenario, fires)
        self._roster = Roster(scenario, fires, placed)
        # Compiled now, so that no tick has to wait for it.
        Roster(scenario, fires, placed).warm_up(fires, placed.starts, self._policy)
        restart(self._policy, 1)
        # On real aircraft no timer can know that a battery is in, and that hands are clear.
        self._confirmed = np.zeros((1, count), bool) if flight.real else None
        self._phases: list[str] = [Phase.CHECKING] * count
        self._deployed_ns: int | None = None
        self._began_ns: int | None = None
        self._decided_slot, self._told = -1, ""
        self._mission = self.inbox("/mission/state", driving=True)
        self._traffic = self.inbox("/traffic", awaited=True)
        self._fires = self.inbox("/fires", awaited=True)
        self._reports = [self.inbox(f"/{name}/readiness") for name in flight.names]
        self._assignments, self._duties = self.outlet("/bs/assignments"), self.outlet(DUTIES)
        self._sorties, self._corrections = self.outlet(SORTIES), Corrections(self)
        self._fill_duties(placed.starts[:, : scenario.bs_count])
        self.serve(SWAPPED, Order, self._confirm)

    def on_tick(self, now_ns: int) -> None:
        state = self._mission.at(now_ns)
        self._follow_phases(state.vehicle_phases)
        if state.phase != Stage.PREFLIGHT and self._deployed_ns is None:
            self._deployed_ns = now_ns
        # Without fresh inputs it falls silent, and the guards hold their vehicles.
        informed = self._traffic.is_fresh(now_ns) and self._fires.is_fresh(now_ns)
        if state.phase == Stage.RUNNING and informed and state.slot != self._decided_slot:
            self._decide(now_ns, state.slot)
        elif state.phase in (Stage.RECOVERING, Stage.FINISHED) and self._began_ns is not None:
            guards, time_s = self._readiness(now_ns), (now_ns - self._began_ns) / SECOND_NS
            self._roster.logbook.note(time_s, guards.phases, guards.charge)
            self._send_sorties(now_ns)
        if informed:
            self._duties.send(now_ns)
            self._assignments.send(now_ns)

    def _follow_phases(self, phases: list[str]) -> None:
        if self._confirmed is not None and phases != self._phases:
            self._confirmed &= np.equal(phases, Phase.SWAP)
            for name, was, phase in zip(self.flight.names, self._phases, phases, strict=True):
                if phase == Phase.SWAP != was:
                    self.event(
                        f"change {name}'s battery, stand clear, and call {SWAPPED}",
                        source="mission",
                    )
        self._phases = phases

    def _readiness(self, now_ns: int) -> Readiness:
        """The phases are mission control's, which allows for a guard that is not heard."""
        rows = []
        for phase, inbox in zip(self._phases, self._reports, strict=True):
            said = inbox.at(now_ns - TICK_NS) or msg.Readiness(battery_fraction=1.0)
            launchable, reusable = (
                said.launchable and phase == Phase.STANDBY,
                said.reusable and phase != Phase.LOST,
            )
            charges = said.battery_fraction, said.home_fraction
            rows.append((s.PHASES.index(Phase(phase)), *charges, reusable, launchable))
        return Readiness(*(np.array([column]) for column in zip(*rows, strict=True)))

    def _decide(self, now_ns: int, slot: int) -> None:
        roster, self._decided_slot = self._roster, slot
        positions, velocities = (values[None] for values in read_traffic(self._traffic.at(now_ns)))
        fires = read_fires(self._fires.at(now_ns), self.scenario.max_fires)
        view = roster.look(
            slot, fires, positions, velocities, self._readiness(now_ns), self._confirmed
        )
        view = replace(view, channel=self._corrections.applied(view.channel, now_ns, positions[0]))
        orders, bs_goals = roster.orders(view, self._policy(view))
        fill_assignments(self._assignments.message, slot, view, orders)
        self._fill_duties(bs_goals)
        if self._began_ns is None:
            self._began_ns = now_ns
            for sortie in roster.logbook.sorties[0]:
                sortie.launch_s = ((self._deployed_ns or 0) - now_ns) / SECOND_NS
        self._send_sorties(now_ns)

    def _fill_duties(self, bs_goals: Any) -> None:
        message, roster, top = self._duties.message, self._roster, mast_top(self.scenario)
        message.duties = [str(s.DUTIES[duty]) for duty in roster.duties[0]]
        message.receiver = int(roster.receiver[0]) if top is None else -1
        message.goals_m = doubles(bs_goals if top is None else top)

    def _send_sorties(self, now_ns: int) -> None:
        sorties = self._roster.logbook.sorties[0]
        if (told := repr(sorties)) != self._told:
            self._told = told
            self._sorties.message.sorties = [msg.Sortie(**asdict(sortie)) for sortie in sorties]
            self._sorties.send(now_ns)

    def _confirm(self, request: Any, response: Any) -> Any:
        names, name = self.flight.names, request.vehicle.strip()
        if self._confirmed is None:
            response.message = "a simulated battery is changed after watch.battery_change_s"
        elif name not in names:
            response.message = (
                f"name the one aircraft whose battery is changed; {suggestion(name, names)}"
            )
        elif 0 < request.expires_s < time.monotonic():
            response.message = TOO_LATE
        elif self._phases[names.index(name)] != Phase.SWAP:
            response.message = f"{name} is not waiting for a battery"
        else:
            self._confirmed[0, names.index(name)] = True
            response.success, response.obeyed = True, [name]
            response.message = f"{name}'s battery is changed, and hands are clear"
            self.event(response.message, source="operator")
        return response


class BsAgent(Agent):
    """Flies to where the dispatcher says: as the BS, or to relieve it."""

    scenario: WildfireScenario

    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        self._duties, self._fires = (
            self.inbox(DUTIES, awaited=True),
            self.inbox("/fires", awaited=True),
        )
        # Compiled now, so that no tick has to wait for it.
        velocities_to(self.scenario, np.zeros((1, 1, 3)), np.zeros((1, 1, 3)), NO_ZONES[None], 1.0)

    def informed(self, now_ns: int) -> bool:
        return super().informed(now_ns) and self._duties.is_fresh(now_ns)

    def decide(self, now_ns: int, state: Any) -> None:
        scenario, me = self.scenario, self.index
        positions, velocities = read_traffic(self.traffic.at(now_ns))
        rest = positions[me] + scenario.simulated_lag_s * velocities[me]
        goal = np.array(self._duties.at(now_ns).goals_m[3 * me : 3 * me + 3])
        zones = keep_out(scenario, read_fires(self._fires.at(now_ns), scenario.max_fires))
        way = rest[None, None], goal[None, None], zones, scenario.bs.speed_mps
        x, y, z = velocities_to(scenario, *way)[0, 0].tolist()
        self.setpoint = x, y, z, 0.0

    def do_without(self, now_ns: int, state: Any) -> None:
        """As without a watch, lost messages are those between the BS and its UEs."""
        self.decide(now_ns, state)
