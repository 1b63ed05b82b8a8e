"""The safety filter between many vehicles of the batched simulator."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from uav_secure.flight.vehicle import Envelope
from uav_secure.missions import load_scenario
from uav_secure.simulation.calm import CalmFleet


def fleet_of(starts, slot_s=5):
    starts = np.array(starts, float)
    scenario = load_scenario("wildfire", {"slot_s": slot_s})
    return CalmFleet(scenario, starts, [Envelope(40, 60, 15)] * starts.shape[1], None)


@pytest.mark.parametrize("slot_s", [1, 5, 10])
@pytest.mark.parametrize("pitch_m", [10, 120])
def test_no_requests_bring_vehicles_together_or_into_a_zone(slot_s, pitch_m):
    rng, episodes = np.random.default_rng(pitch_m), 30
    grid = [(20 + pitch_m * x, 20 + pitch_m * y, 50) for x in range(5) for y in range(4)]
    fleet = fleet_of([grid] * episodes, slot_s)
    zones = np.tile((250.0, 560.0, 80.0), (episodes, 1, 1))
    least_m = np.full(episodes, np.inf)
    for _ in range(60):
        # Each stands, wanders or chases another.
        chased = rng.permuted(np.tile(np.arange(20), (episodes, 1)), axis=1)[..., None]
        chasing = np.take_along_axis(fleet.positions, chased, axis=1) - fleet.positions
        wishes = 0, rng.normal(0, 15, chasing.shape), chasing
        fleet.advance(np.choose(rng.integers(3, size=chased.shape), wishes), zones)
        least_m = np.minimum(least_m, [pdist(episode).min() for episode in fleet.positions])
        assert np.linalg.norm(fleet.positions[..., :2] - (250, 560), axis=-1).min() >= 80
    assert (least_m >= fleet.min_separation_m - 1e-9).all()
    assert fleet.min_separation_m.min() >= 5
    assert fleet.fence_breaches.sum() == 0


def test_a_vehicle_flies_alike_whether_or_not_one_far_off_is_hindered():
    requests = np.array([[(10, 0, 0), (0, 0, 0)], [(10, 0, 0), (-15, 0, 0)]])
    fleet = fleet_of([[(1000, 1000, 50), (20, 20, 50)]] * 2)
    for _ in range(3):
        fleet.advance(requests)
    assert fleet.positions[1, 0] == pytest.approx(fleet.positions[0, 0], abs=1e-9)
    assert 0 < fleet.positions[1, 1, 0] < 1


def test_the_least_separation_counts_a_hindered_vehicle_and_one_far_off():
    fleet = fleet_of([[(1500, 20, 50), (1, 20, 50)]])
    for _ in range(4):
        fleet.advance(np.array([[(-10, 0, 0), (-15, 0, 0)]]))
    assert fleet.min_separation_m[0] == pytest.approx(pdist(fleet.positions[0])[0])
