"""The real course of each fire that spreads. An episode draws its weather, and how fast its fires are.

A fire is solved once for each weather, however many episodes and slots there are. One that is faster
than the model takes the same course sooner, so an episode needs only a clock of its own.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely

from uav_secure.core.arrays import Floats
from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput
from uav_secure.fire.burning import Burning, Weather, burn
from uav_secure.fire.rothermel import Moisture
from uav_secure.missions.wildfire.keys import Fire
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.spread_keys import Spread
from uav_secure.missions.wildfire.world.briefing import STEP_S, Standoff, briefing
from uav_secure.missions.wildfire.world.room import ground_taken, require_room
from uav_secure.sites.site import Site

# A range of winds is this many: a lattice, whose speeds and directions each run from end to end.
WINDS, LATTICE_STEP = 13, 5
# The flames that show a front.
FLAMES = 90


def weathers(spread: Spread) -> list[Weather]:
    """Those that an episode draws from, each as likely as the next."""
    percent = (*spread.dead_moisture_percent, *spread.live_moisture_percent)
    moisture = Moisture(*(value / 100 for value in percent))
    speeds, bearings = (
        np.linspace(*span, WINDS) for span in (spread.wind_mps, spread.wind_from_deg)
    )
    winds = zip(
        speeds.tolist(), bearings[LATTICE_STEP * np.arange(WINDS) % WINDS].tolist(), strict=True
    )
    return [Weather(*wind, moisture) for wind in dict.fromkeys(winds)]


def in_words(weather: Weather) -> str:
    return f"in a wind of {weather.wind_mps:.1f} m/s from {weather.wind_from_deg % 360:.0f}°"


@lru_cache(maxsize=4 * WINDS)
def _solved(
    site: Site, fire: Fire, fuel: int | None, weather: Weather, rows: int, standoff: Standoff
) -> tuple[Burning, Floats]:
    burning = burn(site, fire.start, weather, (rows + 1) * STEP_S + standoff.forecast_s, fuel)
    table = briefing(burning, rows, standoff)
    table[:, 2] = fire.height_m
    return burning, table


class Front(NamedTuple):
    """One fire at one time, in `map`."""

    burnt: shapely.Geometry
    forecast: shapely.Geometry
    """What the model says will have burnt `spread.forecast_s` later."""
    flames: Floats
    """(up to FLAMES, 3): x, y and flame length, evenly along the parts of the front that still burn."""


class Truth:
    """The spreading fires of a batch of episodes, by their index in the scenario's `fires`."""

    def __init__(self, scenario: WildfireScenario, draws: Draws) -> None:
        """Raises BadInput if a fire cannot burn, or would leave no room, in a weather that was drawn."""
        self._scenario, spread = scenario, scenario.spread
        every, (for_weather, for_rate) = weathers(spread), draws.uniform("spread", 2).T
        drawn, self._weather = np.unique(
            (for_weather * len(every)).astype(int), return_inverse=True
        )
        self._weathers = [every[number] for number in drawn]
        self.rate_factors = np.interp(for_rate, (0, 1), spread.rate_factor)
        self._burnings: dict[int, list[Burning]] = {}
        self._tables: dict[int, Floats] = {}
        for index in scenario.spreading:
            self._solve(index)

    def _solve(self, index: int) -> None:
        scenario, spread, fire = self._scenario, self._scenario.spread, self._scenario.listed[index]
        slot_s = scenario.slot_s * spread.rate_factor[1]
        slots = min(fire.slots, scenario.slots - fire.start_slot)
        rows = math.ceil((fire.age_s + slots * slot_s) / STEP_S) + 2
        standoff = Standoff(
            scenario.safe_distance_m, scenario.region_depth_m, spread.forecast_s, slot_s
        )
        solved = [
            _solved(scenario.place, fire, spread.fuel, weather, rows, standoff)
            for weather in self._weathers
        ]
        for number, (burning, table) in enumerate(solved):
            if not ((burning.arrival_s > 0) & (burning.arrival_s < math.inf)).any():
                raise BadInput(
                    f"fires.{index}: the fuel there cannot burn, or is too wet to; move the fire, "
                    "set spread.fuel, or lower spread.dead_moisture_percent"
                )
            others = self._others(index, number)
            require_room(scenario, index, table, others, in_words(self._weathers[number]))
        self._burnings[index] = [burning for burning, _ in solved]
        self._tables[index] = np.array([table for _, table in solved])

    def _others(self, index: int, weather: int) -> dict[str, Floats]:
        """The ground of the fires that burn beside this one, of which those that spread are solved."""
        scenario, fire, others = self._scenario, self._scenario.listed[index], {}
        for number, other in enumerate(scenario.listed):
            if not (other.burns_in(fire.start_slot) or fire.burns_in(other.start_slot)):
                continue
            if number in self._tables:
                last = self._tables[number][weather, -1:]
                others[f"fires.{number}"] = ground_taken(scenario, last)[0]
            elif other.at and not other.spreads:
                others[f"fires.{number}"] = np.array([(*other.at, scenario.corner_m)])
        return others

    def weather(self, episode: int) -> Weather:
        return self._weathers[self._weather[episode]]

    def _clocks_s(self, index: int, slot: float) -> Floats:
        """(episodes,): the model's time at which its front is where the real one is."""
        scenario, fire = self._scenario, self._scenario.listed[index]
        slots = np.clip(min(slot, scenario.slots) - fire.start_slot, 0, fire.slots)
        return fire.age_s + self.rate_factors * slots * scenario.slot_s

    def briefed(self, index: int, slot: float) -> Floats:
        """(episodes, COLUMNS) of `Fires.layout` as that slot begins."""
        rows, shares = np.divmod(self._clocks_s(index, slot) / STEP_S, 1)
        before, after = (self._tables[index][self._weather, rows.astype(int) + n] for n in (0, 1))
        return before + shares[:, None] * (after - before)

    def ground_taken(self) -> Floats:
        """(episodes, discs, 3): what all the fires' zones and regions take up in the end."""
        last = [ground_taken(self._scenario, table[:, -1]) for table in self._tables.values()]
        return np.hstack(last)[self._weather]

    def front(self, index: int, slot: float, episode: int = 0) -> Front:
        """As that slot begins."""
        burning = self._burnings[index][self._weather[episode]]
        time_s = self._clocks_s(index, slot)[episode]
        burnt, points = burning.burnt(time_s), shapely.get_coordinates(burning.start)[:1]
        if burnt.area:
            shares = np.linspace(0, 1, FLAMES, endpoint=False)
            spots = shapely.line_interpolate_point(burnt.boundary, shares, normalized=True)
            points = shapely.get_coordinates(spots)
        flames = np.column_stack([points, burning.flames_m(points)])
        forecast = burning.burnt(time_s + self._scenario.spread.forecast_s)
        return Front(burnt, forecast, flames[flames[:, 2] > 0])
