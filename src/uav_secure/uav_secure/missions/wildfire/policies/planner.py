"""A receding-horizon planner. It knows the channel and the fires that burn, and no fire to come.

Each slot it judges every heading of the BS some slots ahead, with the UEs that will have arrived by
then at their best places, and flies the first step of the best. It expects the mean over fading,
where `greedy` keeps a margin.
"""

import numpy as np

from uav_secure.core.arrays import Floats, Ints, compiled
from uav_secure.missions.wildfire.baselines import Greedy, picked
from uav_secure.missions.wildfire.dispatch import View
from uav_secure.missions.wildfire.fires import NONE
from uav_secure.missions.wildfire.keys import CREW
from uav_secure.missions.wildfire.policies.forecast import expect_all, model_of
from uav_secure.missions.wildfire.regions import Shape, box
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.radio.units import linear
from uav_secure.sites.ground import height_at

# Tuned on seed 1. Slots ahead, and the weight of each beside the next slot's.
HORIZON = ((4, 2.0), (12, 2.0))
MARGIN, HEADROOM_WEIGHT, SWITCHING = 0.9, 0.05, 0.3


@compiled
def _extremes(
    shape: Shape, layout: Floats, posts: Ints, ues: Floats, reach_m: Floats, bs: Floats
) -> Floats:
    """(2, episodes, moves, UEs, 3): each UE's farthest and nearest place in its region and reach."""
    places = np.zeros((2, *bs.shape[:2], posts.shape[1], 3))
    for b in range(posts.shape[0]):
        for ue in range(posts.shape[1]):
            if posts[b, ue] == NONE:
                continue
            x, y, half_x, half_y, height_m = box(shape, layout, b, posts[b, ue])
            for axis, (middle, half) in enumerate(((x, half_x), (y, half_y))):
                low = max(middle - half, ues[b, ue, axis] - reach_m[b, ue])
                high = min(middle + half, ues[b, ue, axis] + reach_m[b, ue])
                for move in range(bs.shape[1]):
                    at = bs[b, move, axis]
                    places[0, b, move, ue, axis] = low if 2 * at > low + high else high
                    places[1, b, move, ue, axis] = min(max(at, low), high)
            for side, move in np.ndindex(2, bs.shape[1]):
                x, y = places[side, b, move, ue, 0], places[side, b, move, ue, 1]
                places[side, b, move, ue, 2] = height_m + height_at(shape.ground, x, y)
    return places


class Planner(Greedy):
    """As `Greedy`, with each move of the BS also judged some slots ahead."""

    def __init__(self, scenario: WildfireScenario) -> None:
        super().__init__(scenario)
        weights = {"margin": MARGIN, "headroom_weight": HEADROOM_WEIGHT}
        self.model = model_of(scenario, soft=True, switching=SWITCHING, **weights)
        self._later = model_of(scenario, soft=True, switching=0.0, **weights)

    def bs_move(self, view: View, places: Ints) -> tuple[Floats, Ints]:
        options = self.levers.bs_options(view)
        values, levels = self.judged(view, options, view.ues, places)
        if self.levers.bs_moves:
            values += sum(weight * self._ahead(view, slots) for slots, weight in HORIZON)
        move = values.argmax(axis=1)
        return picked(options, move), levels[np.arange(len(move)), move]

    def _ahead(self, view: View, slots: int) -> Floats:
        """(episodes, moves): the QoE if the BS holds each move, and the UEs even out their signals."""
        scenario, bs = self.scenario, self.levers.bs_options(view, slots)
        ues = np.where(view.streaming[..., None], view.ues, view.stations)
        travel_s = np.linalg.norm(ues - view.ues, axis=-1) / scenario.ues.speed_mps
        spare_s = slots * scenario.slot_s - travel_s
        posts = np.where(spare_s >= 0, view.posts, NONE)
        reach_m = spare_s * scenario.ues.region_speed_mps * self.levers.ues_move
        extremes = _extremes(Shape.of(scenario), view.fires.layout, posts, ues, reach_m, bs)
        powers_dbm = self.levers.levels_dbm[[0, -1], None, None, None]
        least, most = linear(view.channel.gain_db(extremes, bs[:, :, None]) + powers_dbm)
        sending = (posts != NONE)[:, None]
        if scenario.channel.access == "co_channel":
            weakest = np.where(sending, most, np.inf).min(axis=-1, keepdims=True)
            most = np.clip(weakest, least, most)
        received, moves = np.where(sending, most, 0.0), bs.shape[1]
        places, rungs = (np.repeat(x, moves, axis=0) for x in (posts // CREW, view.last_rungs))
        values, _ = expect_all(self._later, received.reshape(places.shape), places, rungs)
        return values.reshape(-1, moves)
