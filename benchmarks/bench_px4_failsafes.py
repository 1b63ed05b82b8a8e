"""Twenty flights on real PX4 among obstacles, with 2 m of GPS drift and a mishap each. Needs PX4_BIN."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measuring import Figure, run, scratch

SEEDS = {
    "link cut": (0, 1, 2),
    "both links cut": (3, 4),
    "agent killed": (5, 6, 7, 8, 9),
    "Ctrl-C": (10, 11, 12),
    "Ctrl-C twice": (13, 14),
    "takeover": (15, 16, 17, 18, 19),
}


def trial(mishap: str, seed: int) -> dict[str, Any]:
    with scratch() as folder:
        run(sys.executable, Path(__file__).with_name("px4_trial.py"), mishap, seed, folder)
        return json.loads((folder / "trial.json").read_text())


def figure(mishap: str, trials: list[dict[str, Any]]) -> Figure:
    of = {key: [trial[key] for trial in trials] for key in trials[0]}
    return Figure(
        f"{mishap}, {len(trials)} trials, at up to {max(of['speed_mps']):.1f} m/s",
        f"{sum(of['crashes'])} contacts, {sum(of['breaches'])} breaches, "
        f"{sum(of['ended_well'])} ended as they should; at least {min(of['apart_m']):.1f} m apart, "
        f"{min(of['obstacle_m']):.1f} m from a block, {min(of['fence_m']):.1f} m from a fence",
    )


def measure() -> Iterator[Figure]:
    if not os.environ.get("PX4_BIN"):
        yield Figure("Failsafes on real PX4", "not run: PX4_BIN is not set")
        return
    for mishap, seeds in SEEDS.items():
        yield figure(mishap, [trial(mishap, seed) for seed in seeds])
