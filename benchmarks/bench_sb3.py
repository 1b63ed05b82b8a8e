"""Time to 90% of the secrecy ceiling: our default learner against Stable-Baselines3.

PPO and DQN are first tuned for this very race: a search on one seed, after which the best few race
again on others. Of ours, only `--rounds` is chosen. The seeds that count are new to all.
This takes about five minutes.
"""

import random
import statistics
from collections.abc import Iterator

from measuring import Figure
from sb3_races import LAYOUTS, Race, goal, ours, theirs

TRIALS, FINALISTS, TUNING_SEEDS, TUNING_LIMIT_S = 24, 3, (1, 2, 3), 4.0
SEEDS, LIMIT_S = range(100, 105), 20.0
ROUNDS = (1, 2, 3, 5, None)
# The search starts from the first value of each.
SHARED = {
    "layouts": sorted(LAYOUTS),
    "envs": [128, 32, 256],
    "hidden": [[64, 64], [64]],
    "learning_rate": [3e-3, 1e-3, 1e-2],
    "gamma": [0.5, 0.0, 0.8],
    "batch_size": [256, 128, 512],
}
OWN = {
    "PPO": {"per_uav": [False, True], "n_steps": [8, 4, 16], "n_epochs": [4, 2, 8]},
    "DQN": {
        "train_freq": [1],
        "buffer_size": [100_000],
        "gradient_steps": [2, 1, 4],
        "target_update_interval": [10_000, 1000],
        "exploration_fraction": [0.005, 0.001, 0.05],
    },
}


def tuned(name: str, wanted: float) -> dict:
    """Each trial changes three settings of the best so far."""
    space, chance, tried = SHARED | OWN[name], random.Random(0), []
    settings = {key: values[0] for key, values in space.items()}
    theirs(Race(0, 1), 0, name, settings)  # Loads what the library loads on first use.
    for trial in range(TRIALS):
        limit_s = min([TUNING_LIMIT_S, *(2 * seconds for seconds, *_ in tried)])
        race = theirs(Race(wanted, limit_s, 1.5), 0, name, settings)
        tried.append((race.seconds, -race.best, trial, settings))
        changes = {key: chance.choice(space[key]) for key in chance.sample(list(space), 3)}
        settings = min(tried)[-1] | changes

    def typical_s(settings: dict) -> float:
        races = (theirs(Race(wanted, TUNING_LIMIT_S), s, name, settings) for s in TUNING_SEEDS)
        return statistics.median(race.seconds for race in races)

    return min((settings for *_, settings in sorted(tried)[:FINALISTS]), key=typical_s)


def our_rounds(wanted: float) -> int | None:
    def slowest_s(rounds: int | None) -> float:
        return max(ours(Race(wanted, TUNING_LIMIT_S), s, rounds).seconds for s in TUNING_SEEDS)

    return min(ROUNDS, key=slowest_s)


def measure() -> Iterator[Figure]:
    wanted, seconds = goal(), {"ours": [], **{name: [] for name in OWN}}
    best = {name: tuned(name, wanted) for name in OWN}
    rounds = our_rounds(wanted)
    for seed in SEEDS:
        seconds["ours"].append(ours(Race(wanted, LIMIT_S), seed, rounds).seconds)
        for name, settings in best.items():
            seconds[name].append(theirs(Race(wanted, LIMIT_S), seed, name, settings).seconds)
    median = {name: statistics.median(times) for name, times in seconds.items()}
    shown = {n: f"{median[n]:.2f} s ({min(t):.2f} to {max(t):.2f})" for n, t in seconds.items()}
    sooner = min(median[name] for name in best) / median["ours"]
    yield Figure(
        f"CPU time to 90% of the secrecy ceiling, median of {len(SEEDS)} seeds",
        f"{shown['ours']} with rounds={rounds}, {sooner:.1f}× sooner",
        "; ".join(f"{name} {shown[name]}" for name in best),
        "≥ 10× sooner",
    )
    for name, settings in best.items():
        yield Figure(f"{name} as tuned", ", ".join(f"{k}={v}" for k, v in settings.items()))
