"""Slots a second of the batched simulator on one core, at usual sizes and at ten times those."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from measuring import Figure, best_seconds

from uav_secure import api
from uav_secure.core.draws import Draws
from uav_secure.missions import mission_of
from uav_secure.missions.secrecy.policies.observation import observe
from uav_secure.policies import load_policy

EPISODES, SLOTS = 1024, 50
WIDE = "site=forest_large", "fire_radius_m=80"
CASES: tuple[tuple[str, str, tuple[str, ...], str], ...] = (
    ("4 Eves", "dual_uav", (), "≥ 1,000,000"),
    ("40 Eves", "dual_uav", ("random_layout={eves: [40, 40]}",), ""),
    ("12 UEs", "wildfire", (), "≥ 200,000 alone, ≥ 120,000 with it"),
    ("20 UEs", "wildfire_large", (), "about linear"),
    ("48 UEs", "wildfire", (*WIDE, "max_fires=12", "arrivals.per_slot=0.16"), "about linear"),
)


def slots_a_second(scenario: Any, decide: Callable[[Any], Any]) -> float:
    def episodes() -> None:
        simulator = mission_of(scenario).simulator(scenario, Draws.of(0, 0, EPISODES))
        for _ in range(SLOTS):
            simulator.step(decide(simulator.view()))

    return EPISODES * SLOTS / best_seconds(episodes)


def measure() -> Iterator[Figure]:
    rates = {}
    for size, name, settings, target in CASES:
        scenario = api.load_scenario(name, settings)
        policy, commands = load_policy(scenario), []

        def recording(view: Any, policy: Any = policy, commands: list = commands) -> Any:
            commands.append(policy(view))
            return commands[-1]

        with_policy, replay = slots_a_second(scenario, recording), iter(commands)

        def replaying(view: Any, scenario: Any = scenario, replay: Any = replay) -> Any:
            if scenario.mission == "secrecy":
                observe(scenario, view)
            return next(replay)

        alone = slots_a_second(scenario, replaying)
        rates[size] = np.array([alone, with_policy])
        what = "with observations" if scenario.mission == "secrecy" else "alone"
        text = f"{np.round(alone, -3):,.0f} {what}, {np.round(with_policy, -3):,.0f} with the shipped policy"
        yield Figure(f"Slots a second, {size}", text, "", target)
    text = "{:.1f}× alone, {:.1f}× with the shipped policy".format(
        *rates["12 UEs"] / rates["48 UEs"]
    )
    yield Figure("Cost of 48 UEs against 12", text, "", "≤ 5×")
