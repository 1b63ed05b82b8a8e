"""The secrecy paper's experiments. Its text gives few of their settings; the rest are ours."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from uav_secure.core.arrays import Floats, Ints
from uav_secure.core.draws import Draws
from uav_secure.missions import load_scenario
from uav_secure.missions.controls import MissionGame
from uav_secure.missions.reproduction import Group, Plan, Variant
from uav_secure.missions.secrecy.paper.agents import ALGORITHMS, Coordinates
from uav_secure.missions.secrecy.simulator import SecrecyScene
from uav_secure.missions.secrecy.training.rewards import PAPER_ENERGY_PER_MW
from uav_secure.missions.secrecy.world.layout import Layout, draw_layout
from uav_secure.missions.spec import Simulator
from uav_secure.radio.units import linear

PAPER = "Reinforcement Learning Based Dual-UAV Trajectory Optimization for Secure Communication"
NOTES = (
    "The paper gives its learning rate and no other setting of its learners. Ours: two layers of 32, "
    "a batch of 32 from the last 10,000 slots, a discount of 0.9, a target copied every 100 updates, "
    "and exploration that falls from 1 to 0.1 over 30 episodes. The table of Q-learning holds a "
    "UAV's own 5 m cell.",
    "A learner has settled when its mean over 20 episodes first makes 90% of its whole rise.",
    "“About equally” is within a factor of 1.5, “near” is within 30 m, and the best places are found "
    "at 90% of the ceiling.",
)
UAVS = ("alice", "jammer")
SCENARIO, BASE = "dual_uav_paper", "DDQN"
QUICK_EPISODES, SHORT_STEP_EPISODES = 4, 700

# The first of each is the shipped scene's.
ALICE_STARTS = ((250, 250), (200, 200), (150, 300), (100, 100))
JAMMER_STARTS = ((150, 150), (400, 150), (300, 350), (100, 400))
STEPS_M = (0.5, 1, 2, 5, 8, 9)
WALKERS = (
    {"path": [[100, 210], [500, 210]]},
    {"path": [[250, 450], [250, 50]]},
    {"path": [[480, 290], [80, 290]]},
)
STANDERS = ({"at": [280, 290]}, {"at": [219.4, 215]}, {"at": [366.6, 200]})
SCENES: dict[str, dict[str, Any]] = {
    "second starts": {"alice.start": [200, 200], "jammer.start": [400, 150]},
    "two moving Eves": {"eves": [*WALKERS[:2], *STANDERS[:2]]},
    "three moving Eves": {"eves": [*WALKERS, STANDERS[0]]},
}
LONE_EVE, HEAVY_DISTANCE = "one Eve alone", "distance weight × 3"
RIVALS = {
    "DQN": "paper-dqn-no-target",
    "DQN with a target": "paper-dqn",
    "Q-learning": "q-learning",
}

# What each figure calls its curves, and the variant behind each.
BY_ALICE = {f"Alice from {s}": f"alice {s}" if i else BASE for i, s in enumerate(ALICE_STARTS)}
BY_JAMMER = {f"Jammer from {s}": f"jammer {s}" if i else BASE for i, s in enumerate(JAMMER_STARTS)}
BY_STEP = {f"{step:g} m": BASE if step == 2 else f"step {step:g}" for step in STEPS_M}
BY_LEARNER = {name: name for name in (BASE, *RIVALS)}


class SideBySide(MissionGame):
    """One simulator whose rows differ in starts, Eves' paths, step length and distance weight.

    It has `seeds` rows for each variant in turn, so that one stack of networks trains them all.
    """

    def __init__(self, variants: Sequence[Variant], seeds: int) -> None:
        scenarios: list[Any] = [variant.scenario for variant in variants]
        fastest = max(scenarios, key=lambda scenario: scenario.alice.speed_mps)
        controls = Coordinates(fastest)
        speeds_mps = [[[uav.speed_mps] for uav in scenario.uavs] for scenario in scenarios]
        controls.speeds_mps = np.repeat(speeds_mps, seeds, axis=0)
        super().__init__(fastest, controls)
        self._fastest = fastest
        self._extra = np.repeat([variant.distance_weight - 1 for variant in variants], seeds)
        self._energies = [PAPER_ENERGY_PER_MW * linear(uav.powers_dbm[0]) for uav in fastest.uavs]
        layouts = [vars(draw_layout(scenario, Draws.of(0, 0, seeds))) for scenario in scenarios]
        arrays = layouts[0].keys() - {"ground"}  # The paper's ground is level.
        self._layout: dict[str, Any] = {
            name: np.concatenate([one[name] for one in layouts]) for name in arrays
        }

    def new_simulator(self, draws: Draws) -> Simulator:
        return SecrecyScene(self._fastest, draws, Layout(**self._layout)).simulator()

    def step(self, choices: Sequence[Ints]) -> tuple[list[Floats], list[Floats], Any]:
        seen, rewards, outcome = super().step(choices)
        if self._extra.any():  # What is not secrecy or energy is distance, or rarely the fence.
            for reward, energy in zip(rewards, self._energies, strict=True):
                reward += self._extra * (reward - outcome.score + energy)
        return seen, rewards, outcome


def watch(outcome: Any) -> Mapping[str, Floats]:
    """Everyone's (episodes,) east and north coordinates in metres, by their columns' names."""
    kept = (*UAVS, "bob", "eve")
    columns = outcome.columns().items()
    return {
        name: cells
        for name, cells in columns
        if name.startswith(kept) and name.endswith(("_x", "_y"))
    }


def plan(seed: int, quick: bool) -> Plan:
    """Every experiment of the paper. `quick` cuts each to a few episodes."""

    def variant(label: str, settings: Mapping[str, Any], name: str = "paper-ddqn") -> Variant:
        hyperparameters = ALGORITHMS[name]
        rounds = SHORT_STEP_EPISODES if label == BY_STEP["0.5 m"] else hyperparameters.rounds
        hyperparameters = dataclasses.replace(
            hyperparameters, rounds=QUICK_EPISODES if quick else rounds
        )
        return Variant(label, load_scenario(SCENARIO, settings, {"seed": seed}), hyperparameters)

    starts = [
        variant(f"{uav} {start}", {f"{uav}.start": list(start)})
        for uav, places in zip(UAVS, (ALICE_STARTS, JAMMER_STARTS), strict=True)
        for start in places[1:]
    ]
    shortest, *steps = (
        variant(label, {f"{uav}.speed_mps": step for uav in UAVS})
        for step, label in zip(STEPS_M, BY_STEP.values(), strict=True)
        if label != BASE
    )
    *dqns, table = (variant(label, {}, name) for label, name in RIVALS.items())
    scenes = [variant(label, settings) for label, settings in SCENES.items()]
    # Under the paper's means over Eves, four who walk together are exactly one.
    scenes.append(variant(LONE_EVE, {"eves": [WALKERS[0]] * 4}))
    heavy_distance = dataclasses.replace(variant(HEAVY_DISTANCE, {}), distance_weight=3.0)
    together = [variant(BASE, {}), *starts, *steps, *scenes, heavy_distance]
    groups = [Group(together, SideBySide), Group([shortest]), Group(dqns), Group([table])]
    return Plan(
        scenario=variant(BASE, {}).scenario,
        groups=groups,
        baselines=("loud", "greedy", SCENARIO, "planner", "ceiling"),
        default_rounds=1 if quick else 12,  # As many slots as 300 episodes have.
        tests={"test": {}},
        test_episodes=1,
        watch=watch,
    )
