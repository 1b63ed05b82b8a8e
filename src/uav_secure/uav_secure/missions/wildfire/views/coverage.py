"""Maps of where a camera's video reaches the BS, and where the control station reaches a vehicle."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch

from uav_secure.core.arrays import Floats
from uav_secure.missions.drawing import draw_site
from uav_secure.missions.spec import Chart, Policy, Survey, flown_draws
from uav_secure.missions.wildfire.keys import COLOURS
from uav_secure.missions.wildfire.link import channel_caveats, channel_on
from uav_secure.missions.wildfire.measures import usable_bps
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.scoring import Outcome
from uav_secure.missions.wildfire.simulator import WildfireSimulator
from uav_secure.missions.wildfire.ways import cruise_m
from uav_secure.radio.station import margin_db
from uav_secure.radio.units import linear
from uav_secure.radio.uplink import uplink
from uav_secure.sites.ground import on_ground

# Each is laid over the map at this opacity, so that the hills show through it.
LOST, DOUBTFUL, OPACITY = "#5b1a6e", "#f0a202", 0.5


def _video_bps(scenario: WildfireScenario, cameras: Floats, bs: Floats) -> Floats:
    """The mean rate of one UE at full power, on an equal share of the band with every other."""
    keys, shares = scenario.channel, scenario.ue_count
    gain_db = channel_on(scenario.place, keys).gain_db(cameras, bs) - keys.unknown_loss_db
    received = shares * linear(gain_db + scenario.ues.powers_dbm[-1]).reshape(-1, 1)
    return uplink(received, "ofdma", keys.bandwidth_hz / shares)[1].reshape(gain_db.shape)


def survey(
    scenario: WildfireScenario,
    policy: Policy,
    slot: int,
    cell_m: float,
    progress: Callable[[float, str], None],
) -> Survey[Outcome]:
    """Flies the episode up to that slot, and maps it in cells of `cell_m`."""
    simulator, tracks = WildfireSimulator(scenario, flown_draws(scenario)), []
    for now in range(slot + 1):
        moment = simulator.step(policy(simulator.view()))
        tracks.append(moment.positions[0])
        progress((now + 1) / (slot + 1), "")
    x, y = (np.arange(cell_m / 2, side_m, cell_m) for side_m in scenario.extent_m)
    heights_m = cruise_m(scenario), scenario.safe_floor_m
    high, low = (
        on_ground(scenario.place, np.stack(np.broadcast_arrays(x, y[:, None], height_m), axis=-1))
        for height_m in heights_m
    )
    maps = {"video_bps": _video_bps(scenario, high, tracks[-1][0])}
    maps["low_video_bps"] = _video_bps(scenario, low, tracks[-1][0])
    subjects = {
        "video": f"In slot {slot}, video of {usable_bps(scenario) / 1e3:,g} kb/s reaches the BS from"
    }
    if scenario.control_station:
        for link in ("command", "backhaul"):
            maps[f"{link}_db"] = margin_db(scenario, link, high)
            maps[f"low_{link}_db"] = margin_db(scenario, link, low)
        subjects |= {
            "command": "Orders reach a vehicle over",
            "backhaul": "The backhaul holds over",
        }
    figures, findings = {"height_m": heights_m[0], "low_height_m": heights_m[1]}, []
    for link, subject in subjects.items():
        shares = [float(reached.mean()) for reached in _reached(scenario, maps, link)]
        figures |= {f"{link}_share": shares[0], f"low_{link}_share": shares[1]}
        findings.append(
            f"{subject} {shares[0]:.0%} of the area at {heights_m[0]:.0f} m above the ground, and "
            f"{shares[1]:.0%} at {heights_m[1]:.0f} m."
        )
    if not scenario.control_station:
        findings.append("Set control_station to map the command link and the backhaul as well.")
    shared = (
        "The video map gives each UE its own share of the band, as channel.access: ofdma does. With "
        f"{scenario.channel.access} the UEs interfere, and reach less far."
    )
    caveats = [*channel_caveats(scenario), *[shared] * (scenario.channel.access != "ofdma")]
    maps |= {"x_m": x, "y_m": y}
    return Survey(slot, moment, np.array(tracks), maps, figures, findings, caveats)


def _reached(scenario: WildfireScenario, maps: dict[str, Floats], link: str) -> list[Floats]:
    """Where the link holds at the cruise's height, and where just over the trees."""
    name, least = ("video_bps", usable_bps(scenario)) if link == "video" else (f"{link}_db", 0.0)
    return [maps[name] >= least, maps[f"low_{name}"] >= least]


def _map(scenario: WildfireScenario, found: Survey[Outcome], link: str) -> Figure:
    figure = Figure(figsize=(10, 7.6))
    axes, (high, low) = (
        figure.add_axes((0.07, 0.07, 0.7, 0.91)),
        _reached(scenario, found.maps, link),
    )
    draw_site(axes, scenario)
    shades: dict[str, Any] = {
        "levels": [0.5, 1.5, 2.5],
        "colors": [DOUBTFUL, LOST],
        "alpha": OPACITY,
        "zorder": 2,
    }
    axes.contourf(found.maps["x_m"], found.maps["y_m"], np.where(high, ~low, 2), **shades)
    for x, y, radius_m in found.moment.fires.zones(scenario.zone_m)[0]:
        if np.isfinite(x + radius_m):
            axes.add_patch(Circle((x, y), radius_m, color=COLOURS["fire"], fill=False, zorder=4))
    axes.plot(*found.tracks[:, 0, :2].T, color=COLOURS["bs"], zorder=5)
    places = found.moment.positions[0]
    marks = [("BS", places[:1], "^", COLOURS["bs"]), ("UE", places[1:], "o", COLOURS["ue"])]
    if station := scenario.control_station:
        marks.append(("control station", np.array([station.at]), "s", "#1d2330"))
    for label, points, marker, colour in marks:
        style: dict[str, Any] = {"color": colour, "mec": "white", "markersize": 9, "zorder": 6}
        axes.plot(*points.T[:2], marker, label=label, **style)
    keys = [
        *axes.get_legend_handles_labels()[0],
        Patch(color=COLOURS["fire"], fill=False, label="a fire's zone"),
        Patch(
            color=DOUBTFUL, alpha=OPACITY, label=f"lost at {found.figures['low_height_m']:.0f} m"
        ),
        Patch(color=LOST, alpha=OPACITY, label=f"lost even at {found.figures['height_m']:.0f} m"),
    ]
    figure.legend(handles=keys, loc="upper left", bbox_to_anchor=(0.78, 0.98), frameon=False)
    return figure


def charts(scenario: WildfireScenario, found: Survey[Outcome]) -> Iterator[tuple[str, Chart]]:
    """Each with the name of its picture's file."""
    for link, title, caption in (
        ("video", "Where video reaches the BS", f"In slot {found.slot}, by where a UE flies."),
        ("command", "Where orders reach", "A vehicle that loses them goes home."),
        (
            "backhaul",
            "Where the BS reaches the control station",
            "Elsewhere no video is delivered.",
        ),
    ):
        if f"{link}_share" in found.figures:
            caption += " The link holds where the map is unshaded. Heights are above the ground."
            yield link, Chart(title, caption, _map(scenario, found, link))
