"""The site-aware channel beside NVIDIA Sionna RT, on the same 500 m of Helsinki.

UAV_SECURE_MAP names an OpenStreetMap file that covers central Helsinki, and SIONNA_PYTHON a Python
with sionna-rt. SIONNA_CACHE, if set, is a folder that keeps the traced maps between runs.
"""

import hashlib
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from measuring import Figure, best_seconds, run, scratch

from uav_secure.core.arrays import Floats
from uav_secure.radio.environments import Environment
from uav_secure.radio.path_loss import HELD_M, air_to_ground_db
from uav_secure.radio.site_channel import SiteChannel
from uav_secure.sites.importing.assemble import read_site
from uav_secure.sites.meshes import solid_mesh
from uav_secure.sites.site import Site
from uav_secure.sites.solids import in_sight, nearest_open, roofs_m, solids_of

CENTRE, SIDE_M, CELL_M, FREQUENCY_HZ, LIVE_DB = (60.1713, 24.9440), 500.0, 2.0, 5e9, 120.0
HEIGHTS_M = (10.0, 15.0, 20.0, 30.0, 45.0, 80.0)
# The model's constants were chosen on UAV positions drawn with seed 0.
TESTED_SEED = 1
NAMES = (
    "Median error in sight",
    "Median error, blocked",
    "Blocked links overstated by 10 dB",
    "Dead links called live",
)


def helsinki() -> Site:
    """Without trees, which the reference cannot model."""
    site = read_site(Path(os.environ["UAV_SECURE_MAP"]), CENTRE, SIDE_M).site
    walled = tuple(building for building in site.buildings if not building.thin)
    return Site(name=site.name, size_m=site.size_m, buildings=walled)


def sionna(site: Site, fresh: bool = False, **job: Any) -> Any:
    job = {"triangles": solid_mesh(site), **job}
    name = hashlib.sha256(b"".join(np.asarray(v).tobytes() for v in job.values())).hexdigest()[:16]
    with scratch() as folder:
        out = Path(os.environ.get("SIONNA_CACHE", folder)) / f"{name}.npz"
        if fresh or not out.exists():
            np.savez(folder / "job.npz", **job)
            script = Path(__file__).with_name("sionna_reference.py")
            theirs = {
                k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "LD_LIBRARY_PATH")
            }
            run(os.environ["SIONNA_PYTHON"], script, folder / "job.npz", out, env=theirs)
        return dict(np.load(out))


def uav_places(site: Site, seed: int, heights_m: tuple[float, ...] = HEIGHTS_M) -> Floats:
    spots = np.random.default_rng(seed).uniform(0.2, 0.8, (len(heights_m), 2)) * SIDE_M
    return nearest_open(solids_of(site), np.column_stack([spots, heights_m]), 3.0, site.size_m)


def street_cells(site: Site) -> tuple[Floats, Floats]:
    """Which cells of the map lie wholly outdoors, and their middles."""
    y, x = (np.indices((int(SIDE_M / CELL_M),) * 2).reshape(2, -1) + 0.5) * CELL_M
    cells = np.column_stack([x, y, np.full(len(x), HELD_M)])
    corners = [(0, 0, 0), (1, 1, 0), (1, -1, 0), (-1, 1, 0), (-1, -1, 0)]
    outdoors = np.all([roofs_m(solids_of(site), cells + at) == 0 for at in corners], axis=0)
    return outdoors, cells[outdoors]


def reference_db(site: Site, uav: Floats, fresh: bool = False) -> tuple[Floats, Floats]:
    traced = sionna(site, fresh, transmitter=uav, size_m=site.size_m)
    return -10 * np.log10(traced["result"].ravel().astype(float) + 1e-30), traced["seconds"]


def errors(ours: Floats, theirs: Floats, seen: Floats) -> list[str]:
    live, error = theirs < LIVE_DB, ours - theirs
    return [
        f"{np.median(np.abs(error[live & seen])):.2f} dB",
        f"{np.median(np.abs(error[live & ~seen])):.2f} dB",
        f"{np.mean(error[live & ~seen] > 10):.1%}",
        f"{np.mean(ours[~live] < LIVE_DB):.1%}",
    ]


def sight(site: Site) -> Iterator[Figure]:
    rng, solids, count = np.random.default_rng(TESTED_SEED), solids_of(site), 1_000_000
    ends = rng.uniform(0, SIDE_M, (3 * count, 2, 3))
    ends[:, 0, 2], ends[:, 1, 2] = HELD_M, rng.uniform(10, 120, len(ends))
    outdoors = roofs_m(solids, ends.reshape(-1, 3)).reshape(-1, 2) < ends[..., 2]
    ends = ends[outdoors.all(axis=1)][:count]
    ground, air = ends[:, 0].copy(), ends[:, 1].copy()
    ours, theirs = in_sight(solids, ground, air), sionna(site, fresh=True, ends=ends)
    agreed = f"{np.mean(ours == theirs['result']):.4%} of {len(ends):,}, {ours.mean():.0%} in sight"
    yield Figure("Line of sight agrees", agreed, "Sionna RT")
    rate = len(ends) / best_seconds(lambda: in_sight(solids, ground, air)) / 1e6
    peer = f"Sionna RT {len(ends) / theirs['seconds'][0] / 1e6:.1f} million, all cores"
    yield Figure("Lines of sight a second", f"{rate:.1f} million, one core", peer)


def loss(site: Site, places: Floats) -> Iterator[Figure]:
    channel, (outdoors, cells) = SiteChannel(site, FREQUENCY_HZ), street_cells(site)
    theirs = np.array([reference_db(site, uav)[0][outdoors] for uav in places])
    seen = np.array([in_sight(solids_of(site), cells, np.tile(u, (len(cells), 1))) for u in places])
    average = errors(
        air_to_ground_db(places[:, None], cells, FREQUENCY_HZ, Environment()), theirs, seen
    )
    maps = np.array([channel.map_db(uav, cells) for uav in places])
    links = channel.loss_db(places[:, None], cells[::5])
    for kind, ours, every in (("maps", maps, 1), ("missions", links, 5)):
        measured = errors(ours, theirs[:, ::every], seen[:, ::every])
        for name, value, baseline in zip(NAMES, measured, average, strict=True):
            yield Figure(f"{name} ({kind})", value, f"Al-Hourani urban {baseline}")


def map_speed(site: Site, uav: Floats) -> Iterator[Figure]:
    channel, (_, cells) = SiteChannel(site, FREQUENCY_HZ), street_cells(site)
    ours_s = best_seconds(lambda: channel.map_db(uav, cells))
    began = time.process_time()
    channel.map_db(uav, cells)
    ours_cpu_s, (wall_s, cpu_s) = (
        time.process_time() - began,
        reference_db(site, uav, fresh=True)[1],
    )
    yield Figure(
        "A 500 m map at 2 m cells",
        f"{ours_s:.3f} s: {wall_s / ours_s:.0f}× faster, {cpu_s / ours_cpu_s:.0f}× by CPU time",
        f"Sionna RT {wall_s:.1f} s, {cpu_s:.1f} CPU-seconds",
    )


def measure() -> Iterator[Figure]:
    if not {"UAV_SECURE_MAP", "SIONNA_PYTHON"} <= os.environ.keys():
        yield Figure("Against Sionna RT", "not run: set UAV_SECURE_MAP and SIONNA_PYTHON")
        return
    site = helsinki()
    places = uav_places(site, TESTED_SEED)
    yield from sight(site)
    yield from map_speed(site, places[3])
    yield from loss(site, places)
