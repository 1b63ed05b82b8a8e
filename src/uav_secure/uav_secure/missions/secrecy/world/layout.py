"""Where everyone starts in each episode, and how the Eves walk."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from uav_secure.core.arrays import Bools, Floats, compiled
from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput
from uav_secure.missions.secrecy.eves import Eves
from uav_secure.missions.secrecy.keys import Eve, RandomLayout
from uav_secure.missions.secrecy.places import offsets_m, outdoors
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.scenario.base import OBSTACLE_CLEARANCE_M
from uav_secure.sites.geometry import nearest_street_segments
from uav_secure.sites.ground import LEVEL, Surface, ground_of, heights_at, on_ground
from uav_secure.sites.solids import STANDING, nearest_open, solids_of

# Jammers after the first start on a grid round it, this far apart if the area has the room.
TEAM_SPACING_M = 20.0


@dataclass(frozen=True)
class Layout:
    """Where all who are known are in a batch of episodes, in `map`. Episodes lead every array.

    An Eve who is known only within a disc is at its centre here, and hidden Eves are not here at all.
    """

    bobs: Floats
    """(episodes, Bobs, 3)."""
    starts: Floats
    """(episodes, UAVs, 3): Alice, then the jammers."""
    paths: Floats
    """(episodes, eves, points, 3); a short path repeats its last point. Heights are above `ground`."""
    milestones_m: Floats
    """The length of each path up to each of its points."""
    head_start_m: Floats
    speeds_mps: Floats
    gain_db: Floats
    present: Bools
    within_m: Floats
    ground: Surface = LEVEL

    @property
    def bob(self) -> Floats:
        """(episodes, 3): the first Bob."""
        return np.ascontiguousarray(self.bobs[:, 0])

    def eves_at(self, time_s: float) -> Eves:
        walks = self.paths, self.milestones_m, self.head_start_m, self.speeds_mps
        positions, velocities = _walk(*walks, time_s)
        if self.ground is not LEVEL:
            positions[..., 2] += heights_at(self.ground, positions)
        return Eves(positions, velocities, self.gain_db, self.present, self.within_m)


@compiled
def _walk(
    paths: Floats, milestones_m: Floats, head_start_m: Floats, speeds_mps: Floats, time_s: float
) -> tuple[Floats, Floats]:
    episodes, eves = speeds_mps.shape
    positions, velocities = np.empty((episodes, eves, 3)), np.zeros((episodes, eves, 3))
    for b in range(episodes):
        for e in range(eves):
            length, speed = milestones_m[b, e, -1], speeds_mps[b, e]
            if length == 0:
                for axis in range(3):
                    positions[b, e, axis] = paths[b, e, 0, axis]
                continue
            along = (head_start_m[b, e] + speed * time_s) % (2 * length)
            if along > length:
                along, speed = 2 * length - along, -speed
            end = 1
            while milestones_m[b, e, end] < along or milestones_m[b, e, end] == 0:
                end += 1
            leg_m = milestones_m[b, e, end] - milestones_m[b, e, end - 1]
            for axis in range(3):
                direction = (paths[b, e, end, axis] - paths[b, e, end - 1, axis]) / leg_m
                short_m = milestones_m[b, e, end] - along
                positions[b, e, axis] = paths[b, e, end, axis] - direction * short_m
                velocities[b, e, axis] = direction * speed
    return positions, velocities


def draw_layout(scenario: SecrecyScenario, draws: Draws) -> Layout:
    """The scenario's own in every episode, or one drawn for each under `random_layout`."""
    site, spread = scenario.place, scenario.random_layout
    level = _random(scenario, spread, draws) if spread else _listed(scenario, draws)
    bobs, starts = on_ground(site, level.bobs), on_ground(site, level.starts)
    return replace(level, bobs=bobs, starts=starts, ground=ground_of(site))


def _corners(scenario: SecrecyScenario, eve: Eve) -> Floats:
    if not eve.streets:
        return np.array(eve.points)
    from uav_secure.sites.streets import streets_of

    return streets_of(scenario.place, scenario.extent_m).through(eve.points)


