"""`train` from nothing, with the default settings. Two run at a time, one on each core."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from bench_policies import scores
from measuring import Figure, run, scratch

# Scenario, algorithm, seed, episodes of the test, and the target.
TRAININGS = (
    ("wildfire", "actor-critic", 2, 300, "≤ 5 minutes"),
    ("wildfire", "dqn", 2, 300, "≤ 5 minutes"),
    *(("dual_uav", "ddqn", seed, 1, "≥ 8.3 in 2 minutes, under 1 GB") for seed in (1, 2, 3)),
)


def trained(name: str, algorithm: str, seed: int, episodes: int, target: str) -> Figure:
    with scratch() as folder:
        done = run(
            "uav-secure", "train", name, "--algo", algorithm, "--seed", seed, "--out", folder
        )
        score, greedy = (
            scores(name, policy, episodes).mean() for policy in (str(folder), "greedy")
        )
    text = f"{score:.3f} in {done.seconds:.0f} s, {done.peak_mb:.0f} MB"
    return Figure(
        f"`train {name} --algo {algorithm} --seed {seed}`", text, f"`greedy` {greedy:.3f}", target
    )


def measure() -> Iterator[Figure]:
    with ThreadPoolExecutor(2) as pool:
        yield from pool.map(lambda training: trained(*training), TRAININGS)
