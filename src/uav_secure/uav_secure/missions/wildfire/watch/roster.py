"""The ground's part in a watch: it keeps every post staffed, and shows the policy one BS."""

import math
from dataclasses import replace

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints
from uav_secure.flight import state as s
from uav_secure.flight.energy import watts
from uav_secure.flight.rules import rules_for
from uav_secure.flight.stations import Stations
from uav_secure.missions.sorties import Batteries, Logbook
from uav_secure.missions.spec import Policy
from uav_secure.missions.wildfire.dispatch import Commands, Dispatcher, View
from uav_secure.missions.wildfire.fires import NONE, Fires
from uav_secure.missions.wildfire.levers import Levers, Orders
from uav_secure.missions.wildfire.regions import Shape, on_post, stations
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.watch.layout import keep_out, seated
from uav_secure.missions.wildfire.watch.passing import give_way
from uav_secure.missions.wildfire.watch.shifts import Readiness, Timing, hand_over, send_reliefs
from uav_secure.missions.wildfire.ways import Ways
from uav_secure.sites.ground import above_ground, moved_to

# In separations: a relief makes for a spot this far beside the holder, and takes over within that.
BESIDE, WITHIN = 2.0, 3.5
# While one that comes or goes is within this many seconds, a UE keeps these separations inside.
NEAR_S, INSIDE = 15.0, 1.5
# One that has come this near takes over from a holder that is off its post, or about to leave.
NEARLY_M = 250.0
# A BS takes over once it is no more than this below the one on station.
BELOW_M = 10.0
# In separations: the BS keeps this far from a pad on which another is to land.
OFF_PADS = 1.6


def first_duties(scenario: WildfireScenario, posts: Ints) -> Ints:
    """(episodes, vehicles): one BS and the UEs with (episodes, UEs) `posts` take off."""
    bs = np.tile(np.arange(scenario.bs_count) == 0, (len(posts), 1))
    return np.where(np.hstack([bs, posts != NONE]), s.FLY, s.REST)


