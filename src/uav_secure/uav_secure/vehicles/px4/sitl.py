"""One PX4 SITL process of our own."""

import contextlib
import fcntl
import os
import random
import socket
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from uav_secure.core.errors import RunFailure
from uav_secure.core.processes import Child
from uav_secure.vehicles.px4 import cage
from uav_secure.vehicles.px4.sources import chosen_parameters, px4_installation

# Above those that people start by hand. The system id is one more.
INSTANCES = range(20, 200)
# PX4 fixes these paths.
LOCK, SOCKET = "/tmp/px4_lock-{}", "/tmp/px4-sock-{}"
# In place of PX4's five links and their hundreds of messages a second: what we read, and what
# QGroundControl needs to show the vehicle.
STREAMS_HZ = {
    "HEARTBEAT": 1,
    "ATTITUDE_QUATERNION": 10,
    "SYS_STATUS": 2,
    "EXTENDED_SYS_STATE": 1,
    "BATTERY_STATUS": 1,
    "GPS_RAW_INT": 1,
    "HOME_POSITION": 0.5,
}
STARTUP_S = 30.0


@contextlib.contextmanager
def free_instance() -> Iterator[int]:
    """A number that no PX4 has and no other flight has claimed."""
    for instance in random.SystemRandom().sample(INSTANCES, len(INSTANCES)):
        path = Path(LOCK.format(instance))
        with contextlib.ExitStack() as claim:
            try:
                lock = claim.enter_context(path.open("a"))
                # PX4 takes a record lock, which is apart from the flock that we keep.
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                fcntl.lockf(lock, fcntl.LOCK_UN)
            except OSError:
                continue
            claim.callback(path.unlink, missing_ok=True)
            claim.callback(Path(SOCKET.format(instance)).unlink, missing_ok=True)
            yield instance
            return
    raise RunFailure("every PX4 instance number is taken; end some flights")


def _write_startup(folder: Path, instance: int, parameters: Mapping[str, float]) -> None:
    """PX4 looks for these two scripts on the PATH, where ours come first."""
    settings = [f"param set {name} {value}" for name, value in parameters.items()]
    # Version 1.15 takes its home in integer degrees × 1e7, and later ones in degrees.
    lines = [
        *settings,
        "if param greater SIH_LOC_LAT0 90; then",
        "  PX4_HOME_LAT=$HOME_LAT_E7 PX4_HOME_LON=$HOME_LON_E7",
        "fi",
    ]
    (folder / "px4-rc.params").write_text("\n".join(lines) + "\n")
    port = cage.PX4_PORT + instance
    # Again, as this script comes after any of PX4's that overwrite them.
    lines = [*settings, f"mavlink start -x -u {port} -o $OUR_PORT -r 4000000 -m custom"]
    lines += [f"mavlink stream -u {port} -s {name} -r {hz}" for name, hz in STREAMS_HZ.items()]
    (folder / "px4-rc.mavlink").write_text("\n".join(lines) + "\n")


class Sitl:
    """`commands` is its MAVLink link, and it connects to `sensors` unless it simulates itself."""

    def __init__(
        self,
        name: str,
        run: Path,
        parameters: Mapping[str, float],
        home: tuple[float, float, float],
        own_simulator_speed: float | None,
    ) -> None:
        binary, etc = px4_installation()
        parameters = {**parameters, **chosen_parameters()}
        with contextlib.ExitStack() as held:
            instance = held.enter_context(free_instance())
            # Not in the run folder, as PX4's scripts break on a path with a space.
            folder = Path(held.enter_context(tempfile.TemporaryDirectory(prefix="uav_secure-")))
            _write_startup(folder, instance, parameters)
            (run / "ulog" / name).mkdir(parents=True)
            (folder / "log").symlink_to((run / "ulog" / name).resolve())
            environment = {k: v for k, v in os.environ.items() if not k.startswith("PX4_")} | {
                "PATH": f"{folder}:{binary.parent}:{os.defpath}",
                "PX4_SIM_MODEL": "sihsim_quadx" if own_simulator_speed else "none_iris",
                "PX4_HOME_LAT": f"{home[0]:.7f}",
                "PX4_HOME_LON": f"{home[1]:.7f}",
                "PX4_HOME_ALT": f"{home[2]:.2f}",
                "HOME_LAT_E7": str(round(home[0] * 1e7)),
                "HOME_LON_E7": str(round(home[1] * 1e7)),
                # Later versions read this form in place of px4-rc.params.
                **{f"PX4_PARAM_{key}": str(value) for key, value in parameters.items()},
            }
            if own_simulator_speed:
                environment["PX4_SIM_SPEED_FACTOR"] = f"{own_simulator_speed:g}"
            ours, theirs = socket.socketpair()
            with ours:
                with theirs:
                    command = [sys.executable, "-m", cage.__name__, theirs.fileno(), instance]
                    command += [binary, "-d", "-i", instance, "-w", folder, etc]
                    log = run / "logs" / f"{name}_sitl.log"
                    self._child = Child(command, log, pass_fds=[theirs.fileno()], env=environment)
                held.callback(self._child.stop, grace_s=0.5)
                ours.settimeout(STARTUP_S)
                verdict, descriptors, _, _ = socket.recv_fds(ours, 16, 2)
            if not descriptors:
                raise RunFailure(f"PX4 could not start: {self._child.last_words()}")
            self.private = verdict == cage.PRIVATE
            self.commands, self.sensors = (
                held.enter_context(socket.socket(fileno=descriptor)) for descriptor in descriptors
            )
            self._held = held.pop_all()

    def check(self) -> None:
        child = self._child
        if child.process.poll() is not None:
            raise RunFailure(f"PX4 died; its log, {child.log}, ends: {child.last_words()}")

    def close(self) -> None:
        self._held.close()
