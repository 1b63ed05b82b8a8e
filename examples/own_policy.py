"""A policy in ten lines: uav-secure fly dual_uav --policy examples/own_policy.py:Escort"""

import numpy as np

from uav_secure.missions.secrecy.baselines import nearest_eve
from uav_secure.missions.secrecy.simulator import Commands


class Escort:
    """Alice flies to Bob, and Jammer whispers from above the nearest Eve."""

    def __init__(self, scenario):
        self.slot_s = scenario.slot_s

    def __call__(self, view):
        goals = np.stack([view.bob, nearest_eve(view)], axis=1)  # (episodes, 2 UAVs, xyz)
        velocities = 0.5 * (goals - view.positions) / self.slot_s
        velocities[..., 2] = 0  # The safety filter holds each UAV to its speed.
        return Commands(velocities, powers_dbm=[10, -5])
