"""What each UAV's network sees.

Directions are in the threat frame, whose +x runs from Bob to the Eve who hears best from there.
A scene and its rotation then look the same, and so does the best move.
"""

import math

import numpy as np

from uav_secure.core.arrays import Bools, Floats, compiled, inlined
from uav_secure.missions.secrecy.link import Listeners
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import ALICE, JAMMER, View, resting_places

VERSION = 1
EVES_SEEN = 3


def _offset(name: str) -> list[str]:
    return [f"{name}.{part}" for part in ("x_direction", "y_direction", "log_range")]


FEATURES = (
    *_offset("self_from_bob"),
    *_offset("other_from_bob"),
    "bob.alice_gain",
    "bob.jammer_gain",
    "loudest_eve.alice_gain",
    "loudest_eve.jammer_gain",
    *(
        name
        for eve in (f"eve{rank}" for rank in range(EVES_SEEN))
        for name in (
            f"{eve}.present",
            *_offset(f"{eve}_from_bob"),
            *_offset(f"{eve}_from_self"),
            f"{eve}.x_velocity",
            f"{eve}.y_velocity",
            f"{eve}.alice_gain",
            f"{eve}.jammer_gain",
        )
    ),
)
_WIDTH, _FIRST_EVE, _PER_EVE = len(FEATURES), 10, 11
_RANGES = [index for index, name in enumerate(FEATURES) if name.endswith("log_range")]
# Within about this range a direction shrinks to zero, so that it never jumps.
_SOFT_M = 6.0


@inlined
def _put_offset(
    out: Floats, uav: int, at: int, b: int, x: float, y: float, cos: float, sin: float
) -> None:
    range_m = math.sqrt(x * x + y * y + _SOFT_M * _SOFT_M)
    scale = 1 / range_m
    out[uav, at, b], out[uav, at + 1, b] = (cos * x + sin * y) * scale, (cos * y - sin * x) * scale
    out[uav, at + 2, b] = range_m * (1 / 30)


@inlined
def _gain(loss_db: float, noise_dbm: float) -> float:
    """The signal-to-noise ratio of a 0 dBm transmitter, scaled to about unity."""
    return max((-noise_dbm - loss_db - 8.0) * 0.1, -4.0)


@compiled
def _features(
    uavs: Floats,
    bob: Floats,
    eves: Floats,
    eve_velocities: Floats,
    eve_gain_db: Floats,
    present: Bools,
    alice_db: Floats,
    jammer_db: Floats,
    noise_dbm: float,
) -> tuple[Floats, Floats]:
    episodes, count = present.shape
    # With rows a power of two apart, an episode's features would all compete for one cache set.
    out = np.zeros((2, _WIDTH, episodes + 16), np.float32)
    frames, remoteness = np.empty((episodes, 2)), np.empty(count)
    for b in range(episodes):
        bx, by, loudest, cos, sin = bob[b, 0], bob[b, 1], -1, 1.0, 0.0
        for e in range(count):
            remoteness[e] = np.inf
            if present[b, e]:
                remoteness[e] = (eves[b, e, 0] - bx) ** 2 + (eves[b, e, 1] - by) ** 2 + 100.0
                if eve_gain_db[b, e] != 0:
                    remoteness[e] *= 10 ** (-eve_gain_db[b, e] / 20)
                if loudest < 0 or alice_db[1 + e, b] < alice_db[1 + loudest, b]:
                    loudest = e
        for rank in range(EVES_SEEN):
            at, e = _FIRST_EVE + rank * _PER_EVE, -1
            for candidate in range(count):
                if remoteness[candidate] < (np.inf if e < 0 else remoteness[e]):
                    e = candidate
            if e < 0:  # Looks like an Eve who is too far off to matter.
                for uav in range(2):
                    out[uav, at + 3, b] = out[uav, at + 6, b] = 10.0
                    out[uav, at + 9, b] = out[uav, at + 10, b] = -3.0
                continue
            remoteness[e] = np.inf
            x, y = eves[b, e, 0], eves[b, e, 1]
            if rank == 0 and (x != bx or y != by):
                range_m = math.sqrt((x - bx) ** 2 + (y - by) ** 2)
                cos, sin = (x - bx) / range_m, (y - by) / range_m
            vx, vy = eve_velocities[b, e, 0], eve_velocities[b, e, 1]
            for uav in range(2):
                out[uav, at, b] = 1.0
                _put_offset(out, uav, at + 1, b, x - bx, y - by, cos, sin)
                _put_offset(out, uav, at + 4, b, x - uavs[b, uav, 0], y - uavs[b, uav, 1], cos, sin)
                out[uav, at + 7, b] = min(max(cos * vx + sin * vy, -2.0), 2.0)
                out[uav, at + 8, b] = min(max(cos * vy - sin * vx, -2.0), 2.0)
                out[uav, at + 9, b] = _gain(alice_db[1 + e, b], noise_dbm)
                out[uav, at + 10, b] = _gain(jammer_db[1 + e, b], noise_dbm)
        frames[b, 0], frames[b, 1] = cos, sin
        for uav in range(2):
            _put_offset(out, uav, 0, b, uavs[b, uav, 0] - bx, uavs[b, uav, 1] - by, cos, sin)
            _put_offset(
                out, uav, 3, b, uavs[b, 1 - uav, 0] - bx, uavs[b, 1 - uav, 1] - by, cos, sin
            )
            out[uav, 6, b] = _gain(alice_db[0, b], noise_dbm)
            out[uav, 7, b] = _gain(jammer_db[0, b], noise_dbm)
            out[uav, 8, b] = _gain(alice_db[1 + loudest, b], noise_dbm) if loudest >= 0 else -3.0
            out[uav, 9, b] = _gain(jammer_db[1 + loudest, b], noise_dbm) if loudest >= 0 else -3.0
    return out[:, :, :episodes], frames


def observe(scenario: SecrecyScenario, view: View) -> tuple[Floats, Floats]:
    """(2, episodes, features), and the threat frame's +x as (episodes, 2)."""
    rest, eves = resting_places(scenario, view), view.eves
    links = Listeners(scenario, view.channel, view.bob, eves).links(rest[:, ALICE], rest[:, JAMMER])
    features, frames = _features(
        rest,
        view.bob,
        eves.positions,
        eves.velocities,
        eves.gain_db,
        eves.present,
        links.alice_db,
        links.jammer_db,
        links.noise_dbm,
    )
    for index in _RANGES:  # NumPy's logarithm is vectorised, a compiled loop's is not.
        np.log(features[:, index], out=features[:, index])
    return features.transpose(0, 2, 1), frames
