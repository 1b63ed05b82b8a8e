"""The checks of a wildfire scenario's keys against each other, and against its site."""

import itertools
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from uav_secure.core.schema import KeyProblem
from uav_secure.missions.wildfire.keys import (
    FIRE_CLEARANCE_M,
    REGION_INSET_M,
    ExtraFire,
    Fire,
    regions_overlap,
)
from uav_secure.missions.wildfire.spread_keys import MAX_BURN_S
from uav_secure.scenario.base import IdleKey

if TYPE_CHECKING:
    from uav_secure.missions.wildfire.scenario import WildfireScenario


def idle_keys(scenario: "WildfireScenario") -> Iterator[IdleKey]:
    """The keys that would have no effect, because of another."""
    yield from scenario.watch.idle_keys(scenario) if scenario.watch else ()
    for index, fire in enumerate(scenario.fires or ()):
        if fire.start_slot >= scenario.slots:
            remedy = f"the mission has only {scenario.slots} slots; start it sooner"
            yield IdleKey(f"fires.{index}.start_slot", "slots", remedy)
        if fire.age_s and not fire.spreads:
            yield IdleKey(f"fires.{index}.age_s", f"fires.{index}.spreads", "add spreads: true")
    if not any(fire.spreads for fire in scenario.listed):
        yield IdleKey("spread", "fires", "list a fire with spreads: true or a perimeter")
    elif all(fire.spreads for fire in scenario.listed) and not any(f.fire for f in scenario.faults):
        yield IdleKey("fire_radius_m", "fires", "a fire that spreads has no radius; give it age_s")
    yield from scenario.channel.replaced_keys(
        "path_loss", "frequency_hz", "eta_los_db", "exponent", "gain_at_1m_db"
    )
    yield from scenario.channel.terrain_keys(scenario.place)
    if not (scenario.place.terrain and scenario.control_station):
        cause = "control_station" if scenario.place.terrain else "site"
        yield IdleKey("avoid_shadow", cause, "it needs a control_station on a site with terrain")
    if not (hilly := scenario.channel.feels_terrain(scenario.place)):
        cause = "channel.terrain" if scenario.place.terrain else "site"
        yield IdleKey("channel.foliage", cause, "only the forest of a terrain weakens a link")
    unread = {
        "free_space": ("exponent", "gain_at_1m_db"),
        "power_law": ("eta_los_db",) if hilly else ("frequency_hz", "eta_los_db"),
    }
    for key in unread.get(model := scenario.channel.path_loss, ()):
        remedy = f"{model} does not read it; change channel.path_loss"
        yield IdleKey(f"channel.{key}", "channel.path_loss", remedy)


def require_fit(scenario: "WildfireScenario") -> None:
    """Raises KeyProblem for the first key that does not fit the others."""
    if scenario.watch:
        scenario.watch.require_fit(scenario)
    scenario.require_flyable("bs.speed_mps", scenario.bs.speed_mps)
    scenario.require_flyable("ues.speed_mps", scenario.ues.speed_mps)
    if scenario.ues.region_speed_mps > scenario.ues.speed_mps:
        raise KeyProblem("ues.region_speed_mps", "lower it to ues.speed_mps")
    if scenario.zone_m < 4 * REGION_INSET_M:
        raise KeyProblem("fire_radius_m", "with safe_distance_m it must make at least 20 m")
    for key, values in (
        ("ladder_bps", scenario.ladder_bps),
        ("ues.powers_dbm", scenario.ues.powers_dbm),
    ):
        if any(a >= b for a, b in itertools.pairwise(values)):
            raise KeyProblem(key, "list each value once, in rising order")
    if not scenario.floor_m <= scenario.bs.height_m <= scenario.ceiling_m - 1:
        limits = f"{scenario.floor_m:g} m, which clears the site, to {scenario.ceiling_m - 1:g} m"
        raise KeyProblem("bs.height_m", f"keep it from {limits}, just under ceiling_m")
    if scenario.fires is None:
        _require_below_ceiling(scenario, "arrivals.max_height_m", scenario.arrivals.max_height_m)
        _require_room(scenario)
    else:
        _check_listed(scenario, scenario.fires)
    scenario.require_inside("bs.start", scenario.bs.start or scenario.base)
    scenario.require_clear("bs.start", scenario.base, scenario.bs.height_m)
    room_m = scenario.pad_ring_m + scenario.separation_m
    if not all(
        room_m <= at <= side - room_m
        for at, side in zip(scenario.base, scenario.extent_m, strict=True)
    ):
        raise KeyProblem(
            "bs.start", f"keep it {room_m:.0f} m inside the area, for the pads round it"
        )


