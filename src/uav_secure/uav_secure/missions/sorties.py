"""The logbook of a mission with relief: who flew when, and on which battery."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints, Records
from uav_secure.flight import state as s
from uav_secure.simulation.fleet import Landing

NEVER = math.nan


@dataclass(slots=True)
class Sortie:
    """One flight of one aircraft. Times are from the start of slot 0, and NaN until they have come."""

    vehicle: str
    battery: int
    """Numbered from 1."""
    launch_s: float
    on_station_s: float = NEVER
    relieved_s: float = NEVER
    """NaN if it left without a relief, or stayed to the end."""
    landing_s: float = NEVER
    charge: float = NEVER
    """On landing, from 0 to 1."""
    changed_s: float = NEVER
    """When its next battery was in."""


@dataclass(frozen=True)
class Batteries:
    """What the ground crew has."""

    change_s: float
    count: float = math.inf
    charge_s: float = math.inf
    """From empty to full. Every battery that is taken out goes on a charger at once."""


class Logbook:
    """Follows a batch of fleets from phase to phase, and does the ground crew's work.

    Arrays are (episodes, vehicles), and times are from the start of slot 0.
    """

    def __init__(self, names: tuple[str, ...], episodes: int, batteries: Batteries) -> None:
        shape, self._names, self._batteries = (episodes, len(names)), names, batteries
        self.sorties: list[list[Sortie]] = [[] for _ in range(episodes)]
        self.unrelieved = np.zeros(shape, np.int64)
        """How often each had to give up a post with nobody to take it."""
        self.abandoned = np.zeros(episodes, bool)
        """Whether no aircraft was left that could fly on or fly again."""
        self._latest: dict[tuple[int, int], Sortie] = {}
        self._aloft, self._swapping = np.zeros((2, *shape), bool)
        self._battery = np.tile(np.arange(len(names)), (episodes, 1))
        self._changed_s = np.full(shape, math.inf)
        # For each episode, when each of its batteries will be charged; never for one in an aircraft.
        self._charged_s = [[math.inf] * len(names) for _ in range(episodes)]

    @property
    def batteries_flown(self) -> Ints:
        """(episodes,). The lowest number is always taken first, so the highest is their count."""
        return np.array([max((one.battery for one in each), default=0) for each in self.sorties])

    def note(self, time_s: float, phases: Ints, charge: Floats) -> Bools:
        """Takes the guards' phases and charges, and says whose battery has been changed by now."""
        aloft = ((phases >= s.TAKEOFF) & (phases <= s.LAND)) | (phases == s.RELEASED)
        swapping = phases == s.SWAP
        for episode, me in np.argwhere(
            (aloft != self._aloft) | (swapping != self._swapping)
        ).tolist():
            at = episode, me
            if self._aloft[at] and not aloft[at]:
                self._latest[at].landing_s, self._latest[at].charge = time_s, float(charge[at])
            if swapping[at]:
                self._begin_change(episode, me, time_s, float(charge[at]))
            elif self._swapping[at] and phases[at] < s.RETURN and at in self._latest:
                self._latest[at].changed_s = time_s
                if self._changed_s[at] == math.inf:  # The crew had more than the scenario says.
                    self._take(episode, me, len(self._charged_s[episode]))
            if aloft[at] and not self._aloft[at]:
                self._latest[at] = Sortie(self._names[me], int(self._battery[at]) + 1, time_s)
                self.sorties[episode].append(self._latest[at])
        self._aloft, self._swapping = aloft, swapping
        return swapping & (self._changed_s <= time_s)

    def close(self, guards: Records, landing: Landing) -> None:
        """Ends a simulated batch. Times before and after the slots are known of the first episode."""
        self.note(math.inf, guards["phase"], guards["charge"])
        changes = landing.changes
        for sortie in self.sorties[0]:
            own = changes[changes["vehicle"] == self._names.index(sortie.vehicle)]
            times_s = own["time_s"] - landing.began_s
            # The logbook learns of each at the next slot.
            launches_s = times_s[(own["phase"] == s.TAKEOFF) & (times_s <= sortie.launch_s)]
            sortie.launch_s = float(launches_s.max(initial=-landing.began_s))
            down = np.isin(own["phase"], (s.SWAP, s.LANDED, s.CRASHED, s.LOST))
            sortie.landing_s = float(
                next(iter(times_s[down & (times_s > sortie.launch_s)]), sortie.landing_s)
            )

    def mark(self, event: str, time_s: float, who: Bools) -> None:
        """Sets `on_station_s` or `relieved_s` of their sorties, unless it is set."""
        for episode, me in np.argwhere(who & self._aloft).tolist():
            if math.isnan(getattr(self._latest[episode, me], event)):
                setattr(self._latest[episode, me], event, time_s)

    def _begin_change(self, episode: int, me: int, time_s: float, charge: float) -> None:
        """With a battery that has been charged again if there is one, and else a new one or the next."""
        charged_s, crew = self._charged_s[episode], self._batteries
        charged_s[self._battery[episode, me]] = time_s + max(1 - charge, 1e-9) * crew.charge_s
        options_s = [max(one_s, time_s) for one_s in charged_s]
        options_s += [time_s] * (len(charged_s) < crew.count)
        self._changed_s[episode, me] = min(options_s) + crew.change_s
        if min(options_s) < math.inf:
            self._take(episode, me, options_s.index(min(options_s)))

    def _take(self, episode: int, me: int, battery: int) -> None:
        self._charged_s[episode][battery : battery + 1] = [math.inf]
        self._battery[episode, me] = battery


@dataclass(frozen=True)
class Pool:
    """Aircraft that relieve one another. Their names begin with `prefix`."""

    noun: str
    prefix: str
    key: str
    """The scenario's dotted key that counts them."""
    posts: int
    given: int
    most: int


@dataclass(frozen=True)
class Staffing:
    """What a rehearsal may vary, to find how many aircraft and batteries a mission needs."""

    pools: tuple[Pool, ...]
    batteries: int | None
    """Those that the scenario has. None is no limit."""
    batteries_key: str
    relieved: bool
    """Whether the scenario has relief. Setting `batteries_key` gives it that."""
    open_ended: Mapping[str, Any]
    """The settings under which reliefs are planned as if the mission went on past its last slot."""
