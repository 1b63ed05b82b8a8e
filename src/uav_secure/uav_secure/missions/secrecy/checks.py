"""The checks of a secrecy scenario's keys against each other, and against its site."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from uav_secure.core.schema import (
    KeyProblem,
)
from uav_secure.missions.secrecy.keys import (
    CODED,
    LOWEST_M,
)
from uav_secure.scenario.base import IdleKey

if TYPE_CHECKING:
    from uav_secure.missions.secrecy.scenario import SecrecyScenario


def idle_keys(scenario: "SecrecyScenario") -> Iterator[IdleKey]:
    """The keys that would have no effect, because of another."""
    for index, eve in enumerate(scenario.eves):
        if eve.at and eve.speed_mps and scenario.random_layout is None:
            remedy = "she stands still; give her a path in place of 'at'"
            yield IdleKey(f"eves.{index}.speed_mps", f"eves.{index}.at", remedy)
    for index, fault in enumerate(scenario.faults):
        if fault.eve and fault.eve.at:
            key = f"faults.{index}.eve"
            yield IdleKey(f"{key}.range_m", f"{key}.at", "'at' says where she is; drop that")
    if len(scenario.bobs) == 1:
        yield IdleKey("turn_slots", "bob", "list several Bobs")
    if not scenario.jammers:
        yield IdleKey("channel.jamming_cancelled_db", "jammer.count", "add a jammer")
    if scenario.secret_rate is None and not scenario.link_topics:
        yield IdleKey("channel.bandwidth_hz", "secret_rate", "set secret_rate or link_topics")
    on_flat = () if scenario.channel.feels_terrain(scenario.place) else ("foliage",)
    yield from scenario.channel.replaced_keys("model", "frequency_hz", "environment", *on_flat)
    if not scenario.eves:
        yield IdleKey("random_layout.eves", "eves", "list an Eve for the drawn ones to be like")
    if scenario.alice.mean_dbm is None:
        yield IdleKey("alice.peak_to_mean", "alice.mean_dbm", "set alice.mean_dbm")
    if scenario.alice.end is None:
        yield IdleKey("requirements.end_m", "alice.end", "set alice.end")
    if not scenario.channel.shadowing_db:
        yield IdleKey("channel.shadowing_m", "channel.shadowing_db", "set channel.shadowing_db")
    if scenario.channel_model == "statistical" and not scenario.channel.feels_terrain(
        scenario.place
    ):
        yield IdleKey("channel.foliage", "channel.model", "set channel.model: site")
    yield from scenario.channel.terrain_keys(scenario.place)


def _require_measurable(scenario: "SecrecyScenario") -> None:
    if not (scenario.eves or scenario.hidden_eves):
        raise KeyProblem("eves", "list at least 1, or set hidden_eves")
    if scenario.random_layout and not (scenario.random_layout.eves[0] or scenario.hidden_eves):
        raise KeyProblem("random_layout.eves", "draw at least 1, or set hidden_eves")
    round_slots = scenario.turn_slots * len(scenario.bobs)
    if len(scenario.bobs) > 1 and scenario.turn_slots > 1 and scenario.slots % round_slots:
        raise KeyProblem(
            "turn_slots",
            f"{scenario.slots} slots would not give {len(scenario.bobs)} Bobs equal turns; "
            f"change it, or make slots a multiple of {round_slots}",
        )
    for key in CODED:
        if getattr(scenario.requirements, key) and scenario.secret_rate is None:
            raise KeyProblem(f"requirements.{key}", "set secret_rate, on which it is measured")


def _require_end_in_reach(scenario: "SecrecyScenario") -> None:
    alice = scenario.alice
    if alice.end is None:
        return
    scenario.require_inside("alice.end", alice.end)
    scenario.require_clear("alice.end", alice.end, alice.heights_m[1])
    way_m = math.dist(alice.start, alice.end)
    needed = math.ceil(way_m / (alice.speed_mps * scenario.slot_s) - 1e-9)
    if needed > scenario.slots and scenario.random_layout is None:
        raise KeyProblem(
            "alice.end",
            f"is {way_m:.0f} m from her start, which takes {needed} slots; "
            "move it, or raise slots or alice.speed_mps",
        )


def _require_flyable(scenario: "SecrecyScenario") -> None:
    for index, bob in enumerate(scenario.bobs):
        scenario.require_inside(f"bob.{index}" if len(scenario.bobs) > 1 else "bob", bob)
    for name, uav in zip(("alice", "jammer"), scenario.uavs, strict=False):
        scenario.require_inside(f"{name}.start", uav.start)
        scenario.require_flyable(f"{name}.speed_mps", uav.speed_mps)
        least_m, (low_m, high_m) = min(scenario.floor_m, LOWEST_M), uav.heights_m
        if not least_m <= low_m <= high_m <= scenario.ceiling_m - 1:
            raise KeyProblem(
                f"{name}.{'height_range_m' if uav.height_range_m else 'height_m'}",
                f"keep it from {least_m:g} m to {scenario.ceiling_m - 1:g} m, just under ceiling_m",
            )
        if scenario.random_layout is None:
            scenario.require_clear(f"{name}.start", uav.start, uav.height_m)
    apart_m = math.dist(*((*uav.start, uav.height_m) for uav in (scenario.alice, scenario.jammer)))
    if scenario.jammers and apart_m < scenario.separation_m:
        raise KeyProblem(
            "jammer.start",
            f"is {apart_m:.1f} m from Alice's; move it {scenario.separation_m:g} m (separation_m) away",
        )
    for index, eve in enumerate(scenario.eves):
        for point in eve.points:
            scenario.require_inside(f"eves.{index}.{'path' if eve.path else 'at'}", point)
        if eve.streets and not (eve.path and scenario.place.streets):
            lacks = "the site has no streets" if eve.path else "she has no path"
            raise KeyProblem(f"eves.{index}.streets", f"{lacks}; leave it out")


def require_fit(scenario: "SecrecyScenario") -> None:
    """Refuses keys that cannot be measured or flown together."""
    _require_measurable(scenario)
    _require_end_in_reach(scenario)
    _require_flyable(scenario)
