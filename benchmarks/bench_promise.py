"""Whether a go holds: generated scenarios, each rehearsed and then flown in Gazebo.

UAV_SECURE_MAP, if set, names an OpenStreetMap file of central Helsinki, on which some then fly.
CASES is how many scenarios there are.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from bench_site_import import import_helsinki
from loky import ProcessPoolExecutor
from measuring import Figure, scratch

TESTS = str(Path(__file__).parents[1] / "tests")
sys.path.append(TESTS)

from legal_scenarios import Trial, rehearse_and_fly  # noqa: E402


def trial(seed: int, sites: list[str]) -> Trial:
    with scratch() as folder:
        result = rehearse_and_fly(seed, folder, sites)
    print(result, file=sys.stderr, flush=True)
    return result


def agreement(name: str, gaps: list[float], agreeing: int, within: str) -> Figure:
    measured = f"{agreeing} of {len(gaps)} {within}; "
    measured += f"median gap {np.median(gaps):.3f}, most {max(gaps):.3f}"
    return Figure(f"Rehearsed against flown: {name}", measured)


def measure() -> Iterator[Figure]:
    count = int(os.environ.get("CASES", 200))
    with scratch() as folder, ProcessPoolExecutor(2) as pool:
        sites = [str(folder / "helsinki")] if "UAV_SECURE_MAP" in os.environ else []
        for site in sites:
            import_helsinki(Path(site))
        trials = list(pool.map(trial, range(count), [sites] * count))
    gos = [one for one in trials if one.go]
    broken = f"{sum(not one.safe for one in gos)} of {len(gos)} that were a go, of {count}"
    yield Figure("A go whose flight missed a safety requirement", broken)
    incidents = sum(one.incidents for one in trials)
    yield Figure("Crashes and breaches, rehearsed or flown", str(incidents))
    yield Figure("Draws refused for want of room", str(sum(one.refused for one in trials)))
    gaps = [abs(one.charges[0] - one.charges[1]) for one in trials]
    yield agreement("charge on landing", gaps, sum(gap <= 0.02 for gap in gaps), "within 0.02")
    for mission, within in (("secrecy", "within 5%"), ("wildfire", "within 0.1")):
        ours = [one for one in trials if one.mission == mission]
        gaps = [abs(one.scores[0] - one.scores[1]) for one in ours]
        yield agreement(f"{mission} score", gaps, sum(one.scores_agree for one in ours), within)
