"""The shipped sites. `python -m uav_secure.sites.generate worlds` writes them."""

import itertools
import sys
from pathlib import Path

import numpy as np
import shapely

from uav_secure.core.schema import Point
from uav_secure.sites.landscapes import landscape
from uav_secure.sites.sdf import export_world
from uav_secure.sites.site import Area, Building, Origin, Site, Street

STREET_M, PAVEMENT_M = 9.0, 4.0
# Streets run where the secrecy paper's Eve walks (y = 210) and under its starts.
AVENUES_X = (60.0, 150.0, 225.0, 335.0, 400.0, 460.0)
AVENUES_Y = (70.0, 150.0, 210.0, 295.0, 365.0, 435.0)
PARKS = ((280.0, 250.0), (105.0, 330.0), (430.0, 110.0))


def _box(west: float, south: float, east: float, north: float) -> tuple[Point, ...]:
    corners = ((west, south), (east, south), (east, north), (west, north))
    return tuple((round(x, 1), round(y, 1)) for x, y in corners)


def _blocks(streets: tuple[float, ...], size_m: float) -> list[tuple[float, float]]:
    kerb = STREET_M / 2 + PAVEMENT_M
    edges = (2 - kerb, *streets, size_m - 2 + kerb)
    return [(low + kerb, high - kerb) for low, high in itertools.pairwise(edges)]


def urban() -> Site:
    """A low-rise town round a park, with every roof and tree 4 m or more under Alice's 15 m."""
    rng, size = np.random.default_rng(1), 500.0
    buildings, areas, trees = [], [], []
    for (west, east), (south, north) in itertools.product(
        _blocks(AVENUES_X, size), _blocks(AVENUES_Y, size)
    ):
        park = next((p for p in PARKS if west < p[0] < east and south < p[1] < north), None)
        areas.append(Area(outline=_box(west, south, east, north), cover="grass"))
        if park:
            x, y = park
            areas.append(Area(outline=_box(west, y - 2, east, y + 2), cover="paving"))
            areas.append(Area(outline=_box(x - 2, south, x + 2, north), cover="paving"))
            areas.append(Area(outline=_box(x - 9, y - 9, x + 9, y + 9), cover="paving"))
            pond = shapely.Point((east + x) / 2, (north + y) / 2).buffer(9, quad_segs=4)
            areas.append(Area(outline=np.round(pond.exterior.coords[:-1], 1), cover="water"))
            for spot in rng.uniform((west + 2, south + 2), (east - 2, north - 2), (60, 2)):
                off_paths = min(abs(spot - park)) > 6 and np.hypot(*(spot - park)) > 22
                if off_paths and pond.distance(shapely.Point(spot)) > 3:
                    trees.append((*spot, rng.uniform(6, 10)))
            continue
        xs = np.linspace(west, east, max(2, round((east - west) / 19)) + 1)
        ys = np.linspace(south, north, max(2, round((north - south) / 19)) + 1)
        for i, j in itertools.product(range(len(xs) - 1), range(len(ys) - 1)):
            on_street = i in (0, len(xs) - 2) or j in (0, len(ys) - 2)
            if on_street and rng.random() < 0.88:
                gap = rng.uniform(0.6, 2.5, 4) * (1, 1, -1, -1)
                footprint = _box(*(gap + np.array([xs[i], ys[j], xs[i + 1], ys[j + 1]])))
                storeys = int(rng.choice([1, 2, 3], p=[0.15, 0.4, 0.45]))
                buildings.append(Building(footprint=footprint, height_m=0.8 + 3.25 * storeys))
            else:
                centre = ((xs[i] + xs[i + 1]) / 2, (ys[j] + ys[j + 1]) / 2)
                trees.append((*(centre + rng.uniform(-3, 3, 2)), rng.uniform(6, 10)))
        for x in np.arange(west + 6, east - 4, 16):
            trees += [(x, y, rng.uniform(5, 7)) for y in (south - 2, north + 2) if 3 < y < size - 3]
    streets = [Street(points=((x, 0), (x, size)), width_m=STREET_M) for x in AVENUES_X]
    streets += [Street(points=((0, y), (size, y)), width_m=STREET_M) for y in AVENUES_Y]
    return Site(
        name="urban",
        size_m=(size, size),
        ground="paving",
        buildings=buildings,
        streets=streets,
        areas=areas,
        trees=np.round(trees, 1).tolist(),
    )


