"""Radio over terrain: diffraction, foliage, and the control station's links."""

import math

import numpy as np
import pytest
from hills import hilly, ridge, saved

from uav_secure.core.draws import Draws
from uav_secure.core.errors import BadInput
from uav_secure.faults.conditions import conditions_of
from uav_secure.faults.schedule import Schedule
from uav_secure.flight.reasons import Reason
from uav_secure.missions import load_scenario
from uav_secure.missions.secrecy.link import believed_channel_of, channel_of
from uav_secure.radio.terrain import excess_db, ground_at, radio_terrain
from uav_secure.sites.ground import ground_of, heights_at, on_ground
from uav_secure.sites.site import load_site

# Length, the ends' heights, frequency, the loss that Py1812 gives, and the ground in even steps.
# fmt: off
PROFILES = [
    (404, 2, 45, 2e9, 0.0,
     "100.5 91.3 82.9 74.1 69.5 64.7 57.1 48.1 39.2 30.2 21.1 10.1 0.1 0.0"),
    (445, 2, 45, 0.9e9, 0.235,
     "40.6 39.1 36.4 38.5 40.3 36.7 36.1 32.7 28.9 29.4 30.0 26.0 21.7 9.7 0.0"),
    (465, 30, 45, 5e9, 29.487,
     "41.8 51.6 53.7 54.6 56.3 55.8 60.9 63.4 58.0 48.8 41.4 30.6 21.4 14.6 9.0 0.0"),
    (530, 2, 45, 5e9, 12.272,
     "0.0 9.6 19.4 27.6 35.8 44.1 53.2 61.6 67.7 72.3 79.4 85.2 88.5 90.9 97.1 101.4 103.9 105.0"),
    (623, 10, 45, 5e9, 5.203,
     "9.5 0.0 7.8 15.0 21.3 20.8 16.5 23.5 30.7 34.1 26.5 38.4 50.8 56.9 54.4 63.4 71.0 71.6 "
     "55.9 41.7 39.9"),
    (1894, 90, 45, 0.9e9, 21.755,
     "0.0 5.4 14.5 26.4 46.5 51.8 55.9 59.1 73.1 86.6 88.8 92.0 96.4 97.9 114.8 121.9 124.6 "
     "128.6 135.5 150.4 170.0 176.0 179.8 183.6 191.8 198.4 207.4 211.9 215.7 221.6 237.6 240.5 "
     "241.8 242.6 243.0 255.5 268.2 266.0 264.2 263.6 263.0 280.2 285.8 290.0 295.0 303.8 309.6 "
     "316.6 317.6 318.7 325.5 339.5 349.8 357.0 362.4 366.0 369.6 374.0 374.1 373.2 372.1 368.1 "
     "362.6 356.7"),
    (1347, 30, 45, 0.9e9, 52.501,
     "304.6 315.2 323.2 330.0 343.7 357.8 368.4 378.9 389.4 399.7 404.9 415.3 424.8 431.3 436.3 "
     "435.7 429.4 418.9 409.5 396.4 370.5 347.1 324.4 304.3 284.8 274.1 261.7 245.3 227.7 208.0 "
     "187.9 171.9 158.3 151.3 144.7 130.1 114.5 96.7 77.7 61.2 52.9 44.0 27.7 12.8 0.0"),
]
# fmt: on
RIDGE = hilly(ridge(1200, 200, 250))


@pytest.mark.parametrize(("length_m", "first_m", "last_m", "hz", "loss_db", "ground"), PROFILES)
def test_diffraction_is_that_of_the_itu(length_m, first_m, last_m, hz, loss_db, ground):
    ground_m = np.array(ground.split(), float)
    along_m = np.linspace(0, length_m, len(ground_m))
    site = hilly(lambda x, y: np.interp(x, along_m, ground_m), length_m - 1e-3, along_m[1])
    ends = on_ground(site, np.array([[0, 50, first_m], [length_m, 50, last_m]]))
    both_ways = excess_db(radio_terrain(site, hz), ends, ends[::-1])
    assert both_ways == pytest.approx([loss_db] * 2, abs=0.01)


