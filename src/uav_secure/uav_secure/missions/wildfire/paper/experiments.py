"""The wildfire paper's experiments."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.missions import load_scenario
from uav_secure.missions.reproduction import Group, Plan, Variant
from uav_secure.missions.wildfire.fires import NONE
from uav_secure.missions.wildfire.paper.agents import ALGORITHMS
from uav_secure.missions.wildfire.scoring import Outcome

PAPER = (
    "QoE Optimization for Live Video Streaming in UAV-to-UAV Communications via Deep Reinforcement "
    "Learning"
)
NOTES = (
    "The learners follow Table III. Of its two learning rates, 0.01 goes to DQN's Adam and to the "
    "actor, and 0.1 to the critic; both learners also run at a tenth of those. Ours: a head for each "
    "lever, a batch of 32, a target copied every 100 updates, exploration that falls over 30 episodes, "
    "and actor and critic gradients cut to length 1.",
    "The paper does not define its greedy. Ours searches moves and powers for the slot's best QoE.",
)
SCENARIO = "wildfire_paper"
QUICK_EPISODES = 4
AC, DQN, GREEDY = "actor-critic", "DQN", "greedy"
LEARNERS = {AC: "paper-actor-critic", DQN: "paper-dqn"}
SLOWER = {name: f"{name}, rates ÷ 10" for name in LEARNERS}
# The paper's names for them.
SCHEMES = {"resolution": "resolution", "AB": "bs", "ABU": "bs_and_ues"}
# Few fires, then many, then few again.
PHASES = (slice(0, 30), slice(35, 65), slice(75, 100))
THREE_PHASES = {
    "arrivals.profile": [[0, 0.005], [30, 0.4], [55, 0.01]],
    "arrivals.lifetime_slots": [25, 35],
}


def in_scheme(learner: str, scheme: str) -> str:
    """The label of a learner's variant in one of `SCHEMES`."""
    return learner if scheme == "ABU" else f"{learner}, {scheme}"


def watch(outcome: Outcome) -> Mapping[str, Floats]:
    """The (episodes,) quantities of Figs. 6 to 10 in one slot; NaN where nobody streams."""
    streaming, experience = outcome.places != NONE, outcome.experience
    count = streaming.sum(axis=1)
    of_streams = {
        "power_dbm": np.where(streaming, outcome.powers_dbm, 0).sum(axis=1) / np.maximum(count, 1),
        "least_kbps": np.where(streaming, outcome.bitrates_bps, np.inf).min(axis=1) / 1e3,
        "latency_ms": experience.frame_time_s.max(axis=1) * 1e3,
        "variation": experience.variation,
    }
    return {"requests": count} | {k: np.where(count, v, np.nan) for k, v in of_streams.items()}


def plan(seed: int, quick: bool) -> Plan:
    """Every experiment of the paper. `quick` cuts each to a few episodes."""

    def pair(scheme: str, slower: bool = False) -> Group:
        scenario = load_scenario(SCENARIO, {"scheme": SCHEMES[scheme], "seed": seed})
        variants = []
        for learner, name in LEARNERS.items():
            hyperparameters, share = ALGORITHMS[name], 0.1 if slower else 1.0
            critic_rate = hyperparameters.critic_learning_rate
            hyperparameters = replace(
                hyperparameters,
                rounds=QUICK_EPISODES if quick else hyperparameters.rounds,
                learning_rate=share * hyperparameters.learning_rate,
                critic_learning_rate=critic_rate and share * critic_rate,
            )
            label = SLOWER[learner] if slower else in_scheme(learner, scheme)
            variants.append(Variant(label, scenario, hyperparameters))
        return Group(variants)

    return Plan(
        scenario=load_scenario(SCENARIO, {"seed": seed}),
        groups=[*map(pair, SCHEMES), pair("ABU", slower=True)],
        baselines=("fixed", GREEDY, SCENARIO, "planner"),
        default_rounds=1 if quick else 12,
        tests={"test": {}, "phases": THREE_PHASES},
        test_episodes=8 if quick else 100,
        watch=watch,
    )
