"""The physics process: reads each body's state from Gazebo and pushes it with its rotors' wrench."""

import contextlib
import os
import sys
import traceback
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any

import numpy as np

from uav_secure.core.errors import RunFailure
from uav_secure.core.processes import collect_seldom
from uav_secure.scenario.base import TICK_S
from uav_secure.vehicles.autopilot import new_memory, steer
from uav_secure.vehicles.gazebo import scene
from uav_secure.vehicles.gazebo.impacts import add_impacts
from uav_secure.vehicles.gazebo.world import Briefing
from uav_secure.vehicles.rotors import Craft, spin_rotors
from uav_secure.vehicles.world import POSITION, STATE_WIDTH

if TYPE_CHECKING:
    from uav_secure.vehicles.px4.bridge import Bridge

# Thrust above the weight for this long must have moved something.
PHYSICS_PROOF_S = 1.0


class Physics:
    def __init__(self, line: Connection, briefing: Briefing) -> None:
        self._line, self._briefing = line, briefing
        self._craft = Craft.of(briefing.airframe)
        self._steps_per_tick = round(TICK_S / briefing.step_s)
        count = len(briefing.vehicles)
        self._state, self._setpoints = np.zeros((count, STATE_WIDTH)), np.zeros((count, 4))
        self._motors, self._thrusts_n = np.zeros((2, count, briefing.airframe.rotors))
        self._wrenches, self._wind_mps = np.zeros((count, 6)), np.zeros(3)
        self._force, self._torque = scene.gz_math.Vector3d(), scene.gz_math.Vector3d()
        self._memory = new_memory(count)
        self._wrecks: list[int] = []
        self._links: list[Any] = []
        self._steps, self._hilly = 0, bool(briefing.ground.heights_m.any())
        self._unproven_s: float | None = 0.0
        self._bridge: Bridge | None = None
        self._fly()  # Compiled now, so that no tick has to wait for it.
        self._free_running = bool(briefing.bridge and briefing.bridge.speed)
        if briefing.bridge:
            from uav_secure.vehicles.px4 import bridge

            self._bridge = bridge.Bridge(briefing.bridge, briefing.vehicles, briefing.step_s)

    def before_step(self, _info: Any, ecm: Any) -> None:
        try:
            self._step(ecm)
        except RunFailure as failure:
            self._line.send(failure)
            os._exit(1)
        except (EOFError, ConnectionError):
            os._exit(0)
        except Exception:  # An exception cannot pass through the server's C++.
            traceback.print_exc()
            os._exit(1)

    def _step(self, ecm: Any) -> None:
        if not self._links:
            self._find_models(ecm)
        self._read_state(ecm)
        if self._steps % self._steps_per_tick == 0:
            self._exchange(ecm)
        self._steps += 1
        self._fly()
        force, torque = self._force, self._torque
        for link, (fx, fy, fz, tx, ty, tz) in zip(
            self._links, self._wrenches.tolist(), strict=True
        ):
            force.set(fx, fy, fz)
            torque.set(tx, ty, tz)
            link.add_world_wrench(ecm, force, torque)

    def _find_models(self, ecm: Any) -> None:
        for model in scene.models(ecm, self._briefing.vehicles):
            link = scene.gz_sim.Link(model.link_by_name(ecm, "body"))
            link.enable_velocity_checks(ecm, True)
            self._links.append(link)
        self._props = scene.models(ecm, self._briefing.props)
        self._read_state(ecm)
        self._pads = self._state[:, POSITION].copy()

    def _read_state(self, ecm: Any) -> None:
        rows: list[float] = []
        for link in self._links:
            pose = link.world_pose(ecm)
            turn = pose.rot()
            speed, spin = link.world_linear_velocity(ecm), link.world_angular_velocity(ecm)
            rows += (
                pose.x(), pose.y(), pose.z(), turn.w(), turn.x(), turn.y(), turn.z(),
                speed.x(), speed.y(), speed.z(), spin.x(), spin.y(), spin.z(),
            )  # fmt: skip
        self._state.ravel()[:] = rows

    def _exchange(self, ecm: Any) -> None:
        self._require_motion()
        self._line.send(self._state.tobytes())
        if self._free_running and not self._line.poll():
            return
        setpoints, props, self._wind_mps[:], gps_errors = self._line.recv()
        if self._bridge and gps_errors:
            self._bridge.gps_faults_m[:] = np.frombuffer(gps_errors).reshape(-1, 3)
        if setpoints:
            self._setpoints[:] = np.frombuffer(setpoints).reshape(-1, 4)
            self._wrecks = np.flatnonzero(np.isnan(self._setpoints[:, 0])).tolist()
        if props is not None:
            scene.move_props(ecm, self._props, np.frombuffer(props).reshape(-1, 3))

    def _require_motion(self) -> None:
        """Gazebo runs on without a word when its physics plugin fails to load."""
        if self._unproven_s is None:
            return
        if (self._state[:, POSITION] != self._pads).any():
            self._unproven_s = None
        elif self._thrusts_n.sum(axis=1).max() > self._briefing.airframe.weight_n:
            self._unproven_s += TICK_S
            if self._unproven_s > PHYSICS_PROOF_S:
                raise RunFailure(
                    "nothing moves in Gazebo: its physics did not load; see gazebo.log"
                )

    def _fly(self) -> None:
        lag_s, step_s = self._briefing.airframe.lag_s - TICK_S, self._briefing.step_s
        if self._bridge:
            self._bridge.step(self._state, self._motors)
        else:
            sensed = self._state, self._setpoints, self._thrusts_n
            steer(
                self._craft,
                self._briefing.ground,
                *sensed,
                lag_s,
                step_s,
                self._memory,
                self._motors,
            )
        if self._wrecks:
            self._motors[self._wrecks] = 0.0
        spin_rotors(
            self._craft,
            self._state,
            self._motors,
            self._thrusts_n,
            self._wind_mps,
            step_s,
            self._wrenches,
        )
        if self._hilly:
            mass_kg = self._briefing.airframe.mass_kg
            add_impacts(self._briefing.ground, self._state, mass_kg, step_s, self._wrenches)


def main() -> None:
    collect_seldom()
    line = Connection(int(sys.argv[1]))
    briefing = line.recv()
    if not briefing.bridge:
        # Gazebo's threads wake each other at every step, and would each time push the nodes off a core.
        with contextlib.suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    fixture = scene.load(briefing.world_file, Physics(line, briefing).before_step)
    fixture.server().run(True, 0, False)


if __name__ == "__main__":
    main()
