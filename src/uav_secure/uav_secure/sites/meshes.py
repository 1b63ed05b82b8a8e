"""A site as triangle meshes, one a colour. A few large meshes load far faster than many shapes."""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import shapely

from uav_secure.core.arrays import Floats
from uav_secure.sites.ground import footings_m, on_ground
from uav_secure.sites.ground_meshes import ASPHALT, COVERS, NEEDLES, PLAIN, apron_mesh, forest_trees
from uav_secure.sites.site import CROWN, Building, Site
from uav_secure.sites.skeletons import skeleton_of

WALLS = ("#e3d5b8", "#c98f6b", "#d9d9d4", "#b5654f", "#e0bf7d")
ROOFS = ("#6d7177", "#8d5a4a", "#90959b")
LEAVES = {"broadleaf": ("#3f7d3a", "#5a9440"), "conifer": ("#24502f", "#33653a")}
MARKING, GLASS, BARK = "#eeeeea", "#3a5068", "#5b4330"
STOREY_M = 3.25


def plan_of(building: Building) -> shapely.Polygon:
    """Oriented so that walls face outwards."""
    return shapely.orient_polygons(shapely.Polygon(building.footprint, building.courtyards))


def _flat(shape: shapely.Geometry, height_m: float) -> Floats:
    """(triangles, 3, 3), facing up."""
    pieces = shapely.get_parts(shapely.constrained_delaunay_triangles(shape))
    corners = shapely.get_coordinates(shapely.orient_polygons(pieces)).reshape(-1, 4, 2)[:, :3]
    return np.concatenate([corners, np.full((len(corners), 3, 1), height_m)], axis=-1)


def _panels(edges: Floats, low_m: float, high_m: float) -> Floats:
    """Upright rectangles on (n, 2, 2) edges, facing the right of each."""
    heights = np.broadcast_to([low_m, low_m, high_m, low_m, high_m, high_m], (len(edges), 6))
    corners = np.concatenate([edges[:, [0, 1, 1, 0, 1, 0]], heights[..., None]], axis=-1)
    return corners.reshape(-1, 3, 3)


def edges_of(plan: shapely.Polygon) -> Floats:
    rings = [shapely.get_coordinates(ring) for ring in (plan.exterior, *plan.interiors)]
    return np.concatenate([np.stack([ring[:-1], ring[1:]], axis=1) for ring in rings])


def _lathe(profile: Sequence[tuple[float, float]], sides: int) -> Floats:
    """A solid of revolution from (radius, height) pairs that run upwards."""
    angles = np.linspace(0, 2 * math.pi, sides + 1)
    rings = [
        np.stack([r * np.cos(angles), r * np.sin(angles), 0 * angles + z], 1) for r, z in profile
    ]
    faces = []
    for low, high in itertools.pairwise(rings):
        if low[0, 0]:
            faces.append(np.stack([low[:-1], low[1:], high[1:]], axis=1))
        if high[0, 0]:
            faces.append(np.stack([low[:-1], high[1:], high[:-1]], axis=1))
    return np.concatenate(faces)


def _trees(site: Site) -> tuple[Floats, Floats]:
    """(trees, 3) feet in `map`, and their heights."""
    trees = np.array(site.trees).reshape(-1, 3)
    return on_ground(site, trees * (1, 1, 0)), trees[:, 2]


def _planted(shape: Floats, feet: Floats, heights_m: Floats) -> Floats:
    """A shape of unit height, at each tree's place and size."""
    return (shape * heights_m[:, None, None, None] + feet[:, None, None]).reshape(-1, 3, 3)


def _crown(foliage: str) -> Floats:
    if foliage == "conifer":
        return _lathe([(CROWN, 0.05), (0, 1)], 5)
    return _lathe([(0, 0.28), (CROWN, 0.5), (0.85 * CROWN, 0.82), (0, 1)], 5)


def _dashes(site: Site) -> Floats:
    dashes = []
    for street in (street for street in site.streets if street.width_m >= 8):
        line = shapely.LineString(street.points)
        marks = np.arange(2, line.length - 3, 10)[:, None] + (0, 3)
        dashes += shapely.get_coordinates(line.interpolate(marks)).reshape(-1, 2, 2).tolist()
    lines = shapely.MultiLineString(dashes)
    return _flat(lines.buffer(0.15, cap_style="flat"), 0.16)


