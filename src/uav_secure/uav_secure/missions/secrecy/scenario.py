"""A secrecy scenario: its keys, and what follows from them."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, WrapValidator, model_validator

from uav_secure.core import shipped
from uav_secure.core.errors import BadInput
from uav_secure.core.schema import (
    Point,
)
from uav_secure.missions.secrecy import checks
from uav_secure.missions.secrecy.keys import (
    END_WITHIN_M,
    MAX_EVES,
    RELEASED_SITE,
    Alice,
    Channel,
    Eve,
    HiddenEves,
    Jammer,
    LeakRisk,
    RandomLayout,
    SecrecyFault,
    SecrecyRequirements,
    Uav,
    one_or_several,
    rate_or_risk,
)
from uav_secure.plugins import or_plugin
from uav_secure.scenario.base import IdleKey, Scenario
from uav_secure.scenario.faults import MAX_FAULTS
from uav_secure.scenario.requirements import Requirement


class SecrecyScenario(Scenario):
    """Alice sends to Bob while jammers drown out the Eves. docs/scenarios.md explains each key."""

    bob: Annotated[Point | tuple[Point, ...], WrapValidator(one_or_several)]
    turn_slots: Annotated[int, Field(ge=1)] = 1
    """For how many slots in a row each of several Bobs is served."""
    alice: Alice
    jammer: Jammer
    headings: Annotated[int, Field(ge=4, le=64)] = 16
    eves: Annotated[tuple[Eve, ...], Field(max_length=MAX_EVES)] = ()
    hidden_eves: HiddenEves | None = None
    secret_rate: Annotated[float | LeakRisk | None, WrapValidator(rate_or_risk)] = None
    """What Alice sends as secret, in bit/s/Hz."""
    eve_rule: Literal["worst", "mean", "colluding"] = "worst"
    channel: Channel = Channel()
    reward: Annotated[str, or_plugin("rewards", "shaped", "paper")] = "shaped"
    random_layout: RandomLayout | None = None
    observation: Literal["blind", "site", "team"] | None = None
    """What a policy is trained to see. None leaves it to `policies.conditions.observation_of`."""
    faults: Annotated[tuple[SecrecyFault, ...], Field(max_length=MAX_FAULTS)] = ()
    requirements: SecrecyRequirements = SecrecyRequirements()

    @property
    def vehicle_names(self) -> tuple[str, ...]:
        return "alice", *(f"jammer{index or ''}" for index in range(len(self.jammers)))

    @property
    def senders(self) -> tuple[str, ...]:
        return self.vehicle_names[:1]

    @property
    def channel_model(self) -> str:
        if self.channel.measured:
            return "measured"
        if self.channel.model:
            return self.channel.model
        return "site" if self.site not in shipped.sites() and self.place.imported else "statistical"

    @property
    def needs_pilots(self) -> bool:
        """Whether a straight and level line is not always the way."""
        return self.among_obstacles or any(uav.height_range_m for uav in self.uavs)

    @property
    def is_site_bound(self) -> bool:
        return self.channel_model == "site" or self.needs_pilots

    @property
    def lowest_m(self) -> float:
        return min(self.floor_m, *(uav.heights_m[0] for uav in self.uavs))

    def as_seen_by(self, policy_settings: Mapping[str, Any]) -> Self:
        kind = policy_settings.get("observation", "blind")
        return self.model_copy(update={"observation": RELEASED_SITE if kind == "site" else kind})

    @property
    def jammers(self) -> tuple[Uav, ...]:
        return (self.jammer,) * self.jammer.count

    @property
    def bobs(self) -> tuple[Point, ...]:
        """In the order of their turns."""
        places: Any = self.bob
        return places if isinstance(places[0], tuple) else (places,)

    @property
    def bob_names(self) -> tuple[str, ...]:
        return tuple(f"bob{index or ''}" for index in range(len(self.bobs)))

    def served(self, slot: int) -> int:
        """The index of the Bob whose turn that slot is."""
        return slot // self.turn_slots % len(self.bobs)

    def require_pair(self, who: str) -> None:
        """Refuses any team but Alice and one jammer, in the name of something that knows no other."""
        if self.jammer.count != 1:
            raise BadInput(
                f"jammer.count: {who} is for one jammer, and the scenario has {self.jammer.count}; "
                "train a policy for it with `uav-secure train`, or name a baseline"
            )

    @property
    def uavs(self) -> tuple[Uav, ...]:
        """Alice and then the jammers, in the order of `vehicle_names`."""
        return self.alice, *self.jammers

    def as_briefed(self) -> Self:
        """Also without the unknown loss, and without the listed Eves if their reports are not exact."""
        exact = not any(fault.eve_error for fault in self.faults)
        told = {"channel": self.channel.as_briefed(), "eves": self.eves if exact else ()}
        return super().as_briefed().model_copy(update=told)

    def idle_keys(self) -> Iterator[IdleKey]:
        yield from super().idle_keys()
        yield from checks.idle_keys(self)

    @model_validator(mode="after")
    def _flyable(self) -> Self:
        checks.require_fit(self)
        if self.alice.end and self.requirements.end_m is None:  # So that a miss is always reported.
            within = {"end_m": Requirement(at_most=END_WITHIN_M)}
            object.__setattr__(self, "requirements", self.requirements.model_copy(update=within))
        return self
