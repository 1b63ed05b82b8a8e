"""What one autopilot has stored: read before the flight, replaced for it, and put back after it."""

from collections.abc import Iterator, Sequence

from uav_secure.flight.vehicle import Vehicle
from uav_secure.scenario.base import STALE_S, Scenario
from uav_secure.vehicles.px4 import fence, handover, parameters, preflight
from uav_secure.vehicles.px4.limits import Limits
from uav_secure.vehicles.px4.link import Link
from uav_secure.vehicles.px4.sources import Source


class Settings:
    """Each method blocks on PX4, and may be called again if it was `Refused`."""

    def __init__(
        self,
        link: Link,
        source: Source,
        scenario: Scenario,
        vehicles: Sequence[Vehicle],
        index: int,
    ) -> None:
        self.limits, self.loss_action = Limits(), parameters.HOLD
        self.lost_after_s = STALE_S
        """By then PX4's own failsafe has begun, and a returning setpoint would undo it."""
        self._link, self._source, self._scenario = link, source, scenario
        self._vehicles, self._index = vehicles, index
        self._replaced: dict[str, float] = {}

    def read(self) -> None:
        """Refuses failsafes that are not safe."""
        link = self._link
        preflight.require_failsafes(link, self._source)
        self.lost_after_s = link.parameter("COM_OF_LOSS_T", float)
        self.loss_action = handover.loss_action(link, self._scenario, self._source.ours)
        self.limits = Limits.read(link)

    def warnings(self) -> Iterator[str]:
        """What the operator should know before the start."""
        speed_mps = self._vehicles[self._index].envelope.speed_mps
        hilly = bool(self._scenario.place.terrain)
        yield from self.limits.shortfalls(speed_mps, self._scenario.airframe, hilly)
        if self._source.ours:
            return
        if changes := self._changes():
            listed = (f"{name} from {old:g} to {new:g}" for name, (old, new) in changes.items())
            yield f"the start will change {', '.join(listed)}"
        if points := self._link.rally_points():
            listed = (f"{latitude:.7f}, {longitude:.7f}" for latitude, longitude in points)
            yield f"the start will remove its rally points at {'; '.join(listed)}"

    def write(self) -> None:
        """The fence, no rally points, and the parameters that keep it apart from the others."""
        self._link.upload_fence(fence.shapes(self._scenario))
        # Return prefers any that is nearer than home, and other aircraft may have the same.
        self._link.clear_rally_points()
        for name, (old, new) in self._changes().items():
            self._replaced.setdefault(name, old)
            self._link.set_parameter(name, new)

    def restore(self) -> None:
        """An aircraft that is next flown alone should return when its owner expects it to."""
        for name, value in self._replaced.items():
            self._link.set_parameter(name, value)

    def _changes(self) -> dict[str, tuple[float, float]]:
        flight = self._scenario, self._vehicles, self._index
        return handover.changes(self._link, *flight, self.loss_action)
