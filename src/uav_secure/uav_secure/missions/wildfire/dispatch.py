"""The base station's scripted part: which UE goes to which fire, and what its policy is shown."""

import math
from dataclasses import dataclass

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints, compiled
from uav_secure.missions.wildfire.fires import NONE, Fires
from uav_secure.missions.wildfire.keys import CREW
from uav_secure.missions.wildfire.link import channel_on
from uav_secure.missions.wildfire.regions import Shape, entry, on_post, spreads, stations
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.ways import Ways
from uav_secure.radio.channel import ChannelModel
from uav_secure.sites.ground import on_ground


@dataclass(frozen=True)
class View:
    """The belief: all that a policy knows as a slot begins. Episodes lead every array."""

    bs: Floats
    """(episodes, 3) in `map`: where it would stop if told to now. `ues` are (episodes, UEs, 3)."""
    ues: Floats
    fires: Fires
    posts: Ints
    """Each UE's `4 * place + region`, or NONE."""
    streaming: Bools
    """The UEs that are in their regions, and so must stream in this slot."""
    stations: Floats
    """Where each UE goes unless the policy moves it."""
    last_powers_dbm: Floats
    """NaN for a UE that did not stream in the slot before."""
    last_rungs: Ints
    """For each place; NONE if its fire was not streamed in the slot before."""
    channel: ChannelModel
    """What the BS takes the mean channel to be."""


@dataclass(frozen=True)
class Commands:
    """What a policy asks for one slot. Positions are in `map`, in metres."""

    bs_goal: Floats
    """(episodes, 3)."""
    ue_goals: Floats
    """(episodes, UEs, 3). Heeded for streaming UEs, within their regions."""
    powers_dbm: Floats
    """(episodes, UEs)."""
    rungs: Ints
    """(episodes, places), each an index into the ladder."""


def pad_ring(scenario: WildfireScenario) -> Floats:
    """(UEs, 3) in `map`: where idle UEs wait, low over a ring of pads round the base."""
    ring = scenario.wished_pads[scenario.bs_count :]
    heights_m = np.full(len(ring), scenario.safe_floor_m + 0.5)
    return on_ground(scenario.place, np.column_stack([ring, heights_m]))


@compiled
def _assign(
    shape: Shape, ids: Ints, was: Ints, layout: Floats, ues: Floats, available: Bools, posts: Ints
) -> None:
    """Frees the UEs of fires that are out, then staffs the oldest fire first, nearest pair first."""
    places, count = ids.shape[1], posts.shape[1]
    taken = np.empty(places * CREW, np.bool_)
    for b in range(len(ids)):
        taken[:] = False
        for ue in range(count):
            post = posts[b, ue]
            if post != NONE and (
                ids[b, post // CREW] != was[b, post // CREW] or not available[b, ue]
            ):
                posts[b, ue] = NONE
            elif post != NONE:
                taken[post] = True
        while True:
            oldest = NONE
            for post in range(places * CREW):
                vacant = ids[b, post // CREW] != NONE and not taken[post]
                vacant &= post % CREW < shape.crew
                if vacant and (oldest == NONE or ids[b, post // CREW] < ids[b, oldest]):
                    oldest = post // CREW
            if oldest == NONE:
                break
            least, best_ue, best_post = np.inf, NONE, NONE
            for post in range(oldest * CREW, oldest * CREW + shape.crew):
                if best_ue != NONE and spreads(layout, b, oldest):
                    break  # Its regions are staffed in order, the head first.
                for ue in range(0 if taken[post] else count):
                    if posts[b, ue] == NONE and available[b, ue]:
                        x, y, _ = entry(shape, layout, b, post, ues[b, ue, 0], ues[b, ue, 1])
                        # In whole tens of metres, so that a flight's small errors choose alike.
                        cost = np.rint(math.hypot(x - ues[b, ue, 0], y - ues[b, ue, 1]) / 10)
                        if cost < least:
                            least, best_ue, best_post = cost, ue, post
            if best_ue == NONE:
                break
            posts[b, best_ue], taken[best_post] = best_post, True


@compiled
def _watched(posts: Ints, streaming: Bools, places: int) -> Bools:
    """(episodes, places): the fires that any UE streams."""
    watched = np.zeros((len(posts), places), np.bool_)
    for b in range(len(posts)):
        for ue in range(posts.shape[1]):
            watched[b, posts[b, ue] // CREW] |= streaming[b, ue]
    return watched


class Dispatcher:
    """Starts with the first slot's fires staffed: `starts` are the BS's and the UEs' positions."""

    def __init__(self, scenario: WildfireScenario, fires: Fires) -> None:
        self._scenario, self._shape, self._homes = scenario, Shape.of(scenario), pad_ring(scenario)
        size = len(fires.ids), scenario.ue_count
        self._fires, self.posts = fires, np.full(size, NONE)
        self._last_powers_dbm = np.full(size, np.nan)
        self._last_rungs = np.full(fires.ids.shape, NONE)
        self.believed_channel = channel_on(scenario.place, scenario.channel.as_briefed())
        self._everyone = np.ones(size, bool)
        homes = np.tile(self._homes, (size[0], 1, 1))
        self.assign(fires, homes)
        bs = on_ground(
            scenario.place, np.tile((*scenario.base, scenario.bs.height_m), (size[0], 1, 1))
        )
        ues = self.stations(homes, centres=True)
        if scenario.place.terrain:  # None starts in the control station's shadow.
            ways, zones = Ways(scenario, bs=False), fires.zones(scenario.zone_m)
            ues = ways.brought_in(ways.entries(fires, self.posts, homes, ues), zones)
            if scenario.scheme != "resolution":
                bs = Ways(scenario, bs=True).brought_in(bs, zones)
        self.starts = np.concatenate([bs, ues], axis=1)

    def assign(self, fires: Fires, ues: Floats, available: Bools | None = None) -> None:
        self.posts, was = self.posts.copy(), self._fires.ids
        available = self._everyone if available is None else available
        _assign(self._shape, fires.ids, was, fires.layout, ues, available, self.posts)
        self._fires, self._last_rungs = fires, np.where(fires.ids == was, self._last_rungs, NONE)

    def stations(self, ues: Floats, centres: bool) -> Floats:
        return stations(self._shape, self._fires.layout, self.posts, ues, self._homes, centres)

    def view(self, positions: Floats, velocities: Floats) -> View:
        """From (episodes, 1 + UEs, 3) arrays, after `assign`."""
        rest = positions + self._scenario.simulated_lag_s * velocities
        ues = np.ascontiguousarray(rest[:, 1:])
        streaming = on_post(self._shape, self._fires.layout, self.posts, positions[:, 1:])
        goals = self.stations(ues, centres=self._scenario.scheme != "bs_and_ues")
        memory = self._last_powers_dbm, self._last_rungs, self.believed_channel
        return View(rest[:, 0].copy(), ues, self._fires, self.posts, streaming, goals, *memory)

    def note(self, view: View, commands: Commands) -> None:
        self._last_powers_dbm = np.where(view.streaming, commands.powers_dbm, np.nan)
        watched = _watched(view.posts, view.streaming, self._scenario.max_fires)
        self._last_rungs = np.where(watched, commands.rungs, NONE)
