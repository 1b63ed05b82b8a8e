"""`rehearse` with faults: its time, and its prediction beside Gazebo flights of the same episodes."""

import csv
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from measuring import Figure, run, scratch, summary_of

# With the paper's policy, which knows nothing of hidden Eves.
STATISTICAL = (
    "--set",
    "channel.model=statistical",
    "--set",
    "hidden_eves=null",
    "--policy",
    "dual_uav",
)
GO_OR_NOT, FLOWN_OR_ABANDONED = (0, 3), (0, 1)
UNCONFIRMED = "--confirm", 0
FLIGHTS = 10


def rehearsed(label: str, folder: Path, episodes: int, *arguments: str) -> Figure:
    done = run(
        "uav-secure",
        "rehearse",
        *arguments,
        *UNCONFIRMED,
        "--episodes",
        episodes,
        "--out",
        folder,
        allowed=GO_OR_NOT,
    )
    text = f"{done.seconds:.1f} s, {done.peak_mb:.0f} MB, {'no-go' if done.status else 'go'}"
    return Figure(f"`rehearse`, {episodes:,} episodes, {label}", text)


def flown_score(folder: Path, episode: int, slots: int) -> float:
    out = folder / f"flight-{episode}"
    scenario = folder / "scenario.yaml", "--set", f"episode={episode}"
    run("uav-secure", "fly", *scenario, "--out", out, allowed=FLOWN_OR_ABANDONED)
    summary = summary_of(out)
    return summary[f"mean_{summary['metric']}"] * summary["scored_slots"] / slots


def against_flights(name: str, folder: Path, slots: int) -> Figure:
    with (folder / "episodes.csv").open() as file:
        predicted = np.array([float(row["score"]) for row in csv.DictReader(file)][:FLIGHTS])
    with ThreadPoolExecutor(2) as pool:
        flown = np.array(
            list(pool.map(lambda episode: flown_score(folder, episode, slots), range(FLIGHTS)))
        )
    text = f"{flown.mean():.3f} flown; one flight is off by {np.abs(flown - predicted).max():.3f} at most"
    return Figure(
        f"{FLIGHTS} Gazebo flights of `{name}`", text, f"{predicted.mean():.3f} predicted"
    )


def measure() -> Iterator[Figure]:
    with scratch() as folder:
        run(
            "uav-secure",
            "rehearse",
            "dual_uav_drill",
            *STATISTICAL,
            *UNCONFIRMED,
            "--episodes",
            2,
            "--out",
            folder / "0",
            allowed=GO_OR_NOT,
        )
        label = "secrecy drill on the statistical channel"
        yield rehearsed(label, folder / "1", 1000, "dual_uav_drill", *STATISTICAL)
        yield rehearsed(label, folder / "2", 10_000, "dual_uav_drill", *STATISTICAL)
        yield rehearsed("`dual_uav_drill`", folder / "3", 1000, "dual_uav_drill")
        yield rehearsed("`wildfire_drill`", folder / "4", 1000, "wildfire_drill")
        yield against_flights("dual_uav_drill", folder / "3", 400)
        yield against_flights("wildfire_drill", folder / "4", 100)
