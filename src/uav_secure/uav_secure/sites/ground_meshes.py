"""The terrain as a world shows it: the ground's own triangles, their colours, and its forest."""

import io
import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from uav_secure.core.arrays import Floats
from uav_secure.sites.ground import canopy_of, ground_of, heights_at, on_ground
from uav_secure.sites.site import Site
from uav_secure.sites.terrain import Layers

COVERS = {"grass": "#6f9e55", "paving": "#b9b6ae", "water": "#4f8fbf", "soil": "#8c7b58"}
ASPHALT, SURROUNDINGS = "#4a4d52", "#66904f"
# By the first fuel model that has each look: none given, Anderson's grass, shrubs and timber,
# then town, snow, fields, water and rock, then Scott and Burgan's grass, shrubs and timber.
FUEL_COLOURS = {
    **{0: COVERS["grass"], 1: "#9aa35a", 4: "#6f8248", 8: "#5b6b3d"},
    **{91: "#a5a29b", 92: "#e8ecef", 93: "#a3ad62", 98: COVERS["water"], 99: "#8f8a80"},
    **{101: "#9aa35a", 121: "#86964f", 141: "#6f8248", 161: "#5b6b3d"},
}
SHADE = "#34502f"
# Gazebo takes plain colours as linear and a texture as sRGB, so these are darker than they look.
NEEDLES, PLAIN = ("#0c260f", "#153312"), "#2b4018"
TILES_A_SIDE, MOST_PIXELS_A_SIDE = 8, 4096
MOST_TREES, M2_A_TREE = 40_000, 120.0
# The ground goes on level this far past the edge, and then slopes down to the plain.
LEVEL_FOR_M, APRON_SLOPE = 200.0, 0.35


def _corners(rows: int, columns: int) -> NDArray[np.int64]:
    """(triangles, 3) flat indices of nodes, cut as `ground.facet` cuts a cell, and facing up."""
    south_west = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return (south_west + np.array([0, 1, columns + 1, 0, columns + 1, columns])).reshape(-1, 3)


def _triangles(nodes: Floats) -> Floats:
    return nodes.reshape(-1, 3)[_corners(*nodes.shape[:2])]


def _nodes(site: Site) -> Floats:
    """(rows, columns, 3) in `map`."""
    heights_m, cell_m = ground_of(site)
    y, x = cell_m * np.indices(heights_m.shape)
    return np.stack([x, y, heights_m], axis=-1)


def ground_mesh(site: Site) -> Floats:
    """(triangles, 3, 3) in `map`."""
    return _triangles(_nodes(site))


def apron_mesh(site: Site) -> Floats:
    """(triangles, 3, 3) round the terrain, so that it does not end in a cliff."""
    nodes = np.pad(_nodes(site), ((2, 2), (2, 2), (0, 0)), "edge")
    reach_m = np.array([LEVEL_FOR_M, LEVEL_FOR_M + 50 + nodes[..., 2].max() / APRON_SLOPE])
    for axis, lines in enumerate((nodes.swapaxes(0, 1), nodes)):
        lines[:2, :, axis] -= reach_m[::-1, None]
        lines[-2:, :, axis] += reach_m[:, None]
        lines[[0, -1], :, 2] = -1
    strips = nodes[:3], nodes[-3:], nodes[2:-2, :3], nodes[2:-2, -3:]
    return np.concatenate([_triangles(strip) for strip in strips])


def ground_tiles(site: Site) -> Iterator[str]:
    """`ground_mesh` as OBJ files, shaded smoothly. A renderer skips the tiles that it cannot see."""
    nodes, cell_m = _nodes(site), ground_of(site).cell_m
    north, east = np.gradient(nodes[..., 2], cell_m)
    normals = np.stack([-east, -north, np.ones_like(east)], axis=-1)
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    values = np.concatenate([nodes, nodes[..., :2] / nodes[-1, -1, :2], normals], axis=-1)
    cuts = (np.unique(np.linspace(0, n - 1, TILES_A_SIDE + 1, dtype=int)) for n in east.shape)
    for (low, high), (left, right) in itertools.product(*map(itertools.pairwise, cuts)):
        tile = values[low : high + 1, left : right + 1]
        corners = _corners(*tile.shape[:2]) + 1
        node = "v %.2f %.2f %.2f\nvt %.5f %.5f\nvn %.3f %.3f %.3f\n" * tile[..., 0].size
        face = "f %d/%d/%d %d/%d/%d %d/%d/%d\n" * len(corners)
        yield (
            "o ground\n"
            + node % tuple(tile.ravel().tolist())
            + face % tuple(corners.repeat(3).tolist())
        )


