"""The jobs of a reproduction. Each returns arrays named `LABEL|NAME`, with seeds first."""

import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.core.draws import Draws
from uav_secure.jobs import report_progress
from uav_secure.learning.network import BestChoice
from uav_secure.learning.trainer import Weights
from uav_secure.missions import changed, mission_of
from uav_secure.missions.algorithms import algorithm_named, training_loop
from uav_secure.missions.controls import contract_of, policy_of
from uav_secure.missions.reproduction import OURS, Group, Plan
from uav_secure.missions.spec import Ceiling, Outcome, Policy
from uav_secure.policies import load_policy
from uav_secure.rollout import episode_scores, play_slots
from uav_secure.scenario.base import Scenario

CEILING = "ceiling"
Arrays = dict[str, Floats]


def ceiling_of(scenario: Scenario) -> Ceiling:
    """That of the scenario's mission. Refuses a mission that has none."""
    mission = mission_of(scenario)
    return mission.require(mission.ceiling, CEILING)


def _watched(plan: Plan, scenario: Scenario, policy: Policy) -> Arrays:
    slots: dict[str, list[Floats]] = defaultdict(list)

    def keep(_slot: int, outcome: Outcome) -> None:
        for name, values in {"score": outcome.score, **plan.watch(outcome)}.items():
            slots[name].append(values)

    play_slots(scenario, policy, Draws.of(scenario.seed, 0, plan.test_episodes), keep)
    with warnings.catch_warnings(action="ignore"):  # A slot may have no value in any episode.
        return {name: np.nanmean(values, axis=1) for name, values in slots.items()}


def _tested(plan: Plan, scenario: Scenario, policy: Policy) -> Arrays:
    return {
        f"{test}.{name}": values
        for test, settings in plan.tests.items()
        for name, values in _watched(plan, changed(scenario, settings), policy).items()
    }


def _stacked(label: str, by_seed: Sequence[Mapping[str, Floats]]) -> Arrays:
    return {f"{label}|{name}": np.stack([seed[name] for seed in by_seed]) for name in by_seed[0]}


def _trained(scenario: Scenario, family: str, weights: Weights) -> Policy:
    return policy_of(scenario, family, BestChoice(contract_of(scenario, family).networks, weights))


def train_group(plan: Plan, group: Group, seeds: int) -> Arrays:
    """Trains `seeds` runs of each variant side by side, and then tests each run."""
    from uav_secure.learning.loops import EpisodeLoop  # PyTorch is slow to import.

    settings = [variant.hyperparameters for variant in group.variants]
    loop = EpisodeLoop(group.game(group.variants, seeds), settings, plan.scenario.seed, seeds)
    rewards, scores = np.empty((2, len(settings) * seeds, loop.rounds))
    for episode in range(loop.rounds):
        rewards[:, episode], scores[:, episode] = loop.run_episode(episode)
        report_progress((episode + 1) / loop.rounds)
    arrays: Arrays = {}
    diverged = loop.diverged()
    for index, variant in enumerate(group.variants):
        by_seed = []
        for row in range(index * seeds, (index + 1) * seeds):
            policy = _trained(variant.scenario, variant.hyperparameters.family, loop.weights(row))
            curves = {"reward": rewards[row], "score": scores[row], "diverged": diverged[row]}
            by_seed.append(curves | _tested(plan, variant.scenario, policy))
        arrays |= _stacked(variant.label, by_seed)
    return arrays


def train_default(plan: Plan, seeds: int) -> Arrays:
    """Trains and tests the mission's default learner, `seeds` times.

    It trains on other episodes than the variants, so its curve is of tests. Its `episodes` are the
    slots that it has trained on, counted in the scenario's episodes.
    """
    scenario, by_seed = plan.scenario, []
    settings = algorithm_named(scenario, None, plan.default_rounds)[1]
    for number in range(seeds):
        loop = training_loop(scenario.model_copy(update={"seed": scenario.seed + number}), settings)
        scores = []
        for index in range(loop.rounds):
            loop.run_round(index)
            policy = _trained(scenario, settings.family, loop.weights())
            scores.append(episode_scores(scenario, policy, min(plan.test_episodes, 16)).mean())
        episodes = np.arange(1, loop.rounds + 1) * loop.slots_a_round / scenario.slots
        curve = {"score": np.array(scores), "episodes": episodes}
        by_seed.append(curve | _tested(plan, scenario, policy))
        report_progress((number + 1) / seeds)
    return _stacked(OURS, by_seed)


def measure_baseline(plan: Plan, name: str) -> Arrays:
    """Tests the named policy, or finds the ceiling. The result has one row in place of seeds."""
    scenario = plan.scenario.model_copy(update={"policy": name})
    if name != CEILING:
        return _stacked(name, [_tested(plan, scenario, load_policy(scenario))])
    draws = Draws.of(scenario.seed, 0, plan.test_episodes)
    scores = ceiling_of(scenario).ceiling(scenario, draws)
    return _stacked(name, [{"test.score": scores.mean(axis=0)}])
