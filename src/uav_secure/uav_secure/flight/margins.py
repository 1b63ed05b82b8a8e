"""What margins mean for a whole flight: its obstacles, its return heights, and whether it has room."""

from collections.abc import Sequence

from uav_secure.core.errors import BadInput
from uav_secure.flight.vehicle import Envelope
from uav_secure.scenario.base import Scenario
from uav_secure.scenario.margins import GUESSED_HEIGHT_M
from uav_secure.sites.site import Site
from uav_secure.sites.solids import Solids, solids_of

# A wind may use this share of the greatest airspeed, which leaves some for making way against it.
HOLDABLE_WIND = 0.85
LESS_ERROR = "or declare less GPS error or wind"


def obstacles_on(site: Site, in_field: bool) -> Solids:
    """What vehicles keep clear of: fences too, and in the field more than any guessed height."""
    doubted = in_field and site.tallest_guess_m
    return solids_of(site, True, GUESSED_HEIGHT_M) if doubted else solids_of(site, True)


def _own_level_m(scenario: Scenario, index: int) -> float:
    return scenario.safe_floor_m + (index + 0.5) * scenario.failsafes.return_step_m


def _under_ceiling_m(scenario: Scenario) -> float:
    return max(scenario.kept.ceiling_m, 1.0)


def return_height_m(scenario: Scenario, index: int) -> float:
    """Each vehicle's own, as one that PX4 brings home does not see the others."""
    return min(_own_level_m(scenario, index), scenario.ceiling_m - _under_ceiling_m(scenario))


def require_room(scenario: Scenario, envelopes: Sequence[Envelope]) -> None:
    """Refuses a scenario that leaves no room for its margins, and says what to change."""
    kept, airframe = scenario.kept, scenario.airframe
    holdable_mps = HOLDABLE_WIND * airframe.max_airspeed_mps
    if min(kept.wind_mps, airframe.max_wind_mps) > holdable_mps:
        raise BadInput(
            f"airframe.max_wind_mps: its drag lets this airframe keep its place in {holdable_mps:.1f} "
            f"m/s at most, and gusts reach {kept.wind_mps:.1f}; lower max_wind_mps to that, or check "
            "mass_kg, rotor_radius_m and drag_ratio"
        )
    side_m = 2 * kept.edge_m + kept.apart_m
    if min(scenario.extent_m) < side_m:
        raise BadInput(
            f"area_m: vehicles keep {kept.edge_m:.1f} m from the edge and {kept.apart_m:.1f} m apart, "
            f"so each side needs {side_m:.0f} m; widen it, {LESS_ERROR}"
        )
    for name, envelope in zip(scenario.vehicle_names, envelopes, strict=True):
        if envelope.highest_m < kept.above_m:
            raise BadInput(
                f"{name}: it keeps {kept.above_m:.1f} m above the ground, and may fly at "
                f"{envelope.highest_m:g} m at most; raise its height, {LESS_ERROR}"
            )
        needed_m = max(envelope.lowest_m, kept.above_m) + kept.ceiling_m
        if needed_m > scenario.ceiling_m:
            raise BadInput(
                f"ceiling_m: {name} keeps {kept.ceiling_m:.1f} m under it, and so needs "
                f"{needed_m:.1f} m; raise it, lower {name}, {LESS_ERROR}"
            )
    needed_m = _own_level_m(scenario, len(envelopes) - 1) + _under_ceiling_m(scenario)
    if scenario.in_field and needed_m > scenario.ceiling_m:
        raise BadInput(
            f"ceiling_m: under field margins {len(envelopes)} aircraft need {needed_m:.1f} m to return "
            "at different heights over the site's obstacles; raise it, or lower failsafes.return_step_m"
        )