def _rgb(colour: str) -> list[int]:
    return list(bytes.fromhex(colour[1:]))


def _colours(site: Site, layers: Layers) -> Floats:
    """(rows, columns, 3) from 0 to 255."""
    palette = np.array([_rgb(colour) for colour in FUEL_COLOURS.values()], float)
    palette[0] = _rgb(COVERS[site.ground])
    colours = palette[np.searchsorted(list(FUEL_COLOURS), layers.fuel, "right") - 1]
    steepness = np.hypot(*np.gradient(layers.elevation_m, ground_of(site).cell_m))
    for colour, share in ((FUEL_COLOURS[99], 2 * steepness - 1.4), (SHADE, 1.6 * layers.cover)):
        colours += share.clip(0, 0.9)[..., None] * (_rgb(colour) - colours)
    return colours


def ground_texture(site: Site) -> bytes:
    """A JPEG that spans the nodes. Streets and areas are painted on, so they lie on any slope."""
    from PIL import Image, ImageChops, ImageDraw

    assert site.terrain
    colours = _colours(site, site.terrain.layers)[::-1]
    (rows, columns, _), (width_m, depth_m) = colours.shape, site.terrain.size_m
    wanted = max(width_m, depth_m) * 4 if site.streets or site.areas else 8 * max(rows, columns)
    per_m = min(wanted, MOST_PIXELS_A_SIDE) / max(width_m, depth_m)
    size = round(width_m * per_m), round(depth_m * per_m)
    picture = Image.fromarray(colours.astype(np.uint8)).resize(
        size, Image.Resampling.BILINEAR, (0.5, 0.5, columns - 0.5, rows - 0.5)
    )
    # Without some grain, a camera's picture would show neither distance nor motion.
    grain = np.random.default_rng(0).integers(220, 256, (size[1] // 2, size[0] // 2), np.uint8)
    picture = ImageChops.multiply(picture, Image.fromarray(grain).resize(size).convert("RGB"))
    pen = ImageDraw.Draw(picture)

    def pixels(points: tuple[tuple[float, float], ...]) -> list[tuple[float, float]]:
        return [(x * per_m, (depth_m - y) * per_m) for x, y in points]

    for area in sorted(site.areas, key=lambda area: area.cover != "grass"):
        pen.polygon(pixels(area.outline), COVERS[area.cover])
    for street in site.streets:
        pen.line(pixels(street.points), ASPHALT, max(1, round(street.width_m * per_m)), "curve")
    file = io.BytesIO()
    picture.save(file, "jpeg", quality=90)
    return file.getvalue()


def forest_trees(site: Site) -> tuple[Floats, Floats]:
    """Trees that stand for the canopy: (trees, 3) feet in `map`, and their heights in metres."""
    assert site.terrain
    layers, cell_m, rng = site.terrain.layers, site.terrain.cell_m, np.random.default_rng(0)
    wanted = (layers.cover * (layers.canopy_m > 0)).ravel() * cell_m**2 / M2_A_TREE
    counts = rng.poisson(wanted * MOST_TREES / max(wanted.sum(), MOST_TREES))
    feet = (_nodes(site) * (1, 1, 0)).reshape(-1, 3).repeat(counts, axis=0)
    feet[:, :2] += cell_m * rng.uniform(-0.5, 0.5, (len(feet), 2))
    feet = on_ground(site, feet)
    # No tree stands above the canopy that the guard and the radio know.
    heights_m = heights_at(canopy_of(site), feet) * rng.uniform(0.8, 1, len(feet))
    return feet[heights_m > 2], heights_m[heights_m > 2]