class Roster:
    """Call `look` as each slot begins, and `orders` with what the policy makes of that view.

    Arrays are (episodes, vehicles, ...), and places are in `map`.
    """

    def __init__(self, scenario: WildfireScenario, fires: Fires, placed: Stations) -> None:
        watch = scenario.watch
        assert watch
        self._scenario, self._watch, self._pads = scenario, watch, np.array(placed.pads, order="C")
        self._dispatcher, self._levers = Dispatcher(scenario, fires), Levers(scenario)
        self._rules, self._shape = rules_for(scenario, placed.envelopes), Shape.of(scenario)
        self._bs_ways = Ways(scenario, bs=True) if scenario.place.terrain else None
        self._bs, self._apart_m = scenario.bs_count, scenario.kept.apart_m
        self._endurance_s = self._rules.capacity_j / watts(self._rules.rotors, 0.0, 0.0)
        self.duties = first_duties(scenario, self._dispatcher.posts)
        shape, self._episodes = self.duties.shape, np.arange(len(self.duties))[:, None]
        self.receiver = np.zeros(shape[0], np.int64)
        """(episodes,): the aircraft that is the BS, or that last was."""
        # The BS's post is 0.
        self._posts = np.where(self.duties == s.FLY, 0, NONE)
        self._relieves, self._on_station = np.full(shape, NONE), np.zeros(shape, bool)
        batteries = watch.battery_change_s, watch.batteries or math.inf, watch.charge_s or math.inf
        self.logbook = Logbook(scenario.vehicle_names, shape[0], Batteries(*batteries))

    @property
    def bs_rest(self) -> Floats:
        """(episodes, BS aircraft, 3): where each would stop if told to now."""
        return self._rest[:, : self._bs].copy()

    def look(
        self,
        slot: int,
        fires: Fires,
        positions: Floats,
        velocities: Floats,
        guards: Readiness,
        confirmed: Bools | None = None,
    ) -> View:
        """Sets `duties` and `receiver` for the slot, from the estimates.

        `confirmed` is the crew's word that a battery is changed. If it is given, no timer counts.
        """
        scenario, dispatcher, bs = self._scenario, self._dispatcher, self._bs
        time_s, posts, relieves = slot * scenario.slot_s, self._posts, self._relieves
        changed = self.logbook.note(time_s, guards.phases, guards.charge)
        flying = (guards.phases >= s.TAKEOFF) & (guards.phases <= s.HOLD) & (self.duties == s.FLY)
        able, posts[:, bs:] = flying | guards.launchable, dispatcher.posts
        self._rest = positions + scenario.simulated_lag_s * velocities
        self._returning = (guards.phases == s.RETURN) | (guards.phases == s.LAND)
        self._count_unrelieved(guards, flying)

        arrived = (guards.phases == s.MISSION) & self._have_arrived(fires, positions, guards)
        relieved = hand_over(posts, relieves, flying, able, arrived)
        free = able & ~relieved & (relieves == NONE)
        self._staff_bs(free[:, :bs], flying[:, :bs])
        dispatcher.posts = posts[:, bs:]
        dispatcher.assign(fires, positions[:, bs:], np.ascontiguousarray(free[:, bs:]))
        posts[:, bs:] = dispatcher.posts
        self._send_reliefs(slot, positions, guards)

        needed = (posts != NONE) | (relieves != NONE)
        self.duties = np.where(needed, s.FLY, s.REST)
        self.duties[changed if confirmed is None else confirmed & (guards.phases == s.SWAP)] = (
            s.FRESH
        )
        view = dispatcher.view(
            seated(scenario, positions, self.receiver),
            seated(scenario, velocities, self.receiver, moving=True),
        )
        on_station = (posts != NONE) & ((guards.phases == s.MISSION) | (guards.phases == s.READY))
        on_station[:, bs:] &= view.streaming
        self.logbook.mark("on_station_s", time_s, on_station & ~self._on_station)
        self.logbook.mark("relieved_s", time_s, relieved)
        self._on_station = on_station
        if slot < scenario.slots:
            self.logbook.abandoned = ~(flying | guards.reusable).any(axis=1)
        return view

    def orders(self, view: View, commands: Commands) -> tuple[Orders, Floats]:
        """The UEs' orders, with the reliefs' ways, and (episodes, BS aircraft, 3) goals."""
        bs, travelling, beside = self._bs, view, self._rest
        if (self._relieves != NONE).any():
            beside, bound = self._beside_holders(), self._relieves[:, bs:] != NONE
            posts = np.where(bound, self._posts_to_take(), view.posts)
            wishes, homes = np.ascontiguousarray(beside[:, bs:]), view.stations[0]
            entries = stations(self._shape, view.fires.layout, posts, wishes, homes, False)
            goals = np.where(bound[..., None], entries, view.stations)
            travelling = replace(view, posts=posts, stations=goals)
        orders = replace(self._levers.orders(travelling, commands), posts=view.posts)
        self._dispatcher.note(view, commands)
        goals = self.bs_rest
        if bs:
            goals[self._episodes[:, 0], self.receiver] = self._off_pads(orders.bs_goal)
            coming = self._relieves[:, :bs, None] != NONE
            goals = np.where(
                coming, self._bs_way(view, beside[:, :bs]) if coming.any() else 0, goals
            )
        self._give_way(view, goals, orders.ue_goals)
        self._step_in(view, orders.ue_goals)
        return orders, goals

    def _step_in(self, view: View, goals: Floats) -> None:
        """While others come and go nearby, a UE keeps so far inside its region that it can give way."""
        passing = self._returning | ((self.duties == s.FLY) & ~self._on_station)
        if not passing.any():
            return
        east, north, _ = (view.ues[:, :, None] - self._rest[:, None]).transpose(3, 0, 1, 2)
        near_m = NEAR_S * self._scenario.ues.speed_mps
        crowded = ((np.hypot(east, north) < near_m) & passing[:, None]).any(axis=2) & view.streaming
        middles = stations(
            self._shape, view.fires.layout, view.posts, goals, view.stations[0], False
        )
        offsets = (goals - middles)[..., :2]
        most_m = max(self._shape.half_depth_m - INSIDE * self._apart_m, 0.0)
        share = most_m / np.maximum(np.abs(offsets).max(axis=-1, keepdims=True), most_m + 1e-9)
        inside = moved_to(self._scenario.place, goals, middles[..., :2] + share * offsets)
        goals[crowded] = inside[crowded]

    def _give_way(self, view: View, bs_goals: Floats, ue_goals: Floats) -> None:
        scenario, bs = self._scenario, self._bs
        travelling = (self.duties == s.FLY) & ~self._on_station
        if travelling.any():
            zones, others = keep_out(scenario, view.fires), self._rest.copy()
            others[..., 2], others[~self._on_station] = self._apart_m, np.nan
            for kind, goals, speed_mps in (
                (slice(0, bs), bs_goals, scenario.bs.speed_mps),
                (slice(bs, None), ue_goals, scenario.ues.speed_mps),
            ):
                theirs = self._rest[:, kind].copy(), goals, travelling[:, kind].copy()
                give_way(*theirs, others, zones, speed_mps * scenario.slot_s)

    def warm_up(self, fires: Fires, starts: Floats, policy: Policy) -> None:
        """Compiles all that a slot may need, with a relief on its way. The roster is then of no use."""
        shape = self.duties.shape
        guards = (
            np.full(shape, s.MISSION),
            np.ones(shape),
            np.zeros(shape),
            *np.ones((2, *shape), bool),
        )
        view = self.look(0, fires, starts, 0 * starts, Readiness(*guards))
        self._relieves[:], self._on_station[:] = np.arange(shape[1]), False
        self._have_arrived(fires, starts, Readiness(*guards))
        self.orders(view, policy(view))

    def _count_unrelieved(self, guards: Readiness, flying: Bools) -> None:
        """A holder that leaves for its battery, or for good when no other could ever take its post."""
        left = (self._posts != NONE) & ~flying & (guards.phases > s.STANDBY)
        if not left.any():
            return
        low = guards.charge < guards.home_charge + self._rules.reserve + 0.01
        spare = guards.reusable & (self._posts == NONE)
        for kind in (slice(0, self._bs), slice(self._bs, None)):
            low[:, kind] |= ~guards.reusable[:, kind] & ~spare[:, kind].any(axis=1, keepdims=True)
        self.logbook.unrelieved += left & low

    def _posts_to_take(self) -> Ints:
        """(episodes, UEs), and NONE for one that relieves nobody."""
        posts = np.where(self._relieves != NONE, self._posts[self._episodes, self._relieves], NONE)
        return np.ascontiguousarray(posts[:, self._bs :])

    def _have_arrived(self, fires: Fires, positions: Floats, guards: Readiness) -> Bools:
        """Whether each relief could do from where it is what the holder does, or nearly so in time."""
        bound, bs, holders = self._relieves != NONE, self._bs, (self._episodes, self._relieves)
        if not bound.any():
            return bound
        east, north, up = (positions - positions[holders]).transpose(2, 0, 1)
        away_m, within_m = np.hypot(east, north), WITHIN * self._apart_m
        arrived = (away_m < within_m) & (up > -BELOW_M)
        # A UE makes for its region's centre line, which the holder may have left.
        arrived[:, bs:] = away_m[:, bs:] < within_m + self._scenario.region_depth_m / 2
        arrived[:, bs:] &= on_post(
            self._shape, fires.layout, self._posts_to_take(), positions[:, bs:]
        )
        # A ridge's shadow may keep either of them from the post, and then waiting gains nothing.
        usable = guards.charge - guards.home_charge - self._rules.reserve
        leaving = usable * self._endurance_s < 2 * self._scenario.slot_s
        return bound & (arrived | ((leaving | ~self._on_station)[holders] & (away_m < NEARLY_M)))

    def _staff_bs(self, free: Bools, flying: Bools) -> None:
        if self._bs:
            posts = self._posts[:, : self._bs]
            best = (4 * (posts != NONE) + 2 * flying + 1) * free
            self.receiver = np.where(free.any(axis=1), best.argmax(axis=1), self.receiver)
            posts[:] = np.where(free & (np.arange(self._bs) == self.receiver[:, None]), 0, NONE)

    def _send_reliefs(self, slot: int, positions: Floats, guards: Readiness) -> None:
        scenario, watch = self._scenario, self._watch
        remaining_s = (
            math.inf if watch.open_ended else float((scenario.slots - slot) * scenario.slot_s)
        )
        timing = Timing(self._endurance_s, watch.battery_change_s, watch.overlap_s, remaining_s)
        places = self._pads, above_ground(scenario.place, positions)
        for kind in ((0, self._bs), (self._bs, positions.shape[1])):
            send_reliefs(self._rules, timing, kind, *places, guards, self._posts, self._relieves)

    def _beside_holders(self) -> Floats:
        """For each relief, a spot to the right of the holder as seen from its pad, and as high."""
        holders = self._rest[self._episodes, self._relieves]
        east, north = (holders[..., :2] - self._pads).transpose(2, 0, 1)
        bearing = np.arctan2(north, east)
        right = BESIDE * self._apart_m * np.stack([np.sin(bearing), -np.cos(bearing)], axis=-1)
        return moved_to(self._scenario.place, holders, holders[..., :2] + right)

    def _bs_way(self, view: View, goals: Floats) -> Floats:
        """Where this slot's flight takes each BS aircraft, on its way to its goal."""
        if not (ways := self._bs_ways):
            return goals
        zones = keep_out(self._scenario, view.fires)
        return ways.hops(self.bs_rest, goals, zones, self._scenario.bs.speed_mps)

    def _off_pads(self, goals: Floats) -> Floats:
        """(episodes, 3) goals of the BS, moved aside from the pads to which others are returning."""
        for other in np.flatnonzero(self._returning.any(axis=0)):
            offsets = goals[:, :2] - self._pads[:, other] + (1e-6, 0.0)
            scale = OFF_PADS * self._apart_m / np.linalg.norm(offsets, axis=-1, keepdims=True)
            aside = (scale > 1) & self._returning[:, other, None]
            spots = np.where(aside, self._pads[:, other] + offsets * scale, goals[:, :2])
            goals = moved_to(self._scenario.place, goals, spots)
        return goals