def _milestones(paths: Floats) -> Floats:
    steps = np.diff(paths, axis=-2, prepend=paths[..., :1, :])
    return np.cumsum(np.linalg.norm(steps, axis=-1), axis=-1)


def _eve_traits(scenario: SecrecyScenario) -> Floats:
    """Height, speed, gain and disc of each listed Eve."""
    return np.array(
        [
            (eve.height_m, eve.speed_mps, eve.antenna_gain_db - eve.wall_loss_db, eve.within_m)
            for eve in scenario.eves
        ]
    ).reshape(-1, 4)


def _listed(scenario: SecrecyScenario, draws: Draws) -> Layout:
    def each(values: Floats | Sequence[object]) -> Floats:
        # A view, so long paths take no more memory in a large batch.
        one = np.asarray(values)
        return np.broadcast_to(one, (len(draws), *one.shape))

    walks = [_corners(scenario, eve) for eve in scenario.eves]
    longest = max(map(len, walks), default=1)
    paths = np.array(
        [
            [(*walk[min(index, len(walk) - 1)], eve.height_m) for index in range(longest)]
            for eve, walk in zip(scenario.eves, walks, strict=True)
        ]
    ).reshape(-1, longest, 3)
    _, speeds, gains, within_m = _eve_traits(scenario).T
    return Layout(
        bobs=each([(*bob, 0.0) for bob in scenario.bobs]).copy(),
        starts=each(_team_starts(scenario)),
        paths=each(paths),
        milestones_m=each(_milestones(paths)),
        head_start_m=each(np.zeros(len(paths))),
        speeds_mps=each(speeds),
        gain_db=each(gains).copy(),
        present=each(np.ones(len(paths), bool)).copy(),
        within_m=each(within_m).copy(),
    )


def _team_starts(scenario: SecrecyScenario) -> Floats:
    """(UAVs, 3). Each jammer after the first takes the nearest point of a grid that has room."""
    starts = np.array([(*uav.start, uav.height_m) for uav in scenario.uavs])
    if len(starts) <= 2:
        return starts
    extent_m, apart_m = np.array(scenario.extent_m), 1.2 * scenario.separation_m
    spacing_m = max(min(TEAM_SPACING_M, extent_m.min() / 5), 2 * scenario.separation_m)
    steps = sorted(itertools.product(range(-9, 10), repeat=2), key=lambda step: math.hypot(*step))
    spots = starts[1] + spacing_m * np.pad(steps, ((0, 0), (0, 1)))
    spots = spots[((spots[:, :2] > 1) & (spots[:, :2] < extent_m - 1)).all(axis=1)]
    if scenario.among_obstacles:
        solids = solids_of(scenario.place, True)
        spots = nearest_open(solids, spots, OBSTACLE_CLEARANCE_M, scenario.extent_m, STANDING)
    placed = 2
    for spot in spots:
        if np.linalg.norm((starts[:placed] - spot)[:, :2], axis=1).min() >= apart_m:
            starts[placed], placed = spot, placed + 1
            if placed == len(starts):
                return starts
    raise BadInput("jammer.count: there is no room for so many round jammer.start; move it")


def scattered(centres: Floats, range_m: Floats, turns: Floats, extent_m: Floats) -> Floats:
    """Points at a range and bearing from (episodes, 2) centres, mirrored back into the area."""
    return _mirrored(centres[:, None] + offsets_m(range_m, turns), extent_m)


def _mirrored(points: Floats, extent_m: Floats) -> Floats:
    return np.clip(extent_m - np.abs(points % (2 * extent_m) - extent_m), 1, extent_m - 1)


