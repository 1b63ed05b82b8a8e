"""pyproj, for an import that gives the same site with a network and without."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def offline() -> Iterator[None]:
    """Conda lets PROJ download datum grids, and a place whose grid is out of reach is infinite."""
    from pyproj import network

    was_online = network.is_network_enabled()
    network.set_network_enabled(False)
    try:
        yield
    finally:
        network.set_network_enabled(was_online)
