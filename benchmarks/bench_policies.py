"""The shipped policies beside the baselines, on episodes that neither training nor tuning met."""

from collections.abc import Iterator

from measuring import Figure

from uav_secure import api
from uav_secure.arrays import Floats
from uav_secure.draws import Draws
from uav_secure.intervals import estimate
from uav_secure.policies import load_policy
from uav_secure.rollout import episode_scores, roll_out

SECOND_START = "alice.start=[200,200]", "jammer.start=[400,150]"


def scores(name: str, policy: str, episodes: int, *settings: str) -> Floats:
    scenario = api.load_scenario(name, settings, {"policy": policy})
    return episode_scores(scenario, load_policy(scenario), episodes)


def secrecy() -> Iterator[Figure]:
    def others(episodes: int, *settings: str) -> str:
        names = "loud", "silent", "greedy"
        return ", ".join(
            f"`{p}` {scores('dual_uav', p, episodes, *settings).mean():.2f}" for p in names
        )

    for label, settings, target in (("first", (), "≥ 8.5"), ("second", SECOND_START, "≥ 7.9")):
        ours = scores("dual_uav", "dual_uav", 1, *settings)[0]
        yield Figure(
            f"`dual_uav`, {label} start, bit/s/Hz", f"{ours:.2f}", others(1, *settings), target
        )
    scenario = api.load_scenario("dual_uav")
    settled = roll_out(scenario, load_policy(scenario), Draws.of(0, 0)).scores[0, -200:].mean()
    yield Figure("its last 200 slots", f"{settled:.2f}", "", "≥ 9.15")
    ours, greedy = (scores("dual_uav", p, 200, "random_layout={}") for p in ("dual_uav", "greedy"))
    lead = f"{ours.mean():.2f}, {ours.mean() / greedy.mean():.1%} of `greedy`, {estimate(ours - greedy):+.2f}"
    yield Figure("200 layouts with 1 to 8 Eves", lead, others(200, "random_layout={}"), "≥ 100%")


def wildfire() -> Iterator[Figure]:
    for name, policies, episodes in (
        ("wildfire", {"wildfire": "≥ 95% of the gap", "wildfire_dqn": "≥ 80% of the gap"}, 300),
        ("wildfire_large", {"wildfire": "", "wildfire_dqn": ""}, 100),
        ("wildfire_paper", {"wildfire_paper": ""}, 100),
    ):
        known = {p: scores(name, p, episodes) for p in ("fixed", "fractional", "greedy")}
        fixed, greedy = known["fixed"].mean(), known["greedy"].mean()
        baselines = ", ".join(f"`{p}` {values.mean():.3f}" for p, values in known.items())
        for policy, target in policies.items():
            ours = scores(name, policy, episodes)
            gap = (ours.mean() - fixed) / (greedy - fixed)
            lead = estimate(ours - known["greedy"])
            text = f"{ours.mean():.3f}, {gap:.0%} of the gap, {lead:+.3f} on `greedy`"
            yield Figure(
                f"`{policy}` on {episodes} `{name}` episodes, QoE", text, baselines, target
            )

    ofdma = scores("wildfire", "fixed", 100, "channel.access=ofdma").mean()
    yield Figure("`fixed` with `channel.access: ofdma`, QoE", f"{ofdma:.3f}")


def drills() -> Iterator[Figure]:
    for name, others in (
        ("dual_uav_drill", ("dual_uav", "silent")),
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
        scores("dual_uav_drill", p, 100, "random_layout={}") for p in ("dual_uav_drill", "greedy")
    )
    text = f"{ours.mean():.3f}, {estimate(ours - greedy):+.3f} on `greedy`"
    yield Figure("`dual_uav_drill` on 100 random layouts", text, f"`greedy` {greedy.mean():.3f}")


def measure() -> Iterator[Figure]:
    yield from secrecy()
    yield from wildfire()
    yield from drills()
