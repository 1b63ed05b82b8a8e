"""Policies that do their best to break the guard's limits."""

import numpy as np

from uav_secure.missions.secrecy.simulator import Commands
from uav_secure.missions.wildfire.baselines import Fixed

POWERS_DBM = (10, 0)


def corners(scenario):
    """Alice makes for one corner and the ceiling, and Jammer for the other and the ground."""
    velocities = np.array([[-40.0, -9.0, 9.0], [40.0, 40.0, -9.0]])
    return lambda view: Commands(velocities, POWERS_DBM)


def each_other(scenario):
    return lambda view: Commands(20 * (view.positions[:, ::-1] - view.positions), POWERS_DBM)


class Swerve:
    """Flat out, and in a new direction every six seconds."""

    def __init__(self, scenario):
        self._slot_s, self._slots = scenario.slot_s, 0

    def heading(self):
        self._slots += 1
        turn = np.random.default_rng(int(self._slots * self._slot_s // 6))
        return turn.normal(size=(2, 3)) * (60, 60, 4)

    def __call__(self, view):
        return Commands(self.heading(), POWERS_DBM)


class Crowd(Swerve):
    """The base station dives at the first UE, while the others swerve about their regions."""

    def __init__(self, scenario):
        super().__init__(scenario)
        self._fixed = Fixed(scenario)

    def __call__(self, view):
        commands = self._fixed(view)
        return type(commands)(
            view.ues[:, 0], view.ues + 9 * self.heading()[0], commands.powers_dbm, commands.rungs
        )
