"""The ceiling: each slot's best secrecy over all places within reach of the starts, and all powers.

It ignores lag, obstacles and the need to fly from one slot's best places to the next one's, so no
policy can beat the true maximum. This finds that maximum by search, and so may fall a little short.
"""

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput
from uav_secure.missions.secrecy.eves import Eves
from uav_secure.missions.secrecy.link import channel_of
from uav_secure.missions.secrecy.policies.search import Secrecy, climb, likely_pairs, towards
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import JAMMER, unit_moves
from uav_secure.missions.secrecy.world.layout import Layout, draw_layout

LENGTHS_M = tuple(np.geomspace(25, 0.05, 20))
STARTS, FLEEING_STARTS, HEADINGS, THREATS = 4, 2, 6, 4
SLOTS_AT_ONCE = 100
AWAY = unit_moves(8)[1:, :2]


def require_ceiling(scenario: SecrecyScenario) -> None:
    """Refuses where what the search finds would be no ceiling."""
    unsure = scenario.hidden_eves or any(eve.within_m for eve in scenario.eves)
    if unsure or scenario.jammer.count != 1 or len(scenario.bobs) > 1:
        raise BadInput(
            "ceiling: needs one jammer, one Bob and Eves who are reported exactly; compare with "
            "planner instead"
        )
    climbs = any(uav.height_range_m for uav in scenario.uavs)
    rough = scenario.channel_model == "site" or scenario.place.terrain
    if climbs or rough or scenario.channel.differs_from_belief:
        raise BadInput(
            "ceiling: needs fixed heights and a smooth channel, with no site model, terrain, "
            "shadowing or fading; compare with planner instead"
        )


def ceiling(scenario: SecrecyScenario, draws: Draws) -> Floats:
    """(episodes, slots)."""
    require_ceiling(scenario)
    distinct = draws.episodes if scenario.random_layout else draws.episodes[:1]
    best = np.empty((len(distinct), scenario.slots))
    for row, episode in enumerate(distinct):
        layout = draw_layout(scenario, Draws.of(draws.seed, episode))
        for first in range(0, scenario.slots, SLOTS_AT_ONCE):
            slots = np.arange(first, min(first + SLOTS_AT_ONCE, scenario.slots))
            best[row, slots] = _best(scenario, layout, (slots + 1) * scenario.slot_s)
    return np.broadcast_to(best, (len(draws), scenario.slots))


def _best(scenario: SecrecyScenario, layout: Layout, times_s: Floats) -> Floats:
    """Of one episode, whose moments are searched side by side."""
    moments = [vars(layout.eves_at(time_s)) for time_s in times_s]
    eves = Eves(**{name: np.concatenate([m[name] for m in moments]) for name in moments[0]})
    bob = np.repeat(layout.bob, len(times_s), axis=0)
    secrecy, starts = Secrecy(scenario, channel_of(scenario), bob, eves), layout.starts[..., :2]
    reach_m = times_s[:, None] * [uav.speed_mps for uav in scenario.uavs]

    def judge(pairs: Floats) -> tuple[Floats, Floats]:
        pairs = towards(starts, np.clip(pairs, 0, scenario.extent_m), reach_m)
        return pairs, secrecy(pairs)

    likely = likely_pairs(bob, eves, THREATS)
    # A jammer that cannot be silenced may do best to flee.
    fleeing = np.repeat(likely[:1], len(AWAY), axis=0)
    fleeing[:, :, JAMMER] = starts[:, JAMMER] + AWAY[:, None] * reach_m[:, JAMMER, None]
    seeds = []
    for candidates, count in ((likely, STARTS), (fleeing, FLEEING_STARTS)):
        pairs, values = judge(candidates)
        best = np.argsort(-values, axis=0, kind="stable")[:count]
        seeds.append(np.take_along_axis(pairs, best[..., None, None], axis=0))
    return np.maximum(climb(judge, np.concatenate(seeds), LENGTHS_M, HEADINGS)[1], 0.0)
