"""One flight on real PX4, with one mishap: `px4_trial.py MISHAP SEED FOLDER` leaves FOLDER/trial.json.

The flight is in lockstep, so that a busy machine changes nothing. For that it runs in this process,
and the mishap is played from the PX4 link's tick.
"""

import itertools
import json
import math
import os
import signal
import socket
import sys
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import shapely
from pymavlink.dialects.v20 import common as mavlink

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import recorded

from uav_secure import api
from uav_secure.flight.phases import Control, Stage
from uav_secure.missions.secrecy.simulator import Commands, View
from uav_secure.nodes.px4 import Px4Link
from uav_secure.vehicles.px4 import connection, sitl

NAMES = "alice", "jammer"
SIDE_M, ROOF_M = 240, 20
BLOCKS = [shapely.box(x, y, x + 24, y + 24) for x, y in ((48, 48), (168, 48), (48, 168))]
FENCED = shapely.Point(180, 180).buffer(20, quad_segs=8)
SCENARIO = {
    "margins": "field",
    "slots": 32,
    "bob": [120, 225],
    "eves": [{"at": [15, 120]}],
    "channel.model": "statistical",
    "faults": [{"gps": {"error_m": 2}}],
    **{f"{name}.height_m": 14 for name in NAMES},
    **{f"{name}.speed_mps": 12 for name in NAMES},
    "alice.start": [90, 120],
    "jammer.start": [150, 120],
}
# What an aircraft with a pilot needs to pass our checks. PX4 ignores the name that it does not have.
PILOTED = {"COM_RC_IN_MODE": 1, "COM_RC_OVERRIDE": 3, "COM_OBL_RC_ACT": 3, "GF_ACTION": 2}
# An aircraft that was left to PX4 or to its pilot is watched for at least this long.
WATCHED_S = 20.0


class Charge:
    """Each flies at full speed at the other, a block, the fenced circle or the edge, 8 slots at a time."""

    def __init__(self, scenario: Any) -> None:
        self._random, self._slot = np.random.default_rng(scenario.seed), 0
        fixed = [shape.centroid.coords[0] for shape in (*BLOCKS, FENCED)]
        self._places = np.array([*fixed, (120, -100), (340, 120)])

    def __call__(self, view: View) -> Commands:
        if self._slot % 8 == 0:
            self._chosen = self._random.integers(len(self._places), size=2)
            self._at_other = self._random.random((2, 1)) < 0.4
        self._slot += 1
        here = view.positions[..., :2]
        ways = np.where(self._at_other, here[:, ::-1], self._places[self._chosen]) - here
        velocities = np.zeros_like(view.positions)
        velocities[..., :2] = 12 * ways / (np.linalg.norm(ways, axis=-1, keepdims=True) + 1e-9)
        return Commands(velocities, np.broadcast_to([10.0, 0.0], here.shape[:2]))


class Line(socket.socket):
    """A MAVLink link that loses everything once it is cut."""

    cut = False

    def send(self, data: Any, flags: int = 0) -> int:
        return len(data) if self.cut else super().send(data, flags)

    def recv(self, size: int, flags: int = 0) -> bytes:
        data = super().recv(size, flags)
        return b"" if self.cut else data


class CuttableSitl(sitl.Sitl):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.commands = self._held.enter_context(Line(fileno=os.dup(self.commands.fileno())))


class Mishap:
    """Strikes Alice or Jammer, or both, at a moment that is drawn from the seed."""

    def __init__(self, kind: str, seed: int) -> None:
        self.kind, self.began_s, self.modes = kind, math.inf, {}
        self._after_s = np.random.default_rng((seed, 1)).uniform(10, 22)
        both = kind in ("both links cut", "Ctrl-C", "Ctrl-C twice")
        self.struck = NAMES if both else (NAMES[seed % 2],)
        self.left = () if kind in ("agent killed", "Ctrl-C") else self.struck
        self._over: set[str] = set()
        self._station = mavlink.MAVLink(None, 255, 190)

    def tick(self, node: Any, time_s: float) -> None:
        name, pilot, mission = node.spec.vehicle, node._pilot, node._mission.at(node.now_ns)
        if mission and mission.phase == Stage.RUNNING:
            self.began_s = min(self.began_s, time_s + self._after_s)
        ticks = math.floor(10 * (time_s - self.began_s)) if time_s >= self.began_s else -1
        self.modes[name] = pilot.mode
        if name in self.struck:
            self._play(node, ticks)
        if ticks > 10 * WATCHED_S if name in self.left else pilot.control == Control.DISARMED:
            self._over.add(name)
        if self.left and len(self._over) == len(NAMES):
            node.host.interrupted = True
            node.host.finish()

    def _play(self, node: Any, ticks: int) -> None:
        name, line = node.spec.vehicle, node._connection.sitl.commands
        if self.kind == "takeover" and node._pilot.link.system_id:
            # The pilot swings the yaw stick, and then lets Position mode stop the aircraft.
            yaw = 200 * (ticks + 1) if 0 <= ticks < 5 else 0
            sticks = node._pilot.link.system_id, 0, 0, 500, yaw, 0
            line.send(mavlink.MAVLink_manual_control_message(*sticks).pack(self._station))
        elif self.kind.endswith("cut"):
            line.cut = ticks >= 0
        elif self.kind == "agent killed" and ticks == 0:
            next(other for other in node.host._nodes if other.spec.name == name).alive = False
        elif self.kind.startswith("Ctrl-C") and ticks == 0 and name == NAMES[0]:
            # A real second press would stop this world too. So that trial has the first one's
            # effect and then the second one's, with the world kept running.
            if self.kind == "Ctrl-C":
                os.kill(os.getpid(), signal.SIGINT)
            else:
                node.host._homecoming.continues()
        elif self.kind == "Ctrl-C twice" and ticks == 60:
            node._pilot.leave()


