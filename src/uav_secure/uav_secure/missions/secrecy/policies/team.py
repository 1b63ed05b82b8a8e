"""A policy for any team on any channel: one network for Alice, and one that all the jammers share.

Each UAV has a goal, to which its pilot flies it. Every few slots Alice and one jammer each choose
between that goal and some other places, from the secrecy that the belief expects along the way there.
Powers change nothing in later slots, so they are not learned: each is the forecast's best.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from uav_secure.core.arrays import Floats, Ints
from uav_secure.learning.network import Chooser, Head, Network
from uav_secure.learning.policy_file import Contract
from uav_secure.missions.secrecy.belief import View
from uav_secure.missions.secrecy.policies.forecast import SPOTS, Forecast, Trial
from uav_secure.missions.secrecy.policies.goals import (
    KEEP,
    OPTIONS,
    STOP,
    Flights,
    along_the_way,
    candidates,
    crowded,
)
from uav_secure.missions.secrecy.policies.lookahead import (
    later,
    once_each,
    side_by_side,
    stations_of,
)
from uav_secure.missions.secrecy.policies.pilot import Pilot
from uav_secure.missions.secrecy.policies.radio_map import RadioMap
from uav_secure.missions.secrecy.policies.tracking import Tracker
from uav_secure.missions.secrecy.policies.zones import Zones
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import ALICE, JAMMER, Commands, resting_places

VERSION = 2
FEATURES = (
    *("gain", "fine_gain", "shortfall", "first_gain", "middle_gain", "last_gain"),
    *("is_keep", "is_stop", "log_shift", "log_flight", "more_flight", "partner_moves"),
    *("bob_log_range", "secrecy", "has_hidden", "has_walkers", "is_traced", "log_jammers"),
)
# A choice is made after about this much flight, or this time if that is sooner.
CHOOSE_M, CHOOSE_S = 6.0, 6.0
# Tracing rays to hidden Eves costs more, so the choices are this many times fewer.
TRACED_HIDDEN_TIMES, TRACED_SPOTS = 10 / 3, 48
# Among buildings an Eve between two spots may hear far better than either.
TRACED_CAUTION = 3
# A flight is judged at the next choice, after this much of it, and at its end. By the last two
# moments, the Eves have walked for as long as those lengths of flight take.
MIDDLE_M, WALKED_M = 20.0, (16.0, 24.0)
WEIGHTS = (0.2, 0.2, 0.6)
# What lies this far in the future counts for 1/e.
HORIZON_S = 150.0
# With nobody reported a good place stays good, so the way to it counts for only this share as much.
UNREPORTED_SHARE = 0.1
CROWDED_BITS = 3.0
# Among buildings the networks' small errors add up over a flight. So there, except in training, the
# option with the best forecast replaces a choice that falls short of it by more than this.
TRACED_SLACK_BITS = 0.01


def contract(scenario: SecrecyScenario) -> Contract:
    """The same for any number of jammers, Eves, Bobs and power levels."""
    goal = (Head("goal", OPTIONS),)
    networks = tuple(Network(role, FEATURES, goal, True) for role in ("alice", "jammer"))
    return Contract(scenario.mission, VERSION, networks, {"observation": "team"})


def scaled(gain: Floats) -> Floats:
    """A gain in bit/s/Hz on a scale that tells both hundredths and whole bits apart."""
    return np.arcsinh(30 * gain) / 2


@dataclass(frozen=True)
class Choice:
    """The flights that each UAV had before it, and those that were taken."""

    flights: list[Flights]
    jammer: int
    """The one whose turn it was. The others had one option."""
    taken: Ints
    """(UAVs, episodes)."""
    partners: Ints
    """(options, episodes): the jammer's option that goes best with each of Alice's."""

    @property
    def goals(self) -> Floats:
        """(episodes, UAVs, 3)."""
        pairs = zip(self.flights, self.taken, strict=True)
        return np.stack([each.taken(option[None]).goals[0] for each, option in pairs], axis=1)


class TeamLearned:
    """Alice chooses as if the jammer would then do its best, and the jammer knows her choice."""

    def __init__(self, scenario: SecrecyScenario, choose: Chooser) -> None:
        self.scenario, self._choose = scenario, choose
        self.pilots = [Pilot(scenario, uav.envelope) for uav in scenario.uavs]
        self._step_m = scenario.slot_s * min(uav.speed_mps for uav in scenario.uavs)
        period = min(self.slots_for(CHOOSE_M), CHOOSE_S / scenario.slot_s)
        if scenario.hidden_eves and scenario.channel_model == "site":
            period *= TRACED_HIDDEN_TIMES
        self.period = max(1, round(period / math.sqrt(max(scenario.jammer.count, 1))))
        """The slots from one choice to the next."""
        self.goals, self._due, self._turn = np.empty(0), 0, 0
        self._radio_map = RadioMap(scenario, TRACED_SPOTS)

    def slots_for(self, flight_m: float) -> int:
        """How long a flight of that length takes the slowest UAV."""
        return max(1, round(flight_m / self._step_m))

    def outlook(
        self,
        moments: Sequence[tuple[float, View]],
        flights: Sequence[Flights],
        jammer: int,
        forecast: Callable[[View], Forecast],
    ) -> Floats:
        """(moments, Alice's options, the jammer's, episodes): the secrecy along the way.

        A moment is the slots that have been flown, and the scene then. Each is a mean over the Bobs.
        """
        scenario, bobs = self.scenario, moments[0][1].bobs.swapaxes(0, 1)
        views = [replace(view, bob=bob) for _, view in moments for bob in bobs]
        zones, places = Zones(scenario, moments[0][1]), []
        for pilot, each in zip(self.pilots, flights, strict=True):
            on_the_way = np.stack([each.after(slots) for slots, _ in moments], axis=1)
            on_the_way = pilot.within_limits(zones.outside(on_the_way)).repeat(len(bobs), axis=1)
            places.append(on_the_way.reshape(len(each.goals), -1, 3))
        levels_apart = 1 if scenario.hidden_eves else None
        margins = along_the_way(forecast(side_by_side(views)), places, jammer, levels_apart)
        margins = margins.reshape(*margins.shape[:2], len(moments), len(bobs), -1)
        by_bob = np.moveaxis(margins, 3, 0)
        return np.moveaxis(sum(by_bob[1:], by_bob[0]) / len(bobs), 2, 0)

    def worth(
        self,
        view: View,
        outlook: Floats,
        weights: Sequence[float],
        flights: Sequence[Flights],
        jammer: int,
    ) -> Floats:
        """(Alice's options, the jammer's, episodes). The end counts for less the later it comes."""
        scenario, alice, its = self.scenario, flights[ALICE], flights[jammer]
        slots = np.maximum(alice.slots[:, None], its.slots) if jammer else alice.slots[:, None]
        late, end = -np.expm1(-slots * scenario.slot_s / HORIZON_S), outlook[-1]
        way = sum(
            weight * (margins - end) for weight, margins in zip(weights, outlook, strict=True)
        )
        way += weights[-1] * late * np.minimum(outlook[-2] - end, 0)
        total = end + way * np.where(view.eves.present.any(axis=1), 1.0, UNREPORTED_SHARE)
        for uav, other in enumerate(flights[JAMMER:], JAMMER):
            total -= CROWDED_BITS * crowded(scenario, alice.goals[:, None], other.goals)
            if uav != jammer:
                total -= CROWDED_BITS * crowded(scenario, its.goals, other.goals)
        return total

    def _forecast(self, view: View) -> Forecast:
        # Hunters find the gaps between spots, so there must be more.
        hunted = self.scenario.hidden_eves and self.scenario.hidden_eves.hunt_mps
        spots, caution = SPOTS * (4 if hunted else 1), TRACED_CAUTION if view.channel.map_db else 1
        return Forecast(self.scenario, view, spots, self._radio_map, caution)

    def choice(self, view: View, goals: Floats, slack_bits: float = math.inf) -> Choice:
        """What Alice and the jammer whose turn it is choose, given the (episodes, UAVs, 3) goals.

        No choice is worth `slack_bits` less than the best, by the forecast.
        """
        scenario, count, episodes = self.scenario, self.scenario.jammer.count, np.arange(len(goals))
        jammer, flights = JAMMER + self._turn % count if count else ALICE, []
        ends = np.stack([goals, resting_places(scenario, view)]).transpose(2, 0, 1, 3)
        for uav, (pilot, own) in enumerate(zip(self.pilots, ends, strict=True)):
            options = own[:STOP]
            if uav in (ALICE, jammer):
                turn = self._turn // count if uav else self._turn
                options = candidates(scenario, view, pilot, uav, own, turn)
            slots = pilot.flight_s(own[STOP], options) / scenario.slot_s
            flights.append(Flights(own[STOP], options, slots))
        flown = self.period, max(self.period, self.slots_for(MIDDLE_M)), math.inf
        walked = self.period, *(max(self.period, self.slots_for(m)) for m in WALKED_M)
        times = list(zip(flown, walked, strict=True))
        distinct = list(dict.fromkeys(times))  # With a long period, the first two are one.
        moments = [(f, later(scenario, view, w)) for f, w in distinct]
        outlook = self.outlook(moments, flights, jammer, self._forecast)
        outlook = outlook[[distinct.index(time) for time in times]]
        worth = self.worth(view, outlook, WEIGHTS, flights, jammer)
        values = np.concatenate([worth[None], outlook])

        def chosen(role: str, features: Floats, worths: Floats) -> Ints:
            option = self._choose(role, features)[:, 0]
            short = worths[option, episodes] < worths.max(axis=0) - slack_bits
            return np.where(short, worths.argmax(axis=0), option)

        taken, partners = np.zeros((len(flights), len(goals)), int), worth.argmax(axis=1)
        hers = np.take_along_axis(values, partners[None, :, None], axis=2)[:, :, 0]
        features = self._features(view, flights[ALICE], hers, partners != partners[KEEP])
        taken[ALICE] = chosen("alice", features, hers[0])
        if jammer:
            its = np.moveaxis(values[:, taken[ALICE], :, episodes], 0, -1)
            features = self._features(view, flights[jammer], its, taken[ALICE] != KEEP)
            taken[jammer] = chosen("jammer", features, its[0])
        return Choice(flights, jammer, taken, partners)

    def _features(self, view: View, flights: Flights, values: Floats, partner: Floats) -> Floats:
        """(episodes, options, features), from each option's worth and its secrecy at the moments."""
        scenario, option = self.scenario, np.arange(OPTIONS)[:, None]
        gains, flight_s = values - values[:, KEEP, None], flights.slots * scenario.slot_s
        features = [
            scaled(gains[0]),
            np.tanh(300 * gains[0]),
            scaled(gains[0] - gains[0].max(axis=0)),
            *scaled(gains[1:]),
            option == KEEP,
            option == STOP,
            np.log1p(np.linalg.norm(flights.goals - flights.goals[KEEP], axis=-1)) / 2,
            np.log1p(flights.slots / self.period) / 2,
            np.arcsinh((flight_s - flight_s[KEEP]) / 10),
            partner,
            np.log((np.linalg.norm((flights.goals - view.bob)[..., :2], axis=-1) + 3) / 30),
            values[0, KEEP].clip(0, 20) / 8,
            scenario.hidden_eves is not None,
            (view.eves.velocities.any(axis=-1) & view.eves.present).any(axis=1),
            view.channel.map_db is not None,
            np.log1p(scenario.jammer.count) - 1,
        ]
        table = np.empty((len(view.bob), OPTIONS, len(features)), np.float32)
        for index, feature in enumerate(features):
            table.T[index] = feature
        return table

    def begin(self, view: View) -> None:
        """Forgets any earlier flight, and sets out for the baselines' stations."""
        rest = resting_places(self.scenario, view)
        self.goals = stations_of(self.scenario, self.pilots, view, rest)
        self._due, self._turn = view.slot, 0
        self.tracked = Tracker(self.scenario, view)

    def adopt(self, goals: Floats, slot: int) -> None:
        """Flies to these (episodes, UAVs, 3) goals from that slot until the next choice."""
        self.goals, self._due, self._turn = goals, slot + self.period, self._turn + 1

    def velocities(self, view: View) -> Floats:
        """(episodes, UAVs, 3): towards the goals, round the people and over or round the buildings."""
        scenario, zones = self.scenario, Zones(self.scenario, view)
        rest, goals = resting_places(scenario, view), zones.outside(self.goals.swapaxes(0, 1))
        waypoints = np.ascontiguousarray(zones.detours(rest, goals.swapaxes(0, 1)).swapaxes(0, 1))
        legs = zip(self.pilots, rest.swapaxes(0, 1), waypoints, strict=True)
        velocities = np.stack([pilot.heading_for(at, to) for pilot, at, to in legs])
        if scenario.in_field:  # A step into a zone slides along its edge.
            places = rest.swapaxes(0, 1)
            velocities = (
                zones.outside(places + velocities * scenario.slot_s) - places
            ) / scenario.slot_s
        return np.ascontiguousarray(velocities.swapaxes(0, 1))

    def _powers_dbm(self, view: View, velocities: Floats) -> tuple[Floats]:
        """The best for where the lag will have left the UAVs when the slot is scored."""
        scenario, lag_s = self.scenario, self.scenario.simulated_lag_s
        fading = math.exp(-scenario.slot_s / lag_s) if lag_s else 0.0
        final = velocities + (view.velocities - velocities) * fading
        ends = resting_places(scenario, view) + velocities * scenario.slot_s - lag_s * final
        places = list(ends.swapaxes(0, 1)[:, None])
        trial = Trial(self._forecast(later(scenario, view, 1)), places, 0)
        trial.tune()
        return (trial.powers_dbm,)

    def __call__(self, view: View) -> Commands:
        if view.slot == 0 or len(self.goals) != len(view.bob):
            self.begin(view)
        view = self.tracked(view)
        if view.slot >= self._due:
            slack_bits = TRACED_SLACK_BITS if view.channel.map_db else math.inf
            (goals,) = once_each(
                lambda v, g: (self.choice(v, g, slack_bits).goals,), view, self.goals
            )
            self.adopt(goals, view.slot)
        return self.commands(view)

    def commands(self, view: View) -> Commands:
        """Those of a slot in which the goals stay as they are."""
        velocities = self.velocities(view)
        if self.scenario.hidden_eves and not view.channel.map_db:
            return Commands(velocities, *once_each(self._powers_dbm, view, velocities))
        return Commands(velocities, *self._powers_dbm(view, velocities))
