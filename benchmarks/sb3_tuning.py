"""Chooses the settings of `bench_sb3.py`: `./run python benchmarks/sb3_tuning.py`.

A random search on one seed, after which the best few race again on others. None is a benchmark seed.
"""

import random
import statistics

from bench_sb3 import LAYOUTS, Race, goal, theirs

TRIALS, FINALISTS, FINAL_SEEDS, LIMIT_S = 20, 3, (1, 2, 3), 2.5
SHARED = {
    "layouts": list(LAYOUTS),
    "envs": [16, 64, 256],
    "hidden": [[64], [64, 64]],
    "learning_rate": [1e-3, 3e-3, 1e-2],
    "gamma": [0.0, 0.5, 0.8],
    "batch_size": [128, 256, 512],
}
SPACES = {
    "PPO": SHARED | {"per_uav": [True, False], "n_steps": [8, 16], "n_epochs": [2, 4, 8]},
    "DQN": SHARED
    | {
        "train_freq": [1],
        "gradient_steps": [1, 2],
        "buffer_size": [100_000],
        "target_update_interval": [1000, 10_000],
        "exploration_fraction": [0.001, 0.005, 0.05],
    },
}


def main() -> None:
    wanted, chance = goal(), random.Random(0)
    for name, space in SPACES.items():
        tried = []
        theirs(Race(0, 1), 0, name, {key: values[0] for key, values in space.items()})  # Warms up.
        for _ in range(TRIALS):
            settings = {key: chance.choice(values) for key, values in space.items()}
            # One that has taken twice the best time so far is given up.
            limit_s = min([LIMIT_S, *(2 * seconds for seconds, *_ in tried)])
            race = theirs(Race(wanted, limit_s, 1.6), 0, name, settings)
            tried.append((race.seconds, -race.best, len(tried), settings))
            print(f"{name} {race.seconds:.2f} s, best {race.best:.2f}: {settings}", flush=True)
        for *_, settings in sorted(tried)[:FINALISTS]:
            times = [
                theirs(Race(wanted, LIMIT_S, 1.4), s, name, settings).seconds for s in FINAL_SEEDS
            ]
            print(
                f"{name} finalist, median {statistics.median(times):.2f} s: {settings}", flush=True
            )


if __name__ == "__main__":
    main()
