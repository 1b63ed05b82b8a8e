"""The secrecy paper's figures, drawn from our experiments."""

from collections.abc import Iterator, Mapping
from typing import Any

from matplotlib.figure import Figure

from uav_secure.missions.drawing import draw_track
from uav_secure.missions.plots import Plot, bands, bars
from uav_secure.missions.reproduction import OURS, Measured, PaperFigure, Plan, smoothed
from uav_secure.missions.secrecy.keys import COLOURS
from uav_secure.missions.secrecy.paper import experiments
from uav_secure.missions.secrecy.paper.experiments import UAVS

WINDOW = 10
SMOOTHED = f"While exploring, as the mean of {WINDOW} episodes."


def _tracks(measured: Measured, labels: Mapping[str, str]) -> Plot:
    figure, rows = Figure(figsize=(10, 4.3), layout="constrained"), list[dict[str, Any]]()
    for axes, (title, label) in zip(figure.subplots(1, len(labels)), labels.items(), strict=True):
        test = {k[5:]: v for k, v in measured[label].items() if k.startswith("test.")}
        order = test["score"].mean(axis=1).argsort()
        for seed in order:
            table = {name: values[seed] for name, values in test.items()}
            rows += [
                {"scene": title, "seed": seed, "slot": slot}
                | {k: v[slot] for k, v in table.items()}
                for slot in range(len(table["score"]))
            ]
            for uav in UAVS:
                axes.plot(
                    table[f"{uav}_x"], table[f"{uav}_y"], color=COLOURS[uav], alpha=0.3, lw=0.7
                )
        median = {name: values[order[len(order) // 2]] for name, values in test.items()}
        for eve in (name[:-2] for name in median if name.startswith("eve") and name[-1] == "x"):
            draw_track(axes, median, eve, COLOURS["eve"], "Eves" if eve == "eve0" else "", 1.0)
        for uav in UAVS:
            draw_track(axes, median, uav, COLOURS[uav], uav.title())
        bob = median["bob_x"][0], median["bob_y"][0]
        axes.plot(*bob, "*", color=COLOURS["bob"], markersize=12, label="Bob", zorder=3)
        axes.set(title=title, xlim=(0, 500), ylim=(0, 500), aspect="equal", xlabel="east, m")
    figure.axes[0].set_ylabel("north, m")
    figure.axes[0].legend(loc="upper left", fontsize=8, frameon=False)
    return figure, rows


def figures(plan: Plan, measured: Measured) -> Iterator[PaperFigure]:
    """Each figure, from the results of the plan's jobs."""

    def curves(labels: Mapping[str, str], name: str = "reward") -> dict[str, Any]:
        return {title: smoothed(measured[label][name], WINDOW) for title, label in labels.items()}

    for name, title, labels in (
        ("fig4a", "Fig. 4a: reward for four starts of Alice", experiments.BY_ALICE),
        ("fig4b", "Fig. 4b: reward for four starts of Jammer", experiments.BY_JAMMER),
        ("fig5a", "Fig. 5a: reward by step length", experiments.BY_STEP),
        ("fig5b", "Fig. 5b: reward by learner", experiments.BY_LEARNER),
    ):
        yield PaperFigure(name, title, SMOOTHED, *bands(curves(labels), "episode", "reward a slot"))

    caption = "After training. Bold is the median seed, from a hollow dot to a filled one."
    second, two, three = experiments.SCENES
    scenes = {
        "first starts": experiments.BASE,
        second: second,
        experiments.LONE_EVE: experiments.LONE_EVE,
    }
    yield PaperFigure("fig6abc", "Fig. 6a–c: one moving Eve", caption, *_tracks(measured, scenes))

    tested = {label: values["test.score"].mean(axis=1) for label, values in measured.items()}
    levels = {name: float(tested[name][0]) for name in reversed(plan.baselines)}
    secrecy = curves(experiments.BY_LEARNER, "score") | {OURS: measured[OURS]["score"]}
    episodes = {OURS: measured[OURS]["episodes"][0]}
    yield PaperFigure(
        "fig6d",
        "Fig. 6d: secrecy rate by learner",
        f"{SMOOTHED} Our default learner gets as many slots, on random layouts, and is tested on "
        f"this one. {experiments.SCENARIO} is the shipped policy.",
        *bands(secrecy, "episode", "bit/s/Hz", levels, episodes),
    )
    tracks = _tracks(measured, {two: two, three: three})
    yield PaperFigure("fig7", "Fig. 7: two and three moving Eves", caption, *tracks)
    shown = {name: tested[name] for name in (*experiments.BY_LEARNER, OURS, *plan.baselines)}
    caption = "One episode of the first scene, without exploration."
    yield PaperFigure("trained", "Secrecy rate after training", caption, *bars(shown, "bit/s/Hz"))
