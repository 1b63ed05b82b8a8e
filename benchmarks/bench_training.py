"""`train` from nothing, with the default settings. Two run at a time, one on each core."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from bench_policies import scores
from measuring import Figure, run, scratch

# Scenario, algorithm, seed, and episodes of the test.
TRAININGS = (
    ("wildfire", "actor-critic", 2, 300),
    ("wildfire", "dqn", 2, 300),
    *(("dual_uav", "ddqn", seed, 1) for seed in (1, 2, 3)),
)


def trained(name: str, algorithm: str, seed: int, episodes: int) -> Figure:
    with scratch() as folder:
        done = run(
            "uav-secure", "train", name, "--algo", algorithm, "--seed", seed, "--out", folder
        )
        score, greedy = (
            scores(name, policy, episodes).mean() for policy in (str(folder), "greedy")
        )
    text = f"{score:.3f} in {done.seconds:.0f} s, {done.peak_mb:.0f} MB"
    return Figure(
        f"`train {name} --algo {algorithm} --seed {seed}`", text, f"`greedy` {greedy:.3f}"
    )


def measure() -> Iterator[Figure]:
    with ThreadPoolExecutor(2) as pool:
        yield from pool.map(lambda training: trained(*training), TRAININGS)
