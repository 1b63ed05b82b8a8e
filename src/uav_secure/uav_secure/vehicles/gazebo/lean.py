"""Makes a world quick to render without a GPU, where each triangle in or out of sight costs time."""

import copy
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy.spatial import ConvexHull

from uav_secure.core.arrays import Floats
from uav_secure.sites import meshes

TILES_A_SIDE = 8
LEAST_TILED_FACES = 2000
BALL, BALL_CORNERS = "meshes/ball.stl", 34
_STL_HEADER_BYTES = 84
_STL_FACE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("pad", "<u2")])


def make_lean(world_file: Path) -> None:
    """Drops shadows and collisions, coarsens ellipsoids, and tiles the site so that it is culled."""
    world, folder = ElementTree.parse(world_file), world_file.parent
    for shadows in world.iterfind(".//light/cast_shadows"):
        shadows.text = "false"
    # With no shade on them, flames that also reflect the sun would be bleached.
    for glowing in world.findall(".//material[emissive]"):
        glowing[:] = glowing.findall("emissive")
    for link in list(world.iter("link")):
        for collision in link.findall("collision"):
            link.remove(collision)
        for visual in link.findall("visual/geometry/mesh/../.."):
            link.remove(visual)
            link.extend(_tiled(visual, folder))
    (folder / BALL).write_bytes(meshes.stl(_ball()))
    for shape in list(world.iter("ellipsoid")):
        shape.tag, shape[0].tag = "mesh", "scale"
        ElementTree.SubElement(shape, "uri").text = BALL
    world.write(world_file)


def _tiled(visual: ElementTree.Element, folder: Path) -> list[ElementTree.Element]:
    file = Path(visual.findtext(".//uri", ""))
    if file.suffix != ".stl":  # The terrain is in tiles already.
        return [visual]
    faces = np.fromfile(folder / file, _STL_FACE, offset=_STL_HEADER_BYTES)["corners"]
    if len(faces) < LEAST_TILED_FACES:
        return [visual]
    places = faces[:, 0, :2] - faces[:, 0, :2].min(axis=0)
    keys = (places * TILES_A_SIDE // (places.max() + 1)).astype(int) @ (TILES_A_SIDE, 1)
    tiles = []
    for key in np.unique(keys):
        tile, tile_file = copy.deepcopy(visual), file.with_stem(f"{file.stem}_{key}")
        (folder / tile_file).write_bytes(meshes.stl(faces[keys == key]))
        tile.set("name", tile_file.stem)
        next(tile.iter("uri")).text = str(tile_file)
        tiles.append(tile)
    return tiles


def _ball() -> Floats:
    """The hull of a spiral from pole to pole, with its faces outwards."""
    heights = np.linspace(-1, 1, BALL_CORNERS)
    ring = np.sqrt(1 - heights**2) * np.exp(1j * np.pi * (3 - 5**0.5) * np.arange(BALL_CORNERS))
    corners = np.stack([ring.real, ring.imag, heights], axis=1)
    faces = corners[ConvexHull(corners).simplices]
    return np.where(np.linalg.det(faces)[:, None, None] > 0, faces, faces[:, ::-1])
