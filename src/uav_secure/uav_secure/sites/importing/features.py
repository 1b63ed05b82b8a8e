"""What a map's tags mean, whichever format they came in."""

from dataclasses import dataclass, field

import shapely

from uav_secure.sites.importing import obstacles
from uav_secure.sites.importing.heights import HEIGHT_KEYS, Tags, height_of, tagged_m

# West, south, east and north, in degrees.
Bounds = tuple[float, float, float, float]

STREET_WIDTHS_M = {
    **dict.fromkeys(("motorway", "trunk", "primary", "secondary"), 10.0),
    **dict.fromkeys(("tertiary", "residential", "unclassified", "road"), 7.0),
    **dict.fromkeys(("pedestrian", "living_street", "service"), 5.0),
    **dict.fromkeys(("footway", "cycleway", "path", "track", "steps", "bridleway"), 2.0),
}
COVERS: dict[str, dict[str, tuple[str, ...]]] = {
    "wood": {"natural": ("wood",), "landuse": ("forest", "orchard")},
    "water": {"natural": ("water",), "waterway": ("riverbank",)},
    "grass": {"leisure": ("park", "garden", "pitch"), "landuse": ("grass", "meadow", "farmland")},
}
# Things with these keys may stand up, so those that are not imported are listed.
STANDING_KEYS = ("building", "man_made", "power", "aerialway", "barrier", "attraction")
# The keys that say what a thing is.
KEYS = frozenset(
    (*STANDING_KEYS, "building:part", "highway", "natural", "landuse", "leisure", "waterway")
)
# Whatever has none of these is of no use to a site.
WANTED_KEYS = KEYS | {*obstacles.KINDS, *HEIGHT_KEYS}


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
    left_out: list[str] = field(default_factory=list)
    """What the reader dropped without giving it a place."""
    skipped: int = 0
    """Shapes too broken to place."""
    credit: str = ""


def _is_buried(tags: Tags) -> bool:
    if tags.get("location") in ("underground", "underwater", "indoor"):
        return True
    if tags.get("building", "no") == "no":
        return tags.get("tunnel", "no") != "no"
    below = tags.get("layer", "").startswith("-")
    return below and height_of(tags) is None and not obstacles.obstacle_of(tags)


def _ground_kind(tags: Tags) -> str | None:
    if tags.get("indoor", "no") != "no":
        return None
    if tags.get("highway", "").removesuffix("_link") in STREET_WIDTHS_M:
        return "street"
    if tags.get("natural") in ("tree", "tree_row"):
        return tags["natural"]
    covers = (c for c, keys in COVERS.items() if any(tags.get(k) in v for k, v in keys.items()))
    return next(covers, None)


def kinds_of(tags: Tags) -> list[str]:
    """Of `obstacle`, `building`, `part`, `street`, `tree`, `tree_row`, the covers and `left_out`.

    One thing may be two, as a street on a bridge is.
    """
    if WANTED_KEYS.isdisjoint(tags):
        return []
    unused = ["left_out"] if any(tags.get(key, "no") != "no" for key in STANDING_KEYS) else []
    if _is_buried(tags):
        return unused
    ground = [kind] if (kind := _ground_kind(tags)) else []
    if obstacles.obstacle_of(tags):
        return ["obstacle", *ground]
    # `building=entrance` is an old way to tag a door.
    if tags.get("building", "no") not in ("no", "entrance"):
        return ["building"]
    if tags.get("building:part", "no") != "no":
        return ["part"]
    return ground or unused


def is_area(kind: str, tags: Tags, closed: bool = True) -> bool:
    """Whether a way of that kind is the outline of something, and not a line."""
    if kind == "obstacle" and (obstacle := obstacles.obstacle_of(tags)):
        outline = closed and not (obstacle.linear or "highway" in tags)
        return outline or tags.get("building", "no") != "no"
    return kind not in ("street", "tree_row", "tree", "left_out")


def described(tags: Tags) -> str:
    """A few words for something that was left out, such as `barrier=fence`."""
    key = next((key for key in (*STANDING_KEYS, "class") if key in tags), None)
    if key is None:
        return "of no known kind"
    return f"{key}={tags[key]}" + (" (underground)" if _is_buried(tags) else "")


def street_width_m(tags: Tags) -> float:
    """As tagged, or else what is usual for its class."""
    usual_m = STREET_WIDTHS_M.get(tags.get("highway", "").removesuffix("_link"), 7.0)
    return min(tagged_m(tags, "width") or usual_m, 40.0)
