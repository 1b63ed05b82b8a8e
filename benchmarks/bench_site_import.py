"""Importing 15 km of terrain, Helsinki, and maps of many copies of Helsinki.

UAV_SECURE_MAP names its OpenStreetMap file. UAV_SECURE_RASTERS may name a folder of real rasters.
"""

import math
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import osmium
import rasterio
from measuring import Figure, best_seconds, run, scratch
from PIL import Image
from rasterio.windows import Window

from uav_secure.api.sites import import_site
from uav_secure.sites.geodesy import to_geodetic
from uav_secure.sites.importing.raster import is_raster
from uav_secure.sites.landscapes import landscape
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


def write_raster(cell_m: float, path: Path) -> int:
    """15.3 km of mountains on a meridian of UTM. Returns the number of cells."""
    terrain, cells = landscape(0, 15_300).terrain, round(15_300 / cell_m)
    assert terrain
    heights = Image.fromarray((terrain.layers.elevation_m + 1000).astype(np.float32))
    transform = rasterio.Affine(cell_m, 0, 492_350, 0, -cell_m, 5_180_000)
    form = "GTiff", cells, cells, 1, "EPSG:32611", transform, "float32"
    with rasterio.open(path, "w", *form, tiled=True, compress="deflate", zlevel=1) as file:
        file.units = ["m"]
        for top in range(0, cells, 1024):
            rows, scale = min(1024, cells - top), heights.height / cells
            box = 0, top * scale, heights.width, min((top + rows) * scale, heights.height)
            strip = heights.resize((cells, rows), Image.Resampling.BILINEAR, box)
            file.write(np.asarray(strip), 1, Window(0, top, cells, rows))
    return cells**2


def import_raster(name: str, file: Path, out: Path, *options: object) -> Figure:
    done = run("uav-secure", "site", "import", file, *options, "--out", out)
    side_km = load_site(str(out)).size_m[0] / 1000
    measured = f"{done.seconds:.1f} s, {done.peak_mb:.0f} MB"
    return Figure(f"Import of {side_km:g} km from {name}", measured)


def measure_rasters() -> Iterator[Figure]:
    with scratch() as folder:
        for cell_m in (30, 4, 2, 1):
            name = f"{write_raster(cell_m, folder / 'a.tif'):,} cells of {cell_m} m"
            yield import_raster(name, folder / "a.tif", folder / f"{cell_m}", "--size", 15_000)
        yield import_raster(name, folder / "a.tif", folder / "part", "--size", 1000)
        real = os.environ.get("UAV_SECURE_RASTERS")
        for file in filter(is_raster, sorted(Path(real).iterdir()) if real else ()):
            # A whole SRTM tile is larger than a site can be.
            size = ("--size", 15_000) if file.suffix == ".hgt" else ()
            yield import_raster(file.name, file, folder / file.name, *size)


def measure() -> Iterator[Figure]:
    yield from measure_rasters()
    if "UAV_SECURE_MAP" not in os.environ:
        yield Figure("Import of Helsinki", "not run: set UAV_SECURE_MAP")
        return
    with scratch() as folder:
        seconds = min(import_helsinki(folder / f"helsinki{attempt}") for attempt in range(2))
        yield Figure("Import of Helsinki, the whole command", f"{seconds:.1f} s")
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
    )
