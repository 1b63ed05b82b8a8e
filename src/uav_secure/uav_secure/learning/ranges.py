"""What a policy was trained for: for each quantity of a scenario, the values at which it holds up."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Range:
    """The numbers from `least` to `most`, where None is no limit; or else the `names`."""

    least: float | None = None
    most: float | None = None
    names: tuple[str, ...] = ()

    def __contains__(self, value: float | str) -> bool:
        if self.names or isinstance(value, str):
            return value in self.names
        above = self.least is None or value >= self.least - 1e-9
        return above and (self.most is None or value <= self.most + 1e-9)

    def __str__(self) -> str:
        if self.names:
            return " or ".join(self.names)
        if self.least is None or self.most is None:
            return f"at most {self.most:g}" if self.least is None else f"at least {self.least:g}"
        return f"{self.least:g}" + (f" to {self.most:g}" if self.most > self.least else "")


@dataclass(frozen=True)
class Condition:
    """A quantity's `value` in a scenario, and the range that a training on that scenario serves."""

    value: float | str
    served: Range

    @classmethod
    def exactly(cls, name: str) -> "Condition":
        """For a choice, of which a training serves only the one that it met."""
        return cls(name, Range(names=(name,)))


# By the scenario's key, or by a formula of its keys.
Conditions = Mapping[str, Condition]


def first_misfit(trained_for: Mapping[str, Range], conditions: Conditions) -> str | None:
    """Says which of a scenario's conditions is outside a policy's ranges, if any is."""
    for key, served in trained_for.items():
        if key in conditions and (value := conditions[key].value) not in served:
            has = value if isinstance(value, str) else f"{value:g}"
            return f"{key}: the policy was trained for {served} and the scenario has {has}"
    return None
