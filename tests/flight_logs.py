"""Survey flights through a known channel, written as CSV logs and as ULogs."""

import struct
from pathlib import Path

import numpy as np
import pymap3d

STATION = 47.4, 8.5, 10.0
HEADING = "time_s,lat,lon,height_m,power_db"


def survey(height_m, rows=1200, turn_deg=0):
    """(rows, 3) offsets from the station: a climb from the ground, then a zigzag."""
    corners = [(30, 0, 0), (30, 0, height_m)]
    corners += [
        (east, 250 * (-1) ** leg, height_m) for leg, east in enumerate(range(-240, 241, 60))
    ]
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1))]
    east, north, up = (
        np.interp(np.linspace(0, along[-1], rows), along, axis) for axis in np.transpose(corners)
    )
    turned = (east + 1j * north) * np.exp(1j * np.radians(turn_deg))
    return np.column_stack([turned.real, turned.imag, up - STATION[2]])


def plain_db(offsets):
    return -30 - 24 * np.log10(np.linalg.norm(offsets, axis=-1))


def rich_db(offsets):
    """With an antenna that faces north, and a shadow in the south-east."""
    east, north, _ = np.moveaxis(offsets, -1, 0)
    shadow = np.exp(-((east - 130) ** 2 + (north + 130) ** 2) / (2 * 50**2))
    return plain_db(offsets) + 6 * north / np.linalg.norm(offsets, axis=-1) - 14 * shadow


def noisy(mean_db, seed, fading_db=3.0):
    return mean_db + np.random.default_rng(seed).normal(0, fading_db, len(mean_db))


def table_of(offsets, power_db):
    """(rows, 5) under HEADING."""
    latitude, longitude, _ = pymap3d.enu2geodetic(*offsets[:, :2].T, 0, *STATION[:2], 0)
    times_s = 10.0 + np.arange(len(offsets))
    return np.column_stack([times_s, latitude, longitude, offsets[:, 2] + STATION[2], power_db])


def write_csv(path, table, heading=HEADING):
    lines = [",".join("" if np.isnan(v) else f"{v:.8f}" for v in row) for row in table]
    Path(path).write_text("\n".join([heading, *lines]) + "\n")
    return Path(path)


def write_ulog(path, topics):
    """`topics` maps a name to its fields, each a C type with its values."""
    codes = {"uint64_t": "Q", "uint8_t": "B", "double": "d", "float": "f"}

    def message(kind, payload):
        return struct.pack("<HB", len(payload), ord(kind)) + payload

    parts = [b"ULog\x01\x125\x01" + bytes(8)]
    for name, fields in topics.items():
        layout = "".join(f"{kind} {field};" for field, (kind, _) in fields.items())
        parts.append(message("F", f"{name}:{layout}".encode()))
    for index, (name, fields) in enumerate(topics.items()):
        parts.append(message("A", struct.pack("<BH", 0, index) + name.encode()))
        layout = "<H" + "".join(codes[kind] for kind, _ in fields.values())
        for row in zip(*(values for _, values in fields.values()), strict=True):
            parts.append(message("D", struct.pack(layout, index, *row)))
    Path(path).write_bytes(b"".join(parts))
    return Path(path)
