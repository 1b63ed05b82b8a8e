"""The learned policy on terrain: one network that scores each of the BS's choices alike.

Its features are means over fires and UEs, so one file serves any number of either, on any site.
"""

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.learning.network import Chooser, Head, Network
from uav_secure.learning.policy_file import Contract
from uav_secure.missions.wildfire.baselines import picked
from uav_secure.missions.wildfire.dispatch import View
from uav_secure.missions.wildfire.fires import NONE
from uav_secure.missions.wildfire.policies.forecast import streaming_places
from uav_secure.missions.wildfire.policies.hills import HEADINGS, Crews, HillGreedy, Options
from uav_secure.missions.wildfire.policies.outlook import STEPS
from uav_secure.missions.wildfire.scenario import WildfireScenario

VERSION = 101
SOON_S, LATE_S = 60.0, 600.0
# Each of these is given as its shortfall from the best choice's, on a fine scale and a coarse one.
_VALUES = ("planned", "soon", "soon_streaming", "late", "staying", "at_once", "cautious", "hopeful")
FEATURES = (
    *(f"{name}.{scale}" for scale in ("fine", "coarse") for name in _VALUES),
    "hovers",
    "by_perch",
    "length",
    "climb",
    "travel",
    "prominence_change",
    "perch_gain",
    "best_planned",
    "best_perch",
    "staying",
    "at_once",
    "prominence",
    "streaming_share",
    "room_for_fires",
)
# The cautious and the hopeful value take every link to be this much worse or better.
DOUBT_DB = 15.0


def contract(scenario: WildfireScenario) -> Contract:
    """The one network. The features allow for the radio and the ladder, so no key is part of it."""
    network = Network("bs", FEATURES, (Head("bs", len(HEADINGS) + len(STEPS)),), per_option=True)
    return Contract(scenario.mission, VERSION, (network,), {"terrain": "hills"})


def features(policy: HillGreedy, view: View, crews: Crews, options: Options) -> Floats:
    """(episodes, options, FEATURES)."""
    scenario, planned, prominence = policy.scenario, options.planned, options.prominence()
    streaming = policy.per_fire(view, options.worths, streaming_places(view))
    values = np.stack(
        [
            planned,
            options.ahead(options.field, options.staying, SOON_S),
            options.ahead(streaming, options.at_once, SOON_S),
            options.ahead(options.field, options.staying, LATE_S),
            options.staying,
            options.at_once,
            policy.value(view, options.gains_db - DOUBT_DB, crews.places),
            policy.value(view, options.gains_db + DOUBT_DB, crews.places),
        ],
        axis=-1,
    )
    short = values.max(axis=1, keepdims=True) - values
    step, option = options.hops - view.bs[:, None], np.arange(planned.shape[1])
    before_perches = (0, 0), (len(HEADINGS), 0)
    sent = np.maximum((crews.places != NONE).sum(axis=1, keepdims=True), 1)
    columns = (
        option == 0,
        option >= len(HEADINGS),
        np.hypot(step[..., 0], step[..., 1]) / (scenario.bs.speed_mps * scenario.slot_s),
        step[..., 2] / (scenario.airframe.climb_mps * scenario.slot_s),
        np.pad(options.travel_s / 30, before_perches).clip(0, 4),
        5 * (prominence - prominence[:, :1]),
        3 * np.pad(options.near(options.field) - options.staying[:, :1], before_perches),
        2 * planned.max(axis=1, keepdims=True) - 2,
        2 * (options.field * options.open).max(axis=1, keepdims=True) - 2,
        2 * options.staying[:, :1] - 2,
        2 * options.at_once[:, :1] - 2,
        4 * prominence[:, :1] - 2,
        view.streaming.sum(axis=1, keepdims=True) / sent,
        ~view.fires.burning.all(axis=1, keepdims=True),
    )
    shortfalls = np.tanh(100 * short), np.tanh(8 * short)
    return np.concatenate([*shortfalls, np.stack(np.broadcast_arrays(*columns), -1)], -1, dtype="f")


class HillLearned(HillGreedy):
    """As `greedy` on terrain, with the BS's move made by `choose`."""

    def __init__(self, scenario: WildfireScenario, choose: Chooser) -> None:
        super().__init__(scenario)
        self._choose = choose

    def bs_goal(self, view: View, crews: Crews) -> Floats:
        options = Options(self, view, crews)
        return picked(options.hops, self._choose("bs", features(self, view, crews, options))[:, 0])
