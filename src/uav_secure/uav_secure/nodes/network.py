"""Keeping a flight's DDS traffic to itself."""

import contextlib
import os
import random
import socket
from collections.abc import Iterator
from pathlib import Path

from uav_secure.core.errors import BadInput, RunFailure

FAST_DDS_PROFILE = Path(__file__).with_name("loopback.xml")
CYCLONE_PROFILE = Path(__file__).with_name("loopback_cyclone.xml")
# Above the domains that people pick by hand, and below those whose ports the kernel hands out.
PRIVATE_DOMAINS = range(50, 101)


def dds_environment(lan: bool, middleware: str | None) -> dict[str, str]:
    """What keeps that middleware on loopback; None is Fast DDS. On a LAN the user's settings stand."""
    if lan:
        return {}
    # ROS's own LOCALHOST setting finds only 32 processes, and still listens on every interface.
    ours = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT", "ROS_STATIC_PEERS": ""}
    if not middleware or middleware.startswith("rmw_fastrtps"):
        profile = str(FAST_DDS_PROFILE)
        return ours | {"FASTRTPS_DEFAULT_PROFILES_FILE": profile, "ROS_DISCOVERY_SERVER": ""}
    if middleware == "rmw_cyclonedds_cpp":
        return ours | {"CYCLONEDDS_URI": f"file://{CYCLONE_PROFILE}"}
    raise BadInput(
        f"{middleware} cannot be kept on this machine, so whoever reaches it could command the "
        "vehicles; set RMW_IMPLEMENTATION to rmw_fastrtps_cpp or rmw_cyclonedds_cpp, or give --lan "
        "(lan:=true) to fly on your own network settings"
    )


def chosen_middleware() -> str:
    """The one that the user named, or else the default of this ROS install."""
    if named := os.environ.get("RMW_IMPLEMENTATION"):
        return named
    from rclpy.utilities import get_rmw_implementation_identifier

    return get_rmw_implementation_identifier()


def _in_use(domain: int) -> bool:
    first_participant_port = 7410 + 250 * domain
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.bind(("127.0.0.1", first_participant_port))
        except OSError:
            return True
    return False


@contextlib.contextmanager
def private_domain() -> Iterator[int]:
    """A domain that nobody is on. The kernel frees the claim however this process ends."""
    for domain in random.SystemRandom().sample(PRIVATE_DOMAINS, len(PRIVATE_DOMAINS)):
        with socket.socket(socket.AF_UNIX) as claim:
            try:
                claim.bind(f"\0uav_secure-domain-{domain}")
            except OSError:
                continue
            if not _in_use(domain):
                yield domain
                return
    raise RunFailure("every private ROS domain is taken; name one with --domain")
