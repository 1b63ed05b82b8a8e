"""The base of everything that is read from a user's file, and its common value types."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

Positive = Annotated[float, Field(gt=0, le=1e6)]
NonNegative = Annotated[float, Field(ge=0, le=1e6)]
Decibels = Annotated[float, Field(ge=-200, le=200)]
Point = tuple[float, float]


def _off_is_none(value: Any) -> Any:
    silent = value is False or (isinstance(value, str) and value.strip().lower() == "off")
    return None if silent else value


PowerLevel = Annotated[
    Decibels | None,
    BeforeValidator(_off_is_none),
    PlainSerializer(lambda level: "off" if level is None else level),
]


class Section(BaseModel):
    """A mapping with fixed keys and finite numbers."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class KeyProblem(ValueError):
    """Raised by a check of several keys, to blame one of them (dotted, from the section)."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key
