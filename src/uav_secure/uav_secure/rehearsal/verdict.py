"""A rehearsal's verdict, as it is kept in rehearsal.json."""

from typing import Literal, Self

from pydantic import BaseModel, model_validator

FILE = "rehearsal.json"
MOST_EPISODES = 10**7


class Finding(BaseModel):
    """One requirement over all the episodes."""

    key: str
    requirement: str
    cases: str
    needed: float
    share: float | None
    """None if no episode had a case to count."""
    bound: float | None
    """None where no sample could prove the needed share, and so none may fail."""
    worst: str
    passed: bool
    episodes_needed: int | None = None
    """How many would prove it, if it failed for want of episodes alone."""
    alike: bool = False
    """It is unproven because too many episodes went alike, which more of them would not mend."""

    @property
    def missed(self) -> bool:
        """It held in too few of the cases, as against too few cases having been seen."""
        return not (self.passed or self.episodes_needed or self.alike or self.share is None)

    @property
    def outcome(self) -> str:
        """In words."""
        if self.passed or self.missed:
            return "met" if self.passed else "missed"
        if self.alike:
            return "unproven: too few episodes differ"
        if not self.episodes_needed:
            return "unproven: no episode had a case to count"
        if self.episodes_needed >= MOST_EPISODES:
            return "unproven: too close to call"
        return f"unproven: too few episodes; about {self.episodes_needed:,} would tell"


class Blame(BaseModel):
    """What becomes of the rehearsal without one fault or limit."""

    cause: str
    struck: int
    """In how many of all the episodes."""
    examined: int = 0
    """How many failing episodes were run again without it."""
    rescued: int
    """How many of those then pass."""
    recovered: dict[str, float]
    """For each requirement, the share of the failing episodes' shortfall that goes with it."""
    verdict: str = "not settled"
    """Without it: `GO`, `NO-GO`, or `unproven` if nothing is missed but episodes are too few."""
    exact: bool = False
    """Every episode that it could change was run again. Otherwise the verdict is an estimate."""

    @property
    def decisive(self) -> bool:
        """Without it no requirement is missed."""
        return self.verdict in ("GO", "unproven")

    @property
    def weight(self) -> float:
        """The most that it explains of any one requirement."""
        return max(self.recovered.values(), default=0.0)

    @property
    def cells(self) -> list[str]:
        """Under BLAME_HEADING."""
        goes = (f"{key} {share:.0%}" for key, share in self.recovered.items() if share >= 0.005)
        return [
            self.cause,
            self.verdict + " (estimated)" * (self.verdict == "NO-GO" and not self.exact),
            f"{self.struck:,}",
            f"{self.rescued:,} of {self.examined:,}",
            ", ".join(goes) or "–",
        ]


BLAME_HEADING = [
    "Without",
    "Verdict",
    "Episodes struck",
    "Failing ones that then pass",
    "Shortfall that goes",
]


class Flown(BaseModel):
    """One episode that was flown in Gazebo, beside its rehearsal."""

    episode: int
    role: str
    folder: str
    """Within the rehearsal's."""
    predicted_score: float
    score: float | None
    predicted_battery_left: float | None
    battery_left: float | None
    diverged: bool
    """Its score is off by more than the mission's tolerance, either way."""
    contradictions: list[str]

    @property
    def cells(self) -> list[str]:
        """Under FLOWN_HEADING."""

        def pair(pattern: str, *values: float | None) -> str:
            return " / ".join("–" if value is None else format(value, pattern) for value in values)

        return [
            f"{self.episode} ({self.role})",
            "; ".join(self.contradictions)
            or ("differs, but is no contradiction" if self.diverged else "agrees"),
            pair(".3f", self.predicted_score, self.score),
            pair(".1%", self.predicted_battery_left, self.battery_left),
        ]


FLOWN_HEADING = ["Episode", "The flight", "Score, rehearsed / flown", "Charge, rehearsed / flown"]


class Need(BaseModel):
    """Of one kind of aircraft, or of batteries."""

    what: str
    key: str
    needed: int | None
    """None if no number that fits the scenario was enough."""
    given: int | None
    """None is no limit."""

    @property
    def short(self) -> bool:
        return bool(self.needed and self.given and self.given < self.needed)


