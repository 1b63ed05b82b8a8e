"""Steps a second through Gymnasium and PettingZoo, with random actions, on one core."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import gymnasium
from measuring import Figure, best_seconds

from uav_secure.environments import MissionParallelEnv

STEPS = 50
SIZES = 1, 1000, 10_000
LARGE = {
    "Secrecy": ("40 Eves", {"settings": {"random_layout": {"eves": [40, 40]}}}),
    "Wildfire": ("48 UEs", {"scenario": "wildfire_large", "settings": {"max_fires": 12}}),
}


def steps_a_second(env: Any, sample: Callable[[], Any]) -> float:
    actions = [sample() for _ in range(STEPS)]

    def episode() -> None:
        env.reset(seed=0)
        for action in actions:
            env.step(action)

    return getattr(env, "num_envs", 1) * STEPS / best_seconds(episode)


def through_gymnasium(name: str, size: int, mode: str | None = None, **keys: Any) -> float:
    many = partial(gymnasium.make_vec, num_envs=size, vectorization_mode=mode)
    env = (gymnasium.make if size == 1 else many)(name, **keys)
    env.action_space.seed(0)
    return steps_a_second(env, env.action_space.sample)


def each_agents_action(env: MissionParallelEnv) -> dict[str, Any]:
    return {agent: env.action_space(agent).sample() for agent in env.possible_agents}


def measure() -> Iterator[Figure]:
    for mission, scenario in (("Secrecy", "dual_uav"), ("Wildfire", "wildfire")):
        name = f"uav_secure/{mission}-v0"
        rates = ", ".join(f"{through_gymnasium(name, size):,.0f}" for size in SIZES)
        looped = through_gymnasium(name, 32, "sync")
        yield Figure(
            f"`{name}` with 1, 1,000 and 10,000 environments",
            rates,
            f"{looped:,.0f} in Gymnasium's `SyncVectorEnv`",
        )
        many, keys = LARGE[mission]
        rates = ", ".join(f"{through_gymnasium(name, size, **keys):,.0f}" for size in SIZES[:2])
        yield Figure(f"`{name}` with {many}, in 1 and 1,000 environments", rates)
        env = MissionParallelEnv(scenario)
        rate = steps_a_second(env, partial(each_agents_action, env))
        yield Figure(f"`{scenario}` in PettingZoo", f"{rate:,.0f}")
