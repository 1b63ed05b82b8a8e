"""The keys of fires that spread. docs/fire.md explains each."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import shapely
from pydantic import BeforeValidator, Field, model_validator

from uav_secure.core.errors import BadInput, suggestion
from uav_secure.core.schema import KeyProblem, Point, Section
from uav_secure.fire.fuels import MODELS, NUMBERS
from uav_secure.scenario.faults import Span
from uav_secure.scenario.positions import frame_of
from uav_secure.sites.geodesy import to_local
from uav_secure.sites.site import Origin, Ring

MAX_CORNERS = 2000
# From a fire's ignition to the end of the mission.
MAX_BURN_S = 48 * 3600


def _fuel_number(value: Any) -> int:
    text = str(value).strip().upper()
    number = int(text) if text.isdecimal() else NUMBERS.get(text)
    if number not in MODELS:
        codes = [model.code for model in MODELS.values()]
        raise ValueError(
            f"'{value}' is no standard fuel model that burns; {suggestion(text, codes)}"
        )
    return number


def _rings(value: Any) -> Any:
    """One outline may be written without a list round it."""
    try:
        return [value] if isinstance(value[0][0], str | int | float) else value
    except (TypeError, LookupError):
        return value


Perimeter = Annotated[tuple[Ring, ...], BeforeValidator(_rings), Field(min_length=1)]
DeadPercent = Annotated[float, Field(ge=1, le=60)]
LivePercent = Annotated[float, Field(ge=30, le=300)]


class Spread(Section):
    """The fuel and the weather. A key with two numbers is drawn between them for each episode."""

    fuel: Annotated[int, BeforeValidator(_fuel_number)] | None = None
    """One model, by number or code, for the whole site. None is the site's raster."""
    wind_mps: Span = (4.0, 4.0)
    """10 m above the vegetation, as a forecast gives it."""
    wind_from_deg: Span = (270.0, 270.0)
    dead_moisture_percent: tuple[DeadPercent, DeadPercent, DeadPercent] = (6.0, 7.0, 8.0)
    """Of 1-, 10- and 100-hour fuel."""
    live_moisture_percent: tuple[LivePercent, LivePercent] = (60.0, 90.0)
    """Of herbs, and of wood."""
    rate_factor: Span = (1.0, 1.0)
    """How many times faster than the model the real fire is. The crew is not told the draw."""
    forecast_s: Annotated[float, Field(ge=60, le=3600)] = 300.0
    """How far ahead of the front the keep-out zone looks."""

    @model_validator(mode="after")
    def _earthly(self) -> Self:
        if self.wind_mps[1] > 40:
            raise KeyProblem("wind_mps", "lower it to 40")
        if self.wind_from_deg[1] > 720:
            raise KeyProblem("wind_from_deg", "keep it within 0 to 720")
        if self.rate_factor[0] < 0.1 or self.rate_factor[1] > 5:
            raise KeyProblem("rate_factor", "keep it within 0.1 to 5")
        return self


def enclosed(rings: Sequence[Sequence[Point]]) -> shapely.Geometry:
    """The ground inside a perimeter. A ring that lies within an earlier one is an unburnt island."""
    ground = shapely.Polygon()
    for ring in rings:
        one = shapely.make_valid(shapely.Polygon(ring), method="structure", keep_collapsed=False)
        ground = ground - one if ground.covers(one) else ground | one
    return ground


def _in_metres(file: Path, origin: Origin, size_m: Point) -> list[list[list[float]]]:
    from uav_secure.fire.perimeter_file import read_perimeter

    def placed(order: int) -> list[shapely.Polygon]:
        # Seen from above the site, the far side of the Earth would lie under it.
        here = shapely.Point((origin.longitude_deg, origin.latitude_deg)[::order])
        near = [polygon for polygon in polygons if polygon.distance(here) < 2]
        local = shapely.transform(
            near, lambda points: np.column_stack(to_local(origin, *points.T[::-order]))
        )
        return [polygon for polygon in local if polygon.intersects(shapely.box(0, 0, *size_m))]

    polygons = read_perimeter(file)
    if not (ours := placed(1)):
        longitude, latitude = polygons[0].exterior.coords[0]
        raise BadInput(
            f"{file}: latitude and longitude are swapped; put longitude first"
            if placed(-1)
            else f"{file}: lies at {latitude:.4f}, {longitude:.4f}, off the site, whose corner is at "
            f"{origin.latitude_deg:.4f}, {origin.longitude_deg:.4f}; import the ground round it"
        )
    ground, within_m = shapely.union_all(shapely.make_valid(ours)), 0.5
    # No ring has under four corners, and simplifying thousands of rings takes minutes.
    fits = 4 * len(shapely.get_rings(shapely.get_parts(ground))) <= MAX_CORNERS
    while fits and shapely.get_num_coordinates(simple := ground.simplify(within_m)) > MAX_CORNERS:
        fits = (within_m := 2 * within_m) <= 20
    if not fits:
        raise BadInput(f"{file}: needs over {MAX_CORNERS:,} corners; remove its smallest parts")
    parts = sorted(shapely.get_parts(simple), key=lambda part: -shapely.envelope(part).area)
    return [
        shapely.get_coordinates(ring)[:-1].round(1).tolist() for ring in shapely.get_rings(parts)
    ]


def with_perimeters_read(keys: dict[str, Any]) -> dict[str, Any]:
    """A scenario's raw keys, with each perimeter's file replaced by its rings in `map`.

    So a run folder's scenario holds the perimeter itself, and needs no file.
    """
    if not isinstance(keys.get("fires"), list | tuple):
        return keys
    fires = list(keys["fires"])
    for index, fire in enumerate(fires):
        if isinstance(fire, dict) and isinstance(fire.get("perimeter"), str | Path):
            key, file = f"fires.{index}.perimeter", Path(fire["perimeter"]).expanduser()
            try:
                fires[index] = fire | {"perimeter": _in_metres(file, *frame_of(key, keys))}
            except BadInput as error:
                raise KeyProblem(key, str(error)) from None
    return keys | {"fires": fires}