class Needs(BaseModel):
    """What it takes for every post to be handed over before its holder must leave."""

    aircraft: list[Need]
    batteries: Need
    relieved: bool
    """Whether the scenario has relief at all."""

    @property
    def text(self) -> str:
        """In two sentences."""
        if lacking := [one.what for one in self.aircraft if one.needed is None]:
            return (
                f"No number of {' or '.join(lacking)} aircraft that fits this scenario is enough to "
                "relieve each in time. Move the pads nearer to the posts, or use larger batteries."
            )

        def listed(counts: list[int], batteries: str) -> str:
            kinds = (f"{n} {one.what}" for n, one in zip(counts, self.aircraft, strict=True))
            return f"{sum(counts)} aircraft ({' and '.join(kinds)}) and {batteries} batteries"

        needs = listed(
            [one.needed or 0 for one in self.aircraft], str(self.batteries.needed or "more")
        )
        has = listed(
            [one.given or 0 for one in self.aircraft], str(self.batteries.given or "unlimited")
        )
        has += "" if self.relieved else ", with no relief"
        return f"The watch needs {needs}. The scenario has {has}."

    @property
    def advice(self) -> list[str]:
        """The keys to raise, if the scenario has too few."""
        keys = [
            f"{one.key} to {one.needed}" for one in (*self.aircraft, self.batteries) if one.short
        ]
        return [f"So that every post is relieved in time, set {', '.join(keys)}."] if keys else []


class Verdict(BaseModel):
    """Format 1 judged only the time on station, with the scenario's own margins and faults."""

    format: Literal[1, 2] = 2
    go: bool
    policy: str
    episodes: int
    distinct: int | None = None
    """How many episodes differ from each other. Only these count as evidence."""
    conditions: list[str] = []
    mean_score: float
    findings: list[Finding]
    extremes: dict[str, str]
    risks: list[str] = []
    """What went wrong in some episodes, the gravest first."""
    departures: dict[str, int] = {}
    """For each reason, in how many episodes a vehicle left the mission early."""
    failing: int
    """Episodes that by themselves fall short on a requirement that was missed, or on any if none was."""
    blames: list[Blame] = []
    """The most telling first."""
    examined: int = 0
    unexplained: int = 0
    """Of the `examined` failing episodes, those that fail with none of the scenario's faults."""
    breaker: str = ""
    advice: list[str] = []
    needs: Needs | None = None
    """Of a mission that outlasts its batteries."""
    flights: list[Flown] = []
    excerpt: str = ""
    """If the flights covered only the start of the mission, which part."""
    unflown: str = ""
    """Why nothing was flown."""
    worst_episode: int
    worst_command: str = ""
    fly_command: str = ""
    unassessed: list[str]
    line: str = ""
    """The verdict in one line: with a go the worst risk that it accepts, and else why not."""

    @model_validator(mode="after")
    def _from_format_1(self) -> Self:
        if self.format == 1:
            self.line = self.stated("See the worst cases below")
            for blame in self.blames:
                blame.examined = self.examined
        return self

    def stated(self, risk: str) -> str:
        """The text of `line`."""
        if self.go:
            return f"GO. The worst risk that it accepts: {risk}."
        reasons = [
            f"the flight of episode {one.episode} contradicts the rehearsal: {one.contradictions[0]}"
            for one in self.flights
            if one.contradictions
        ][:1]
        reasons += [
            f"missed {one.requirement}, which held in {percent(one.share)} of {one.cases} "
            f"(worst {one.worst})"
            for one in self.findings
            if one.missed
        ]
        if not reasons:
            unproven = [one for one in self.findings if not one.passed]
            hardest = max(unproven, key=lambda one: one.episodes_needed or MOST_EPISODES)
            reasons = [f"no requirement fell short, but {hardest.requirement} is {hardest.outcome}"]
        return f"NO-GO: {'; '.join(reasons)}."


def percent(share: float | None) -> str:
    """Never 100% for less than all."""
    if share is None:
        return "–"
    return f"{min(share, 0.999) if share < 1 else share:.1%}"
