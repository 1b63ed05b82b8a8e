"""The wildfire paper's figures, drawn from our experiments."""

from collections.abc import Iterator

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.missions.plots import bands, bars
from uav_secure.missions.reproduction import OURS, Measured, PaperFigure, Plan, smoothed
from uav_secure.missions.wildfire.paper import experiments

WINDOW = 20


def figures(plan: Plan, measured: Measured) -> Iterator[PaperFigure]:
    """Each figure, from the results of the plan's jobs."""

    def tested(label: str, name: str = "score") -> Floats:
        return np.nanmean(measured[label][f"test.{name}"], axis=1)

    learners = (*experiments.LEARNERS, *experiments.SLOWER.values())
    unseen = f"After training, on {plan.test_episodes} unseen episodes."
    curves = {label: smoothed(measured[label]["score"], WINDOW) for label in learners}
    levels = {name: float(tested(name).mean()) for name in (experiments.GREEDY, "fixed", OURS)}
    yield PaperFigure(
        "fig4",
        "Fig. 4: QoE by learner",
        f"While exploring, as the mean of {WINDOW} episodes. Every episode has new fires. Our "
        f"default learner has had the slots of {measured[OURS]['episodes'][0, -1]:,.0f} episodes.",
        *bands(curves, "episode", "QoE", levels),
    )
    schemes = {
        f"{learner}, {scheme}": tested(experiments.in_scheme(learner, scheme))
        for learner in experiments.LEARNERS
        for scheme in experiments.SCHEMES
    }
    others = {name: tested(name) for name in (*experiments.SLOWER.values(), OURS, *plan.baselines)}
    caption = f"{unseen} AB moves the BS too, and ABU the UEs as well, as all the lower bars do."
    yield PaperFigure("fig5", "Fig. 5: QoE by scheme", caption, *bars(schemes | others, "QoE"))

    caption = (
        f"The mean of {plan.test_episodes} episodes in which fires are rare, frequent, then rare."
    )
    requests = {"UEs asked for": measured[experiments.GREEDY]["phases.requests"]}
    yield PaperFigure("fig6", "Fig. 6: requests", caption, *bands(requests, "slot", "UEs"))
    shown = (*learners, experiments.GREEDY, OURS)
    for name, title, quantity, unit in (
        ("fig7", "Fig. 7: mean power", "power_dbm", "dBm"),
        ("fig8", "Fig. 8: least resolution", "least_kbps", "kb/s (144p is 80)"),
    ):
        curves = {label: measured[label][f"phases.{quantity}"] for label in shown}
        yield PaperFigure(name, title, "In the same three phases.", *bands(curves, "slot", unit))
    for name, title, quantity, unit in (
        ("fig9", "Fig. 9: latency", "latency_ms", "ms to send the slowest UE's frame"),
        ("fig10", "Fig. 10: smoothness penalty", "variation", "change in quality a slot"),
    ):
        values = {label: tested(label, quantity) for label in shown}
        yield PaperFigure(name, title, unseen, *bars(values, unit))
