"""What an aircraft can hit besides buildings and trees: its tags, and its size if the map has none.

A guess is near the top of what is usual for the kind, since too low a one is flown into.
"""

import re
from dataclasses import dataclass, replace

from uav_secure.sites.importing.heights import (
    Tags,
    base_m,
    height_of,
    measured_height_m,
    tagged_m,
)


@dataclass(frozen=True)
class Obstacle:
    kind: str
    height_m: float
    reach_m: float
    """Outwards from the point or line by which it is mapped."""
    solid: bool = False
    """Mapped as an area, it stops radio as a building does."""
    linear: bool = False
    """A closed way is a loop of it, and not an area."""
    guessed: bool = True


OBSTACLES = {
    each.kind: each
    for each in (
        Obstacle("mast", 60, 2),
        Obstacle("tower", 60, 6, solid=True),
        Obstacle("communications tower", 250, 15, solid=True),
        Obstacle("cooling tower", 170, 50, solid=True),
        Obstacle("water tower", 50, 10, solid=True),
        Obstacle("chimney", 100, 5, solid=True),
        Obstacle("silo", 40, 8, solid=True),
        Obstacle("tank", 25, 15, solid=True),
        Obstacle("gasometer", 80, 30, solid=True),
        Obstacle("plant", 50, 8),
        Obstacle("windmill", 40, 14, solid=True),
        Obstacle("turbine", 250, 90),
        Obstacle("crane", 90, 70),
        Obstacle("gantry crane", 80, 30),
        Obstacle("pylon", 70, 12),
        Obstacle("pole", 15, 0.5),
        Obstacle("flagpole", 20, 0.5),
        Obstacle("street lamp", 12, 0.5),
        Obstacle("substation", 20, 5),
        Obstacle("monument", 30, 3, solid=True),
        Obstacle("ride", 70, 25),
        Obstacle("structure", 15, 3, solid=True),
        Obstacle("frame", 12, 2),
        Obstacle("power line", 70, 12, linear=True),
        Obstacle("wire", 15, 1.5, linear=True),
        Obstacle("contact wire", 8, 1, linear=True),
        Obstacle("cable car", 80, 8, linear=True),
        Obstacle("lift", 30, 4, linear=True),
        Obstacle("conveyor", 30, 2, linear=True),
        Obstacle("barrier", 12, 0.5, linear=True),
        Obstacle("bridge", 12, 5),
        Obstacle("cable bridge", 150, 15),
    )
}
# For each key, the kind that its values mean. The first key that matches decides.
_VALUES = {
    "generator:source": {"turbine": "wind"},
    "generator:method": {"turbine": "wind_turbine"},
    "power_source": {"turbine": "wind"},
    "tower:type": {"cooling tower": "cooling"},
    "bridge:structure": {"cable bridge": "suspension cable-stayed"},
    "bridge:support": {"cable bridge": "pylon"},
    "crane:type": {"gantry crane": "gantry_crane portal_crane travel_lift"},
    "man_made": {
        "turbine": "wind_turbine",
        "mast": "mast antenna radio_mast",
        "tower": "tower lighthouse minaret campanile observatory telescope radar",
        "communications tower": "communications_tower communication_tower",
        "cooling tower": "cooling_tower",
        "water tower": "water_tower",
        "chimney": "chimney flare",
        "silo": "silo",
        "tank": "storage_tank tank",
        "gasometer": "gasometer",
        "plant": "kiln mineshaft headframe petroleum_well offshore_platform",
        "windmill": "windmill windpump",
        "crane": "crane",
        "pole": "utility_pole pole beacon",
        "flagpole": "flagpole",
        "monument": "obelisk cross stupa",
        "frame": "gantry canopy beam",
        "wire": "wire",
        "conveyor": "goods_conveyor",
        "bridge": "bridge",
    },
    "power": {
        "pylon": "tower portal",
        "pole": "pole catenary_mast",
        "power line": "line",
        "wire": "minor_line",
        "substation": "substation switchgear",
    },
    "aerialway": {
        "pylon": "pylon",
        "cable car": "cable_car gondola mixed_lift goods zip_line yes",
        "lift": "chair_lift drag_lift t-bar j-bar platter rope_tow",
        "structure": "station",
    },
    "communication": {"wire": "line", "pole": "pole"},
    "telecom": {"wire": "line", "pole": "pole", "mast": "antenna"},
    "building": {
        "tower": "tower bell_tower clock_tower lighthouse minaret control_tower",
        "cooling tower": "cooling_tower",
        "water tower": "water_tower",
        "chimney": "chimney",
        "silo": "silo",
        "tank": "storage_tank",
        "gasometer": "gasometer",
        "windmill": "windmill",
    },
    "aeroway": {"tower": "tower control_tower", "pole": "windsock"},
    "attraction": {"ride": "big_wheel roller_coaster drop_tower swing_carousel bungee_jumping"},
    "roller_coaster": {"ride": "track"},
    "historic": {"monument": "monument", "tower": "tower"},
    "advertising": {"frame": "billboard totem"},
    "barrier": {"barrier": "city_wall"},
    "highway": {"street lamp": "street_lamp"},
    "bridge": {"bridge": "yes viaduct aqueduct cantilever covered movable trestle"},
    "electrified": {"contact wire": "contact_line"},
    "trolley_wire": {"contact wire": "yes"},
}
KINDS = {
    key: {value: kind for kind, values in kinds.items() for value in values.split()}
    for key, kinds in _VALUES.items()
}
# Buildings whose floors say little about their top.
LOFTY_M = {"cathedral": 100.0, "church": 50.0, "mosque": 40.0, "stadium": 45.0, "grandstand": 25.0}
# A kind that is not listed is imported from this height up.
LOWEST_M = 3.0
# On these, `height` is the ground's, a waterfall's, a plant's or the room under something.
_NOT_STRUCTURES = ("natural", "highway", "waterway", "landuse", "place", "boundary", "entrance")
# A turbine's blade over its whole height, and guy wires' reach over their mast's height.
BLADE_SHARE, GUY_SHARE = 0.42, 0.7
SMALL_TURBINE_M = 45.0
_SMALL_OUTPUT = re.compile(r"small_installation|\d{1,2}(?:[.,]\d+)?\s*kw|\d{1,5}\s*w")