def _random(scenario: SecrecyScenario, spread: RandomLayout, draws: Draws) -> Layout:
    def between(bounds: tuple[float, float], share: Floats) -> Floats:
        return bounds[0] + (bounds[1] - bounds[0]) * share

    def raised(points: Floats, heights: Floats | float) -> Floats:
        return np.concatenate([points, np.broadcast_to(heights, points.shape[:-1])[..., None]], -1)

    extent, (fewest, most) = np.array(scenario.extent_m), spread.eves if scenario.eves else (0, 0)
    bob = extent * between((0.1, 0.9), draws.uniform("bob", 2))
    if scenario.place.imported:
        bob = outdoors(scenario, bob)
    # The other Bobs keep their places relative to the first.
    others = _mirrored(bob[:, None] + np.subtract(scenario.bobs, scenario.bobs[0])[1:], extent)
    if scenario.place.imported:
        others = outdoors(scenario, others.reshape(-1, 2)).reshape(others.shape)
    more = draws.uniform("more starts", 2, max(len(scenario.uavs) - 2, 0))
    shares = np.concatenate([draws.uniform("starts", 2, 2), more], axis=2)
    reach, turn = shares[..., : len(scenario.uavs)].transpose(1, 0, 2)
    starts = scattered(bob, between(spread.start_range_m, reach), turn, extent)
    starts = raised(starts, np.array([uav.height_m for uav in scenario.uavs]))
    keep_apart(starts, scenario)

    reach, turn, kind, walks, backwards = draws.uniform("eves", most, 5).transpose(2, 0, 1)
    spots = scattered(bob, between(spread.eve_range_m, reach), turn, extent)
    like = (kind * len(scenario.eves)).astype(int)
    traits = _eve_traits(scenario)[like]
    if scenario.place.imported:
        unwalled = np.array([eve.wall_loss_db == 0 for eve in scenario.eves], bool)[like]
        spots[unwalled] = outdoors(scenario, spots[unwalled])
    ends, head_start_m = np.stack([spots, spots], axis=2), np.zeros(reach.shape)
    walking = walks < spread.walking_share
    if scenario.place.streets and scenario.place.imported:
        from uav_secure.sites.streets import STROLL_CORNERS, streets_of

        # A map's streets come in short pieces, so she goes on from one to the next.
        ends = np.repeat(spots[:, :, None], STROLL_CORNERS, axis=2)
        ends[walking] = streets_of(scenario.place, scenario.extent_m).strolls(spots[walking])
    elif scenario.place.streets and walking.any():
        streets = np.clip(nearest_street_segments(scenario.place, spots[walking]), 0, extent)
        streets = np.where(backwards[walking, None, None] < 0.5, streets[:, ::-1], streets)
        leg = streets[:, 1] - streets[:, 0]
        length_m = np.maximum(np.linalg.norm(leg, axis=-1), 1e-9)
        along_m = ((spots[walking] - streets[:, 0]) * leg).sum(-1) / length_m
        ends[walking], head_start_m[walking] = streets, np.clip(along_m, 0, length_m)
    paths = raised(ends, traits[..., :1])
    count = between((fewest, most + 1), draws.uniform("eve count", 1)).astype(int)
    return Layout(
        bobs=raised(np.concatenate([bob[:, None], others], axis=1), 0.0),
        starts=starts,
        paths=paths,
        milestones_m=_milestones(paths),
        head_start_m=head_start_m,
        speeds_mps=traits[..., 1].copy(),
        gain_db=traits[..., 2].copy(),
        present=np.arange(most) < count,
        within_m=traits[..., 3].copy(),
    )


def keep_apart(starts: Floats, scenario: SecrecyScenario) -> None:
    """Moves (episodes, UAVs, 3) starts out of obstacles, and each jammer off those before it.

    Their heights are above the ground.
    """
    apart_m, width_m = scenario.separation_m + 1, scenario.extent_m[0]
    solids = solids_of(scenario.place, True) if scenario.among_obstacles else None
    for uav in range(starts.shape[1]):
        mine, before = starts[:, uav], starts[:, :uav]
        for attempt in range(1, 12):
            if solids is not None:
                room = OBSTACLE_CLEARANCE_M, scenario.extent_m
                mine[:] = nearest_open(solids, mine.copy(), *room, STANDING)
            ranges_m = np.linalg.norm(before - mine[:, None], axis=-1)
            if not (near := (ranges_m < apart_m - 1e-9).any(axis=1)).any():
                break
            inwards = np.where(starts[near, 0, 0] < width_m / 2, 1, -1)
            shift_m = min(attempt**2 * apart_m, width_m / 2 - 1)
            mine[near, 0] = starts[near, 0, 0] + inwards * shift_m
        else:  # No other spot is free, so it waits above Alice.
            mine[near] = starts[near, 0] + (0, 0, uav * apart_m)
