"""Importing Helsinki, and maps of many copies of it. UAV_SECURE_MAP names its OpenStreetMap file."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import osmium
from measuring import Figure, best_seconds, run, scratch

from uav_secure.api.sites import import_site
from uav_secure.sites.geodesy import to_geodetic
from uav_secure.sites.site import Site, load_site

HELSINKI = "--center", "60.1713,24.9440", "--size", 500


def import_helsinki(out: Path) -> float:
    """The whole command's seconds."""
    command = "uav-secure", "site", "import", os.environ["UAV_SECURE_MAP"], *HELSINKI
    return run(*command, "--out", out).seconds


def write_copies(site: Site, copies: int, path: Path) -> None:
    assert site.origin
    walled = [building for building in site.buildings if not building.thin]
    shapes = [(b.footprint, {"building": "yes", "height": str(b.height_m)}) for b in walled]
    shapes += [(street.points, {"highway": "residential"}) for street in site.streets]
    ways, count = [], 0
    with osmium.SimpleWriter(str(path)) as writer:
        for copy in range(copies):
            shift_m = np.multiply(divmod(copy, math.ceil(copies**0.5)), site.size_m)
            for points, tags in shapes:
                latitudes, longitudes = to_geodetic(site.origin, *(points + shift_m).T)
                nodes = list(range(count + 1, count + 1 + len(points)))
                for node, *place in zip(nodes, longitudes, latitudes, strict=True):
                    writer.add_node(osmium.osm.mutable.Node(id=node, location=tuple(place)))
                ways.append((nodes + nodes[: "building" in tags], tags))
                count += len(points)
        for number, (nodes, tags) in enumerate(ways, start=1):
            writer.add_way(osmium.osm.mutable.Way(id=number, nodes=nodes, tags=tags))


def measure() -> Iterator[Figure]:
    if "UAV_SECURE_MAP" not in os.environ:
        yield Figure("Import of Helsinki", "not run: set UAV_SECURE_MAP")
        return
    with scratch() as folder:
        seconds = min(import_helsinki(folder / f"helsinki{attempt}") for attempt in range(2))
        yield Figure("Import of Helsinki, the whole command", f"{seconds:.1f} s", target="≤ 10 s")
        site, results = load_site(str(folder / "helsinki0")), []
        import_site(os.environ["UAV_SECURE_MAP"], out=folder / "warm")
        for copies in (4, 40):
            file = folder / f"copies{copies}.osm.pbf"
            write_copies(site, copies, file)
            took_s = best_seconds(lambda f=file: import_site(f, out=f.with_suffix("")), 1)
            results.append((copies * sum(not b.thin for b in site.buildings), took_s))
    (few, few_s), (many, many_s) = results
    yield Figure(
        f"Import of {many:,} buildings",
        f"{many_s:.1f} s, {many_s / few_s:.1f}× as long",
        f"{few:,} buildings: {few_s:.1f} s",
        "about 10×",
    )
