"""Maps of an episode's radio over the ground."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.ndimage import maximum_filter

from uav_secure.core.arrays import Floats
from uav_secure.missions.drawing import draw_outlines, draw_site
from uav_secure.missions.secrecy.keys import colour_of
from uav_secure.missions.secrecy.mission import MISSION
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import Outcome, score
from uav_secure.missions.spec import Chart, Policy, Survey, flown_draws
from uav_secure.radio.channel import Links
from uav_secure.radio.correction import ONE_IN_TWENTY
from uav_secure.radio.secrecy import spectral_efficiency
from uav_secure.radio.units import decibels, linear
from uav_secure.sites.ground import on_ground

# The episode as a whole is mapped at this many moments, evenly spread.
MOMENTS = 12
# An Eve can listen where she would take away this share of the secrecy.
TAKEN_SHARE = 0.5


def _sinr(
    moment: Outcome, cells: Floats, cancelled_db: float = 0.0, gain_db: float = 0.0
) -> Floats:
    channel, powers_dbm = moment.truth.channel, moment.powers_dbm[0]
    loss_db = channel.map_db or (lambda uav, cells: channel.loss_db(uav[None, None], cells))
    losses_db = [
        loss_db(uav, cells) if np.isfinite(dbm) else np.zeros(cells.shape[:-1])
        for uav, dbm in zip(moment.truth.positions[0], powers_dbm, strict=True)
    ]
    losses_db[1:] = [jamming_db + cancelled_db for jamming_db in losses_db[1:]]
    return Links(losses_db, channel.noise_dbm - gain_db).sinr(*powers_dbm)


def _luck(moment: Outcome, cells: Floats) -> Floats | float:
    """How many times better than a fit's mean one Eve in twenty hears Alice."""
    if uncertainty := moment.truth.channel.uncertainty:
        return linear(ONE_IN_TWENTY * uncertainty.spread_db(moment.truth.positions[0, 0], cells))
    return 1.0


def _left_by_an_eve(scenario: SecrecyScenario, moment: Outcome, sinr: Floats) -> Floats:
    """The secrecy with one more Eve, who takes the best spot in or beside each cell."""
    hers, known = maximum_filter(sinr, 3, mode="nearest"), moment.eve_rate[0]
    if scenario.eve_rule == "colluding":
        leaked = spectral_efficiency(2**known - 1 + hers)
    else:  # Averaging her in with the others would hide the very thing that this map is for.
        leaked = np.maximum(spectral_efficiency(hers), known)
    return np.maximum(moment.bob_rate[0] - leaked, 0.0)


def survey(
    scenario: SecrecyScenario,
    policy: Policy,
    slot: int,
    cell_m: float,
    progress: Callable[[float, str], None],
) -> Survey[Outcome]:
    """Flies the episode, and maps that slot and the whole flight in cells of `cell_m`."""
    x, y = (np.arange(cell_m / 2, side_m, cell_m) for side_m in scenario.extent_m)
    cells = on_ground(scenario.place, np.stack(np.broadcast_arrays(x, y[:, None], 0.0), axis=-1))
    sampled = set(((np.arange(MOMENTS) + 0.5) * scenario.slots / MOMENTS).astype(int).tolist())
    simulator = MISSION.simulator(scenario, flown_draws(scenario))
    # One more Eve would be as well equipped as those whom the scenario expects.
    gain_db = max(scenario.hidden_eves.antenna_gain_db, 0.0) if scenario.hidden_eves else 0.0
    antenna = f"the hidden Eves' {gain_db:g} dB antenna" if gain_db else "an antenna like Bob's"
    left, secrecy, tracks = np.zeros(cells.shape[:-1]), 0.0, []
    for now in range(scenario.slots):
        flown: Any = simulator.step(policy(simulator.view()))
        tracks.append(flown.truth.positions[0])
        if now != slot and now not in sampled:
            continue
        mean = score(scenario, flown.truth, flown.powers_dbm)
        sinr = _sinr(mean, cells, gain_db=gain_db)
        if now in sampled:
            left += _left_by_an_eve(scenario, mean, sinr * _luck(mean, cells)) / len(sampled)
            secrecy += float(mean.score[0]) / len(sampled)
        if now == slot:
            moment, overheard = mean, sinr
        progress((now + 1) / scenario.slots, "")

    cancelled_db = scenario.channel.jamming_cancelled_db
    heard = _sinr(moment, cells) if gain_db else overheard
    by_bob = _sinr(moment, cells, cancelled_db) if cancelled_db else heard
    listening = left <= (1 - TAKEN_SHARE) * secrecy
    away_m = np.hypot(*(cells - moment.truth.bob[0]).T[:2]).T
    area_m2, farthest_m = listening.sum() * cell_m**2, away_m[listening].max(initial=0.0)
    return Survey(
        slot=slot,
        moment=moment,
        tracks=np.array(tracks),
        maps={
            "x_m": x,
            "y_m": y,
            "sinr_db": decibels(heard),
            "secrecy_of_bob": np.maximum(spectral_efficiency(by_bob) - moment.eve_rate[0], 0.0),
            "secrecy_with_eve": _left_by_an_eve(scenario, moment, overheard * _luck(moment, cells)),
            "episode_secrecy_with_eve": left,
            "can_listen": listening,
        },
        figures={
            "secrecy": float(moment.score[0]),
            "episode_secrecy": secrecy,
            "listening_area_m2": float(area_m2),
            "listening_range_m": float(farthest_m),
        },
        findings=[
            f"With the known Eves, secrecy is {moment.score[0]:.2f} bit/s/Hz in slot {slot} and "
            f"{secrecy:.2f} over {len(sampled)} moments of the episode.",
            f"An undetected Eve would take half of that or more on {area_m2:,.0f} m² "
            f"({listening.mean():.1%} of the area), up to {farthest_m:.0f} m from Bob.",
        ],
        caveats=[
            *MISSION.caveats(scenario),
            f"An undetected Eve is on the ground, with {antenna} and no loss from walls. "
            "One on an upper floor or with a better antenna hears more."
            + bool(scenario.channel.measured)
            * " Her link from Alice is better than 95% of those that the fit allows.",
        ],
    )


