"""The safety filter and the routes among buildings. Clearance is measured with shapely."""

import math

import numpy as np
import pytest
import shapely
from towns import box, random_site, saved, site_of

from uav_secure.flight.audit import Surroundings, audit
from uav_secure.flight.onboard import Guard
from uav_secure.flight.orders import Order
from uav_secure.flight.phases import Phase, Stage
from uav_secure.flight.reasons import Contact
from uav_secure.flight.safety import NO_ZONES
from uav_secure.flight.situation import STILL, Situation
from uav_secure.flight.vehicle import Envelope, Vehicle
from uav_secure.missions import load_scenario
from uav_secure.scenario.margins import CLEARANCE_M
from uav_secure.simulation.calm import CalmFleet
from uav_secure.sites.geometry import outlines
from uav_secure.sites.site import CROWN
from uav_secure.sites.solids import nearest_open, solids_of
from uav_secure.vehicles.kinematic import KinematicWorld


def scenario_on(site, **settings):
    keys = {
        "site": saved(site, "site"),
        "bob": [5, 5],
        "eves": [{"at": [9, 9]}],
        "random_layout": {},
    }
    keys |= {f"{uav}.start": [5, y] for uav, y in (("alice", 5), ("jammer", 15))}
    return load_scenario("dual_uav", keys | {"alice.height_range_m": [5, 70]} | settings)


def clearance_m(site, points):
    """The least, over points and obstacles, of the greater of the gaps beside and above."""
    points, (shapes, heights) = points.reshape(-1, 3), outlines(site)
    spots = shapely.points(points[:, :2])
    spot, shape = shapes.query(spots, "dwithin", 5)
    beside = shapely.distance(spots[spot], shapes.geometries[shape])
    # The outlines of crowns are octagons, so those are measured from their trunks.
    trees, tree = np.array(site.trees).reshape(-1, 3), shape - len(site.buildings)
    crown = (tree >= 0) & (tree < len(trees))
    x, y, height_m = trees[tree[crown]].T
    beside[crown] = (
        np.hypot(points[spot[crown], 0] - x, points[spot[crown], 1] - y) - CROWN * height_m
    )
    return np.maximum(beside, points[spot, 2] - heights[shape]).min(initial=5)


def free_starts(scenario, rng, count):
    wishes = rng.uniform((2, 2, 6), (198, 198, 60), (count, 3))
    return nearest_open(solids_of(scenario.place, True), wishes, 3.0, (200.0, 200.0))


def fleet_of(scenario, starts, speed_mps):
    return CalmFleet(scenario, starts, [Envelope(5, 70, speed_mps)] * starts.shape[1], None)


def flown(scenario, start, goal, until=Phase.READY, order=None):
    """The track of a guard that finds itself in the air at `start`, and is to go to `goal`."""
    vehicles = [Vehicle("alice", start[:2], tuple(goal), Envelope(5, 70, 15), "")]
    guard, world = Guard(scenario, vehicles, 0, lambda *_: None), KinematicWorld(scenario, vehicles)
    state, track = world.start(), []
    state[0, :3] = start
    while guard.phase != until:
        assert len(track) < 1500, f"still {guard.phase} at {state[0, :3]}"
        time_s, traffic = len(track) / 10, (state[:, :3].copy(), state[:, 7:10].copy())
        now = Situation(time_s, *traffic, NO_ZONES, Stage.DEPLOYING, STILL, time_s)
        now.contact = Contact.RESTING if state[0, 2] < 0.1 else Contact.NONE
        if order and guard.phase == Phase.READY:
            guard.obey(order)
        state = world.step(np.array([guard.step(now)]))
        track.append(state[0, :3].copy())
    return np.array(track)


@pytest.mark.parametrize(
    ("seed", "speed_mps", "slot_s", "lag_s"),
    [(0, 2, 1, 0.45), (1, 15, 0.1, 0.45), (2, 15, 1, 2), (3, 8, 5, 0.45), (4, 15, 0.3, 1)],
)
def test_no_request_brings_a_vehicle_near_an_obstacle_or_another(seed, speed_mps, slot_s, lag_s):
    site, rng = random_site(seed), np.random.default_rng(seed)
    scenario = scenario_on(site, slot_s=slot_s, **{"airframe.lag_s": lag_s})
    starts = free_starts(scenario, rng, 120).reshape(-1, 3, 3)
    gaps = np.linalg.norm(starts - np.roll(starts, 1, axis=1), axis=-1)
    starts = starts[gaps.min(axis=1) > 4]
    fleet = fleet_of(scenario, starts, speed_mps)
    middles = np.array([(*np.mean(b.footprint, axis=0), 0) for b in site.buildings])
    track = []
    for slot in range(300):
        if slot % 30 == 0:
            targets = middles[rng.integers(len(middles), size=(len(starts), 1))]
        requests = 5 * (targets - fleet.positions) + rng.normal(0, 30, starts.shape)
        requests[rng.random(starts.shape) < 0.01] = rng.choice([np.nan, np.inf, 1e30])
        fleet.advance(requests)
        track.append(fleet.positions)
    assert CLEARANCE_M + 0.4 <= clearance_m(site, np.array(track)) < 2.7
    assert fleet.fence_breaches.sum() == 0 and fleet.min_separation_m.min() >= 3


