"""Takes one autopilot through the pre-flight checks, and waits for those that need time."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from uav_secure.core.errors import RunFailure
from uav_secure.flight.vehicle import Vehicle
from uav_secure.scenario.base import Scenario
from uav_secure.vehicles.px4 import preflight
from uav_secure.vehicles.px4.estimate import Estimate
from uav_secure.vehicles.px4.link import Link
from uav_secure.vehicles.px4.patience import CONNECT_S, POLL_S, REQUEST_S, WORLD_S, Patience
from uav_secure.vehicles.px4.settings import Settings
from uav_secure.vehicles.px4.sources import Source

# How long PX4 may take to pass its own checks, and then to find an accurate position.
ARMABLE_S = 25.0


@dataclass(frozen=True)
class Checklist:
    """It only reads from the autopilot. A check that fails raises `RunFailure`."""

    link: Link
    source: Source
    scenario: Scenario
    vehicle: Vehicle
    settings: Settings
    estimate: Estimate
    patience: Patience
    notes: deque[tuple[str, str]]
    """Gets the text and level of what the operator should know."""

    def steps(self, rebooted: bool) -> Iterator[str]:
        """Runs the checks, and yields what each is waiting for."""
        link, source, patience = self.link, self.source, self.patience
        # Our own SITL's clock waits for the world, and so for the slowest node to start.
        if not patience.wait_for(link.find_autopilot, WORLD_S if source.ours else CONNECT_S):
            raise RunFailure(f"no autopilot was heard at {source} in {CONNECT_S:g} s")
        yield "its failsafe parameters are being read"
        preflight.require_disarmed(link)
        patience.repeat(self._read_settings, WORLD_S if source.ours or rebooted else REQUEST_S)
        yield "PX4 is not yet ready to arm"
        if not patience.wait_for(lambda: link.armable, ARMABLE_S):
            raise RunFailure(f"PX4 is not ready to arm: {preflight.why_not_armable(link)}")
        yield from self._await_accuracy()
        while not patience.wait_for(lambda: self.estimate.state, REQUEST_S):
            if not link.estimate(link.motion()):  # Else it is only the clock that has not begun.
                raise RunFailure("PX4 sends no position")
        self.require_fit()
        if not (source.ours or link.hears_sticks):
            self.notes.append(("PX4 hears no transmitter, so no pilot can take over", "warning"))

    def require_fit(self) -> None:
        """The checks that need no waiting, which are made again just before the take-off."""
        assert self.estimate.state
        self.link.find_autopilot()
        if not self.source.ours:
            preflight.require_alone(self.link)
        preflight.require_disarmed(self.link)
        if inaccuracy := preflight.inaccuracy(self.scenario, self.link.errors_m()):
            raise RunFailure(f"{inaccuracy}; wait for more satellites, or move to open sky")
        preflight.require_on_pad(self.scenario, self.vehicle, self.estimate.state)

    def _await_accuracy(self) -> Iterator[str]:
        for _ in range(round(ARMABLE_S / POLL_S)):
            if (errors_m := self.link.errors_m()) is None:
                self.patience.repeat(self.link.ask_for_estimates)
            yield (inaccuracy := preflight.inaccuracy(self.scenario, errors_m))
            if not inaccuracy:
                return
            self.patience.pause()

    def _read_settings(self) -> None:
        self.link.ask_for_estimates()
        self.settings.read()
        version, warnings = ".".join(map(str, self.link.version())), [*self.settings.warnings()]
        self.notes.append((f"PX4 v{version} at {self.source}, failsafes checked", "info"))
        self.notes.extend((warning, "warning") for warning in warnings)
