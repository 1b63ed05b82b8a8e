"""A GeoJSON feature's properties as OpenStreetMap tags, from Overture, GDAL or a user's own layer."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from uav_secure.sites.importing.features import KEYS, STREET_WIDTHS_M
from uav_secure.sites.importing.heights import Tags, height_of
from uav_secure.sites.importing.obstacles import KINDS

_SYNONYMS = {
    **dict.fromkeys(("num_floors", "floors", "storeys", "stories"), "building:levels"),
    "building_levels": "building:levels",
    "min_floor": "building:min_level",
    "roof_height": "roof:height",
    **dict.fromkeys(("height_agl", "agl", "total_height", "tip_height"), "height"),
}
_IN_FEET = ("height_ft", "height_feet", "agl_ft")
# The properties in which a layer names what a thing is.
_CLASS_KEYS = ("class", "type", "kind", "category", "obstacle", "subtype")
_CLASSES = {
    **{
        value: (key, value)
        for key in ("aerialway", "attraction", "highway", "power", "man_made")
        for value in KINDS[key]
        if value not in ("yes", "station", "goods", "line", "cross")
    },
    **dict.fromkeys(("power_line", "powerline", "transmission_line"), ("power", "line")),
    **dict.fromkeys(("power_tower", "transmission_tower"), ("power", "tower")),
    **dict.fromkeys(("power_pole", "communication_pole"), ("power", "pole")),
    **dict.fromkeys(("communication_tower", "mobile_phone_tower"), ("man_made", "mast")),
    "communication_line": ("communication", "line"),
    "aerialway": ("aerialway", "yes"),
    "aerialway_station": ("aerialway", "station"),
    "turbine": ("generator:source", "wind"),
    "cooling": ("tower:type", "cooling"),
    "bell_tower": ("man_made", "tower"),
    **{value: ("natural", value) for value in ("tree", "tree_row", "wood", "water")},
    **{value: ("landuse", value) for value in ("forest", "grass", "meadow", "farmland")},
    **{value: ("barrier", value) for value in ("fence", "wall", "hedge", "city_wall")},
    **{value: ("power", value) for value in ("generator", "cable")},
}
_HSTORE = re.compile(r'"((?:[^"\\]|\\.)*)"=>"((?:[^"\\]|\\.)*)"')
# The columns of fire agencies' perimeter layers, and the words in which a layer names one.
_FIRE_KEYS = re.compile(
    r"incident|irwin|^burn(bnd|date|sev|ed)|^(poly|attr)?fire(name|year|date|id|num|cause|size)"
)
_FIRE_WORDS = re.compile(r"\b(wild|bush)?fire( perimeter)?$|\bburn(ed|t)? (area|scar)")


def _nested(value: Any) -> Mapping[str, Any]:
    """Tags inside one property: an object, a list of pairs, or either as text."""
    try:
        if isinstance(value, str):
            value = json.loads(value) if value.startswith(("{", "[")) else _HSTORE.findall(value)
        if isinstance(value, list):
            value = [(p["key"], p["value"]) if isinstance(p, dict) else p for p in value]
        return {str(key): each for key, each in dict(value or {}).items()}
    except (ValueError, TypeError, KeyError):  # The layer means something else by that name.
        return {}


def tags_of(properties: Mapping[str, Any]) -> Tags:
    """Lower-case keys and text values, with OpenStreetMap's names added for other schemas' names."""
    merged = {key.lower(): value for key, value in properties.items() if value not in (None, "")}
    for key in ("tags", "source_tags", "other_tags"):
        merged |= _nested(merged.pop(key, None))
    if isinstance(merged.get("names"), dict):
        merged.setdefault("name", merged["names"].get("primary"))
    tags = {key.lower(): str(value) for key, value in merged.items() if value is not None}
    for theirs, ours in _SYNONYMS.items():
        if theirs in tags:
            tags.setdefault(ours, tags[theirs])
    for key in _IN_FEET:
        if key in tags:
            tags.setdefault("height", f"{tags[key]} ft")
    if tags.get("is_underground", "").lower() in ("true", "1"):
        tags["location"] = "underground"
    if KEYS.isdisjoint(tags):
        names = (re.sub(r"\s+", "_", tags.get(key, "").strip().lower()) for key in _CLASS_KEYS)
        if meaning := next((_CLASSES[name] for name in names if name in _CLASSES), None):
            tags.setdefault(*meaning)
        elif tags.get("subtype") == "road" and tags.get("class") in STREET_WIDTHS_M:
            tags["highway"] = tags["class"]
    return tags


def is_fire(tags: Tags) -> bool:
    """Whether an area's properties are those of a fire's perimeter."""

    def named_in(keys: Iterable[str]) -> bool:
        return any(_FIRE_WORDS.search(tags.get(key, "").lower().replace("_", " ")) for key in keys)

    if height_of(tags):  # A survey of damaged houses has a fire's columns too.
        return named_in(_CLASS_KEYS)
    return named_in(tags) or any(_FIRE_KEYS.search(re.sub("[^a-z]", "", key)) for key in tags)
