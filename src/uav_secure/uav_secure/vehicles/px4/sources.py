"""Where each vehicle's autopilot comes from, as `--autopilot` says. Nothing here speaks MAVLink."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from uav_secure.core.errors import BadInput, suggestion
from uav_secure.scenario.base import Scenario
from uav_secure.sites.site import Origin

# Where our own SITL flies a site that has no place on Earth: PX4's customary home, near Zurich.
SIMULATED_ORIGIN = Origin(latitude_deg=47.397742, longitude_deg=8.545594, altitude_m=488.0)
FORMS = (
    "sitl, sih, udpin://HOST:PORT, udpout://HOST:PORT, serial://DEVICE:BAUD or hil://DEVICE:BAUD"
)
_ADDRESS = re.compile(r"(udpin|udpout|serial|hil)://(\S+):([0-9]{1,7})")


@dataclass(frozen=True)
class Source:
    kind: Literal["sitl", "sih", "udpin", "udpout", "serial", "hil"]
    place: str = ""
    """A host or a device."""
    number: int = 0
    """A port or a baud rate."""

    @property
    def ours(self) -> bool:
        """Whether we start it. Any other may be an aircraft."""
        return self.kind in ("sitl", "sih")

    @property
    def bridged(self) -> bool:
        """Whether it flies an airframe in our Gazebo world."""
        return self.kind in ("sitl", "hil")

    def __str__(self) -> str:
        return self.kind if self.ours else f"{self.kind}://{self.place}:{self.number}"


def source_of(text: str) -> Source:
    """From one of `FORMS`."""
    if text == "sitl" or text == "sih":
        return Source("sitl" if text == "sitl" else "sih")
    match = _ADDRESS.fullmatch(text)
    if not match or not 0 < int(match[3]) <= (65535 if text.startswith("udp") else 4_000_000):
        raise BadInput(f"autopilot: got '{text}'; use {FORMS}")
    return Source(match[1], match[2], int(match[3]))  # type: ignore[arg-type]


def sources_of(
    choices: Sequence[str], names: Sequence[str], here: Sequence[str]
) -> dict[str, Source]:
    """Of the vehicles `here`, from `NAME=SOURCE` for one and a bare `SOURCE` for the rest."""
    chosen: dict[str, Source] = {}
    for choice in choices:
        name, _, text = (part.strip() for part in choice.rpartition("="))
        if name and name not in names:
            raise BadInput(f"autopilot: no vehicle '{name}' flies here; {suggestion(name, names)}")
        if name in chosen:
            raise BadInput(f"autopilot: {name or 'the default'} is given twice; keep one")
        chosen[name] = source_of(text)
    sources = {name: chosen.get(name) or chosen.get("") or Source("sitl") for name in here}
    users: dict[tuple[str, int], str] = {}
    for name, source in sources.items():
        port = source.place, source.number if source.kind.startswith("udp") else 0
        if not source.ours and users.setdefault(port, name) != name:
            raise BadInput(
                f"autopilot: {users[port]} and {name} are both at {source}; give each its own"
            )
    return sources


def origin_of(scenario: Scenario) -> Origin:
    return scenario.geodetic_origin or SIMULATED_ORIGIN


def chosen_parameters() -> dict[str, float]:
    """What the user sets on our own SITL, in PX4's own way: PX4_PARAM_NAME=VALUE."""
    chosen = {}
    for key, text in os.environ.items():
        if key.startswith("PX4_PARAM_"):
            # They are written into PX4's start-up script.
            if not re.fullmatch(r"\w+=-?[0-9]+(\.[0-9]+)?", f"{key}={text}", re.ASCII):
                raise BadInput(f"{key}: got '{text}'; name a parameter, and give it a plain number")
            chosen[key.removeprefix("PX4_PARAM_")] = float(text) if "." in text else int(text)
    return chosen


def px4_installation(bridged: bool = False) -> tuple[Path, Path]:
    """The SITL binary that PX4_BIN names, and its start-up files."""
    named = os.environ.get("PX4_BIN")
    if not named:
        raise BadInput(
            "PX4_BIN is not set; set it to PX4's SITL binary, "
            "or give running autopilots with --autopilot NAME=ADDRESS"
        )
    binary = Path(named).expanduser().resolve()
    if not (binary.is_file() and os.access(binary, os.X_OK)):
        raise BadInput(f"PX4_BIN: {named} is no program; name the file bin/px4 of a SITL build")
    etc = binary.parent.parent / "etc"
    if not (etc / "init.d-posix" / "rcS").is_file():
        raise BadInput(f"PX4_BIN: {etc} has no init.d-posix/rcS; keep PX4's etc/ beside its bin/")
    if bridged and not binary.with_name("px4-simulator_mavlink").exists():
        raise BadInput(
            f"PX4_BIN: {named} was built without simulator_mavlink, which our Gazebo bridge needs; "
            "use a px4_sitl_default build, or --autopilot sih"
        )
    return binary, etc