def _require_below_ceiling(scenario: "WildfireScenario", key: str, height_m: float) -> None:
    most_m = scenario.ceiling_m - FIRE_CLEARANCE_M - 1
    if height_m > most_m:
        remedy = f"lower it to {most_m:g} m or raise ceiling_m"
        raise KeyProblem(key, f"no UAV could fly above this fire and under the ceiling; {remedy}")


def _require_room(scenario: "WildfireScenario") -> None:
    def centres(side_m: float) -> list[float]:
        count = int(side_m // (2 * scenario.reach_m))
        pitch_m = (side_m - 2 * scenario.reach_m) / max(count - 1, 1)
        return [scenario.reach_m + index * pitch_m for index in range(count)]

    spots = itertools.product(*map(centres, scenario.extent_m))
    base, free_m = scenario.base, scenario.fire_free_m
    room = sum(math.dist(spot, base) >= free_m for spot in spots)
    if room < scenario.max_fires:
        raise KeyProblem(
            "max_fires",
            f"an area of {scenario.extent_m[0]:g} by {scenario.extent_m[1]:g} m has room beside the pads for "
            f"{room} fires, each {2 * scenario.reach_m:g} m across with its regions; "
            "lower max_fires or fire_radius_m, or use a larger area",
        )


def require_place(scenario: "WildfireScenario", key: str, fire: Fire | ExtraFire) -> None:
    _require_below_ceiling(scenario, f"{key}.height_m", fire.height_m)
    if isinstance(fire, Fire) and fire.spreads:
        return _require_spreadable(scenario, key, fire)
    assert fire.at
    reach_m, sides = scenario.reach_m, zip(fire.at, scenario.extent_m, strict=True)
    if not all(reach_m <= at <= side - reach_m for at, side in sides):
        raise KeyProblem(f"{key}.at", f"its regions leave the area; keep it {reach_m:g} m inside")
    if math.dist(fire.at, scenario.base) < scenario.fire_free_m:
        remedy = f"keep it {scenario.fire_free_m:.0f} m from bs.start, or move that"
        raise KeyProblem(f"{key}.at", f"its safety zone covers the pads; {remedy}")


def _require_spreadable(scenario: "WildfireScenario", key: str, fire: Fire) -> None:
    """Whether it leaves room is known only once it has been spread, which `world.room` checks."""
    for point in [fire.at] if fire.at else itertools.chain(*fire.perimeter or ()):
        scenario.require_inside(f"{key}.{'at' if fire.at else 'perimeter'}", point)
    terrain = scenario.place.terrain
    if scenario.spread.fuel is None and not (terrain and terrain.layers.fuel.any()):
        remedy = "name a model, such as GR2, or import the site with --fuel"
        raise KeyProblem("spread.fuel", f"this site has no fuel raster; {remedy}")
    if fire.age_s + min(fire.slots, scenario.slots) * scenario.slot_s > MAX_BURN_S:
        limit = f"the limit of {MAX_BURN_S // 3600} hours"
        raise KeyProblem(key, f"would spread for over {limit}; lower age_s or slots")


def _check_listed(scenario: "WildfireScenario", fires: tuple[Fire, ...]) -> None:
    for index, fire in enumerate(fires):
        key, reach_m = f"fires.{index}", scenario.reach_m
        require_place(scenario, key, fire)
        others = [
            i for i, other in enumerate(fires) if i != index and other.burns_in(fire.start_slot)
        ]
        if len(others) >= scenario.max_fires:
            raise KeyProblem(key, f"makes {len(others) + 1} fires burn at once; raise max_fires")
        for other in others:
            at = fires[other].at
            if fire.spreads or fires[other].spreads or not (fire.at and at):
                continue
            x, y = at
            if regions_overlap(fire.at[0] - x, fire.at[1] - y, scenario.zone_m, reach_m):
                remedy = f"move it {2 * reach_m:g} m away in x or y, or let it start later"
                raise KeyProblem(
                    f"{key}.at", f"its regions overlap those of fires.{other}; {remedy}"
                )
