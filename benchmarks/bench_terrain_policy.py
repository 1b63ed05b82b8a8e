"""The policies for terrain beside their baselines, on ground that none of them was trained on.

UAV_SECURE_TERRAINS lists folders that `site import` made of real rasters, separated as in PATH. On
those there is no control station, so that only the video's links count.
"""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from measuring import Figure

from uav_secure.core.arrays import Floats
from uav_secure.core.draws import Draws
from uav_secure.core.intervals import estimate
from uav_secure.missions import load_scenario
from uav_secure.missions.wildfire.keys import USABLE_BPS
from uav_secure.missions.wildfire.simulator import WildfireSimulator
from uav_secure.policies import load_policy

EPISODES = 100
BLIND = "`planner`, blind to terrain"
POLICIES = {
    "`planner`": {"policy": "planner"},
    BLIND: {"policy": "planner", "channel.terrain": "unknown"},
    "`greedy`": {"policy": "greedy"},
    "`wildfire_hills`": {"policy": "wildfire_hills"},
    "`wildfire_hills_dqn`": {"policy": "wildfire_hills_dqn"},
}


def scored(settings: dict[str, object]) -> tuple[Floats, float]:
    """Each episode's QoE, and the share of the UEs' slots on post without usable video in time.

    A muted UE counts as an outage, so that muting hides none.
    """
    scenario = load_scenario("wildfire_hills", settings)
    simulator = WildfireSimulator(scenario, Draws.of(scenario.seed, 0, EPISODES))
    policy, qoe, on_post, served = load_policy(scenario), np.zeros(EPISODES), 0, 0
    for _ in range(scenario.slots):
        view = simulator.view()
        slot = simulator.step(policy(view))
        usable = (slot.rates_bps >= slot.bitrates_bps) & (slot.bitrates_bps >= USABLE_BPS)
        qoe += slot.score / scenario.slots
        on_post, served = on_post + view.streaming.sum(), served + usable.sum()
    return qoe, 1 - served / on_post


def on_site(name: str, settings: dict[str, object]) -> Iterator[Figure]:
    results = {label: scored(settings | keys) for label, keys in POLICIES.items()}
    planned, blind_outage = results["`planner`"][0], results[BLIND][1]
    for label, (qoe, outage) in results.items():
        yield Figure(
            f"{label} on {name}",
            f"QoE {qoe.mean():.3f}, outage {outage:.1%}",
            f"{estimate(qoe - planned):+.3f} on `planner`; {outage / blind_outage:.2f} of the blind outage",
        )


def measure() -> Iterator[Figure]:
    yield from on_site("`hills`", {})
    if "UAV_SECURE_TERRAINS" not in os.environ:
        yield Figure("Policies on real terrain", "not run: set UAV_SECURE_TERRAINS")
        return
    for folder in os.environ["UAV_SECURE_TERRAINS"].split(os.pathsep):
        yield from on_site(Path(folder).name, {"site": folder, "control_station": None})