def _woods(name: str, size_m: float, count: int) -> Site:
    """Stands of conifers round a clearing for the pads, with a lake, meadows and forest roads."""
    rng, middle = np.random.default_rng(2), size_m / 2

    def blob(x: float, y: float, radius_m: float) -> shapely.Polygon:
        angles = np.linspace(0, 2 * np.pi, 28, endpoint=False)
        waves = sum(
            rng.uniform(0, 0.15) * np.sin(k * angles + rng.uniform(0, 6)) for k in (2, 3, 5)
        )
        ring = radius_m * (1 + waves) * np.stack([np.cos(angles), np.sin(angles)])
        return shapely.Polygon(np.round(ring.T + np.array([x, y]), 1))

    clearing = shapely.Point(middle, middle).buffer(95, quad_segs=5)
    open_ground = [
        (shapely.set_precision(clearing, 0.1), "soil"),
        (blob(0.2 * size_m, 0.8 * size_m, 0.075 * size_m), "water"),
        (blob(0.82 * size_m, 0.14 * size_m, 0.04 * size_m), "water"),
        (blob(0.86 * size_m, 0.8 * size_m, 0.04 * size_m), "soil"),
    ]
    along = np.linspace(0, size_m, 41)
    bend = middle + 0.05 * size_m * np.sin((along - middle) / size_m * 9)
    roads = [
        np.round(np.stack(pair, axis=1), 1) for pair in ((along, bend), (bend[:21], along[:21]))
    ]
    treeless = shapely.union_all(
        [
            *(shape.buffer(8) for shape, _ in open_ground),
            *(shapely.LineString(r).buffer(12) for r in roads),
        ]
    )
    spots = rng.uniform(8, size_m - 8, (4 * count, 2))
    x, y = spots.T
    density = 1.1 + np.sin(x / 130 + 2 * np.sin(y / 210)) * np.sin(y / 160 + 1.5 * np.sin(x / 270))
    kept = (rng.uniform(0, 2.1, len(spots)) < density) & ~shapely.contains_xy(treeless, x, y)
    trees = np.column_stack([spots[kept][:count], rng.uniform(19, 30, count)])
    return Site(
        name=name,
        size_m=(size_m, size_m),
        foliage="conifer",
        streets=[Street(points=road, width_m=7) for road in roads],
        areas=[
            Area(outline=shape.exterior.coords[:-1], cover=cover) for shape, cover in open_ground
        ],
        trees=np.round(trees).tolist(),
    )


def forest() -> Site:
    return _woods("forest", 2500, 12_000)


def forest_large() -> Site:
    return _woods("forest_large", 4000, 12_000)


def flat() -> Site:
    """Nothing to hit, for studies at any height and size."""
    return Site(name="flat", size_m=(10_000, 10_000))


def hills() -> Site:
    """Made-up mountains. Their place on Earth, in Idaho, has other ground."""
    origin = Origin(latitude_deg=45.0, longitude_deg=-115.0, altitude_m=1200.0)
    return landscape(4, 4000, relief_m=600, name="hills", origin=origin)


SITES = (urban, flat, forest, forest_large, hills)


def write_sites(worlds: Path) -> None:
    for make in SITES:
        site = make()
        folder = worlds / site.name
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "site.json").write_text(site.model_dump_json() + "\n")
        if not site.terrain:  # Its meshes are large, and a flight makes its own.
            export_world(site, folder)


if __name__ == "__main__":
    write_sites(Path(sys.argv[1]))
