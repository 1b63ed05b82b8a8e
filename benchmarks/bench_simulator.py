"""Slots a second of the batched simulator on one core and on two, at usual sizes and at ten times those."""

import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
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
CASES: tuple[tuple[str, str, tuple[str, ...]], ...] = (
    ("4 Eves", "dual_uav", ()),
    ("40 Eves", "dual_uav", ("random_layout={eves: [40, 40]}",)),
    ("12 UEs", "wildfire", ()),
    ("20 UEs", "wildfire_large", ()),
    ("48 UEs", "wildfire", (*WIDE, "max_fires=12", "arrivals.per_slot=0.16")),
)


def slots_a_second(scenario: Any, decide: Callable[[Any], Any]) -> float:
    def episodes() -> None:
        simulator = mission_of(scenario).simulator(scenario, Draws.of(0, 0, EPISODES))
        for _ in range(SLOTS):
            simulator.step(decide(simulator.view()))

    return EPISODES * SLOTS / best_seconds(episodes)


def with_its_policy(name: str, together: Any) -> float:
    scenario = api.load_scenario(name)
    policy = load_policy(scenario)
    slots_a_second(
        scenario, policy
    )  # Loads the loops, so that both workers are timed at full load.
    together.wait()
    return slots_a_second(scenario, policy)


def on_two_cores(name: str) -> float:
    """Twice the rate of the slower of two workers, as `compare`, `sweep` and `rehearse` use them."""
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(2, context) as workers:
        return 2 * min(workers.map(with_its_policy, [name] * 2, [manager.Barrier(2)] * 2))


def measure() -> Iterator[Figure]:
    rates = {}
    for size, name, settings in CASES:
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
        yield Figure(f"Slots a second, {size}", text)
    text = "{:.1f}× alone, {:.1f}× with the shipped policy".format(
        *rates["12 UEs"] / rates["48 UEs"]
    )
    yield Figure("Cost of 48 UEs against 12", text)
    text = f"{np.round(on_two_cores('wildfire'), -3):,.0f} with the shipped policy"
    yield Figure("Slots a second, 12 UEs, a batch on each of two cores", text)
