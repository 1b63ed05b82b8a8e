"""Running a policy through whole episodes of the batched simulator."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from uav_secure.arrays import Floats, Ints
from uav_secure.draws import Draws
from uav_secure.errors import BadInput
from uav_secure.flight.energy import RotorPower
from uav_secure.missions import mission_of
from uav_secure.missions.base import Outcome, Policy, Simulator
from uav_secure.policies import UsersPolicy
from uav_secure.scenario.base import Scenario

# A batch holds at most this many slots of episodes, which bounds the memory of a run of any size.
BATCH_SLOTS = 250_000
BATCH_EPISODES = 1024
MAX_TOTAL_SLOTS = 50_000_000


@dataclass(frozen=True)
class Rollout:
    scores: Floats
    """(episodes, slots)."""
    min_separation_m: Floats
    fence_breaches: Ints
    energy_wh: Floats
    """Of all rotors; zero unless it was metered."""


def require_episodes(scenario: Scenario, episodes: int) -> None:
    most = MAX_TOTAL_SLOTS // scenario.slots
    if not 1 <= episodes <= most:
        raise BadInput(
            f"--episodes: use 1 to {most:,}; a run holds {MAX_TOTAL_SLOTS:,} slots at most"
        )


def batches(scenario: Scenario, episodes: int, slots: int = BATCH_SLOTS) -> Iterator[Draws]:
    size = min(BATCH_EPISODES, max(1, slots // scenario.slots))
    for done in range(0, episodes, size):
        yield Draws.of(scenario.seed, scenario.episode + done, min(size, episodes - done))


def roll_out(
    scenario: Scenario,
    policy: Policy,
    draws: Draws,
    on_slot: Callable[[int, Outcome], None] | None = None,
    metered: bool = False,
    simulator: Simulator | None = None,
) -> Rollout:
    simulator = simulator or mission_of(scenario).simulator(scenario, draws)
    if isinstance(policy, UsersPolicy):
        policy.restart(len(draws))
    scores = np.empty((len(draws), scenario.slots))
    rotors, energy_wh = RotorPower(scenario.airframe), np.zeros(len(draws))
    for slot in range(scenario.slots):
        outcome = simulator.step(policy(simulator.view()))
        scores[:, slot] = outcome.score
        if metered:
            east, north, up = simulator.fleet.velocities.T
            watts = rotors.watts(np.hypot(east, north), up)
            energy_wh += np.cumsum(watts, axis=0)[-1] * scenario.slot_s / 3600
        if on_slot:
            on_slot(slot, outcome)
    fleet = simulator.fleet
    return Rollout(scores, fleet.min_separation_m, fleet.fence_breaches, energy_wh)


def episode_scores(scenario: Scenario, policy: Policy, episodes: int) -> Floats:
    """The mean score of each episode."""
    means = [roll_out(scenario, policy, d).scores.mean(axis=1) for d in batches(scenario, episodes)]
    return np.concatenate(means)
