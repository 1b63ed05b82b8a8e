"""A channel that was fitted to flight logs: its file, and its mean and spread on any link.

An offset is (..., 3) in metres: east, north and up from the station's antenna.
"""

import json
import math
from functools import cached_property
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field, ValidationError, model_validator

from uav_secure.core.arrays import Bools, Floats
from uav_secure.core.errors import BadInput
from uav_secure.core.schema import Decibels, NonNegative, Positive, Section
from uav_secure.radio.path_loss import NEAREST_M
from uav_secure.sites.geodesy import to_local
from uav_secure.sites.site import Origin

FILE = "channel.json"
FORMAT = 1
# An end of a link that is this near the station's antenna is the station.
AT_STATION_M = 10.0
# How far the exponent may be off at distances that were not flown (one standard deviation).
EXPONENT_SPREAD = 0.5


def distance_db(offsets: Floats) -> Floats:
    """Ten times the logarithm of the distance in metres."""
    squared_m2 = offsets[..., 0] ** 2 + offsets[..., 1] ** 2 + offsets[..., 2] ** 2
    return 5 * np.log10(np.maximum(squared_m2, NEAREST_M**2))


def direction_deg(offsets: Floats) -> tuple[Floats, Floats]:
    """Bearing, clockwise from north within ±180°, and elevation."""
    east, north, up = np.moveaxis(offsets, -1, 0)
    return np.degrees(np.arctan2(east, north)), np.degrees(np.arctan2(up, np.hypot(east, north)))


def stretched_elevation(elevation_deg: Floats) -> Floats:
    """Near the horizon, where the ground and what stands on it come in, a degree counts for more."""
    return np.arcsinh(elevation_deg / 5)


def stretched_height(height_m: Floats) -> Floats:
    """Likewise a metre near the ground."""
    return np.log1p(np.maximum(height_m, 0) / 10)


def aspect(offsets: Floats, course_deg: Floats) -> tuple[Floats, Floats]:
    """The station's bearing from the aircraft's course within ±180°, and the stretched elevation."""
    bearing, elevation = direction_deg(offsets)
    return (bearing - course_deg) % 360 - 180, stretched_elevation(elevation)


class Station(Section):
    """Where the measured antenna is (WGS 84), and its height above the ground at take-off."""

    latitude_deg: Annotated[float, Field(ge=-85, le=85)]
    longitude_deg: Annotated[float, Field(ge=-180, le=180)]
    height_m: Annotated[float, Field(ge=-500, le=5000)]

    def offsets(self, latitude_deg: Floats, longitude_deg: Floats, height_m: Floats) -> Floats:
        """Of places whose heights are above the ground at take-off."""
        origin = Origin(latitude_deg=self.latitude_deg, longitude_deg=self.longitude_deg)
        east, north = to_local(origin, latitude_deg, longitude_deg)
        return np.stack([east, north, height_m - self.height_m], axis=-1)

    def position_m(self, origin: Origin) -> Floats:
        """(3,) in the world frame about `origin`, whose ground is taken to be that of take-off."""
        return np.array([*to_local(origin, self.latitude_deg, self.longitude_deg), self.height_m])


class Table(Section):
    """Decibels on a regular grid, in C order. They are interpolated, and held beyond its edges."""

    first: tuple[float, ...]
    last: tuple[float, ...]
    shape: tuple[Annotated[int, Field(ge=2)], ...]
    values_db: tuple[Decibels, ...] = Field(repr=False)

    @model_validator(mode="after")
    def _is_a_grid(self) -> Self:
        axes = zip(self.first, self.last, self.shape, strict=True)
        if any(a >= b for a, b, _ in axes) or math.prod(self.shape) != len(self.values_db):
            raise ValueError("its axes and its values do not fit together")
        return self

    @cached_property
    def _grid(self) -> Floats:
        return np.reshape(self.values_db, self.shape)

    def at(self, *coordinates: Floats) -> Floats:
        """Takes one array for each axis, all of one shape."""
        from scipy.ndimage import map_coordinates

        indices = [
            np.ravel(value - first) * ((count - 1) / (last - first))
            for value, first, last, count in zip(
                coordinates, self.first, self.last, self.shape, strict=True
            )
        ]
        values = map_coordinates(self._grid, indices, order=1, mode="nearest")
        return values.reshape(np.shape(coordinates[0]))


class LogDistance(Section):
    """Received power that depends on distance alone."""

    at_1m_db: float
    exponent: float

    def power_db(self, offsets: Floats) -> Floats:
        """The mean, of shape (...)."""
        return self.at_1m_db - self.exponent * distance_db(offsets)


