"""Publishes the health of the clock and of each vehicle, by default once a wall-clock second."""

import time

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from uav_secure.nodes.base import FlightNode, Host
from uav_secure.nodes.graph import Flight, NodeSpec
from uav_secure.nodes.inbox import LATEST
from uav_secure.nodes.wire import SECOND_NS


def _status(name: str, level: bytes, message: str, **values: str) -> DiagnosticStatus:
    pairs = [KeyValue(key=key, value=value) for key, value in values.items()]
    return DiagnosticStatus(level=level, name=name, message=message, hardware_id=name, values=pairs)


class Diagnostics(FlightNode):
    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        self._out = self.outlet("/diagnostics")
        self._statuses = {name: self.inbox(f"/{name}/status") for name in flight.names}
        self._reported_s = time.monotonic()
        self.at_tunable_rate(1.0, self._report)

    def _report(self) -> None:
        before_ns, before_s = self.now_ns, self._reported_s
        self.now_ns = max(0, *(inbox.newest_ns for inbox in self._statuses.values()))
        self._reported_s = time.monotonic()
        factor = (self.now_ns - before_ns) / SECOND_NS / (self._reported_s - before_s)
        level, state = (
            (DiagnosticStatus.OK, "running") if factor else (DiagnosticStatus.WARN, "waiting")
        )
        report = [_status("clock", level, state, real_time_factor=f"{factor:.2f}")]
        for name, inbox in self._statuses.items():
            status = inbox.at(LATEST)
            if status is None or self.now_ns - inbox.newest_ns > 2 * SECOND_NS:
                report.append(_status(name, DiagnosticStatus.STALE, "no word from its guard"))
                continue
            level = DiagnosticStatus.WARN if status.reason else DiagnosticStatus.OK
            message = f"{status.phase}: {status.reason}" if status.reason else status.phase
            report.append(_status(name, level, message, battery=f"{status.battery_fraction:.0%}"))
        self._out.message.status = report
        self._out.send(self.now_ns)
