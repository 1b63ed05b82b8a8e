"""What a map's tags mean, whichever format they came in."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import shapely

Tags = Mapping[str, str]
# West, south, east and north, in degrees.
Bounds = tuple[float, float, float, float]

STOREY_M = 3.2
TALLEST_M = 1000.0
STREET_WIDTHS_M = {
    **dict.fromkeys(("motorway", "trunk", "primary", "secondary"), 10.0),
    **dict.fromkeys(("tertiary", "residential", "unclassified", "road"), 7.0),
    **dict.fromkeys(("pedestrian", "living_street", "service"), 5.0),
    **dict.fromkeys(("footway", "cycleway", "path", "track", "steps", "bridleway"), 2.0),
}
STRUCTURES = ("tower", "chimney", "silo", "storage_tank", "water_tower")
COVERS: dict[str, dict[str, tuple[str, ...]]] = {
    "wood": {"natural": ("wood",), "landuse": ("forest",)},
    "water": {"natural": ("water",), "waterway": ("riverbank",)},
    "grass": {"leisure": ("park", "garden", "pitch"), "landuse": ("grass", "meadow", "farmland")},
}
KEYS = (
    *("building", "building:part", "man_made", "highway"),
    *("natural", "landuse", "leisure", "waterway"),
)

_NUMBER = r"(\d+(?:[.,]\d+)?|\.\d+)"
_METRES = re.compile(rf"{_NUMBER}\s*(?:m\.?|meters?|metres?)?")
_FEET = re.compile(
    rf"{_NUMBER}\s*(?:'|\u2032|\u2019|ft\.?|feet|foot)\s*(?:{_NUMBER}\s*(?:\"|\u2033|''|in)?)?"
)


@dataclass(frozen=True)
class Feature:
    kind: str
    shape: shapely.Geometry
    """In longitude and latitude."""
    tags: Tags
    mended: bool = False
    """The reader had to close it, or to do without some of its corners."""


@dataclass
class Map:
    features: list[Feature] = field(default_factory=list)
    bounds: Bounds | None = None
    skipped: int = 0
    """Polygons too broken to place."""
    credit: str = ""


def kind_of(tags: Tags) -> str | None:
    """`building`, `part`, `street`, `tree`, `tree_row` or a cover; None for what a site lacks."""
    if tags.get("location") == "underground" or tags.get("indoor", "no") != "no":
        return None
    if tags.get("building", "no") != "no" or tags.get("man_made") in STRUCTURES:
        buried = tags.get("layer", "").startswith("-") and height_of(tags) is None
        return None if buried else "building"
    if tags.get("building:part", "no") != "no":
        return "part"
    if tags.get("highway", "").removesuffix("_link") in STREET_WIDTHS_M:
        return "street" if tags.get("tunnel", "no") == "no" else None
    if tags.get("natural") in ("tree", "tree_row"):
        return tags["natural"]
    covers = (c for c, keys in COVERS.items() if any(tags.get(k) in v for k, v in keys.items()))
    return next(covers, None)


def length_m(text: str) -> float | None:
    """A length as mappers write it: `12.13 m`, `12,5`, `40 ft`, `7'4"`. Of several, the most."""
    lengths = []
    for part in re.split(r";|(?<=\d)\s*[-–]\s*(?=\d)", text.lower()):
        part = part.strip().lstrip("~≈ ")
        if metres := _METRES.fullmatch(part):
            lengths.append(float(metres[1].replace(",", ".")))
        elif imperial := _FEET.fullmatch(part):
            feet, inches = (float((n or "0").replace(",", ".")) for n in imperial.groups())
            lengths.append(0.3048 * feet + 0.0254 * inches)
    return max((length for length in lengths if 0 < length <= TALLEST_M), default=None)


def height_of(tags: Tags) -> float | None:
    for key in ("height", "height_m", "building:height", "est_height"):
        if height_m := length_m(tags.get(key, "")):
            return height_m
    levels = length_m(tags.get("building:levels") or tags.get("levels", ""))
    if levels is None or levels * STOREY_M > TALLEST_M:
        return None
    roof_m = STOREY_M * (length_m(tags.get("roof:levels", "")) or 0)
    return levels * STOREY_M + (length_m(tags.get("roof:height", "")) or roof_m)


def street_width_m(tags: Tags) -> float:
    usual_m = STREET_WIDTHS_M.get(tags.get("highway", "").removesuffix("_link"), 7.0)
    return min(length_m(tags.get("width", "")) or usual_m, 40.0)
