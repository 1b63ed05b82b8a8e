"""The Gazebo world as the bridge sees it."""

import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.core.processes import Child
from uav_secure.flight.frames import Vector
from uav_secure.flight.vehicle import Vehicle
from uav_secure.scenario.airframe import Airframe
from uav_secure.scenario.base import Scenario
from uav_secure.sites.ground import Surface, ground_of
from uav_secure.sites.props import Prop
from uav_secure.vehicles.gazebo.stage import STARTUP_S, Stage
from uav_secure.vehicles.gazebo.view import LEAD, View
from uav_secure.vehicles.px4.handoff import BridgePlan
from uav_secure.vehicles.world import POSITION, STATE_WIDTH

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
    bridge: BridgePlan | None
    """Without one, the built-in autopilot flies."""
    ground: Surface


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
        bridge: BridgePlan | None = None,
    ) -> None:
        props = props if gui else []
        ground = ground_of(scenario.place)
        self._view = view = View(vehicles, props, ground) if gui else None
        self._stage = stage = Stage(
            "uav_secure.vehicles.gazebo.physics",
            logs / "gazebo.log",
            scenario,
            vehicles,
            props,
            step_s=step_s,
            gui=view,
        )
        names = [vehicle.name for vehicle in vehicles], view.models if view else []
        stage.send(Briefing(stage.world_file, *names, scenario.airframe, step_s, bridge, ground))
        self._free_running = bool(bridge and bridge.speed)
        self._patience_s = STARTUP_S
        self._props: bytes | None = None
        self._wind_mps: Vector = (0.0, 0.0, 0.0)
        self._gps_errors: bytes | None = None
        self._window: list[Child] = []
        if view:
            command = "gz", "sim", "-g", "--gui-config", view.write_config(stage.world_file.parent)
            follow = sys.executable, "-m", "uav_secure.vehicles.gazebo.follow", LEAD
            self._window = [
                Child(words, logs / "gui.log", env=stage.environment) for words in (command, follow)
            ]

    def start(self) -> Floats:
        state = self._state(STARTUP_S)
        self._stage.send((np.zeros((len(state), 4)).tobytes(), None, self._wind_mps, None))
        return state

    def step(self, setpoints: Floats) -> Floats:
        self._send(setpoints.tobytes())
        # Gazebo loads the collision meshes in its first step.
        patience_s, self._patience_s = self._patience_s, PATIENCE_S
        return self._state(patience_s)

    def _send(self, setpoints: bytes | None) -> None:
        self._stage.send((setpoints, self._props, self._wind_mps, self._gps_errors))
        self._props = self._gps_errors = None

    def _state(self, patience_s: float) -> Floats:
        self._latest = np.frombuffer(self._stage.receive(patience_s)).reshape(-1, STATE_WIDTH)
        return self._latest

    def blow(self, wind_mps: Vector) -> None:
        self._wind_mps = wind_mps

    def show(self, prop_positions: Floats) -> None:
        if self._view:
            vehicles, props = self._latest[:, POSITION], prop_positions.reshape(-1, 3)
            self._props = self._view.placed(vehicles, props).tobytes()

    def check(self) -> None:
        if self._stage.child.process.poll() is not None:
            raise self._stage.failure("died")

    def close(self) -> None:
        for child in self._window:
            child.stop()
        self._stage.close()


class BridgedWorld(GazeboWorld):
    """PX4 works the rotors, so setpoints go to it and not through here.

    In lockstep Gazebo, and PX4 with it, stands still while the nodes think. Off lockstep it runs by
    itself, and a step is only a look at its latest state.
    """

    def offset_gps(self, errors_m: Floats) -> None:
        """(vehicles, 3) in `map`: added to what each GPS receiver reads, from the next step on."""
        self._gps_errors = errors_m.tobytes()

    def start(self) -> Floats:
        self._sent_wind_mps = self._wind_mps
        self._latest, self._heard_s = self._state(STARTUP_S), time.monotonic()
        return self._latest

    def step(self, setpoints: Floats) -> Floats:
        if not self._free_running:
            return super().step(setpoints)
        if self._props or self._gps_errors or self._wind_mps != self._sent_wind_mps:
            self._send(None)
            self._sent_wind_mps = self._wind_mps
        while self._stage.line.poll():
            self._latest, self._heard_s = self._state(PATIENCE_S), time.monotonic()
        if time.monotonic() - self._heard_s > PATIENCE_S:
            raise self._stage.failure(f"gave no answer for {PATIENCE_S:g} s")
        return self._latest
