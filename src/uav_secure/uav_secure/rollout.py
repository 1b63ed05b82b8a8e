"""Running a policy through whole episodes of the batched simulator."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints
from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput
from uav_secure.missions import mission_of
from uav_secure.missions.sorties import Logbook
from uav_secure.missions.spec import Outcome, Policy, Simulator
from uav_secure.policies import restart
from uav_secure.scenario.base import Scenario
from uav_secure.simulation.fleet import Fleet, Landing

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
    landing: Landing
    """How each flight ended."""
    logbook: Logbook | None = None
    """Of a mission with relief."""

    @property
    def abandoned(self) -> Bools:
        """Whether failsafes had taken every vehicle out for good before the last slot."""
        if self.logbook:
            return self.logbook.abandoned
        return np.asarray(np.isfinite(self.landing.left_s).all(axis=1))

    @property
    def battery_left(self) -> Floats:
        """The least charge with which any vehicle of an episode came down."""
        return self.landing.battery_left.min(axis=1)

    @property
    def energy_wh(self) -> Floats:
        """What all the rotors of an episode used, from take-off to landing."""
        return self.landing.used_wh.sum(axis=1)

    @property
    def crashes(self) -> Ints:
        return self.landing.crashed.sum(axis=1)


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


def play_slots(
    scenario: Scenario,
    policy: Policy,
    draws: Draws,
    on_slot: Callable[[int, Outcome], None] | None = None,
) -> tuple[Floats, Simulator]:
    """The (episodes, slots) scores, and the simulator with its vehicles still in the air."""
    simulator = mission_of(scenario).simulator(scenario, draws)
    restart(policy, len(draws))
    scores = np.empty((len(draws), scenario.slots))
    for slot in range(scenario.slots):
        outcome = simulator.step(policy(simulator.view()))
        scores[:, slot] = outcome.score
        if on_slot:
            on_slot(slot, outcome)
    return scores, simulator


def roll_out(
    scenario: Scenario,
    policy: Policy,
    draws: Draws,
    on_slot: Callable[[int, Outcome], None] | None = None,
) -> Rollout:
    """Flies the episodes from pad to pad. Use `play_slots` where only the scores matter."""
    scores, simulator = play_slots(scenario, policy, draws, on_slot)
    fleet, landing = simulator.fleet, simulator.fleet.land()
    if logbook := getattr(simulator, "logbook", None):
        logbook.close(cast(Fleet, fleet).guards, landing)
    return Rollout(scores, fleet.min_separation_m, fleet.fence_breaches, landing, logbook)


def episode_scores(scenario: Scenario, policy: Policy, episodes: int) -> Floats:
    """The mean score of each episode."""
    scores = (play_slots(scenario, policy, draws)[0] for draws in batches(scenario, episodes))
    return np.concatenate([batch.mean(axis=1) for batch in scores])
