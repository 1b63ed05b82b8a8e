"""The scripted policies on terrain. They differ only in where they take the BS.

Every one flies just under the ceiling, moves each UE along its region to where its link is best, and
mutes those that a ridge hides. Their constants were tuned on generated terrains.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints
from uav_secure.missions.wildfire.baselines import picked
from uav_secure.missions.wildfire.dispatch import Commands, View
from uav_secure.missions.wildfire.fires import NONE
from uav_secure.missions.wildfire.keys import CREW
from uav_secure.missions.wildfire.levers import BS_DIRECTIONS, Levers
from uav_secure.missions.wildfire.policies.forecast import streaming_places
from uav_secure.missions.wildfire.policies.outlook import outlook_of, total_worth, worth_of
from uav_secure.missions.wildfire.policies.streams import Streams
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.ways import Ways

# Hover, and eight headings.
HEADINGS = BS_DIRECTIONS[:9]
# These break ties between links that carry the top rung or nothing: for each dB, and each metre off.
WORTH_PER_DB, WORTH_PER_M = 2e-3, 2e-4
# A slot's links are planned for the worse of where the vehicles are sent and this share of the way.
LAGGING = 0.6
HORIZON_S, PROMINENCE_WEIGHT, NEXT_SLOT_WEIGHT = 200.0, 0.3, 0.03


@dataclass(frozen=True)
class Crews:
    """Where the UEs are, and where they could be. Arrays lead with (episodes, UEs)."""

    places: Ints
    """The fire that each is sent to, or NONE."""
    spots: Floats
    """(..., spots, 3) along its region."""
    usable: Bools
    """(..., spots): whether it is sent, and in the control station's reach there."""
    aims: Floats
    """(..., 3): its best spot for the BS as that stands, or else where it is."""


