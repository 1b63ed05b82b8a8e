"""The site file, `site.json`. The origin is the south-west corner, and heights are above the ground."""

import os
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationError, model_validator

from uav_secure.core import shipped
from uav_secure.core.errors import BadInput, suggestion
from uav_secure.core.schema import Point, Positive, Section
from uav_secure.sites.terrain import Terrain

Ring = Annotated[tuple[Point, ...], Field(min_length=3)]
Side = Annotated[float, Field(gt=0, le=20_000)]


class Building(Section):
    """Anything tall but a tree. To an aircraft it is a prism that stands on the ground."""

    footprint: Ring
    height_m: Positive
    courtyards: tuple[Ring, ...] = ()
    guessed: bool = False
    """The map gave no height."""
    name: str = ""
    kind: str = "building"
    """What it is, such as `mast`, `turbine` or `power line`."""
    thin: bool = False
    """The prism is mostly air, as round a wire or a rotor, so radio passes through it."""


class Street(Section):
    points: Annotated[tuple[Point, ...], Field(min_length=2)]
    width_m: Positive


class Area(Section):
    """A patch of ground that looks different from the rest."""

    outline: Ring
    cover: Literal["grass", "paving", "water", "soil"]


class Origin(Section):
    """Where the site's south-west corner is on Earth (WGS 84; altitude above mean sea level)."""

    latitude_deg: Annotated[float, Field(ge=-85, le=85)]
    longitude_deg: Annotated[float, Field(ge=-180, le=180)]
    altitude_m: float = 0.0


class Fences(Section):
    """Limits of any height, as a ground station draws them."""

    keep_in: tuple[Ring, ...] = ()
    """An aircraft stays inside every one."""
    keep_out: tuple[Ring, ...] = ()


# Crown radius over height.
CROWN = 0.25


class Site(Section):
    format: Literal[1, 2] = 1
    """2 may have `terrain`."""
    name: str
    size_m: tuple[Side, Side]
    origin: Origin | None = None
    terrain: Terrain | None = None
    """None is level ground."""
    ground: Literal["grass", "paving"] = "grass"
    foliage: Literal["broadleaf", "conifer"] = "broadleaf"
    buildings: tuple[Building, ...] = ()
    streets: tuple[Street, ...] = ()
    areas: tuple[Area, ...] = ()
    trees: tuple[tuple[float, float, Positive], ...] = ()
    """x, y and height."""
    fences: Fences = Fences()
    rally_points: tuple[Point, ...] = ()
    imported: bool = False
    credit: str = ""
    """Whose map this is. Every picture of the site shows it."""

    @model_validator(mode="after")
    def _covered(self) -> Self:
        covered_m = self.terrain.size_m if self.terrain else self.size_m
        if any(side > most + 1e-6 for side, most in zip(self.size_m, covered_m, strict=True)):
            raise ValueError("size_m reaches beyond the terrain; import a larger site")
        return self

    def __hash__(self) -> int:
        # Indexes of a site are cached by it, and hashing every corner would cost more than they save.
        return hash((self.name, self.size_m, len(self.buildings), len(self.trees)))

    @property
    def fenced(self) -> bool:
        return bool(self.fences.keep_in or self.fences.keep_out)

    @cached_property
    def tallest_m(self) -> float:
        """The most that anything on it, the forest too, stands above the ground round it."""
        if self.terrain:
            from uav_secure.sites.ground import standing_m

            return float(max(standing_m(self).max(initial=0), self.terrain.layers.canopy_m.max()))
        heights = [building.height_m for building in self.buildings]
        return max([0.0, *heights, *(tree[2] for tree in self.trees)])

    @cached_property
    def tallest_guess_m(self) -> float:
        """The greatest of the heights that were guessed; 0 if none was."""
        return max((one.height_m for one in self.buildings if one.guessed), default=0.0)


def site_folder(name: str) -> Path:
    """The folder of a shipped site's name, or of a path."""
    folder = shipped.sites().get(name, Path(name))
    if not (folder / "site.json").is_file():
        remedy = suggestion(name, shipped.sites())
        raise BadInput(f"'{name}' is neither a shipped site nor a folder with site.json; {remedy}")
    return folder


def load_site(name: str) -> Site:
    """Quick enough to be called every slot, and it notices a file that has changed."""
    try:
        file = _file_of(name, os.getcwd())  # noqa: PTH109
        return _read(file, file.stat().st_mtime_ns)
    except OSError:
        _file_of.cache_clear()
        raise BadInput(f"{site_folder(name) / 'site.json'}: cannot be read") from None


@lru_cache(maxsize=8)
def _file_of(name: str, _working_folder: str) -> Path:
    return (site_folder(name) / "site.json").absolute()


@lru_cache(maxsize=8)
def _parsed(text: str) -> Site:
    """A copy of a site, as in a run folder, is the same object and shares its indexes."""
    return Site.model_validate_json(text)


@lru_cache(maxsize=8)
def _read(file: Path, _modified_ns: int) -> Site:
    try:
        site = _parsed(file.read_text("utf-8-sig"))
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        raise BadInput(": ".join(filter(None, (str(file), key, first["msg"])))) from None
    except (OSError, UnicodeError) as error:
        raise BadInput(f"{file}: cannot be read: {error}") from None
    if shipped.WORLDS not in file.parents:
        _require_whole_outlines(site, file)
    return site


def _require_whole_outlines(site: Site, file: Path) -> None:
    """A user may edit the file, and inside and outside mean nothing for a broken outline."""
    import shapely

    for index, building in enumerate(site.buildings):
        outline = shapely.Polygon(building.footprint, building.courtyards)
        if not outline.is_valid:
            cause = shapely.is_valid_reason(outline)
            raise BadInput(f"{file}: buildings.{index}.footprint: {cause}; redraw or remove it")