class MeasuredChannel(Section):
    """The mean received power is `trend` + `pattern` + `map` + `aircraft`, in the unit of the logs."""

    format: int = FORMAT
    station: Station
    frequency_hz: Annotated[float, Field(ge=1e6, le=3e11)]
    tx_power_dbm: Decibels
    tx_power_assumed: bool
    flown_m: tuple[Positive, Positive]
    """The least and the greatest distance from the station in the logs."""
    trend: LogDistance
    pattern: Table | None
    """Over bearing and stretched elevation."""
    map: Table | None
    """Over east, north and stretched height."""
    aircraft: Table | None
    """The gain of the aircraft's antenna, over its `aspect`."""
    aircraft_spread_db: NonNegative
    """What that adds to the spread where the course is not known."""
    spread: Table
    """The standard deviation of one reading on another flight, over the map's axes."""
    interval: tuple[Annotated[float, Field(lt=0)], Positive]
    """The ends of a received power's 90% interval, in standard deviations from its mean."""
    fading_db: NonNegative
    """The part of the spread that changes from one reading to the next."""
    correlation_m: Positive
    """The distance over which the rest of the spread changes."""
    elsewhere: LogDistance
    """The best fit of distance alone, for links that do not end at the station."""
    elsewhere_spread_db: NonNegative

    @model_validator(mode="after")
    def _tables_have_their_axes(self) -> Self:
        for table, axes in ((self.pattern, 2), (self.aircraft, 2), (self.map, 3), (self.spread, 3)):
            if table and len(table.shape) != axes:
                raise ValueError("a table has the wrong number of axes")
        return self

    def _place(self, offsets: Floats) -> tuple[Floats, Floats, Floats]:
        east, north, up = np.moveaxis(offsets, -1, 0)
        return east, north, stretched_height(up + self.station.height_m)

    def _widened(self, spread_db: Floats | float, offsets: Floats) -> Floats:
        distance = distance_db(offsets)
        unflown = distance - np.clip(distance, *10 * np.log10(self.flown_m))
        return np.hypot(spread_db, EXPONENT_SPREAD * unflown)

    def pattern_db(self, offsets: Floats) -> Floats:
        """What the direction adds to the received power, of shape (...)."""
        if self.pattern is None:
            return np.zeros(offsets.shape[:-1])
        bearing, elevation = direction_deg(offsets)
        return self.pattern.at(bearing, stretched_elevation(elevation))

    def map_db(self, offsets: Floats) -> Floats:
        """What the place adds to the received power, of shape (...)."""
        return self.map.at(*self._place(offsets)) if self.map else np.zeros(offsets.shape[:-1])

    def received(self, offsets: Floats, course_deg: Floats | None = None) -> tuple[Floats, Floats]:
        """The mean and the standard deviation of what the measured radio would log, each (...).

        `course_deg` (...) is the aircraft's, clockwise from north, and NaN where it has none.
        """
        mean_db = self.trend.power_db(offsets) + self.pattern_db(offsets) + self.map_db(offsets)
        unknown_db = np.array(self.aircraft_spread_db)
        if self.aircraft and course_deg is not None:
            known = ~np.isnan(course_deg)
            mean_db += known * self.aircraft.at(*aspect(offsets, np.nan_to_num(course_deg)))
            unknown_db = ~known * unknown_db
        spread_db = np.hypot(self.spread.at(*self._place(offsets)), unknown_db)
        return mean_db, self._widened(spread_db, offsets)

    def loss(
        self,
        one: Floats,
        other: Floats,
        station_m: Floats,
        frequency_hz: float | None = None,
        course_deg: Floats | None = None,
    ) -> tuple[Floats, Floats]:
        """The mean loss in dB, antennas included, and its standard deviation, each (...).

        The ends and the station's antenna are (..., 3) in one ENU frame in metres, and broadcast.
        A link with an end at the station gets the whole fit. Any other gets distance alone, with
        the wider spread of that fit. Another frequency shifts the loss as it would in free space.
        `course_deg` is that of the end in the air, as for `received`, and broadcasts to (...).
        """
        from_one, from_other = distance_db(one - station_m), distance_db(other - station_m)
        offsets = np.where((from_one <= from_other)[..., None], other - one, one - other)
        measured = np.minimum(from_one, from_other) <= 10 * math.log10(AT_STATION_M)
        loss_db, spread_db = self.loss_of(offsets, measured, course_deg)
        shift_db = 20 * math.log10((frequency_hz or self.frequency_hz) / self.frequency_hz)
        return loss_db + shift_db, spread_db

    def loss_elsewhere(self, offsets: Floats) -> tuple[Floats, Floats]:
        """As `loss`, for links with these offsets between their ends, and neither at the station."""
        loss_db = self.tx_power_dbm - self.elsewhere.power_db(offsets)
        return loss_db, self._widened(self.elsewhere_spread_db, offsets)

    def loss_of(
        self, offsets: Floats, measured: Bools, course_deg: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """Likewise, where `measured` (...) marks the offsets that are from the station."""
        loss_db, spread_db = map(np.array, self.loss_elsewhere(offsets))
        if course_deg is not None:
            course_deg = np.broadcast_to(course_deg, measured.shape)[measured]
        mean_db, spread_db[measured] = self.received(offsets[measured], course_deg)
        loss_db[measured] = self.tx_power_dbm - mean_db
        return loss_db, spread_db


def channel_file(path: Path | str) -> Path:
    """The file itself, given it or the folder that `channel fit` wrote."""
    file = Path(path).expanduser()
    return file / FILE if file.is_dir() else file


def load_channel(path: Path | str) -> MeasuredChannel:
    """Reads a channel file, or the one in a folder that `channel fit` wrote."""
    file = channel_file(path)
    try:
        content = json.loads(file.read_bytes())
        if content["format"] > FORMAT:
            raise BadInput(f"{file}: has format {content['format']}; upgrade uav_secure to read it")
        return MeasuredChannel.model_validate(content)
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}; `channel fit` writes it") from None
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        raise BadInput(f"{file}: is damaged: {key} {problem['msg']}") from None
    except (ValueError, KeyError, TypeError):
        raise BadInput(f"{file}: is not a channel file; `channel fit` writes one") from None
