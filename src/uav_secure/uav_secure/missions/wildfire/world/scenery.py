"""The props that show fires in a world: one for each fire that stays put, and flames along a front."""

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.missions.wildfire.fires import Fires
from uav_secure.missions.wildfire.keys import COLOURS
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.world.truth import FLAMES
from uav_secure.sites.ground import on_ground
from uav_secure.sites.props import Prop

FLAME_RADIUS_M = 12.0
# Flames are drawn taller than life, or a camera 200 m away would not see those of a surface fire.
TALLER, FLAME_HEIGHTS_M = 3.0, (5.0, 20.0)


def _flame_count(scenario: WildfireScenario) -> int:
    return FLAMES * min(len(scenario.spreading), scenario.max_fires)


def fire_props(scenario: WildfireScenario) -> list[Prop]:
    colour, radius_m = COLOURS["fire"], scenario.fire_radius_m
    fires = [Prop(f"fire{i}", "fire", colour, radius_m=radius_m) for i in range(scenario.max_fires)]
    flames = range(_flame_count(scenario))
    return fires + [Prop(f"flame{i}", "flame", colour, radius_m=FLAME_RADIUS_M) for i in flames]


def prop_tops(scenario: WildfireScenario, fires: Fires, flames: Floats) -> Floats:
    """(props, 3) in `map`, NaN if hidden, from one episode's fires and (n, 3) x, y and flame lengths."""
    shown = np.full((_flame_count(scenario), 3), np.nan)
    shown[: len(flames)] = flames[: len(shown)]
    shown[:, 2] = np.clip(TALLER * shown[:, 2], *FLAME_HEIGHTS_M)
    fixed = np.where(fires.spreading[0, :, None], np.nan, fires.tops[0])
    return on_ground(scenario.place, np.vstack([fixed, shown]))
