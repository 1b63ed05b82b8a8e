"""The keys of what a mission must achieve to be a go."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from uav_secure.core.schema import Section


class Requirement(Section):
    at_least: float | None = None
    at_most: float | None = None
    share: Annotated[float, Field(gt=0, lt=1)] = 0.95
    """Of the slots, fires or episodes in which the limit must hold. No sample can prove 1."""

    @model_validator(mode="after")
    def _one_limit(self) -> Self:
        if (self.at_least is None) == (self.at_most is None):
            raise ValueError("give either at_least or at_most")
        return self


class Requirements(Section):
    """Each key names a measure. A mission adds measures of its own."""

    battery_left: Requirement | None = None
    separation_m: Requirement | None = None
    fence_breaches: Requirement | None = None
    crashes: Requirement | None = None
    """Whatever this says, none is allowed."""

    @property
    def given(self) -> dict[str, Requirement]:
        """Those that are set, the mission's own first."""
        keys = sorted(type(self).model_fields, key=lambda key: key in Requirements.model_fields)
        return {key: getattr(self, key) for key in keys if getattr(self, key)}
