"""Refuses a spreading fire that would leave the aircraft no room, before any of them takes off."""

from collections.abc import Iterator

import numpy as np

from uav_secure.core.arrays import Bools, Floats
from uav_secure.core.errors import BadInput
from uav_secure.missions.wildfire.fires import AIMS, BERTH, STATIONS, ZONE
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.world.briefing import STEP_S, advance_mps


def ground_taken(scenario: WildfireScenario, table: Floats) -> Floats:
    """(rows, discs, 3) that hold a briefing's zones and its regions."""
    discs = table[:, ZONE:].reshape(len(table), -1, 3).copy()
    discs[..., 2] += table[:, BERTH, None] + 1.5 * scenario.region_depth_m
    return discs


def gaps_m(discs: Floats, others: Floats) -> Floats:
    """(rows,): the least distance from (rows, discs, 3) to any of (n, 3) others."""
    offsets = discs[:, :, None, :2] - others[:, :2]
    return (np.linalg.norm(offsets, axis=-1) - discs[..., 2:] - others[:, 2]).min(axis=(1, 2))


def _troubles(
    scenario: WildfireScenario, table: Floats, others: dict[str, Floats]
) -> Iterator[tuple[Bools, str, str]]:
    """For each trouble the rows that have it, what it is, and a remedy."""
    zones, berth_m = table[:, ZONE:].reshape(len(table), -1, 3), table[:, BERTH]
    pads = np.array([(*scenario.base, scenario.fire_free_m - scenario.zone_m)])
    yield gaps_m(zones, pads) < berth_m, "its zone reaches the pads", "move bs.start upwind of it"
    if scenario.watch and scenario.watch.mast and scenario.watch.mast.at:
        mast = np.array([(*scenario.watch.mast.at, 0.0)])
        yield gaps_m(zones, mast) < berth_m, "its zone reaches the mast", "move watch.mast.at"

    stations = table[:, STATIONS:AIMS].reshape(len(table), -1, 2)[:, : scenario.crew]
    centres = np.hstack([zones[..., :2], stations])
    halves_m = np.full(stations.shape[:2], scenario.region_depth_m / 2)
    needed_m = np.hstack([zones[..., 2] + berth_m[:, None], halves_m]) + scenario.kept.edge_m
    outside = (np.minimum(centres, scenario.extent_m - centres).min(axis=2) < needed_m).any(axis=1)
    yield outside, "it leaves its cameras no room inside the area", "use a larger area or site"

    most_mps = min(scenario.bs.speed_mps, scenario.ues.region_speed_mps) / 2
    fast = np.append(advance_mps(zones), 0.0) * scenario.spread.rate_factor[1] > most_mps
    remedy = "raise ues.region_speed_mps and bs.speed_mps to twice its speed"
    yield fast, f"its zone moves at over {most_mps:g} m/s, too fast to keep clear of", remedy
    for key, discs in others.items():
        near = gaps_m(ground_taken(scenario, table), discs) < 0
        yield near, f"its regions meet those of {key}", "move them apart"


def require_room(
    scenario: WildfireScenario, index: int, table: Floats, others: dict[str, Floats], weather: str
) -> None:
    """For the briefing of `fires[index]`, and by key the (n, 3) discs that other fires take up."""
    fire = scenario.listed[index]
    first = int(fire.age_s // STEP_S)
    found = [
        (int(rows.argmax()), what, remedy)
        for rows, what, remedy in _troubles(scenario, table[first:], others)
        if rows.any()
    ]
    if found:
        row, what, remedy = min(found)
        safe_s = ((first + row - 1) * STEP_S - fire.age_s) / scenario.spread.rate_factor[1]
        slots, when = fire.start_slot + int(safe_s / scenario.slot_s) - 1, "from the start"
        if slots > fire.start_slot:
            when = f"after {slots * scenario.slot_s / 60:.0f} minutes"
            remedy += f", or lower slots to {int(0.95 * slots)}"
        raise BadInput(f"fires.{index}: {weather}, {what} {when}; {remedy}")
