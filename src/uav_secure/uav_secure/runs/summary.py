"""summary.json."""

import importlib.metadata
import math
import platform
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from uav_secure.core.errors import BadInput
from uav_secure.core.files import write_whole

Status = Literal["complete", "interrupted", "failed"]
FILE = "summary.json"
UNFINISHED = "the run was cut off before it could finish"


class Event(BaseModel):
    time_s: float
    level: str
    source: str
    text: str


class Energy(BaseModel):
    used_wh: float = 0.0
    """By the rotor model, from the true airspeed."""
    battery_left: float = 1.0
    landed: bool | None = None
    """Whether `battery_left` was read on the ground after its flight. None if the run did not say."""


class SortieRow(BaseModel):
    """A `missions.sorties.Sortie`, with None for what never came."""

    vehicle: str
    battery: int
    launch_s: float
    on_station_s: float | None
    relieved_s: float | None
    landing_s: float | None
    charge: float | None
    changed_s: float | None


def rows_of(sorties: Iterable[Any]) -> list[SortieRow]:
    """From a logbook's sorties, or from their messages."""

    def cell(value: Any) -> Any:
        if isinstance(value, float):
            return round(value, 4) if math.isfinite(value) else None
        return value

    fields = SortieRow.model_fields
    return [SortieRow(**{key: cell(getattr(one, key)) for key in fields}) for one in sorties]


class Judged(BaseModel):
    """One requirement, as a run met it."""

    key: str
    requirement: str
    cases: str
    needed: float
    """The share of the cases in which it must hold."""
    counted: int
    held: int
    worst: str
    worst_value: float | None
    outcome: Literal["met", "missed", "not tested"]
    remarks: list[str] = []
    """What was left out of the count and, for a miss, where, when and why."""

    @property
    def tally(self) -> str:
        """Such as "3 of 4 fires (75.0%; 95% needed)". Empty where there is only one episode."""
        if self.counted <= (self.cases == "episodes"):
            return ""
        cases, share = self.cases.removeprefix("the "), self.held / self.counted
        return f"{self.held:,} of {self.counted:,} {cases} ({share:.1%}; {100 * self.needed:g}% needed)"


def _versions() -> dict[str, str]:
    packages = ("uav_secure", "numpy", "numba")
    return {"python": platform.python_version()} | {
        p: importlib.metadata.version(p) for p in packages
    }


class Summary(BaseModel):
    """The score is an extra key, `mean_<metric>`, and so is each of the mission's figures."""

    model_config = ConfigDict(extra="allow")

    format: Literal[1] = 1
    # Until a run says otherwise, so that one which is killed leaves the truth behind.
    status: Status = "failed"
    reason: str = UNFINISHED
    mission: str
    metric: str
    vehicles: str
    """`simulated`, or what was flown."""
    seed: int
    episodes: int = 0
    abandoned_episodes: int = 0
    """Those in which every vehicle left by a failsafe before the last slot."""
    scored_slots: int = 0
    forfeited_slots: int = 0
    """Of those, the ones after every vehicle had left by a failsafe. They have no rows."""
    policy: str
    policy_sha256: str | None
    versions: dict[str, str] = _versions()
    min_separation_m: float | None = None
    fence_breaches: int = 0
    crashes: int = 0
    """Vehicles that hit something, or whose battery emptied in the air."""
    flown_s: float | None = None
    """The flight's clock when its record ends."""
    real_time_factor: float | None = None
    mission_start_s: float | None = None
    energy: dict[str, Energy] = {}
    """Of a flight, by vehicle."""
    sorties: list[SortieRow] = []
    """Of the first episode of a mission with relief. Times are from `mission_start_s`."""
    figures: dict[str, str] = {}
    """The mission's figures in words, by title."""
    requirements: list[Judged] = []
    events: list[Event] = []

    @property
    def mean_score(self) -> float | None:
        return getattr(self, f"mean_{self.metric}", None)

    @property
    def counts_crashes(self) -> bool:
        """False for a file from a release that did not look for them."""
        return "crashes" in self.model_fields_set

    def add_scores(self, total: float, slots: int) -> None:
        total += (self.mean_score or 0.0) * self.scored_slots
        self.scored_slots += slots
        setattr(
            self, f"mean_{self.metric}", total / self.scored_slots if self.scored_slots else None
        )

    def forfeit(self, slots: int) -> None:
        """Scores as zero the slots that a flight did not reach."""
        self.forfeited_slots, self.abandoned_episodes = slots, 1
        self.add_scores(0.0, slots)

    @property
    def is_audited(self) -> bool:
        """Whether its breaches were counted. A lone vehicle's flight shows that by its energy."""
        return self.min_separation_m is not None or len(self.energy) == 1

    def add_audit(self, separation_m: float, breaches: int) -> None:
        """A lone vehicle is infinitely far from any other, and so has no least separation."""
        if separation_m < (math.inf if self.min_separation_m is None else self.min_separation_m):
            self.min_separation_m = float(separation_m)
        self.fence_breaches += int(breaches)

    def save(self, folder: Path) -> None:
        write_whole(folder / FILE, self.model_dump_json(indent=2) + "\n")

    @classmethod
    def load(cls, folder: Path) -> "Summary":
        try:
            return cls.model_validate_json((folder / FILE).read_bytes())
        except OSError as error:
            raise BadInput(f"{folder}: is no run folder ({FILE}: {error.strerror})") from None
        except ValidationError as error:
            later = error.errors()[0]["loc"] == ("format",)
            cause = "is from a later release; upgrade" if later else "is damaged"
            raise BadInput(f"{folder / FILE}: {cause}") from None