class HillGreedy:
    """Takes the BS one slot along the heading that is best for the UEs where they are heading."""

    def __init__(self, scenario: WildfireScenario) -> None:
        self.scenario, self.levers, self._streams = scenario, Levers(scenario), Streams(scenario)
        self.bs_ways, self._ue_ways = Ways(scenario, bs=True), Ways(scenario, bs=False)

    def bs_goal(self, view: View, crews: Crews) -> Floats:
        """(episodes, 3): where the BS is to be at the slot's end."""
        hops = self.hops(view, self.headings(view))
        gains_db = self.gains_db(view, crews.aims, crews.places, hops)
        return picked(hops, self.value(view, gains_db, crews.places, WORTH_PER_DB).argmax(axis=1))

    def headings(self, view: View) -> Floats:
        """(episodes, HEADINGS, 3): a slot's flight along each, within the area."""
        goals = view.bs[:, None] + HEADINGS * self.scenario.bs.speed_mps * self.scenario.slot_s
        goals[..., :2] = goals[..., :2].clip(0, self.scenario.extent_m)
        return goals

    def hops(self, view: View, goals: Floats) -> Floats:
        """Where a slot's flight takes the BS towards each of (episodes, options, 3) goals."""
        zones = view.fires.zones(self.scenario.zone_m)
        return self.bs_ways.hops(view.bs[:, None], goals, zones, self.scenario.bs.speed_mps)

    def gains_db(self, view: View, ues: Floats, places: Ints, bs: Floats) -> Floats:
        """(episodes, UEs, options), for (episodes, options, 3) places of the BS."""
        # No profile is cut to a point that is NaN.
        ues = np.where(places[..., None] != NONE, ues, np.nan)
        return np.nan_to_num(view.channel.gain_db(ues[:, :, None], bs[:, None]), nan=-200.0)

    def value(self, view: View, gains_db: Floats, places: Ints, per_db: float = 0.0) -> Floats:
        """(episodes, options): the worth of those links for each fire that burns."""
        worths = worth_of(self.scenario, gains_db) + per_db * (gains_db + 100).clip(0)
        return self.per_fire(view, worths, places)

    def per_fire(self, view: View, worths: Floats, places: Ints) -> Floats:
        """(episodes, options), from (episodes, UEs, options) worths."""
        fires = np.maximum(view.fires.burning.sum(axis=1, keepdims=True), 1)
        return total_worth(worths, places, self.scenario.max_fires, self.scenario.crew) / fires

    def crews(self, view: View) -> Crews:
        """Each UE's choices, and the best of them."""
        sent = view.posts != NONE
        here = self._ue_ways.cruising(np.where(view.streaming[..., None], view.ues, view.stations))
        spots = here[:, :, None]
        if self.levers.ues_move:
            spots = np.concatenate(
                [spots, self._ue_ways.spots(view.fires, view.posts, view.ues)], 2
            )
        usable = sent[..., None] & self._ue_ways.in_reach(spots)
        gains_db = view.channel.gain_db(
            np.where(usable[..., None], spots, np.nan), view.bs[:, None, None]
        )
        away_m = np.linalg.norm(spots[..., :2] - here[:, :, None, :2], axis=-1)
        scores = worth_of(self.scenario, gains_db) + WORTH_PER_DB * gains_db - WORTH_PER_M * away_m
        aims = picked(spots, np.where(usable, scores, -np.inf).argmax(axis=-1))
        return Crews(np.where(usable.any(axis=-1), view.posts // CREW, NONE), spots, usable, aims)

    def __call__(self, view: View) -> Commands:
        crews = self.crews(view)
        return self.commands(view, crews, self.bs_goal(view, crews))

    def commands(self, view: View, crews: Crews, bs_goal: Floats) -> Commands:
        """The UEs' moves, powers and rungs that go with that move of the BS."""
        scenario = self.scenario
        zones, speed_mps = view.fires.zones(scenario.zone_m), scenario.ues.region_speed_mps
        aims = np.where(view.streaming[..., None], crews.aims, view.ues)
        ues = self._ue_ways.hops(view.ues, aims, zones, speed_mps)
        moves = Commands(bs_goal, ues, np.zeros(view.posts.shape), view.last_rungs)
        orders, places = self.levers.orders(view, moves), streaming_places(view)
        ends = (orders.ue_goals, orders.bs_goal)
        lagging = (
            now + LAGGING * (end - now) for now, end in zip((view.ues, view.bs), ends, strict=True)
        )
        gains_db = [
            self.gains_db(view, ues, places, bs[:, None])[..., 0] for ues, bs in (ends, lagging)
        ]
        powers_dbm, rungs = self._streams(view, np.minimum(*gains_db))
        return replace(moves, powers_dbm=powers_dbm, rungs=rungs)


class Options:
    """The BS's choices in one slot: the headings, and then the perches of the nine blocks round it.

    Arrays are (episodes, options) unless they say otherwise.
    """

    def __init__(self, policy: HillGreedy, view: View, crews: Crews) -> None:
        outlook = self.outlook = outlook_of(policy.scenario)
        self.perch = outlook.neighbours[outlook.block_of(view.bs)]
        """(episodes, 9): the numbers of those perches."""
        perches = outlook.perches[self.perch]
        self.hops = policy.hops(view, np.concatenate([policy.headings(view), perches], axis=1))
        """(episodes, options, 3): where this slot ends."""
        self.travel_s = outlook.travel_s(view.bs[:, None], perches)
        """(episodes, 9), to the perches."""
        self.open = outlook.open_perches(view.fires.zones(policy.scenario.zone_m))
        """(episodes, all perches)."""
        self.worths = outlook.worths(crews.spots, crews.usable)
        """(episodes, UEs, all perches)."""
        self.gains_db = policy.gains_db(view, crews.aims, crews.places, self.hops)
        """(episodes, UEs, options), to the UEs' aims."""
        self.staying = policy.value(view, self.gains_db, crews.places)
        """For the UEs that are sent, if the BS stays where this slot ends."""
        self.at_once = policy.value(view, self.gains_db, streaming_places(view))
        """For those that stream now."""
        self.field = policy.per_fire(view, self.worths, crews.places)
        """(episodes, all perches): the value of each, with every UE at its best spot for it."""

    def near(self, by_perch: Floats) -> Floats:
        """(episodes, 9), from (episodes, all perches)."""
        return by_perch[np.arange(len(by_perch))[:, None], self.perch]

    def ahead(self, field: Floats, staying: Floats, horizon_s: float) -> Floats:
        """The mean value from now on: of staying after a heading, or of the best route by a perch."""
        routes = self.near(self.outlook.routes(field, self.open, horizon_s))
        # Its own block's perch counts only as a place to stay, or the BS would never set out from it.
        routes = np.where(
            self.perch == self.perch[:, :1], np.minimum(routes, self.near(field)), routes
        )
        kept = np.exp(-self.travel_s / horizon_s)
        on_the_way = (staying[:, len(HEADINGS) :] + self.near(field)) / 2
        by_perch = (1 - kept) * on_the_way + kept * routes
        return np.concatenate([staying[:, : len(HEADINGS)], by_perch], axis=1)

    def prominence(self) -> Floats:
        """That of the block in which each option's slot ends."""
        return self.outlook.prominence[self.outlook.block_of(self.hops)]

    @cached_property
    def planned(self) -> Floats:
        """What `planner` takes each option to be worth."""
        field = self.field + PROMINENCE_WEIGHT * self.outlook.prominence
        staying = self.staying + PROMINENCE_WEIGHT * self.prominence()[:, :1]
        return self.ahead(field, staying, HORIZON_S) + NEXT_SLOT_WEIGHT * self.at_once


class HillPlanner(HillGreedy):
    """Takes the BS along the best route over the perches, unless a place within a slot is better."""

    def bs_goal(self, view: View, crews: Crews) -> Floats:
        options = Options(self, view, crews)
        return picked(options.hops, options.planned.argmax(axis=1))
