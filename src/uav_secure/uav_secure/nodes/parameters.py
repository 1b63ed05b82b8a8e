"""A node's ROS parameters: the few that are safe to change in flight, and the rest with a reason."""

from collections.abc import Callable
from dataclasses import dataclass

from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor
from rclpy.parameter import Parameter

FROM_SCENARIO = "the flight was planned with it; change the scenario and fly again"
FROM_OPTIONS = "it was chosen when the flight was started"


@dataclass(frozen=True)
class Fixed:
    """A parameter that can be read and never changed."""

    description: str
    why: str = FROM_SCENARIO

    def descriptor(self) -> ParameterDescriptor:
        return ParameterDescriptor(
            description=self.description, additional_constraints=self.why, read_only=True
        )


@dataclass(frozen=True)
class Tunable:
    """A number that is safe anywhere from `least` to `most`. `apply` is given each new value."""

    description: str
    least: float
    most: float
    apply: Callable[[float], None]

    def descriptor(self) -> ParameterDescriptor:
        span = FloatingPointRange(from_value=float(self.least), to_value=float(self.most))
        return ParameterDescriptor(description=self.description, floating_point_range=[span])


def refusal(declared: Fixed | Tunable | None, asked: Parameter) -> str:
    """Why the parameter cannot take that value. Empty if it can."""
    if declared is None:
        return "this node has no such parameter"
    if isinstance(declared, Fixed):
        return declared.why
    is_number = asked.type_ in (Parameter.Type.INTEGER, Parameter.Type.DOUBLE)
    if is_number and declared.least <= asked.value <= declared.most:
        return ""
    return f"use a number from {declared.least:g} to {declared.most:g}"
