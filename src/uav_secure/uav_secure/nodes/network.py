"""Keeping a flight's DDS traffic to itself."""

import contextlib
import random
import socket
from collections.abc import Iterator
from pathlib import Path

from uav_secure.errors import RunFailure

LOOPBACK_PROFILE = Path(__file__).with_name("loopback.xml")
# Above the domains that people pick by hand, and below those whose ports the kernel hands out.
PRIVATE_DOMAINS = range(50, 101)


def dds_environment(lan: bool, middleware: str | None) -> dict[str, str]:
    """On a LAN the user's own DDS settings stand."""
    if lan:
        return {}
    if middleware and "fastrtps" not in middleware:
        return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}
    # ROS's own LOCALHOST setting finds only 32 processes, and still listens on every interface.
    return {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(LOOPBACK_PROFILE),
        "ROS_DISCOVERY_SERVER": "",
        "ROS_STATIC_PEERS": "",
    }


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
