"""A site as a Gazebo world."""

from pathlib import Path
from typing import Any

import numpy as np

from uav_secure.core.templates import render
from uav_secure.sites import ground_meshes, meshes
from uav_secure.sites.site import Site

WORLD_FILE = "world.sdf"


def _write_terrain(site: Site, folder: Path, visible: bool) -> int:
    """Returns the number of tiles that show it."""
    triangles = np.concatenate([ground_meshes.ground_mesh(site), ground_meshes.apron_mesh(site)])
    (folder / "ground.stl").write_bytes(meshes.stl(triangles))
    if not visible:
        return 0
    (folder / "ground.jpg").write_bytes(ground_meshes.ground_texture(site))
    tiles = list(ground_meshes.ground_tiles(site))
    for index, tile in enumerate(tiles):
        (folder / f"ground{index}.obj").write_text(tile, "ascii")
    return len(tiles)


def export_world(
    site: Site,
    folder: Path,
    *,
    visible: bool = True,
    template: str = "sites/world.sdf.jinja",
    **values: Any,
) -> Path:
    """Writes the world and its meshes. One that nobody will look at needs no `visible` meshes."""
    (folder / "meshes").mkdir(exist_ok=True)
    solid = meshes.solid_mesh(site)
    named = {c[1:]: mesh for c, mesh in meshes.visible_meshes(site).items()} if visible else {}
    for name, mesh in (named | ({"solid": solid} if len(solid) else {})).items():
        (folder / "meshes" / f"{name}.stl").write_bytes(meshes.stl(mesh))
    text = render(
        template,
        site=site,
        colours=named,
        solid=len(solid),
        tiles=_write_terrain(site, folder / "meshes", visible) if site.terrain else 0,
        ground=ground_meshes.COVERS[site.ground],
        surroundings=ground_meshes.PLAIN if site.terrain else ground_meshes.SURROUNDINGS,
        **values,
    )
    (folder / WORLD_FILE).write_text(text, "utf-8")
    return folder / WORLD_FILE
