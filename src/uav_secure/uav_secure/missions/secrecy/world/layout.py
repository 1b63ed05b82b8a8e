"""Where everyone starts in each episode, and how the Eves walk."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from uav_secure.arrays import Bools, Floats, compiled
from uav_secure.draws import Draws
from uav_secure.missions.secrecy.eves import Eves
from uav_secure.missions.secrecy.scenario import Eve, RandomLayout, SecrecyScenario
from uav_secure.scenario.base import OBSTACLE_CLEARANCE_M
from uav_secure.sites.geometry import nearest_street_segments
from uav_secure.sites.solids import nearest_open, solids_of

# On an imported site, people who are drawn stand this far from walls.
ELBOW_ROOM_M = 1.5


@dataclass(frozen=True)
class Layout:
    """Where everyone is in a batch of episodes, in `map`. Episodes lead every array."""

    bob: Floats
    starts: Floats
    """(episodes, 2, 3): Alice, then Jammer."""
    paths: Floats
    """(episodes, eves, points, 3); a short path repeats its last point."""
    milestones_m: Floats
    """The length of each path up to each of its points."""
    head_start_m: Floats
    speeds_mps: Floats
    gain_db: Floats
    present: Bools

    def eves_at(self, time_s: float) -> Eves:
        walk = _walk(self.paths, self.milestones_m, self.head_start_m, self.speeds_mps, time_s)
        return Eves(*walk, self.gain_db, self.present)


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
    if scenario.random_layout is None:
        return _listed(scenario, draws)
    return _random(scenario, scenario.random_layout, draws)


def _corners(scenario: SecrecyScenario, eve: Eve) -> Floats:
    if not eve.streets:
        return np.array(eve.points)
    from uav_secure.sites.streets import streets_of

    return streets_of(scenario.place, scenario.extent_m).through(eve.points)


def outdoors(scenario: SecrecyScenario, spots: Floats) -> Floats:
    """For (n, 2) spots, the nearest ones that are clear of the site's buildings."""
    points = np.column_stack([spots, np.zeros(len(spots))])
    return nearest_open(solids_of(scenario.place), points, ELBOW_ROOM_M, scenario.extent_m)[:, :2]


def _milestones(paths: Floats) -> Floats:
    steps = np.diff(paths, axis=-2, prepend=paths[..., :1, :])
    return np.cumsum(np.linalg.norm(steps, axis=-1), axis=-1)


def _eve_traits(scenario: SecrecyScenario) -> Floats:
    """Height, speed and gain of each listed Eve."""
    return np.array(
        [
            (eve.height_m, eve.speed_mps, eve.antenna_gain_db - eve.wall_loss_db)
            for eve in scenario.eves
        ]
    )


def _listed(scenario: SecrecyScenario, draws: Draws) -> Layout:
    def each(values: Floats | Sequence[object]) -> Floats:
        # A view, so long paths take no more memory in a large batch.
        one = np.asarray(values)
        return np.broadcast_to(one, (len(draws), *one.shape))

    walks = [_corners(scenario, eve) for eve in scenario.eves]
    longest = max(map(len, walks))
    paths = np.array(
        [
            [(*walk[min(index, len(walk) - 1)], eve.height_m) for index in range(longest)]
            for eve, walk in zip(scenario.eves, walks, strict=True)
        ]
    )
    _, speeds, gains = _eve_traits(scenario).T
    return Layout(
        bob=each((*scenario.bob, 0.0)).copy(),
        starts=each([(*uav.start, uav.height_m) for uav in scenario.uavs]),
        paths=each(paths),
        milestones_m=each(_milestones(paths)),
        head_start_m=each(np.zeros(len(paths))),
        speeds_mps=each(speeds),
        gain_db=each(gains).copy(),
        present=each(np.ones(len(paths), bool)).copy(),
    )


def scattered(centres: Floats, range_m: Floats, turns: Floats, extent_m: Floats) -> Floats:
    """Points at a range and bearing from (episodes, 2) centres, mirrored back into the area."""
    angles = 2 * np.pi * turns
    points = centres[:, None] + range_m[..., None] * np.stack([np.cos(angles), np.sin(angles)], -1)
    return np.clip(extent_m - np.abs(points % (2 * extent_m) - extent_m), 1, extent_m - 1)


def _random(scenario: SecrecyScenario, spread: RandomLayout, draws: Draws) -> Layout:
    def between(bounds: tuple[float, float], share: Floats) -> Floats:
        return bounds[0] + (bounds[1] - bounds[0]) * share

    def raised(points: Floats, heights: Floats | float) -> Floats:
        return np.concatenate([points, np.broadcast_to(heights, points.shape[:-1])[..., None]], -1)

    extent, (fewest, most) = np.array(scenario.extent_m), spread.eves
    bob = extent * between((0.1, 0.9), draws.uniform("bob", 2))
    if scenario.place.imported:
        bob = outdoors(scenario, bob)
    reach, turn = draws.uniform("starts", 2, 2).transpose(1, 0, 2)
    starts = scattered(bob, between(spread.start_range_m, reach), turn, extent)
    starts = raised(starts, np.array([uav.height_m for uav in scenario.uavs]))
    keep_apart(starts, scenario)

    reach, turn, kind, walks, backwards = draws.uniform("eves", most, 5).transpose(2, 0, 1)
    spots = scattered(bob, between(spread.eve_range_m, reach), turn, extent)
    like = (kind * len(scenario.eves)).astype(int)
    traits = _eve_traits(scenario)[like]
    if scenario.place.imported:
        unwalled = np.array([eve.wall_loss_db == 0 for eve in scenario.eves])[like]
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
        bob=raised(bob, 0.0),
        starts=starts,
        paths=paths,
        milestones_m=_milestones(paths),
        head_start_m=head_start_m,
        speeds_mps=traits[..., 1].copy(),
        gain_db=traits[..., 2].copy(),
        present=np.arange(most) < count,
    )


def keep_apart(starts: Floats, scenario: SecrecyScenario) -> None:
    """Moves starts out of obstacles, and the jammer off wherever it was drawn too near Alice."""
    apart_m = scenario.separation_m + 1
    solids = solids_of(scenario.place, True) if scenario.among_obstacles else None
    for attempt in range(1, 2 if solids is None else 12):
        if solids is not None:
            flat = np.ascontiguousarray(starts).reshape(-1, 3)
            cleared = nearest_open(solids, flat, OBSTACLE_CLEARANCE_M, scenario.extent_m)
            starts[:] = cleared.reshape(starts.shape)
        near = np.linalg.norm(starts[:, 0] - starts[:, 1], axis=-1) < apart_m - 1e-9
        if not near.any():
            return
        inwards = np.where(starts[near, 0, 0] < scenario.extent_m[0] / 2, 1, -1)
        shift_m = min(attempt**2 * apart_m, scenario.extent_m[0] / 2 - 1)
        starts[near, 1, 0] = starts[near, 0, 0] + inwards * shift_m
    if solids is not None:  # No second spot is free, so it waits above Alice.
        starts[near, 1] = starts[near, 0] + (0, 0, apart_m)
