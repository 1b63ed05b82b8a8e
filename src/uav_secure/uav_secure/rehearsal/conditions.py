"""The scenario that a rehearsal runs: field margins, and the conditions of an ordinary day."""

from typing import Any

from uav_secure.core.errors import BadInput
from uav_secure.missions import changed, mission_of
from uav_secure.scenario.base import Scenario
from uav_secure.scenario.faults import MAX_FAULTS, Fault, fault_names

# By the kind of fault, the name of the one that is added unless the scenario has its own throughout.
ORDINARY = {
    "wind": "ordinary wind",
    "gps": "ordinary GPS error",
    "messages": "ordinary message loss",
}
WIND_MPS, GPS_ERROR_M, MESSAGE_LOSS, MESSAGE_DELAY_S = 5.0, 1.0, 0.02, 0.1
# The mean wind is at most half the limit, so a gust must be over six deviations to reach that.
GUST_SHARE = 0.15


def _ordinary_effects(scenario: Scenario) -> dict[str, dict[str, Any]]:
    wind_mps = min(WIND_MPS, scenario.airframe.max_wind_mps / 2)
    return {
        "wind": {"speed_mps": (0.0, wind_mps), "gust_mps": round(GUST_SHARE * wind_mps, 4)},
        "gps": {"error_m": GPS_ERROR_M},
        "messages": {"loss": MESSAGE_LOSS, "delay_s": min(MESSAGE_DELAY_S, scenario.slot_s / 5)},
    }


def _acts_throughout(fault: Fault) -> bool:
    """A rare, brief or aimed fault leaves flying that only an ordinary condition would disturb."""
    always = fault.chance == 1 and not fault.start_s[1] and fault.duration_s is None
    return always and not getattr(fault.effect, "vehicle", None)


def in_the_field(scenario: Scenario) -> Scenario:
    """As real aircraft would fly it. Doing this twice changes nothing more."""
    kinds = {fault.kind for fault in scenario.faults if _acts_throughout(fault)}
    faults = [fault.model_dump(mode="json") for fault in scenario.faults] + [
        {"name": ORDINARY[kind], kind: effect}
        for kind, effect in _ordinary_effects(scenario).items()
        if kind not in kinds
    ]
    if len(faults) > MAX_FAULTS:
        raise BadInput(
            f"faults: with the ordinary field conditions there are {len(faults)}; "
            f"remove {len(faults) - MAX_FAULTS}"
        )
    keys = {"margins": "field", "motion": "lagged", "faults": faults}
    return changed(scenario, keys | mission_of(scenario).measures.as_flown)


def is_ordinary(fault: Fault) -> bool:
    """Whether a rehearsal added it."""
    return fault.name is not None and fault.name == ORDINARY.get(fault.kind)


def _span(span: tuple[float, float]) -> str:
    return f"{span[0]:g}" if span[0] == span[1] else f"{span[0]:g} to {span[1]:g}"


def _effect_text(fault: Fault) -> str:
    if wind := fault.wind:
        return f"{_span(wind.speed_mps)} m/s, with gusts of {wind.gust_mps:g} m/s"
    if gps := fault.gps:
        return f"{gps.error_m:g} m east and north, and {gps.errors_m[2]:g} m in height"
    return (
        f"{100 * fault.effect.loss:g}% are lost, and the rest are {fault.effect.delay_s:g} s late"
    )


def conditions_text(scenario: Scenario) -> list[str]:
    """A line for each wind, GPS error and message fault, with how often and when it acts."""
    lines = []
    for name, fault in zip(fault_names(scenario.faults), scenario.faults, strict=True):
        if fault.kind in ORDINARY:
            parts = [f"{name}: {_effect_text(fault)}"]
            parts += [f"in {100 * fault.chance:g}% of the episodes"] * (fault.chance < 1)
            parts += [f"from {_span(fault.start_s)} s"] * bool(fault.start_s[1])
            parts += [f"for {_span(fault.duration_s)} s"] if fault.duration_s else []
            aimed = getattr(fault.effect, "vehicle", None)
            lines.append("; ".join(parts + ([f"on {' or '.join(aimed)}"] if aimed else [])))
    return lines
