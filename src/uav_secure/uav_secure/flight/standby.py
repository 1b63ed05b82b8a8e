"""A guard on the ground between two sorties: its battery is changed, and it waits to be launched."""

from uav_secure.core.arrays import Record, uncounted
from uav_secure.flight import state as s
from uav_secure.flight.failsafes import NO_REASON, enter
from uav_secure.flight.reasons import Reason
from uav_secure.flight.rules import Rules
from uav_secure.flight.state import Inputs, Scene

# A relaunch levels off this far over the height at which it may leave its pad.
OVER_CLEAR_M = 0.5


@uncounted
def _is_in_zone(scene: Scene) -> bool:
    (x, y, _), zones = scene.here, scene.zones
    for zone in range(len(zones)):
        if (x - zones[zone, 0]) ** 2 + (y - zones[zone, 1]) ** 2 < zones[zone, 2] ** 2:
            return True
    return False


@uncounted
def _launch(guard: Record, scene: Scene) -> None:
    """Its start is now over its pad, from where its agent flies it."""
    guard.start_x, guard.start_y = guard.pad_x, guard.pad_y
    guard.start_z = guard.clear_m + OVER_CLEAR_M
    guard.aloft = guard.has_left = guard.recalled = guard.launchable = False
    guard.landings_tried = 0
    enter(guard, s.TAKEOFF, (guard.start_x, guard.start_y, guard.start_z), NO_REASON)


@uncounted
def stand_by(rules: Rules, guard: Record, scene: Scene, now: Inputs) -> None:
    """One step in `SWAP` or `STANDBY`."""
    if now.order == s.HOLD_ORDER or now.order == s.RESUME_ORDER:
        guard.held_by_operator = now.order == s.HOLD_ORDER
    held, guard.recalled, guard.launchable = guard.held_by_operator, False, False
    if now.disarms and now.cleared:
        # Its rotors turn already. If the launch was called off meanwhile, it now lands properly.
        _launch(guard, scene)
    elif now.order == s.RETURN_ORDER or now.order == s.LAND_ORDER:
        enter(guard, s.LANDED, scene.here, Reason.ORDERED.value)
    elif now.recall == Reason.FAILED:
        enter(guard, s.LANDED, scene.here, now.recall)
    elif now.recovering or not guard.reusable:
        enter(guard, s.LANDED, scene.here, NO_REASON)
    elif guard.phase == s.SWAP:
        if now.duty == s.FRESH:
            guard.least_charge, guard.charge = min(guard.least_charge, guard.charge), guard.share
            enter(guard, s.STANDBY, scene.here, NO_REASON)
            guard.held_by_operator = held
    elif not (held or now.recall or now.fault or _is_in_zone(scene)):
        guard.launchable = guard.charge > guard.landing_charge + rules.reserve
        if guard.launchable and now.duty == s.FLY and now.running and not now.disarms:
            _launch(guard, scene)
