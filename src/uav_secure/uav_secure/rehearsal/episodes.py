"""The job that a rehearsal is made of: a batch of episodes, each cut down to a few numbers."""

from collections import defaultdict

import numpy as np

from uav_secure.arrays import Floats, Ints
from uav_secure.draws import Draws
from uav_secure.faults.schedule import Schedule
from uav_secure.jobs import report_progress
from uav_secure.missions import part_of
from uav_secure.missions.base import Outcome
from uav_secure.missions.measuring import measured, shares_met, worst_cases
from uav_secure.policies import load_policy
from uav_secure.rollout import roll_out
from uav_secure.scenario.base import Scenario


def run_episodes(scenario: Scenario, episodes: Ints) -> dict[str, Floats]:
    """(episodes,) arrays: `score`, `share.KEY`, `worst.KEY` and, by a fault's index, `start_s.N`."""
    draws, wanted = Draws(scenario.seed, episodes), part_of(scenario.mission, "measures").COLUMNS
    simulator = part_of(scenario.mission, "drill").drill(scenario, draws)
    table: dict[str, Floats] = defaultdict(lambda: np.empty((len(draws), scenario.slots)))

    def keep(slot: int, outcome: Outcome) -> None:
        cells = outcome.columns()
        for name in list(table) or filter(wanted.fullmatch, cells):
            table[name][:, slot] = cells[name]
        report_progress((slot + 1) / scenario.slots)

    rollout = roll_out(scenario, load_policy(scenario), draws, keep, simulator=simulator)
    totals = (
        simulator.fleet.battery_left.min(axis=1),
        rollout.min_separation_m,
        rollout.fence_breaches,
    )
    results = {"episode": episodes, "score": rollout.scores.mean(axis=1)}
    for key, values in measured(scenario, table, *totals).items():
        requirement = scenario.requirements.given.get(key)
        results[f"worst.{key}"] = worst_cases(requirement, values)
        if requirement:
            results[f"share.{key}"] = shares_met(requirement, values)
    for index, drawn in enumerate(Schedule(scenario, draws).faults):
        in_time = drawn.start_s < scenario.slots * scenario.slot_s
        results[f"start_s.{index}"] = np.where(in_time, drawn.start_s, np.nan)
    return results
