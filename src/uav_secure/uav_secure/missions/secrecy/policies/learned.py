"""A policy made of two networks, one a UAV, each choosing a move and a power level."""

import numpy as np

from uav_secure.arrays import Floats, Ints
from uav_secure.learning.network import Chooser, Head, Network
from uav_secure.learning.policy_file import Contract
from uav_secure.missions.secrecy.policies import observation
from uav_secure.missions.secrecy.scenario import UAVS, SecrecyScenario
from uav_secure.missions.secrecy.simulator import Commands, View, unit_moves
from uav_secure.radio.units import levels_dbm


def contract(scenario: SecrecyScenario) -> Contract:
    networks, settings = [], {"headings": scenario.headings}
    for name, uav in zip(UAVS, scenario.uavs, strict=True):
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
    def __init__(self, scenario: SecrecyScenario, choose: Chooser) -> None:
        if scenario.channel_model == "site":
            # It is blind to the site, and does better on the gains that it was trained with.
            channel = scenario.channel.model_copy(update={"model": "statistical"})
            scenario = scenario.model_copy(update={"channel": channel})
        self._scenario, self._choose, self._options = scenario, choose, Options(scenario)

    def __call__(self, view: View) -> Commands:
        features, frames = observation.observe(self._scenario, view)
        choices = [self._choose(name, rows) for name, rows in zip(UAVS, features, strict=True)]
        return self._options.commands(choices, frames)
