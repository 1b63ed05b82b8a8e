"""The planners and the shipped policies against `greedy` and the ceiling, on the same episodes."""

from collections.abc import Iterator

from measuring import Figure, scratch

from uav_secure import api

EPISODES = 100


def measure() -> Iterator[Figure]:
    with scratch() as folder:
        names = ["greedy", "planner", "ceiling"]
        greedy, planner, ceiling = api.compare("dual_uav", names, episodes=1, out=folder).standings
    yield Figure(
        "planner on dual_uav, as a share of the ceiling",
        f"{planner.score.mean / ceiling.score.mean:.1%} of {ceiling.score:.2f}",
        f"greedy {greedy.score.mean / ceiling.score.mean:.1%}",
    )
    for scenario, settings in (("dual_uav", {"random_layout": {}}), ("wildfire", {})):
        with scratch() as folder:
            compared = api.compare(scenario, episodes=EPISODES, settings=settings, out=folder)
        greedy, *others = compared.standings
        for other in others:
            yield Figure(
                f"{other.policy} on {EPISODES} unseen layouts of {scenario}",
                f"{other.score.mean:.3f} ({other.lead:+.3f}), {other.decision_ms:.2f} ms a decision",
                f"greedy {greedy.score.mean:.3f}, {greedy.decision_ms:.2f} ms",
            )
