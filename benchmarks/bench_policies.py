"""The shipped policies beside the baselines, on episodes that neither training nor tuning met."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from measuring import Figure

from uav_secure import api
from uav_secure.core.arrays import Floats
from uav_secure.core.draws import Draws
from uav_secure.core.intervals import estimate
from uav_secure.policies import load_policy
from uav_secure.rollout import episode_scores, play_slots

BASELINES = "silent", "greedy", "placement", "planner"
SECOND_START = "alice.start=[200,200]", "jammer.start=[400,150]"


def scores(name: str, policy: str, episodes: int, *settings: str) -> Floats:
    scenario = api.load_scenario(name, settings, {"policy": policy})
    return episode_scores(scenario, load_policy(scenario), episodes)


def beside(ours: Floats, others: dict[str, Floats]) -> tuple[str, str]:
    """Our mean with its lead on the strongest of the others, and all their means."""
    strongest = max(others, key=lambda name: others[name].mean())
    share, lead = ours.mean() / others[strongest].mean(), ours - others[strongest]
    gap = f"{estimate(lead):+.2f}" if len(lead) > 1 else f"{lead[0]:+.2f}"
    means = ", ".join(f"`{name}` {values.mean():.2f}" for name, values in others.items())
    return f"{ours.mean():.2f}, {share:.1%} of `{strongest}`, {gap}", means


def reported() -> Iterator[Figure]:
    for label, episodes, settings in (
        ("first start, bit/s/Hz", 1, ()),
        ("second start", 1, SECOND_START),
        ("200 layouts with 1 to 8 Eves", 200, ("random_layout={}",)),
    ):
        others = {p: scores("dual_uav", p, episodes, *settings) for p in BASELINES}
        for policy in ("dual_uav", "team")[: 1 + (episodes > 1)]:
            ours = scores("dual_uav", policy, episodes, *settings)
            yield Figure(f"`{policy}`, {label}", *beside(ours, others))


def settled(name: str, policy: str, episodes: int, *settings: str) -> Floats:
    """Each episode's mean over its second half."""
    scenario = api.load_scenario(name, settings, {"policy": policy})
    flown = play_slots(scenario, load_policy(scenario), Draws.of(0, 0, episodes))[0]
    return flown[:, scenario.slots // 2 :].mean(axis=1)


def hidden() -> Iterator[Figure]:
    for name, episodes, settings in (
        ("dual_uav_hidden", 1000, ()),
        ("jammer_ring", 1000, ()),
        ("jammer_ring", 200, ("jammer.count=2", "hidden_eves.count=8")),
        ("jammer_ring", 200, ("jammer.count=8", "hidden_eves.range_m=[20,80]")),
        ("jammer_ring", 200, ("hidden_eves.antenna_gain_db=0",)),
        ("jammer_ring", 40, ("hidden_eves.hunt_mps=1",)),
    ):
        # With nobody reported, `planner` flies as `placement` does.
        others = {p: settled(name, p, episodes, *settings) for p in BASELINES[:-1]}
        ours, changed = (
            settled(name, "team", episodes, *settings),
            "".join(f", `{s}`" for s in settings),
        )
        label = f"`team`, last 200 slots of {episodes:,} `{name}` episodes{changed}"
        yield Figure(label, *beside(ours, others))


def leaks() -> Iterator[Figure]:
    scenario, slots = api.load_scenario("jammer_ring", ["secret_rate={leak: 0.01}"]), []
    play_slots(
        scenario,
        load_policy(scenario),
        Draws.of(0, 0, 2000),
        lambda _, outcome: slots.append((outcome.secret_rate, outcome.score)),
    )
    rates, secrecy = np.array(slots).swapaxes(0, 1)
    text = f"{(secrecy < rates)[rates > 0].mean():.2%} leak, at {rates[-200:].mean():.2f} once in place"
    yield Figure("`team` at a 1% risk, 2,000 `jammer_ring` episodes", text)


def corners() -> Iterator[Figure]:
    shares, leads = [], []
    radios, paces = ((-120, 9e8), (-85, 6e9)), ((0.5, 2), (10, 15))
    for (noise_dbm, hz), city, (slot_s, speed) in product(radios, ("suburban", "high_rise"), paces):
        keys = f"channel={{noise_dbm: {noise_dbm}, frequency_hz: {hz}, environment: {city}}}"
        pace = f"slot_s={slot_s}", f"alice.speed_mps={speed}", f"jammer.speed_mps={speed}"
        layout = "random_layout={start_range_m: [10, 60]}", f"slots={120 if speed < 15 else 30}"
        ours, planner, silent = (
            scores("dual_uav", p, 12, keys, *pace, *layout).mean()
            for p in ("team", "planner", "silent")
        )
        shares.append(ours / planner)
        leads.append(ours - silent)
    reached = sum(share >= 0.95 for share in shares)
    text = f"{min(shares):.0%} to {max(shares):.0%} of `planner`, {reached} at 95% or more; "
    text += f"at least {min(leads):+.2f} on `silent`"
    yield Figure("`team` at 8 corners of its ranges, 12 layouts each", text)


def wildfire() -> Iterator[Figure]:
    for name, policies, episodes in (
        ("wildfire", ("wildfire", "wildfire_dqn"), 300),
        ("wildfire_large", ("wildfire", "wildfire_dqn"), 100),
        ("wildfire_paper", ("wildfire_paper",), 100),
    ):
        known = {p: scores(name, p, episodes) for p in ("fixed", "fractional", "greedy")}
        fixed, greedy = known["fixed"].mean(), known["greedy"].mean()
        baselines = ", ".join(f"`{p}` {values.mean():.3f}" for p, values in known.items())
        for policy in policies:
            ours = scores(name, policy, episodes)
            gap = (ours.mean() - fixed) / (greedy - fixed)
            lead = estimate(ours - known["greedy"])
            text = f"{ours.mean():.3f}, {gap:.0%} of the gap, {lead:+.3f} on `greedy`"
            yield Figure(f"`{policy}` on {episodes} `{name}` episodes, QoE", text, baselines)

    ofdma = scores("wildfire", "fixed", 100, "channel.access=ofdma").mean()
    yield Figure("`fixed` with `channel.access: ofdma`, QoE", f"{ofdma:.3f}")


def drills() -> Iterator[Figure]:
    for name, others in (
        ("dual_uav_drill", ("dual_uav_drill", "planner", "silent")),
        ("wildfire_drill", ("fixed",)),
    ):
        policy = api.load_scenario(name).policy
        ours, greedy = (scores(name, p, 100) for p in (policy, "greedy"))
        text = f"{ours.mean():.3f}, {estimate(ours - greedy):+.3f} on `greedy`"
        baselines = "".join(f", `{p}` {scores(name, p, 100).mean():.3f}" for p in others)
        yield Figure(
            f"`{policy}` on 100 `{name}` episodes", text, f"`greedy` {greedy.mean():.3f}{baselines}"
        )
    ours, greedy = (
        scores("dual_uav_drill", p, 100, "random_layout={}") for p in ("team", "greedy")
    )
    text = f"{ours.mean():.3f}, {estimate(ours - greedy):+.3f} on `greedy`"
    yield Figure("`team` on 100 random layouts of the drill", text, f"`greedy` {greedy.mean():.3f}")


def measure() -> Iterator[Figure]:
    yield from reported()
    yield from hidden()
    yield from leaks()
    yield from corners()
    yield from wildfire()
    yield from drills()