def _kind_of(tags: Tags) -> str | None:
    for key, kinds in KINDS.items():
        for value in tags[key].lower().split(";") if key in tags else ():
            if value.strip() in kinds:
                return kinds[value.strip()]
    if tags.get("location") in ("overhead", "overground"):
        if tags.get("power") == "cable":
            return "wire"
        if tags.get("man_made") == "pipeline":
            return "bridge"
    return None


def _is_tall_structure(tags: Tags) -> bool:
    if any(tags.get(key, "no") != "no" for key in ("building", "building:part", "indoor")):
        return False
    natural = tags.keys() & _NOT_STRUCTURES and tags.get("natural") not in ("rock", "stone")
    return not natural and (measured_height_m(tags) or 0) >= LOWEST_M


def _turbine(tags: Tags) -> Obstacle:
    """The rotor turns to face any wind, so it sweeps a disc of the ground plan."""
    top_m = measured_height_m(tags)
    hub_m = tagged_m(tags, "height:hub", "hub:height", "hub_height")
    blade_m = (tagged_m(tags, "rotor:diameter", "diameter:rotor", "rotor_diameter") or 0) / 2
    if top_m and not hub_m and top_m <= 2 * blade_m:  # The blades would dig: this is the hub.
        hub_m = top_m
    if top_m and hub_m and top_m > 1.1 * hub_m:
        blade_m = blade_m or top_m - hub_m
    guessed = not (blade_m if hub_m else top_m)
    if hub_m:
        blade_m = blade_m or hub_m * BLADE_SHARE / (1 - BLADE_SHARE)
        top_m = max(top_m or 0, hub_m + blade_m)
    elif not top_m:
        small = _SMALL_OUTPUT.fullmatch(tags.get("generator:output:electricity", "").lower())
        top_m = 4 * blade_m or (SMALL_TURBINE_M if small else OBSTACLES["turbine"].height_m)
    return Obstacle("turbine", top_m, blade_m or BLADE_SHARE * top_m, guessed=guessed)


def obstacle_of(tags: Tags) -> Obstacle | None:
    """The obstacle that OpenStreetMap tags describe, sized by them as far as they go."""
    kind = _kind_of(tags)
    if kind is None and _is_tall_structure(tags):
        kind = "barrier" if "barrier" in tags else "structure"
    if kind is None:
        return None
    if kind == "turbine":
        return _turbine(tags)
    usual, told_m = OBSTACLES[kind], measured_height_m(tags)
    # A tower's floors are much higher than a house's, so they only ever raise the guess.
    guess_m = max(usual.height_m + base_m(tags), LOFTY_M.get(tags.get("building", ""), 0))
    height_m = told_m or max(guess_m, height_of(tags) or 0)
    reach_m = max(usual.reach_m, (tagged_m(tags, "diameter", "width") or 0) / 2)
    construction = tags.get("tower:construction", "")
    if "guyed" in construction:
        reach_m = max(reach_m, GUY_SHARE * height_m)
    solid = usual.solid and not re.search("guyed|lattice", construction)
    return replace(usual, height_m=height_m, reach_m=reach_m, solid=solid, guessed=not told_m)
