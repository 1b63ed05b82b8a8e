"""The job that a rehearsal is made of: a batch of episodes, each cut down to a few numbers."""

import numpy as np

from uav_secure.core.arrays import Floats, Ints
from uav_secure.core.draws import Draws
from uav_secure.faults.schedule import Schedule
from uav_secure.flight.reasons import Reason
from uav_secure.jobs import report_progress
from uav_secure.missions import measuring as m
from uav_secure.missions import mission_of
from uav_secure.missions.sorties import Logbook, Pool
from uav_secure.missions.spec import Outcome
from uav_secure.policies import load_policy
from uav_secure.rollout import roll_out
from uav_secure.runs.judging import totals_of
from uav_secure.scenario.base import Scenario
from uav_secure.scenario.faults import fault_names

BATTERIES, FIRST_RELIEF = "batteries", "first_relief_s"


def run_episodes(scenario: Scenario, episodes: Ints) -> dict[str, Floats]:
    """(episodes,) arrays, by these keys.

    `episode` and `score`; `share.KEY` and `worst.KEY` of each measure; `left.REASON`, how many
    vehicles left early for it; `lost_s.SETBACK`; `start_s.FAULT`, NaN where it did not strike; and
    `fingerprint`, which is equal for episodes that went alike. With relief, also `sorties`,
    `batteries`, `first_relief_s` and `unrelieved.POOL`.
    """
    draws, mission = Draws(scenario.seed, episodes), mission_of(scenario).measures
    kept = m.MeasuredColumns(scenario, len(draws))
    table, fingerprint = kept.table, np.zeros(len(draws))

    def keep(slot: int, outcome: Outcome) -> None:
        kept.keep(slot, outcome)
        if slot == scenario.slots - 1:
            fingerprint[:] = sum(np.nan_to_num(values) for values in outcome.columns().values())
        report_progress((slot + 1) / scenario.slots)

    rollout = roll_out(scenario, load_policy(scenario), draws, keep)
    table[m.LEFT] = m.carrier_left(scenario, rollout.landing.left_s[:, 0], scenario.slots)
    results = {"episode": episodes, "score": rollout.scores.mean(axis=1)}
    results["fingerprint"] = fingerprint + results["score"] + np.nan_to_num(rollout.battery_left)
    measures, required = m.measures_of(scenario), m.requirements_of(scenario)
    for key, values in m.measured(scenario, table, totals_of(rollout)).items():
        results[f"worst.{key}"] = measures[key].worst(required.get(key), values)
        if key in required:
            results[f"share.{key}"] = m.shares_met(required[key], values)
    for reason in Reason:
        if reason != Reason.NONE:
            results[left_key(reason)] = (rollout.landing.left_why == reason).sum(axis=1)
    for setback, holds in mission.setbacks(scenario, table).items():
        slots = holds.reshape(-1, len(draws), scenario.slots).sum(axis=(0, 2))
        results[f"lost_s.{setback.key}"] = slots * scenario.slot_s
    for name, drawn in zip(
        fault_names(scenario.faults), Schedule(scenario, draws).faults, strict=True
    ):
        in_time = drawn.start_s < scenario.slots * scenario.slot_s
        results[f"start_s.{name}"] = np.where(in_time, drawn.start_s, np.nan)
    if rollout.logbook:
        results |= _of_relief(scenario, rollout.logbook)
    return results


def _of_relief(scenario: Scenario, logbook: Logbook) -> dict[str, Floats]:
    staffing, names = mission_of(scenario).staffing, scenario.vehicle_names
    reliefs_s = ([one.relieved_s for one in sorties] for sorties in logbook.sorties)
    results = {
        "sorties": np.array([len(sorties) for sorties in logbook.sorties]),
        BATTERIES: logbook.batteries_flown,
        FIRST_RELIEF: np.array([np.fmin.reduce([np.nan, *times_s]) for times_s in reliefs_s]),
    }
    for pool in staffing(scenario).pools if staffing else ():
        own = [name.startswith(pool.prefix) for name in names]
        results[unrelieved_key(pool)] = logbook.unrelieved[:, own].sum(axis=1)
    return results


def unrelieved_key(pool: Pool) -> str:
    """The key of `run_episodes` that counts the posts which that pool gave up with no relief."""
    return f"unrelieved.{pool.prefix}"


def left_key(reason: Reason) -> str:
    """The key of `run_episodes` that counts the vehicles which left for that reason."""
    return f"left.{reason.name.lower()}"