def test_a_vehicle_slides_along_a_wall_and_is_free_above_it():
    scenario = scenario_on(site_of((100, 0, 120, 200, 20)))
    fleet = fleet_of(scenario, np.array([[[90, 50, 10]], [[90, 50, 23.0]]]), 3)
    for _ in range(30):
        fleet.advance(np.tile([2.0, 2, 0], (2, 1, 1)))
    assert fleet.positions[:, 0] == pytest.approx(
        np.array([[97.5, 109.1, 10], [149.1, 109.1, 23]]), abs=0.1
    )


def test_a_vehicle_caught_inside_a_fence_leaves_by_the_shortest_way():
    scenario = scenario_on(site_of(fences={"keep_out": [box(50, 50, 150, 150)]}))
    fleet = fleet_of(scenario, np.array([[[56.0, 100, 20]]]), 3)
    for _ in range(15):
        fleet.advance(np.array([[[3.0, 0, 0]]]))
    assert fleet.positions[0, 0, 0] == pytest.approx(47.5, abs=0.2)


@pytest.mark.parametrize(
    ("after", "breaches"),
    [
        ((99.7, 50, 10), 1),
        ((105, 50, 10), 1),
        ((99, 50, 10), 0),
        ((105, 50, 60), 0),
        ((90, 151, 60), 1),
    ],
)
def test_the_audit_counts_contact(after, breaches):
    scenario = scenario_on(
        site_of((100, 0, 101, 100, 20), fences={"keep_out": [box(80, 150, 99, 160)]})
    )
    step = np.array([[90.0, 50, 10]]), np.array([after], float)
    contacts = np.zeros(1, int)
    assert audit(Surroundings.of(scenario), *step, 0 * step[0], NO_ZONES, contacts)[1] == breaches
    assert (contacts[0] == Contact.OBSTACLE) == (after[2] == 10 and breaches == 1)


@pytest.mark.parametrize("seed", range(3))
def test_a_guard_reaches_any_free_goal_and_keeps_clear(seed):
    site = random_site(seed)
    scenario = scenario_on(site, ceiling_m=71)
    for start, goal in (
        free_starts(scenario, np.random.default_rng(seed), 16).reshape(-1, 2, 3).tolist()
    ):
        track = flown(scenario, start, goal)
        assert math.dist(track[-1], goal) <= 0.3 and clearance_m(site, track) >= CLEARANCE_M


def test_a_route_goes_over_a_block_and_round_a_tower_above_the_ceiling():
    start, goal = (60.0, 100.0, 10.0), (140.0, 100.0, 10.0)
    over = flown(scenario_on(site_of((90, 0, 110, 200, 14))), start, goal)
    assert 16.5 <= over[:, 2].max() < 18 and np.ptp(over[:, 1]) < 0.1
    round_ = flown(scenario_on(site_of((90, 85, 110, 115, 150))), start, goal)
    assert round_[:, 2].max() < 10.1 and np.ptp(round_[:, 1]) > 17 and len(round_) < 300


@pytest.mark.parametrize("north_m", [15, 150])
def test_a_gap_too_narrow_for_the_filter_is_not_taken(north_m):
    site = site_of((90, 60, 110, 97.75, 20), (90, 102.25, 110, 140, north_m))
    start, goal = (88.8, 100.0, 10.0), (130.0, 100.0, 10.0)
    track = flown(scenario_on(site), start, goal)
    assert math.dist(track[-1], goal) <= 0.3 and clearance_m(site, track) >= CLEARANCE_M


def test_a_route_leaves_a_fenced_dead_end():
    walls = [box(100, 50, 110, 150), box(40, 50, 110, 60), box(40, 140, 110, 150)]
    site, start, goal = (
        site_of(fences={"keep_out": walls}),
        (90.0, 100.0, 20.0),
        (150.0, 100.0, 20.0),
    )
    track = flown(scenario_on(site), start, goal)
    assert math.dist(track[-1], goal) <= 0.3 and clearance_m(site, track) >= CLEARANCE_M


def test_a_forced_landing_is_on_open_ground_or_at_a_rally_point():
    block, here = (80, 80, 120, 120, 20), (85.0, 100.0, 30.0)
    spot = flown(scenario_on(site_of(block)), here, here, Phase.LANDED, Order.LAND)[-1]
    assert spot[0] <= 77.5 and math.dist(spot[:2], here[:2]) < 9.1 and spot[2] < 0.1
    rallied = scenario_on(site_of(block, rally_points=[(20, 20), (60, 110)]))
    spot = flown(rallied, here, here, Phase.LANDED, Order.LAND)[-1]
    assert spot[:2] == pytest.approx((60, 110), abs=0.1)
