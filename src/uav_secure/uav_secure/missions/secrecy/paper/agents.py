"""The secrecy paper's agents: raw coordinates in, a compass move out, and equations 12 to 18."""

from collections.abc import Sequence

import numpy as np

from uav_secure.core.arrays import Floats, Ints
from uav_secure.learning.network import Head, Network
from uav_secure.missions.algorithms import paper_algorithms
from uav_secure.missions.controls import Controls
from uav_secure.missions.secrecy.policies import learned
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import Commands, Outcome, View, unit_moves
from uav_secure.missions.secrecy.training.rewards import paper_reward
from uav_secure.radio.units import levels_dbm

# The paper gives the learning rate and nothing else.
ALGORITHMS = paper_algorithms(
    rounds=300, gamma=0.9, net_arch=(32, 32), learning_rate=1e-3, table_rate=0.1
)
UNIT_M = 50.0
CELLS_A_SIDE = 100


class Coordinates(Controls):
    """Each UAV sees where everyone is, from the middle of the area. An absent Eve is at zero."""

    def __init__(self, scenario: SecrecyScenario) -> None:
        self._scenario, self._moves = scenario, unit_moves(scenario.headings)
        self._levels = [levels_dbm(uav.powers_dbm) for uav in scenario.uavs]
        self.speeds_mps: Floats = np.array([[uav.speed_mps] for uav in scenario.uavs])
        """(UAVs, 1), or (episodes, UAVs, 1) to give each episode its own."""
        self._middle = np.array(scenario.extent_m) / 2
        eves = scenario.random_layout.eves[1] if scenario.random_layout else len(scenario.eves)
        self.settings = learned.contract(scenario).settings | {"eves": eves}
        names = (*scenario.vehicle_names, "bob", *(f"eve{index}" for index in range(eves)))
        self.networks = self._networks(tuple(f"{name}.{axis}" for name in names for axis in "xy"))

    def _networks(self, features: tuple[str, ...], cells: int = 0) -> tuple[Network, ...]:
        # As in the paper, an action is a pair of a move and a power.
        heads = [Head("move_and_power", len(self._moves) * len(levels)) for levels in self._levels]
        pairs = zip(self._scenario.vehicle_names, heads, strict=True)
        return tuple(Network(name, features, (head,), cells=cells) for name, head in pairs)

    def observe(self, view: View) -> list[Floats]:
        everyone = np.concatenate([view.positions, view.bob[:, None], view.eves.positions], axis=1)
        places = (everyone[..., :2] - self._middle) / UNIT_M
        places[:, 3:] *= view.eves.present[..., None]
        return [places.reshape(len(places), -1).astype(np.float32)] * 2

    def commands(self, view: View, choices: Sequence[Ints]) -> Commands:
        levels, moves = np.divmod(np.concatenate(choices, axis=1), len(self._moves))
        powers_dbm = np.empty(levels.shape)
        for uav, options in enumerate(self._levels):
            powers_dbm[:, uav] = options[levels[:, uav]]
        return Commands(self._moves[moves] * self.speeds_mps, powers_dbm)

    def rewards(self, before: View, commands: Commands, outcome: Outcome) -> list[Floats]:
        rewards = paper_reward(self._scenario, before, commands, outcome)
        return list(np.ascontiguousarray(rewards[..., 0]))


class Cells(Coordinates):
    """For a table. Everyone's coordinates would never recur, so a UAV knows only its own cell."""

    def __init__(self, scenario: SecrecyScenario) -> None:
        super().__init__(scenario)
        self._cell_m = np.array(scenario.extent_m) / CELLS_A_SIDE
        self.settings = learned.contract(scenario).settings | {"area_m": list(scenario.extent_m)}
        self.networks = self._networks(("own_cell",), CELLS_A_SIDE**2)

    def observe(self, view: View) -> list[Floats]:
        cells = np.clip(view.positions[..., :2] // self._cell_m, 0, CELLS_A_SIDE - 1)
        return list((cells[..., :1] * CELLS_A_SIDE + cells[..., 1:]).transpose(1, 0, 2))
