"""A site as a Gazebo world."""

from pathlib import Path
from typing import Any

from uav_secure.core.templates import render
from uav_secure.sites import meshes
from uav_secure.sites.site import Site

WORLD_FILE = "world.sdf"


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
    ground = meshes.COVERS[site.ground]
    text = render(template, site=site, colours=named, solid=len(solid), ground=ground, **values)
    (folder / WORLD_FILE).write_text(text, "utf-8")
    return folder / WORLD_FILE
