"""The Gazebo world as the bridge sees it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from uav_secure.arrays import Floats
from uav_secure.flight.vehicle import Vehicle
from uav_secure.processes import Child
from uav_secure.scenario.airframe import Airframe
from uav_secure.scenario.base import Scenario
from uav_secure.sites.props import Prop
from uav_secure.vehicles.gazebo.stage import STARTUP_S, Stage
from uav_secure.vehicles.world import STATE_WIDTH

STEP_S = 0.01
PATIENCE_S = 5.0


@dataclass(frozen=True)
class Briefing:
    """All that the physics process needs to know."""

    world_file: Path
    vehicles: list[str]
    props: list[str]
    airframe: Airframe
    step_s: float


class GazeboWorld:
    """Gazebo works one tick ahead while the nodes think, so a setpoint acts a tick after it is given.

    The airframe's `lag_s` includes that delay.
    """

    def __init__(
        self,
        scenario: Scenario,
        vehicles: Sequence[Vehicle],
        props: Sequence[Prop],
        logs: Path,
        gui: bool = False,
        step_s: float = STEP_S,
    ) -> None:
        props = props if gui else []
        self._stage = stage = Stage(
            "uav_secure.vehicles.gazebo.physics",
            logs / "gazebo.log",
            scenario,
            vehicles,
            props,
            step_s=step_s,
            gui=gui,
        )
        names = [vehicle.name for vehicle in vehicles], [prop.name for prop in props]
        stage.send(Briefing(stage.world_file, *names, scenario.airframe, step_s))
        self._props: bytes | None = None
        self._window = None
        if gui:
            self._window = Child(["gz", "sim", "-g"], logs / "gui.log", env=stage.environment)

    def start(self) -> Floats:
        state = self._state(STARTUP_S)
        self._stage.send((np.zeros((len(state), 4)).tobytes(), None))
        return state

    def step(self, setpoints: Floats) -> Floats:
        self._stage.send((setpoints.tobytes(), self._props))
        self._props = None
        return self._state(PATIENCE_S)

    def _state(self, patience_s: float) -> Floats:
        return np.frombuffer(self._stage.receive(patience_s)).reshape(-1, STATE_WIDTH)

    def show(self, prop_positions: Floats) -> None:
        self._props = prop_positions.tobytes()

    def check(self) -> None:
        if self._stage.child.process.poll() is not None:
            raise self._stage.failure("died")

    def close(self) -> None:
        if self._window:
            self._window.stop()
        self._stage.close()
