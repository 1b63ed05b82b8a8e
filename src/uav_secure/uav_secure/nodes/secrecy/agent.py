"""Alice's or a jammer's inference node. It knows the Eves only from their reports."""

from dataclasses import replace
from typing import Any

from uav_secure.missions.secrecy.eves import read_eves
from uav_secure.nodes.base import Host
from uav_secure.nodes.graph import Flight, NodeSpec
from uav_secure.nodes.measurements import Corrections
from uav_secure.nodes.steered import SteeredAgent


class SecrecyAgent(SteeredAgent):
    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        self._eves = self.inbox("/eves", awaited=True)
        self._corrections = Corrections(self)

    def informed(self, now_ns: int) -> bool:
        return super().informed(now_ns) and self._eves.is_fresh(now_ns)

    def view(self, now_ns: int, state: Any) -> Any:
        view = super().view(now_ns, state)
        channel = self._corrections.applied(view.channel, now_ns, view.positions[0], view.bob[0])
        return replace(view, channel=channel, eves=read_eves(self._eves.at(now_ns)))