def _map(
    scenario: SecrecyScenario, found: Survey[Outcome], name: str, unit: str, **scale: object
) -> Figure:
    figure = Figure(figsize=(10, 8.2))
    axes, x, y = figure.add_axes((0.07, 0.07, 0.76, 0.91)), found.maps["x_m"], found.maps["y_m"]
    draw_site(axes, scenario)
    image = axes.imshow(
        np.maximum(found.maps[name], -1e3),
        origin="lower",
        extent=(0, x[-1] + x[0], 0, y[-1] + y[0]),
        zorder=2,
        interpolation="nearest",
        **scale,  # type: ignore[arg-type]
    )
    draw_outlines(axes, scenario.place)
    figure.colorbar(image, figure.add_axes((0.86, 0.07, 0.025, 0.6)), label=unit)
    truth = found.moment.truth
    marks = [
        (uav.title(), truth.positions[0, [i]], "^") for i, uav in enumerate(scenario.vehicle_names)
    ]
    marks += [("Bob", truth.bob, "*"), ("Eve", truth.eves.positions[truth.eves.present], "X")]
    for who, places, marker in marks:
        style = {"color": colour_of(who.lower()), "mec": "white", "markersize": 11}
        axes.plot(*places.T[:2], marker, label=who, zorder=6, **style)  # type: ignore[arg-type]
    if name.startswith("episode"):
        for index, uav in enumerate(scenario.vehicle_names):
            axes.plot(*found.tracks[:, index, :2].T, color=colour_of(uav), zorder=5)
        if 0 < found.maps["can_listen"].mean() < 1:
            axes.contour(x, y, found.maps["can_listen"], [0.5], colors="black", zorder=4)
    figure.legend(loc="upper left", bbox_to_anchor=(0.85, 0.98), frameon=False)
    return figure


def charts(scenario: SecrecyScenario, found: Survey[Outcome]) -> Iterator[tuple[str, Chart]]:
    """Each with the name of its picture's file."""
    rate, slot = "bit/s/Hz", f"In slot {found.slot}"
    whole, now = (max(found.figures[key], 0.1) for key in ("episode_secrecy", "secrecy"))
    for file, title, caption, figure in (
        (
            "listening",
            "Where an undetected Eve could listen",
            "The episode's secrecy had she stood there. Inside the black line she takes half or more.",
            _map(
                scenario, found, "episode_secrecy_with_eve", rate, cmap="Reds_r", vmin=0, vmax=whole
            ),
        ),
        (
            "secrecy_with_eve",
            "Secrecy with one more Eve",
            f"{slot}, by where she stands.",
            _map(scenario, found, "secrecy_with_eve", rate, cmap="Reds_r", vmin=0, vmax=now),
        ),
        (
            "sinr",
            "SINR",
            f"{slot}, of Alice's signal over noise and jamming. Indoors it is that of the nearest window.",
            _map(scenario, found, "sinr_db", "dB", cmap="viridis", vmin=-20, vmax=40),
        ),
        (
            "secrecy_of_bob",
            "Secrecy by where Bob stands",
            f"{slot}, against the known Eves.",
            _map(scenario, found, "secrecy_of_bob", rate, cmap="Greens", vmin=0),
        ),
    ):
        yield file, Chart(title, caption, figure)