def test_the_radio_stands_on_the_one_ground():
    site = load_site("hills")
    planes, points = radio_terrain(site, 2e9).planes, np.linspace((0, 310), (4020, 2900), 200)
    ground_m = [ground_at(planes, *point) for point in points / site.terrain.cell_m]
    assert ground_m == pytest.approx(heights_at(ground_of(site), points), abs=0.01)


def test_foliage_counts_the_crowns_on_the_ray():
    site = hilly(lambda x, y: 0, canopy=lambda x, y: 20.0)
    bob, uavs = np.array([600, 600, 0.0]), np.array([[600, 600, 90.0], [750, 600, 151.5]])
    # The crowns are 16 m deep and cover 60%. The second ray rises at 45 degrees.
    expected_db = 2**0.284 * 0.45 * 16 * 0.6 * np.array([1, math.sqrt(2)])
    assert excess_db(radio_terrain(site, 2e9), uavs, bob) == pytest.approx(expected_db, abs=0.01)
    assert not excess_db(radio_terrain(site, 2e9, False), uavs, bob).any()
    assert excess_db(radio_terrain(site, 2e9), uavs[0], uavs[1]) == 0
    assert np.isnan(excess_db(radio_terrain(site, 2e9), np.full(3, np.nan), bob))


@pytest.mark.parametrize("model", ["statistical", "site"])
def test_a_ridge_hides_a_listener_in_secrecy(tmp_path, model):
    site, channels = saved(RIDGE, tmp_path), {}
    for terrain in ("known", "unknown", "ignored"):
        keys = {"site": site, "channel.model": model, "channel.terrain": terrain}
        scenario = load_scenario("dual_uav", keys)
        channels[terrain] = channel_of(scenario), believed_channel_of(scenario)
    alice = on_ground(RIDGE, np.array([[500.0, 500, 60]]))
    listeners = on_ground(RIDGE, np.array([[400.0, 500, 0], [1900, 500, 0]]))
    bare_db = channels["ignored"][0].loss_db(alice, listeners)
    (true_db, believed_db), (hidden_db, blind_db) = (
        [one.loss_db(alice, listeners) - bare_db for one in channels[terrain]]
        for terrain in ("known", "unknown")
    )
    assert true_db[0] == 0
    assert true_db[1] > 50
    assert np.array_equal(true_db, believed_db)
    assert np.array_equal(true_db, hidden_db)
    assert not blind_db.any()


def test_a_ridge_cuts_command_and_backhaul(tmp_path):
    station = {"at": [400, 1200], "command_range_m": 5000}
    keys = {"site": saved(RIDGE, tmp_path), "control_station": station, "bs.start": [400, 1200]}
    scenario = load_scenario("wildfire", keys | {"ues.count": 2})
    before, on_top, behind = on_ground(
        RIDGE, np.array([[x, 1200.0, 90] for x in (800, 1200, 1900)])
    )
    positions = np.array([[before, on_top, behind], [behind, before, (400, 9e3, 90)]])
    now = conditions_of(Schedule(scenario, Draws.of(0, 0, 2)), 0, positions)
    assert now.recalls.tolist() == [
        [0, 0, Reason.SHADOWED],
        [Reason.SHADOWED, 0, Reason.OUT_OF_RANGE],
    ]
    assert now.missed.tolist() == [[False, False, True], [True, False, False]]
    assert now.backhaul.tolist() == [True, False]


@pytest.mark.parametrize(
    "keys",
    [
        {"channel.terrain": "unknown"},
        {"channel.foliage": False},
        {"control_station": {"at": [9, 9], "height_m": 10}},
    ],
)
def test_keys_of_terrain_are_refused_on_a_flat_site(keys):
    with pytest.raises(BadInput, match="would do nothing"):
        load_scenario("wildfire", keys)
