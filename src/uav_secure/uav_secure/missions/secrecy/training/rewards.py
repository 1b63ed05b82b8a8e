"""Rewards as (2, episodes, 2): for each UAV, one for its move and one for its power."""

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.missions.controls import Reward
from uav_secure.missions.secrecy.baselines import nearest_eve
from uav_secure.missions.secrecy.link import Listeners
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import (
    ALICE,
    JAMMER,
    Commands,
    Outcome,
    View,
    resting_places,
)
from uav_secure.missions.secrecy.world.truth import Truth
from uav_secure.radio.units import levels_dbm, linear

PAPER_ENERGY_PER_MW = 0.05
PAPER_DISTANCE_PER_M = 0.01
PAPER_FENCE_PENALTY = 1.0

# Rewards of about one suit the Huber loss.
GAIN_PER_BIT = 4.0
APPROACH_PER_M = 0.15
# Nearer than this, secrecy alone says where to go.
ARRIVED_M = (12.0, 20.0)
TRAVELLING_M = (20.0, 45.0)


def paper_reward(
    scenario: SecrecyScenario, before: View | Truth, asked: Commands, after: Outcome
) -> Floats:
    """Equations 12 to 18, the same for both heads."""
    truth = after.truth
    wanted = before.positions[..., :2] + asked.velocities[..., :2] * scenario.slot_s
    outside = ((wanted < 0) | (wanted > scenario.extent_m)).any(axis=-1)
    to_bob = np.linalg.norm(truth.positions[:, ALICE] - truth.bob, axis=-1)
    to_eves = np.linalg.norm(truth.positions[:, JAMMER, None] - truth.eves.positions, axis=-1)
    distances = np.stack([to_bob, to_eves.mean(axis=1, where=truth.eves.present)], axis=1)
    rewards = (
        after.score[:, None]
        - PAPER_FENCE_PENALTY * outside
        - PAPER_ENERGY_PER_MW * linear(after.powers_dbm)
        - PAPER_DISTANCE_PER_M * distances
    )
    return np.repeat(rewards.T[..., None], 2, axis=-1)


def shaped_reward(
    scenario: SecrecyScenario, before: View | Truth, asked: Commands, after: Outcome
) -> Floats:
    """What each decision added to secrecy, with the other decisions held as they were.

    A move earns the difference that it made at the best jamming power. Far from Bob that is next to
    nothing, so the paper's distance terms are kept, as potentials. A power earns its shortfall from
    the best level.
    """
    truth = after.truth
    old, new = resting_places(scenario, before), resting_places(scenario, truth)
    levels = [levels_dbm(uav.powers_dbm)[:, None] for uav in scenario.uavs]
    # Both moved; Alice stayed; Jammer stayed.
    alice = np.stack([new[:, ALICE], old[:, ALICE], new[:, ALICE]])[:, None]
    jammer = np.stack([new[:, JAMMER], new[:, JAMMER], old[:, JAMMER]])[:, None]
    links = Listeners(scenario, truth.channel, truth.bob, truth.eves).links(alice, jammer)
    best = links.margin(levels[ALICE].max(), levels[JAMMER]).max(axis=1)

    targets = np.stack([truth.bob, nearest_eve(View(**vars(truth)))], axis=1)
    was, now = (np.maximum(np.hypot(*(at - targets).T[:2]).T, ARRIVED_M).T for at in (old, new))
    # On her way Alice may have to pass an Eve, and should not be taught to shy away.
    arrived = np.interp(was[ALICE], TRAVELLING_M, (1.0, 0.0))
    moves = GAIN_PER_BIT * arrived * (best[0] - best[1:]) + APPROACH_PER_M * (was - now)

    tried, jammer_dbm = after.links.for_options(), after.powers_dbm[:, JAMMER]
    loudest = levels[ALICE].max()
    shortfalls = [
        tried.margin(levels[ALICE], jammer_dbm).max(axis=0) - (after.bob_rate - after.eve_rate),
        tried.margin(loudest, levels[JAMMER]).max(axis=0) - after.links.margin(loudest, jammer_dbm),
    ]
    # The logarithm spends the network on telling good levels apart, not on how bad the worst is.
    return np.stack([moves, -0.5 * np.log1p(10 * np.maximum(shortfalls, 0))], axis=-1)


def reward_of(scenario: SecrecyScenario) -> Reward:
    """The one of these two that the scenario names."""
    return paper_reward if scenario.reward == "paper" else shaped_reward
