"""The shipped `team` policy on Helsinki beside its baselines, and the simulator's speed on a site's channel.

UAV_SECURE_MAP names an OpenStreetMap file of central Helsinki. SITE_POLICY, if set, is another
policy to measure there.
"""

import os
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from bench_site_import import import_helsinki
from measuring import Figure, run, scratch, summary_of

from uav_secure.core.draws import Draws
from uav_secure.core.intervals import estimate
from uav_secure.missions import load_scenario
from uav_secure.policies import load_policy
from uav_secure.rollout import Rollout, episode_scores, roll_out

LAYOUTS, FLIGHTS = 100, 2
# The blind policy holds its height, so it is given the best of these.
BLIND_HEIGHTS_M = (15, 20, 24, 28, 33, 40)


def on_unseen_layouts(scenario: Path, policy: str, **settings: object) -> Rollout:
    loaded = load_scenario(scenario, {"policy": policy, "random_layout": {}, **settings})
    return roll_out(loaded, load_policy(loaded), Draws.of(loaded.seed, 0, LAYOUTS))


def policies(folder: Path) -> Iterator[Figure]:
    import_helsinki(folder / "helsinki")
    scenario, policy = folder / "helsinki" / "scenario.yaml", os.environ.get("SITE_POLICY", "team")
    ours = on_unseen_layouts(scenario, policy)
    blind = {
        h: on_unseen_layouts(
            scenario, "dual_uav", **{"alice.height_m": h, "jammer.height_m": h + 5}
        )
        for h in BLIND_HEIGHTS_M
    }
    best_m = max(blind, key=lambda height_m: blind[height_m].scores.mean())
    others = {
        f"the site-blind policy at {best_m} m": blind[best_m],
        "silent": on_unseen_layouts(scenario, "silent"),
        "greedy": on_unseen_layouts(scenario, "greedy"),
        "planner": on_unseen_layouts(scenario, "planner"),
    }
    for name, theirs in others.items():
        lead = estimate(np.mean(ours.scores - theirs.scores, axis=1))
        share = ours.scores.mean() / theirs.scores.mean()
        measured = f"{ours.scores.mean():.2f} bit/s/Hz: {share:.1%}, {lead:+.2f}"
        yield Figure(f"Secrecy against {name}", measured, f"{theirs.scores.mean():.2f}")
    every = [ours, *blind.values(), *(others[name] for name in ("silent", "greedy", "planner"))]
    contacts = sum(rollout.fence_breaches.sum() for rollout in every)
    yield Figure("Building contacts", f"{contacts} in {LAYOUTS * len(every)} episodes")
    if find_spec("gz"):
        yield flights(scenario, policy, ours, folder)


def flights(scenario: Path, policy: str, simulated: Rollout, folder: Path) -> Figure:
    summaries = []
    for episode in range(FLIGHTS):
        out, layout = folder / f"flight{episode}", ("random_layout={}", f"episode={episode}")
        settings = (word for setting in layout for word in ("--set", setting))
        run("uav-secure", "fly", scenario, "--policy", policy, *settings, "--out", out)
        summaries.append(summary_of(out))
    contacts = sum(summary["fence_breaches"] for summary in summaries)
    secrecy = np.mean([summary["mean_secrecy"] for summary in summaries])
    return Figure(
        f"The first {FLIGHTS} layouts in Gazebo",
        f"{contacts} contacts, {secrecy:.2f} bit/s/Hz",
        f"simulated {simulated.scores[:FLIGHTS].mean():.2f}",
    )


def simulator_speed() -> Figure:
    seconds = []
    for model in ("site", "statistical"):
        scenario = load_scenario("dual_uav", {"random_layout": {}, "channel.model": model})
        episode_scores(scenario.model_copy(update={"slots": 1}), load_policy(scenario), 2)
        began = time.process_time()
        episode_scores(scenario, load_policy(scenario), 1000)
        seconds.append(time.process_time() - began)
    return Figure(
        "1,000 random episodes on `urban`, site channel",
        f"{seconds[0]:.0f} CPU-seconds",
        f"statistical channel {seconds[1]:.1f}",
    )


def measure() -> Iterator[Figure]:
    yield simulator_speed()
    if "UAV_SECURE_MAP" not in os.environ:
        yield Figure("`team` on Helsinki", "not run: set UAV_SECURE_MAP")
        return
    with scratch() as folder:
        yield from policies(folder)
