"""The places that a UAV might fly to next, and the secrecy along the way to each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints
from uav_secure.missions.secrecy.belief import View
from uav_secure.missions.secrecy.places import offsets_m
from uav_secure.missions.secrecy.policies.forecast import Forecast, Trial
from uav_secure.missions.secrecy.policies.pilot import UP, Pilot
from uav_secure.missions.secrecy.policies.search import GOLDEN_TURN
from uav_secure.missions.secrecy.policies.zones import Zones
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import ALICE, JAMMER
from uav_secure.sites.ground import ground_of, heights_at

# The first option keeps the goal, and the second stops where the UAV is. Then come places that are
# near the goal, and last some that may be far from it.
KEEP, STOP, NEAR, FAR = 0, 1, 6, 4
OPTIONS = 2 + NEAR + FAR
# Each choice takes the next of these lengths, at other bearings, so that a flight tries many places.
STRIDES_M = ((1.0, 4.0, 2.0, 7.0, 0.5), (3.0, 12.0, 6.0, 25.0, 1.5))
ROUND_BOB_M = ((4.0, 9.0, 0.0, 14.0, 22.0), (50.0, 25.0, 90.0, 180.0))
BEYOND_EVE_M = (0.0, 8.0, 25.0)
RISES_M = (0.0, 0.0, 8.0, 0.0, 20.0, 3.0, 0.0)
# Secrecy below zero scores nothing, yet shows the way out.
BELOW_ZERO = 0.1


def _level(range_m: Floats | float, turns: Floats) -> Floats:
    return np.column_stack([offsets_m(range_m, turns), 0 * turns])[:, None]


def _next(values: Sequence[float], turn: int, count: int) -> Floats:
    return np.take(values, turn + np.arange(count), mode="wrap")


def candidates(
    scenario: SecrecyScenario, view: View, pilot: Pilot, uav: int, ends: Floats, turn: int
) -> Floats:
    """(OPTIONS, episodes, 3) places that the UAV may fly to.

    Args:
        scenario: Gives the ground and the zones round people.
        view: The belief.
        pilot: The UAV's.
        uav: Its index.
        ends: (2, episodes, 3): its goal, and its place.
        turn: How many choices it has made.
    """
    role, goal, eves = min(uav, JAMMER), ends[KEEP], view.eves
    zones, bearing, ground = Zones(scenario, view), turn * GOLDEN_TURN, ground_of(scenario.place)
    strides_m, climbs = (
        np.resize(_next(STRIDES_M[role], turn, 2), NEAR),
        pilot.high[2] > pilot.low[2],
    )
    level = NEAR - 2 * climbs
    steps = _level(strides_m[:level], bearing + np.arange(level) / level)
    if climbs:
        steps = np.concatenate([steps, [[strides_m[0] * UP], [-strides_m[1] * UP]]])
    near = zones.outside(goal + steps)
    near += (heights_at(ground, near) - heights_at(ground, goal))[..., None] * UP

    far = view.bob + _level(_next(ROUND_BOB_M[role], turn, FAR), bearing + np.arange(FAR) / FAR)
    if role == JAMMER and eves.present.any():
        offsets = (eves.positions - view.bob[:, None]) * (1, 1, 0) + 1e-6
        range_m = np.linalg.norm(offsets, axis=-1)
        threats = np.where(eves.present, range_m * 10 ** (-eves.gain_db / 20), np.inf)
        # The two worst are always tried, and the others in turn.
        ranks = np.array([0, 1, 2 + turn % 3])[:, None] % eves.present.sum(axis=1).clip(1)
        episodes = np.arange(len(goal))
        which = episodes, threats.argsort(axis=1, kind="stable")[episodes, ranks]
        beyond = (offsets / range_m[..., None])[which] * _next(BEYOND_EVE_M, turn, 3)[:, None, None]
        far[:3] = np.where(eves.present[which][..., None], eves.positions[which] + beyond, far[:3])
    far = zones.outside(far) * (1, 1, 0)  # A station is by someone who stands on the ground.
    far = zones.outside(pilot.stations(far.reshape(-1, 3)).reshape(far.shape))
    far += _next(RISES_M, turn, FAR)[:, None, None] * UP

    places = np.concatenate([zones.outside(ends), near, far])
    places = pilot.after(goal, (places - goal) / scenario.slot_s)[0]
    return np.where(zones.hold(places)[..., None], goal, places)


@dataclass(frozen=True)
class Flights:
    """One UAV's straight flights from its (episodes, 3) place to (options, episodes, 3) goals."""

    place: Floats
    goals: Floats
    slots: Floats
    """(options, episodes): how long each takes."""

    def after(self, slots: float) -> Floats:
        """(options, episodes, 3): where it would be."""
        share = np.minimum(slots / np.maximum(self.slots, 1e-9), 1.0)[..., None]
        return self.place + share * (self.goals - self.place)

    def taken(self, options: Ints) -> "Flights":
        """Those of the (some, episodes) options."""
        index = options, np.arange(len(self.place))
        return replace(self, goals=self.goals[index], slots=self.slots[index])


def along_the_way(
    forecast: Forecast,
    places: Sequence[Floats],
    jammer: int,
    levels_apart: int | None,
) -> Floats:
    """(Alice's options, the jammer's, rows): secrecy at each UAV's (options, rows, 3) places.

    All but Alice and that jammer have one option. The powers are the best for each pair.
    """
    trial = Trial(forecast, places, KEEP)
    alone = len(places) == JAMMER
    margins = trial.margins(ALICE)[:, None] if alone else trial.pairs(jammer, levels_apart)
    return np.maximum(margins, BELOW_ZERO * margins)


def crowded(scenario: SecrecyScenario, one: Floats, other: Floats) -> Bools:
    """Whether the guard would keep two UAVs from (..., 3) places at once."""
    offsets = (one - other) * (1, 1, not scenario.in_field)
    return np.linalg.norm(offsets, axis=-1) < scenario.kept.apart_m
