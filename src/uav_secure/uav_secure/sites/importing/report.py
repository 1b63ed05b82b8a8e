"""What an import guessed and what it left out, for the user to check before a real flight."""

from collections import Counter, defaultdict
from typing import Any

import shapely

from uav_secure.sites.importing.assemble import Imported
from uav_secure.sites.importing.prisms import corners
from uav_secure.sites.site import Building, Site

FILE = "import.json"
MOST_NAMED = 12


def _middle(building: Building) -> list[float]:
    return corners(shapely.Polygon(building.footprint).representative_point())[0]


def report_of(imported: Imported) -> dict[str, Any]:
    """The contents of `import.json`. Places are [east, north] in metres."""
    guessed = [
        {"index": index, "kind": b.kind, "name": b.name, "at": _middle(b), "height_m": b.height_m}
        for index, b in enumerate(imported.site.buildings)
        if b.guessed
    ]
    left_out = [each._asdict() for each in imported.left_out]
    return {"format": 1, "guessed": guessed, "left_out": left_out, "rasters": imported.notes}


def _obstacle_line(kind: str, obstacles: list[Building]) -> str:
    line = f"  {kind}: {len(obstacles):,}, up to {max(each.height_m for each in obstacles):g} m"
    if guesses_m := [each.height_m for each in obstacles if each.guessed]:
        line += f"; {len(guesses_m):,} guessed, at up to {max(guesses_m):g} m"
    return line


def _ground_of(site: Site) -> str:
    relief_m = site.terrain.layers.elevation_m.max() if site.terrain else 0
    if not (relief_m and site.origin):
        return "flat ground"
    lowest_m = site.origin.altitude_m
    return f"ground, from {lowest_m:,.0f} to {lowest_m + relief_m:,.0f} m above sea level"


def _terrain_lines(imported: Imported) -> list[str]:
    terrain = imported.site.terrain
    if terrain is None:
        return ["The ground is taken to be flat; on a slope, add --elevation FILE"]
    layers = terrain.layers
    line = f"Terrain: nodes {terrain.cell_m:g} m apart"
    if layers.canopy_m.any():
        line += f", forest on {(layers.canopy_m > 0).mean():.0%} up to {layers.canopy_m.max():g} m"
    line += f", {len(set(layers.fuel.flat))} fuel models" if layers.fuel.any() else ", no fuel"
    return [line, *imported.notes]


def summary_of(imported: Imported) -> list[str]:
    """The same in a few lines, with what the site holds."""
    site, kinds = imported.site, defaultdict(list)
    for building in sorted(site.buildings, key=lambda each: -each.height_m):
        kinds[building.kind].append(building)
    buildings = kinds.pop("building", [])
    lines = [
        f"{site.size_m[0]:g} by {site.size_m[1]:g} m of {_ground_of(site)}: "
        f"{len(buildings):,} buildings, "
        f"{len(site.buildings) - len(buildings):,} other obstacles, {len(site.streets):,} streets, "
        f"{len(site.trees):,} trees",
        *_terrain_lines(imported),
    ]
    if not (site.tallest_m or site.terrain):
        lines.append("The map shows nothing to hit here, so the site is an open field")
    if buildings:
        guessed = sum(building.guessed for building in buildings)
        lines.append(f"{guessed:,} of {len(buildings):,} building heights were guessed")
    if site.trees:
        lines.append(f"{imported.trees_guessed:,} of {len(site.trees):,} tree heights were guessed")
    if kinds:
        lines += ["Other obstacles:", *(_obstacle_line(*each) for each in kinds.items())]
    if counts := Counter(each.what for each in imported.left_out).most_common():
        named = [f"{what} ({count:,})" for what, count in counts[:MOST_NAMED]]
        more = ", and more" if len(counts) > MOST_NAMED else ""
        lines.append(f"Left out: {', '.join(named)}{more}")
    lines.append(f"Broken shapes: {imported.repaired:,} repaired, {imported.skipped:,} skipped")
    return lines
