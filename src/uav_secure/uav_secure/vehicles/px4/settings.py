"""What one autopilot has stored: read before the flight, replaced for it, and put back after it."""

from collections.abc import Iterator, Sequence

from uav_secure.flight.vehicle import Vehicle
from uav_secure.scenario.base import STALE_S, Scenario
from uav_secure.vehicles.px4 import fence, handover, parameters, preflight
from uav_secure.vehicles.px4.backup import Backup
from uav_secure.vehicles.px4.limits import Limits
from uav_secure.vehicles.px4.link import PLANS, RALLY_POINTS, Link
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
        self._backup: Backup | None = None
        """Once `write` has begun on an autopilot that outlives the flight."""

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
        yield from self.limits.shortfalls(speed_mps, self._scenario)
        if self._source.ours:
            return
        if left := Backup(self._link).names:
            yield f"an earlier flight left its {', '.join(left)} changed; this one will put them back"
        replaced = ["its fence"]
        for name, (old, new) in self._changes().items():
            replaced.append(f"{name} from {old:g} to {new:g}")
        yield f"until it has landed, the start will change {', '.join(replaced)}"
        if points := self._link.plan(RALLY_POINTS):
            listed = (f"{point['x'] / 1e7:.7f}, {point['y'] / 1e7:.7f}" for point in points)
            yield f"until it has landed, the start will remove its rally points at {'; '.join(listed)}"

    def write(self) -> None:
        """The fence, no rally points, and the parameters that keep it apart from the others."""
        link = self._link
        if not (self._source.ours or self._backup):
            (backup := Backup(link)).restore()
            self.read()
            self._backup = backup
        changes = self._changes()
        if self._backup:
            plans = {name: link.plan(name) for name in PLANS}
            self._backup.keep({**{name: old for name, (old, _) in changes.items()}, **plans})
        link.upload_fence(fence.shapes(self._scenario))
        # Return prefers any that is nearer than home, and other aircraft may have the same.
        link.store_plan(RALLY_POINTS, [])
        for name, (_, new) in changes.items():
            link.set_parameter(name, new)
        if self._backup:
            self._backup.note_changes()

    def restore(self) -> None:
        """An aircraft that is next flown alone should return when its owner expects it to."""
        if self._backup:
            self._backup.restore()
            self._backup = None

    @property
    def reminder(self) -> str:
        """What its owner must do if the flight ends now; empty if nothing."""
        if not self._backup:
            return ""
        return (
            "it still has this flight's failsafes and fence; once it has landed, put its own back "
            f"with `uav-secure restore {self._source}`"
        )

    def _changes(self) -> dict[str, tuple[float, float]]:
        flight = self._scenario, self._vehicles, self._index
        return handover.changes(self._link, *flight, self.loss_action)
