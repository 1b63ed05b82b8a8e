"""What a raster's bands hold, and in which units."""

import re
from dataclasses import dataclass

from uav_secure.core.arrays import Floats
from uav_secure.core.errors import BadInput
from uav_secure.sites.importing.raster import Raster

FOOT_M = 0.3048
ELEVATION_UNITS = {"m": 1.0, "ft": FOOT_M}
CANOPY_UNITS = {"m": 1.0, "m10": 0.1, "ft": FOOT_M, "ft10": FOOT_M / 10}

# In the order of a landscape file's bands, with the names that FlamMap and LANDFIRE give them.
_LAYERS = {
    "elevation": r"elev|altitude|\b(dem|dtm|dsm)\b|^heights?$",
    "slope": r"slope|slp",
    "aspect": r"asp",
    "fuel": r"fuel model|^fuels?$|fbfm|\bf(40|13)\b|\df(40|13)\b",
    "cover": r"canopy cover|(\b|\d)cc\b",
    "canopy": r"(canopy|stand) height|(\b|\d)ch\b",
}
_LANDSCAPE_BANDS = (5, 7, 8, 10)
_UNITS_M = {
    r"m|met(er|re)s?": 1.0,
    r"dm|decimet(er|re)s?": 0.1,
    r"cm|centimet(er|re)s?": 0.01,
    r"mm|millimet(er|re)s?": 0.001,
    r"(international |intl )?(ft|foot|feet)": FOOT_M,
    r"(us ?)?(survey )?(ft|foot|feet)( ?us)?": 1200 / 3937,
}
_UNIT_TAGS = {
    "elevation": ("elevation_unit_name", "units", "unit", "unittype", "vertical_units", "zunits"),
    "canopy": ("canopy_ht_unit_name", "units", "unit"),
}


@dataclass(frozen=True)
class Unit:
    metres: float
    source: str
    """Why it is taken to be that, in words that follow the unit's name."""
    assumed: bool = False

    def __str__(self) -> str:
        names = {1.0: "metres", 0.305: "feet", 0.1: "tenths of a metre", 0.03: "tenths of a foot"}
        return f"{names.get(round(self.metres, 3), f'units of {self.metres:g} m')}, {self.source}"


def layers_of(raster: Raster) -> dict[str, int]:
    """The band of each layer that is known by its name, or by its place in a landscape file."""
    dataset = raster.dataset
    if dataset.count in (3, 4) and dataset.colorinterp[0].name == "red":
        raise BadInput(f"{raster.path}: is a picture; export the values, not a rendered image")
    bands: dict[str, int] = {}
    for band, name in enumerate(dataset.descriptions, start=1):
        words = (name or "").lower().replace("_", " ")
        if layer := next((each for each, form in _LAYERS.items() if re.search(form, words)), None):
            bands.setdefault(layer, band)
    if not bands and dataset.count in _LANDSCAPE_BANDS:
        # One of 5 or 7 bands has no canopy height.
        return dict(zip(_LAYERS, range(1, 7 if dataset.count >= 8 else 6), strict=False))
    return bands


def band_of(raster: Raster, layer: str) -> int:
    """That of a layer which the raster must have."""
    bands = layers_of(raster)
    if layer in bands:
        return bands[layer]
    if not bands and sum(meaning.name != "alpha" for meaning in raster.dataset.colorinterp) == 1:
        return 1
    held = f"holds {', '.join(bands)}" if bands else f"has {raster.dataset.count} unnamed bands"
    raise BadInput(
        f"{raster.path}: {held}, and none is known to be {layer}; "
        "give a raster with that band alone, or a landscape file"
    )


def _metres_in(name: str) -> float | None:
    words = re.sub(r"[\s_()-]+", " ", name.lower()).strip()
    words, tenths = re.subn(r" ?[x*] ?10$", "", words)
    found = (metres for form, metres in _UNITS_M.items() if re.fullmatch(form, words))
    return next((metres / 10**tenths for metres in found), None)


