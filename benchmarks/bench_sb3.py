"""Time to 95% of the best fixed placement on `jammer_ring`: our learner against Stable-Baselines3.

Ours, PPO and DQN are each tuned for this very race by the same search, with as many trials. The
seeds that count are new to all. This takes about two minutes.
"""

import random
import statistics
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import torch
from measuring import Figure
from sb3_races import Race, best_placement, ours, theirs, untrained_share

TRIALS, TUNING_LIMIT_S = 8, 0.5
SEEDS, LIMIT_S = range(100, 105), 2.0
# The search starts from the first value of each.
SHARED = {
    "rounds": [8, 3, 24],
    "n_envs": [8, 4, 16],
    "net_arch": [(48, 32), (32,)],
    "learning_rate": [1e-2, 3e-3, 3e-2],
    "gamma": [0.5, 0.0, 0.75],
}
OWN = {
    "ours": {
        "gradient_steps": [2, 1, 4],
        "batch_size": [640, 320, 1280],
        "exploration_fraction": [0.4, 0.1],
    },
    "PPO": {"n_epochs": [4, 2, 8], "batch_size": [128, 64, 256], "n_steps": [4, 2, 9]},
    "DQN": {
        "gradient_steps": [2, 1, 4],
        "batch_size": [64, 32, 128],
        "exploration_fraction": [0.4, 0.1],
    },
}
# The defaults of these suit far longer trainings.
FIXED = {
    "ours": {"buffer_size": 30_000},
    "DQN": {
        "train_freq": 1,
        "learning_starts": 0,
        "buffer_size": 30_000,
        "target_update_interval": 800,
        "exploration_initial_eps": 0.6,
    },
}
Runner = Callable[[float, int, dict], Race]
RUNNERS: dict[str, Runner] = {"ours": ours} | {n: partial(theirs, n) for n in ("PPO", "DQN")}


def tuned(name: str) -> dict:
    """Each trial changes three settings of the best so far, and has a seed of its own."""
    space, chance, tried = SHARED | OWN[name], random.Random(0), []
    settings = FIXED.get(name, {}) | {key: values[0] for key, values in space.items()}
    RUNNERS[name](0.0, 0, settings)  # Loads and compiles what is needed on first use.
    for trial in range(TRIALS):
        limit_s = min([TUNING_LIMIT_S, *(2 * seconds for seconds, *_ in tried)])
        race = RUNNERS[name](limit_s, trial, settings)
        tried.append((race.seconds, -race.share, trial, settings))
        changes = {key: chance.choice(space[key]) for key in chance.sample(list(space), 3)}
        settings = min(tried)[-1] | changes
    return min(tried)[-1]


def measure() -> Iterator[Figure]:
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", "You have specified a mini-batch size")
    best = {name: tuned(name) for name in RUNNERS}
    races = {
        name: [RUNNERS[name](LIMIT_S, seed, settings) for seed in SEEDS]
        for name, settings in best.items()
    }
    seconds = {name: [race.seconds for race in each] for name, each in races.items()}
    median = {name: statistics.median(times) for name, times in seconds.items()}
    shown = {n: f"{median[n]:.2f} s ({min(t):.2f} to {max(t):.2f})" for n, t in seconds.items()}
    sooner = min(median["PPO"], median["DQN"]) / median["ours"]
    yield Figure(
        f"CPU time to 95% of `placement`'s {best_placement():.2f}, median of {len(SEEDS)} seeds",
        f"{shown['ours']}, {sooner:.1f}× sooner",
        f"PPO {shown['PPO']}; DQN {shown['DQN']}",
    )
    in_task = {
        name: statistics.median(race.in_task_s / race.seconds for race in each)
        for name, each in races.items()
    }
    yield Figure(
        "Share of that time in the task's steps, which all learners share",
        f"{in_task['ours']:.0%}",
        f"PPO {in_task['PPO']:.0%}; DQN {in_task['DQN']:.0%}",
    )
    shares = sorted(untrained_share(seed) for seed in SEEDS)
    yield Figure("Share of `placement` with no training", ", ".join(f"{s:.0%}" for s in shares))
    for name, settings in best.items():
        yield Figure(f"{name} as tuned", ", ".join(f"{k}={v}" for k, v in settings.items()))