def write_site(folder: Path) -> None:
    def ring(shape: shapely.Polygon) -> list[Any]:
        return shape.exterior.coords[:-1]

    site = {
        "name": "blocks",
        "size_m": [SIDE_M, SIDE_M],
        "buildings": [{"footprint": ring(block), "height_m": ROOF_M} for block in BLOCKS],
        "fences": {"keep_out": [ring(FENCED)]},
    }
    folder.mkdir(parents=True)
    (folder / "site.json").write_text(json.dumps(site))


def true_track(run: Path) -> tuple[np.ndarray, np.ndarray]:
    """(ticks, vehicles, 3) positions and velocities."""
    messages = recorded(run, "/truth/traffic")
    positions, velocities = zip(*((m.positions_m, m.velocities_mps) for m in messages), strict=True)
    return np.reshape(positions, (-1, 2, 3)), np.reshape(velocities, (-1, 2, 3))


def outcome(run: Path, mishap: Mishap) -> dict[str, Any]:
    """Distances are from true positions, in metres."""
    summary = json.loads((run / "summary.json").read_text())
    positions, velocities = true_track(run)
    points = shapely.points(positions[..., :2])
    beside_m = shapely.distance(shapely.union_all(BLOCKS), points)
    inside = shapely.box(0, 0, SIDE_M, SIDE_M).difference(FENCED)
    landed = [n for n in NAMES if recorded(run, f"/{n}/autopilot")[-1].control == "disarmed"]
    stays = {
        name: positions[-1, index, 2] > 5 and np.linalg.norm(velocities[-1, index]) < 1
        for index, name in enumerate(NAMES)
    }
    if mishap.kind == "takeover":
        stays = {name: stays[name] and mishap.modes[name] == "posctl" for name in NAMES}
    struck = [NAMES.index(name) for name in mishap.struck]
    return {
        "crashes": summary["crashes"],
        "breaches": summary["fence_breaches"],
        "ended_well": all(stays[n] if n in mishap.left else n in landed for n in NAMES),
        "apart_m": min(itertools.starmap(math.dist, positions[..., :2])),
        "obstacle_m": np.hypot(beside_m, np.maximum(positions[..., 2] - ROOF_M, 0)).min(),
        "fence_m": shapely.distance(inside.boundary, points).min(),
        "speed_mps": np.linalg.norm(velocities[round(10 * mishap.began_s), struck], axis=1).max(),
    }


def main(kind: str, seed: int, folder: Path) -> None:
    os.environ |= {f"PX4_PARAM_{name}": str(value) for name, value in PILOTED.items()}
    write_site(folder / "site")
    mishap, on_tick = Mishap(kind, seed), Px4Link.on_tick

    def tick(node: Px4Link, now_ns: int) -> None:
        on_tick(node, now_ns)
        mishap.tick(node, now_ns / 1e9)

    with (
        mock.patch.object(Px4Link, "on_tick", tick),
        mock.patch.object(connection, "Sitl", CuttableSitl),
    ):
        settings, policy = SCENARIO | {"site": str(folder / "site")}, f"{__file__}:Charge"
        run = api.fly(
            "dual_uav",
            vehicles="px4",
            settings=settings,
            policy=policy,
            seed=seed,
            out=folder / "run",
        )
    if math.isinf(mishap.began_s):
        sys.exit(f"the mission never began: {run.summary.reason}")
    (folder / "trial.json").write_text(json.dumps(outcome(run.folder, mishap)))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
