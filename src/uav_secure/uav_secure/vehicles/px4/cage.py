"""Becomes PX4, in a network of its own, as PX4 listens on every interface that it can see.

A socket stays in the network in which it was made. So ours are made here, and handed to the parent.
"""

import ctypes
import fcntl
import os
import socket
import struct
import sys

from uav_secure.core.processes import die_with_parent

PRIVATE, OPEN = b"private", b"open"
SIMULATOR_PORT, PX4_PORT = 4560, 14580
_NEW_USERS_AND_NETWORK = 0x10000000 | 0x40000000
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


def leave_the_network() -> bool:
    """False where the system allows no unprivileged namespaces."""
    if ctypes.CDLL(None).unshare(_NEW_USERS_AND_NETWORK):
        return False
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    return True


def _bound(kind: socket.SocketKind, port: int) -> socket.socket:
    opened = socket.socket(type=kind)
    try:
        opened.bind(("127.0.0.1", port))
    except OSError as error:
        sys.exit(f"port {port} cannot be used: {error.strerror}")
    return opened


def main() -> None:
    line, instance, *command = sys.argv[1:]
    private = leave_the_network()
    die_with_parent()
    px4_port = PX4_PORT + int(instance)
    _bound(socket.SOCK_DGRAM, px4_port).close()
    commands = _bound(socket.SOCK_DGRAM, 0)
    commands.connect(("127.0.0.1", px4_port))
    sensors = _bound(socket.SOCK_STREAM, SIMULATOR_PORT + int(instance))
    sensors.listen()
    with socket.socket(fileno=int(line)) as parent:
        verdict = PRIVATE if private else OPEN
        socket.send_fds(parent, [verdict], [commands.fileno(), sensors.fileno()])
    environment = os.environ | {"OUR_PORT": str(commands.getsockname()[1])}
    # The workspace's libraries are not those that PX4 was built with.
    environment.pop("LD_LIBRARY_PATH", None)
    os.execve(command[0], command, environment)


if __name__ == "__main__":
    main()