def _stated(raster: Raster, band: int, layer: str) -> dict[str, float | None]:
    """Each unit that the file names for a band, and its metres if it is a known one."""
    dataset = raster.dataset
    tags = (dataset.tags() if layer == "elevation" else {}) | dataset.tags(band)
    names = [value for key, value in tags.items() if key.lower() in _UNIT_TAGS[layer]]
    # GDAL gives every band the unit of the vertical CRS, which is that of the elevation alone.
    if layer == "elevation" or len(raster.crs.axis_info) == 2:
        names.append(dataset.units[band - 1])
    title = (dataset.descriptions[band - 1] or "").lower()
    names += re.findall(r"(?<![a-z])(?:ft|feet|foot)(?: ?x ?10)?(?![a-z])", title)
    blank = ("", "unknown", "none", "unspecified")
    stated = {name: _metres_in(name) for name in names if name and name.lower() not in blank}
    if layer == "elevation":
        stated |= {axis.unit_name: axis.unit_conversion_factor for axis in raster.crs.axis_info[2:]}
    return stated


def _unit(raster: Raster, band: int, layer: str, given: str | None) -> Unit | None:
    option, choices = f"--{layer}-unit", ELEVATION_UNITS if layer == "elevation" else CANOPY_UNITS
    stated = _stated(raster, band, layer)
    known = [metres for metres in stated.values() if metres]
    names = " and ".join(repr(name[:30]) for name in stated)
    if given:
        in_feet = known and all(round(metres, 3) in (0.305, 0.03) for metres in known)
        if in_feet and given.startswith("m"):
            raise BadInput(f"{option}: {raster.path} says that it is in {names}; leave this out")
        return Unit(choices[given], f"as {option} says")
    if not stated:
        return None
    if len(known) < len(stated) or max(known) > 1.001 * min(known):
        raise BadInput(
            f"{raster.path}: gives the unit of its {layer} as {names}; "
            f"say which it is with {option} {' or '.join(choices)}"
        )
    return Unit(known[0], "as the file says")


def unsure_of_elevation(raster: Raster, doubt: str) -> BadInput:
    return BadInput(
        f"{raster.path}: does not say whether its elevation is in metres or feet, and {doubt}; "
        "look that up where you got it, and add --elevation-unit m or --elevation-unit ft"
    )


def elevation_unit(raster: Raster, band: int, given: str | None) -> Unit:
    """One that is `assumed` must yet be checked against the ground that it gives."""
    if unit := _unit(raster, band, "elevation", given):
        return unit
    across = raster.crs.axis_info[0]
    if raster.crs.is_projected and across.unit_conversion_factor != 1:
        raise unsure_of_elevation(raster, f"its CRS has the unit '{across.unit_name}'")
    if raster.dataset.dtypes[band - 1] == "uint8" and raster.dataset.scales[band - 1] == 1:
        raise unsure_of_elevation(raster, "its values are bytes, as those of a picture are")
    return Unit(1.0, "as the file names no unit; if they are feet, add --elevation-unit ft", True)


def canopy_unit(raster: Raster, band: int, given: str | None, values: Floats, ground: Unit) -> Unit:
    """`values` are the band's on the site, and `ground` is the unit of its elevation."""
    if unit := _unit(raster, band, "canopy", given):
        return unit
    if raster.dataset.scales[band - 1] != 1 and ground.metres == 1:
        return Unit(1.0, "after the band's scale", True)
    # LANDFIRE stores the middles of its classes of height, which in m × 10 are multiples of 5.
    # Up to 60, such values could as well be the metres of a tall forest.
    as_landfire = values.max() > 60 and not (values % 5).any() and ground.metres == 1
    if values.any() and not as_landfire:
        raise BadInput(
            f"{raster.path}: does not give the unit of its canopy height, which reaches "
            f"{values.max():g} on the site; add --canopy-unit m10 (metres × 10, as in LANDFIRE), "
            "m, ft10 or ft"
        )
    return Unit(0.1, "as LANDFIRE stores them; --canopy-unit changes that", True)