def solid_mesh(site: Site) -> Floats:
    """All that an aircraft can hit, bar the ground. A thin obstacle is its whole prism."""
    parts = [_planted(_crown(site.foliage), *_trees(site))]
    for building, (low_m, high_m) in zip(site.buildings, footings_m(site), strict=True):
        plan, top_m = plan_of(building), high_m + building.height_m
        parts += [_flat(plan, top_m), _panels(edges_of(plan), low_m, top_m)]
    return np.concatenate(parts)


def _lay_level_ground(site: Site, parts: dict[str, list[Floats]]) -> None:
    """The layers are a few centimetres apart, or they would flicker."""
    for area in site.areas:
        layer_m = 0.04 if area.cover == "grass" else 0.08
        parts[COVERS[area.cover]].append(_flat(shapely.Polygon(area.outline), layer_m))
    for street in site.streets:
        strip = shapely.LineString(street.points).buffer(street.width_m / 2, 2, cap_style="flat")
        parts[ASPHALT].append(_flat(strip, 0.12))
    parts[MARKING].append(_dashes(site))


def _lay_terrain(site: Site, parts: dict[str, list[Floats]]) -> None:
    """All but the ground itself, which has a texture."""
    parts[PLAIN].append(apron_mesh(site))
    feet, heights_m = forest_trees(site)
    for index, colour in enumerate(NEEDLES):
        parts[colour].append(_planted(_crown("conifer"), feet[index::2], heights_m[index::2]))


def visible_meshes(site: Site) -> dict[str, Floats]:
    """By colour."""
    parts: dict[str, list[Floats]] = defaultdict(list)
    (_lay_terrain if site.terrain else _lay_level_ground)(site, parts)
    for index, (low_m, high_m) in enumerate(footings_m(site).tolist()):
        building = site.buildings[index]
        plan, top_m = plan_of(building), high_m + building.height_m
        edges = edges_of(plan)
        if building.thin:
            colour, skeleton = skeleton_of(building, edges, top_m - low_m)
            parts[colour].append(np.add(skeleton, (0, 0, low_m)) if low_m else skeleton)
            continue
        parts[WALLS[index * 7 // 3 % len(WALLS)]].append(_panels(edges, low_m, top_m))
        parts[ROOFS[index * 5 // 4 % len(ROOFS)]].append(_flat(plan, top_m))
        if building.kind != "building":
            continue
        along = edges[:, 1] - edges[:, 0]
        lengths = np.linalg.norm(along, axis=1, keepdims=True)
        wide = lengths[:, 0] > 4
        unit = along[wide] / lengths[wide]
        bands = edges[wide] + np.stack([unit, -unit], 1) + (unit[:, ::-1] * (0.1, -0.1))[:, None]
        for floor_m in high_m + np.arange(0, building.height_m - STOREY_M + 0.1, STOREY_M):
            parts[GLASS].append(_panels(bands, floor_m + 1.3, floor_m + 2.5))
    feet, heights_m = _trees(site)
    for index, colour in enumerate(LEAVES[site.foliage]):
        parts[colour].append(_planted(_crown(site.foliage), feet[index::2], heights_m[index::2]))
    if site.foliage == "broadleaf":
        parts[BARK].append(_planted(_lathe([(0.045, 0), (0, 0.7)], 3), feet, heights_m))
    meshes = {colour: np.concatenate(pieces) for colour, pieces in parts.items()}
    return {colour: mesh for colour, mesh in meshes.items() if len(mesh)}


def stl(triangles: Floats) -> bytes:
    """Binary STL, whose face normals give the flat shading."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    lengths = np.linalg.norm(normals, axis=1)
    real = lengths > 1e-9
    faces = np.zeros(real.sum(), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("pad", "<u2")])
    faces["normal"], faces["corners"] = normals[real] / lengths[real, None], triangles[real]
    return bytes(80) + len(faces).to_bytes(4, "little") + faces.tobytes()
