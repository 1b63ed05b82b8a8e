"""A site's terrain, as `site.json` keeps it: rasters of the ground, its fuel and its canopy."""

import base64
import io
import zipfile
import zlib
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from uav_secure.core.schema import Section


@dataclass(frozen=True)
class Layers:
    """(rows, columns) values at nodes. Node [row, column] is at x = column × cell, y = row × cell."""

    elevation_m: NDArray[np.float64]
    """z in `map`, which is never negative: a site's origin is at its lowest ground."""
    canopy_m: NDArray[np.float64]
    """The height of the trees above the ground; 0 in the open."""
    cover: NDArray[np.float64]
    """The share of the ground that is under their crowns."""
    fuel: NDArray[np.int64]
    """The number of the standard fuel model; 0 where none was given."""


class Terrain(Section):
    """The nodes reach at least to the site's edges."""

    cell_m: Annotated[float, Field(ge=0.5, le=1000)]
    packed: Annotated[str, Field(repr=False)]
    """A NumPy `.npz` in base64: `elevation_cm`, `canopy_dm`, `cover_percent` and `fuel`."""

    @classmethod
    def of(cls, cell_m: float, layers: Layers) -> Self:
        file = io.BytesIO()
        np.savez_compressed(
            file,
            elevation_cm=np.rint(100 * layers.elevation_m).astype(np.uint32),
            canopy_dm=np.rint(10 * layers.canopy_m).astype(np.uint16),
            cover_percent=np.rint(100 * layers.cover).astype(np.uint8),
            fuel=layers.fuel.astype(np.uint8),
        )
        return cls(cell_m=cell_m, packed=base64.b64encode(file.getvalue()).decode())

    @property
    def layers(self) -> Layers:
        return _unpacked(self.packed)

    @property
    def size_m(self) -> tuple[float, float]:
        rows, columns = self.layers.elevation_m.shape
        return (columns - 1) * self.cell_m, (rows - 1) * self.cell_m

    @model_validator(mode="after")
    def _whole(self) -> Self:
        try:
            shapes = {layer.shape for layer in vars(self.layers).values()}
        except (ValueError, KeyError, OSError, EOFError, zipfile.BadZipFile, zlib.error):
            shapes = set()
        if len(shapes) != 1 or len(shape := shapes.pop()) != 2 or min(shape) < 2:
            raise ValueError("its rasters are damaged; import the site again")
        return self


@lru_cache(maxsize=16)
def _unpacked(packed: str) -> Layers:
    with np.load(io.BytesIO(base64.b64decode(packed))) as file:
        return Layers(
            file["elevation_cm"] / 100,
            file["canopy_dm"] / 10,
            file["cover_percent"] / 100,
            file["fuel"].astype(np.int64),
        )
