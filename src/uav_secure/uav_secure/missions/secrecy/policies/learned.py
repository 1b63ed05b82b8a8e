"""A policy made of two networks, one a UAV, each choosing a move and a power level."""

from dataclasses import replace

import numpy as np

from uav_secure.core.arrays import Floats, Ints
from uav_secure.learning.network import Chooser, Head, Network
from uav_secure.learning.policy_file import Contract
from uav_secure.missions.secrecy.link import channel_of
from uav_secure.missions.secrecy.policies import observation
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import Commands, View, unit_moves
from uav_secure.radio.units import levels_dbm


def contract(scenario: SecrecyScenario) -> Contract:
    """A network for each UAV, and the keys that their weights depend on."""
    networks, settings = [], {"headings": scenario.headings}
    for name, uav in zip(scenario.vehicle_names, scenario.uavs, strict=True):
        heads = Head("move", 1 + scenario.headings), Head("power", len(uav.powers_dbm))
        networks.append(Network(name, observation.FEATURES, heads))
        settings[f"{name}.powers_dbm"] = uav.model_dump(mode="json")["powers_dbm"]
    return Contract(scenario.mission, observation.VERSION, tuple(networks), settings)


class Options:
    """What the networks' choices mean."""

    def __init__(self, scenario: SecrecyScenario) -> None:
        self._moves = [unit_moves(scenario.headings).T * uav.speed_mps for uav in scenario.uavs]
        self.levels = [levels_dbm(uav.powers_dbm) for uav in scenario.uavs]

    def commands(self, choices: list[Ints], frames: Floats) -> Commands:
        """From each UAV's (episodes, 2) move and level, with moves turned into the given frames."""
        cos, sin = frames.T
        velocities, powers_dbm = np.empty((len(frames), 2, 3)), np.empty((len(frames), 2))
        for uav, choice in enumerate(choices):
            x, y, z = self._moves[uav].take(choice[:, 0], axis=1)
            velocities[:, uav, 0], velocities[:, uav, 1] = cos * x - sin * y, sin * x + cos * y
            velocities[:, uav, 2], powers_dbm[:, uav] = z, self.levels[uav][choice[:, 1]]
        return Commands(velocities, powers_dbm)


class Learned:
    """Observes the belief, and has `choose` pick each UAV's move and power level."""

    def __init__(self, scenario: SecrecyScenario, choose: Chooser) -> None:
        # It is blind to a site, and does better there on the gains that it was trained with.
        on_site = scenario.channel_model == "site"
        self._channel = channel_of(scenario, "statistical") if on_site else None
        self._scenario, self._choose, self._options = scenario, choose, Options(scenario)

    def __call__(self, view: View) -> Commands:
        view = replace(view, channel=self._channel) if self._channel else view
        features, frames = observation.observe(self._scenario, view)
        named = zip(self._scenario.vehicle_names, features, strict=True)
        choices = [self._choose(name, rows) for name, rows in named]
        return self._options.commands(choices, frames)
