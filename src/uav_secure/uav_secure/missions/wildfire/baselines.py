"""Scripted policies to compare with. Their constants were tuned on seed 1; tests use seed 0."""

import numpy as np

from uav_secure.core.arrays import Floats, Ints
from uav_secure.missions.wildfire.dispatch import Commands, View
from uav_secure.missions.wildfire.levers import Levers
from uav_secure.missions.wildfire.policies.forecast import (
    ascend,
    expect_all,
    model_of,
    received_of,
    streaming_places,
    with_inverting_powers,
)
from uav_secure.missions.wildfire.regions import Shape, stations
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.radio.units import linear

HEADROOM_WEIGHT = 0.2
SWITCHING = 0.5
# 3GPP's fractional power control: P0 + alpha * path loss, here with P0 given for the whole band.
P0_DBM, ALPHA = -67.5, 1.0


def picked(options: Floats, choices: Ints) -> Floats:
    """From (..., options, 3) positions, those of the (...) choices."""
    # `take` is several times quicker than an index, and `ravel_multi_index` checks each choice.
    shape = choices.size, options.shape[-2]
    rows = np.ravel_multi_index((np.arange(choices.size), choices.ravel()), shape)
    return options.reshape(-1, options.shape[-1]).take(rows, axis=0).reshape(*choices.shape, -1)


class Fixed:
    """The BS still, UEs at their regions' centres, all at full power, and each fire's best rung."""

    margin = 0.62

    def __init__(self, scenario: WildfireScenario) -> None:
        self.scenario, self.levers, self._shape = scenario, Levers(scenario), Shape.of(scenario)
        self.model = model_of(
            scenario, margin=self.margin, headroom_weight=HEADROOM_WEIGHT, switching=SWITCHING
        )

    def powers_dbm(self, view: View) -> Floats:
        return np.full(view.posts.shape, self.levers.levels_dbm[-1])

    def with_best_rungs(self, view: View, bs: Floats, ues: Floats, powers_dbm: Floats) -> Ints:
        gains_db = view.channel.gain_db(ues, bs[:, None])
        received = received_of(gains_db, powers_dbm, view.streaming)
        return expect_all(self.model, received, streaming_places(view), view.last_rungs)[1]

    def __call__(self, view: View) -> Commands:
        centres = stations(self._shape, view.fires.layout, view.posts, view.ues, view.ues[0], True)
        powers_dbm = self.powers_dbm(view)
        return Commands(
            view.bs, centres, powers_dbm, self.with_best_rungs(view, view.bs, view.ues, powers_dbm)
        )


class Fractional(Fixed):
    """As `Fixed`, with each UE at the level nearest to fractional power control's."""

    def powers_dbm(self, view: View) -> Floats:
        wanted_dbm = P0_DBM + ALPHA * view.channel.loss_db(view.ues, view.bs[:, None])
        levels_dbm = self.levers.levels_dbm
        return levels_dbm[np.abs(wanted_dbm[..., None] - levels_dbm).argmin(axis=-1)]


class Greedy(Fixed):
    """The best BS move under channel-inverting powers, then coordinate ascent on UE moves and powers."""

    margin = 0.54

    def bs_move(self, view: View, places: Ints) -> tuple[Floats, Ints]:
        """The BS's goal, and the levels from which the ascent starts."""
        options = self.levers.bs_options(view)
        values, levels = self.judged(view, options, view.ues, places)
        move = values.argmax(axis=1)
        return picked(options, move), levels[np.arange(len(move)), move]

    def judged(self, view: View, bs: Floats, ues: Floats, places: Ints) -> tuple[Floats, Ints]:
        gains = linear(view.channel.gain_db(ues[:, None], bs[:, :, None]))
        return with_inverting_powers(
            self.model, gains, places, view.last_rungs, linear(self.levers.levels_dbm)
        )

    def __call__(self, view: View) -> Commands:
        places, levels_dbm = streaming_places(view), self.levers.levels_dbm
        bs, levels = self.bs_move(view, places)
        steps = self.levers.ue_options(view, bs)
        gains_db = view.channel.gain_db(steps, bs[:, None, None])
        # Each UE's options are its pairs of step and level, with the step "hold" first.
        options = linear(gains_db[..., None] + levels_dbm).reshape(*places.shape, -1)
        ascend(self.model, options, levels, places, view.last_rungs)
        step, level = np.divmod(levels, len(levels_dbm))
        ues, powers_dbm = picked(steps, step), levels_dbm[level]
        return Commands(bs, ues, powers_dbm, self.with_best_rungs(view, bs, ues, powers_dbm))
