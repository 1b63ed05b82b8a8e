"""Lengths and heights as mappers write them."""

import re
from collections.abc import Mapping

Tags = Mapping[str, str]

STOREY_M, FOOT_M = 3.2, 0.3048
TALLEST_M = 1000.0
HEIGHT_KEYS = ("height", "height_m", "building:height", "tower:height", "est_height")

_NUMBER = r"(\d+(?:[.,]\d+)?|\.\d+)"
_METRES = re.compile(rf"{_NUMBER}\s*(?:m\.?|meters?|metres?)?")
_FEET = re.compile(
    rf"{_NUMBER}\s*(?:'|\u2032|\u2019|ft\.?|feet|foot)\s*(?:{_NUMBER}\s*(?:\"|\u2033|''|in)?)?"
)
_HEDGES = re.compile(r"^(?:[~≈<>]|ca?\.|ca\b|approx\.?|about)\s*|\s*(?:agl|\+)$")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\s*['\u2032\u2019f])")


def length_m(text: str) -> float | None:
    """A length such as `12.13 m`, `12,5`, `ca. 40 ft` or `7'4"`. Of several, the most."""
    lengths = []
    for part in re.split(r";|(?<=\d)\s*[-–]\s*(?=\d)", _THOUSANDS.sub("", text.lower())):
        part = _HEDGES.sub("", part.strip())
        if metres := _METRES.fullmatch(part):
            lengths.append(float(metres[1].replace(",", ".")))
        elif imperial := _FEET.fullmatch(part):
            feet, inches = (float((n or "0").replace(",", ".")) for n in imperial.groups())
            lengths.append(FOOT_M * (feet + inches / 12))
    return max((length for length in lengths if 0 < length <= TALLEST_M), default=None)


def tagged_m(tags: Tags, *keys: str) -> float | None:
    """The first of those tags that reads as a length."""
    return next((found for key in keys if key in tags and (found := length_m(tags[key]))), None)


def base_m(tags: Tags) -> float:
    """How far above the ground the thing begins."""
    return tagged_m(tags, "min_height") or STOREY_M * (tagged_m(tags, "building:min_level") or 0)


def _from_ground(tags: Tags, height_m: float) -> float:
    # A height should include the base. One that does not reach it was measured from it.
    return height_m if height_m > base_m(tags) else height_m + base_m(tags)


def measured_height_m(tags: Tags) -> float | None:
    """The top above the ground, if the map states it as a length."""
    height_m = tagged_m(tags, *HEIGHT_KEYS)
    return height_m and _from_ground(tags, height_m)


def height_of(tags: Tags) -> float | None:
    """The top above the ground in metres, as stated or from the number of floors."""
    if height_m := measured_height_m(tags):
        return height_m
    levels = tagged_m(tags, "building:levels", "levels")
    if levels is None or levels * STOREY_M > TALLEST_M:
        return None
    roof_m = tagged_m(tags, "roof:height") or STOREY_M * (tagged_m(tags, "roof:levels") or 0)
    return _from_ground(tags, levels * STOREY_M) + roof_m
