"""The wildfire paper's figures, drawn from our experiments."""

from collections.abc import Iterator

import numpy as np

from uav_secure.arrays import Floats
from uav_secure.missions.exhibits import bands, bars
from uav_secure.missions.reproduction import OURS, Exhibit, Measured, Plan, smoothed
from uav_secure.missions.wildfire import experiments as e

WINDOW = 20


def figures(plan: Plan, measured: Measured) -> Iterator[Exhibit]:
    def tested(label: str, name: str = "score") -> Floats:
        return np.nanmean(measured[label][f"test.{name}"], axis=1)

    learners = (*e.LEARNERS, *e.SLOWER.values())
    unseen = f"After training, on {plan.test_episodes} unseen episodes."
    curves = {label: smoothed(measured[label]["score"], WINDOW) for label in learners}
    levels = {name: float(tested(name).mean()) for name in (e.GREEDY, "fixed", OURS)}
    yield Exhibit(
        "fig4",
        "Fig. 4: QoE by learner",
        f"While exploring, as the mean of {WINDOW} episodes. Every episode has new fires. Our "
        f"default learner has had the slots of {measured[OURS]['episodes'][0, -1]:,.0f} episodes.",
        *bands(curves, "episode", "QoE", levels),
    )
    schemes = {
        f"{learner}, {scheme}": tested(e.in_scheme(learner, scheme))
        for learner in e.LEARNERS
        for scheme in e.SCHEMES
    }
    others = {name: tested(name) for name in (*e.SLOWER.values(), OURS, *plan.yardsticks)}
    caption = f"{unseen} AB moves the BS too, and ABU the UEs as well, as all the lower bars do."
    yield Exhibit("fig5", "Fig. 5: QoE by scheme", caption, *bars(schemes | others, "QoE"))

    caption = (
        f"The mean of {plan.test_episodes} episodes in which fires are rare, frequent, then rare."
    )
    requests = {"UEs asked for": measured[e.GREEDY]["phases.requests"]}
    yield Exhibit("fig6", "Fig. 6: requests", caption, *bands(requests, "slot", "UEs"))
    shown = (*learners, e.GREEDY, OURS)
    for name, title, quantity, unit in (
        ("fig7", "Fig. 7: mean power", "power_dbm", "dBm"),
        ("fig8", "Fig. 8: least resolution", "least_kbps", "kb/s (144p is 80)"),
    ):
        curves = {label: measured[label][f"phases.{quantity}"] for label in shown}
        yield Exhibit(name, title, "In the same three phases.", *bands(curves, "slot", unit))
    for name, title, quantity, unit in (
        ("fig9", "Fig. 9: latency", "latency_ms", "ms to send the slowest UE's frame"),
        ("fig10", "Fig. 10: smoothness penalty", "variation", "change in quality a slot"),
    ):
        values = {label: tested(label, quantity) for label in shown}
        yield Exhibit(name, title, unseen, *bars(values, unit))
