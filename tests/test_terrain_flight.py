"""The guard over hills: floors and ceilings above the ground, pads, and the way home."""

import numpy as np
import pytest
from hills import hilly, ridge, saved

from uav_secure import api
from uav_secure.core.draws import Draws
from uav_secure.faults.schedule import Schedule
from uav_secure.flight.audit import Surroundings, audit
from uav_secure.flight.reasons import Contact, Reason
from uav_secure.flight.safety import NO_ZONES
from uav_secure.flight.stations import place_vehicles
from uav_secure.flight.terrain import HIGHEST, LOWEST, layer_m, relief_of
from uav_secure.flight.vehicle import Envelope
from uav_secure.missions import load_scenario, mission_of
from uav_secure.missions.wildfire.simulator import stations_of
from uav_secure.missions.wildfire.world.arrivals import FireSource
from uav_secure.simulation.fleet import Fleet
from uav_secure.sites.ground import above_ground, canopy_of, ground_of, heights_at, on_ground
from uav_secure.sites.landscapes import landscape
from uav_secure.sites.site import Building

FIELD_DAY = [
    {"wind": {"speed_mps": [0, 6], "gust_mps": 1}},
    {"gps": {"error_m": 1.5, "vertical_m": 2}},
]


def scenario_on(site, folder, **keys):
    keys = {
        "site": saved(site, folder / "site"),
        "area_m": None,
        "policy": "greedy",
        "slots": 60,
        "slot_s": 5,
        "ceiling_m": 120,
        "airframe.battery_wh": 400,
        "bob": [200, 300],
        "eves": [{"at": [300, 400]}],
        "alice.start": [100, 100],
        "jammer.start": [160, 100],
    } | keys
    return load_scenario("dual_uav", keys)


def fleet_at(scenario, spots, envelope, episodes=1):
    """Two vehicles that start at these x, y and heights above the ground."""
    starts = np.tile(on_ground(scenario.place, np.array(spots, float)), (episodes, 1, 1))
    zones = np.empty((episodes, 0, 3))
    stations = place_vehicles(scenario, [envelope] * 2, starts[..., :2], starts, zones)
    schedule = Schedule(scenario, Draws(scenario.seed, np.arange(episodes)))
    return Fleet(schedule, stations, zones), stations


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("margins", ["field", "tight"])
def test_no_request_brings_a_vehicle_to_the_trees_or_the_ceiling(tmp_path, seed, margins):
    site, rng, episodes = landscape(seed, 2400, relief_m=900), np.random.default_rng(seed), 12
    scenario = scenario_on(site, tmp_path, margins=margins, faults=FIELD_DAY, seed=seed)
    spots = [(1170, 1200, 60), (1230, 1200, 60)]
    fleet, _ = fleet_at(scenario, spots, Envelope(5, 120, 15), episodes)
    farthest_m = 0.0
    for slot in range(scenario.slots):
        if slot % 15 == 0:  # Flat out, and diving or climbing as hard as it can.
            requests = rng.normal(size=(episodes, 2, 3)) * (80, 80, 9)
        fleet.advance(requests)
        heights_m = above_ground(site, fleet.positions)[..., 2]
        assert (heights_m > heights_at(canopy_of(site), fleet.positions) + 1).all()
        assert (heights_m < 120).all()
        farthest_m = max(farthest_m, np.ptp(fleet.positions[..., 2]))
    landing = fleet.land()
    assert farthest_m > 200
    assert landing.landed.all()
    assert not landing.left_why.any()
    assert not fleet.fence_breaches.any()


def test_a_vehicle_slows_for_a_slope_that_it_cannot_climb_and_still_crosses_it(tmp_path):
    site = hilly(ridge(800, 250, 150), 1600)
    scenario = scenario_on(site, tmp_path, margins="field")
    fleet, _ = fleet_at(scenario, [(100, 100, 50), (100, 200, 50)], Envelope(30, 120, 15))
    track = []
    for _ in range(scenario.slots):
        fleet.advance(np.array([[(15.0, 0, 0), (0, 0, 0)]]))
        track.append([*above_ground(site, fleet.positions[0, 0]), fleet.velocities[0, 0, 0]])
    x, _, height_m, speed_mps = np.transpose(track)
    assert speed_mps[x < 400].max() > 14.9
    # The steepest part rises 1.4 m in each metre, and it climbs at 3 m/s.
    assert speed_mps[(x > 650) & (x < 750)].max() < 3
    assert x[-1] > 1500
    assert 25 < height_m.min() < height_m.max() < 120


def test_a_fixed_height_is_kept_above_the_ground(tmp_path):
    site = hilly(lambda x, y: 25 * np.sin(x / 120), 1600)
    scenario = scenario_on(site, tmp_path, margins="field")
    fleet, _ = fleet_at(scenario, [(100, 100, 30), (100, 200, 30)], Envelope(30, 30, 5))
    for _ in range(40):
        fleet.advance(np.array([[(5.0, 0, 2), (5.0, 0, -2)]]))
        assert above_ground(site, fleet.positions)[0, :, 2] == pytest.approx(30, abs=0.3)
    assert fleet.positions[0, :, 0].min() > 1000


def test_the_way_home_is_costed_with_the_ridge_in_it(tmp_path):
    site = hilly(ridge(800, 400, 150), 2400)
    keys = {"margins": "field", "airframe.battery_wh": 70, "slots": 400}
    scenario = scenario_on(site, tmp_path, **keys)
    fleet, _ = fleet_at(scenario, [(100, 100, 50), (100, 200, 50)], Envelope(30, 120, 15))
    farthest_m = 0.0
    for _ in range(scenario.slots):
        fleet.advance(np.array([[(15.0 * (fleet.positions[0, 0, 0] < 1200), 0, 0), (0, 0, 0)]]))
        farthest_m = max(farthest_m, fleet.positions[0, 0, 0])
    landing = fleet.land()
    assert farthest_m > 1100
    assert landing.left_why[0, 0] == Reason.BATTERY_LOW
    assert landing.landed.all()
    assert landing.battery_left[0, 0] > scenario.failsafes.battery_reserve


def test_pads_are_moved_to_open_level_ground_or_the_site_is_refused(tmp_path):
    def forest(x, y):
        return 25.0 * (y < 300)

    site = hilly(lambda x, y: 0.5 * np.maximum(400 - x, 0), 900, canopy=forest)
    scenario = scenario_on(site, tmp_path, margins="field")
    fleet, stations = fleet_at(scenario, [(100, 100, 50), (160, 100, 50)], Envelope(40, 100, 10))
    assert (stations.pads > (400, 300)).all()
    assert (stations.pads < (500, 400)).all()
    assert fleet.in_mission.all()
    assert fleet.land().landed.all()

    steep = scenario_on(hilly(lambda x, y: 0.5 * x, 900), tmp_path / "steep")
    with pytest.raises(api.BadInput, match="no open ground within 10° of level"):
        fleet_at(steep, [(100, 100, 50), (160, 100, 50)], Envelope(40, 100, 10))


@pytest.mark.parametrize(
    ("start", "end", "contact", "breaches"),
    [
        ((700, 100, 90), (900, 100, 90), Contact.GROUND, 0),
        ((100, 900, 30), (100, 905, 19), Contact.OBSTACLE, 1),
        ((100, 100, 1), (100, 100, 0.08), Contact.RESTING, 0),
        ((800, 100, 210), (810, 100, 210), Contact.NONE, 0),
        ((800, 100, 210), (950, 100, 210), Contact.NONE, 1),
    ],
)
def test_the_audit_knows_ridges_trees_and_a_ceiling_above_the_ground(
    tmp_path, start, end, contact, breaches
):
    site = hilly(ridge(800, 100, 100), 1200, canopy=lambda x, y: 20.0 * (y > 800))
    world, contacts = Surroundings.of(scenario_on(site, tmp_path)), np.zeros(1, np.int64)
    before, after = np.array([start], float), np.array([end], float)
    assert audit(world, before, after, 0 * before, NO_ZONES, contacts)[1] == breaches
    assert contacts[0] == contact


@pytest.mark.parametrize("berth_m", [3, 12, 45])
def test_the_corridor_allows_for_all_ground_within_the_berth(berth_m):
    site, rng = landscape(berth_m, 1200), np.random.default_rng(berth_m)
    relief = relief_of(site, berth_m)
    for spot in rng.uniform(0, 1200, (300, 2)):
        turns = rng.uniform(0, 2 * np.pi, 50)
        near = spot + berth_m * np.column_stack([np.cos(turns), np.sin(turns)])
        ground_m = heights_at(ground_of(site), near)
        assert (
            layer_m(relief, HIGHEST, *spot) >= (ground_m + heights_at(canopy_of(site), near)).max()
        )
        assert layer_m(relief, LOWEST, *spot) <= ground_m.min()


def test_secrecy_stands_on_the_ground_and_clears_a_building_on_a_slope(tmp_path):
    hall = Building(footprint=((300, 50), (360, 50), (360, 250), (300, 250)), height_m=20)
    site = hilly(lambda x, y: 0.15 * x, 900, buildings=(hall,))
    keys = {
        "margins": "field",
        "eves": [{"at": [300, 400], "within_m": 40}],
        "hidden_eves": {"count": 2, "hunt_mps": 1},
        "alice.start": [600, 100],
        "alice.height_m": 15,
        "slots": 20,
    }
    scenario = scenario_on(site, tmp_path, **keys)
    simulator = mission_of(scenario).scene(scenario, Draws(0, np.arange(3))).simulator()
    commands = mission_of(scenario).baselines["silent"](scenario)
    for _ in range(scenario.slots):
        truth = simulator.step(commands(simulator.view())).truth
        people = np.concatenate([truth.bob[:, None], truth.eves.positions], axis=1)
        assert above_ground(site, people)[..., 2] == pytest.approx(0, abs=1e-6)
    assert simulator.fleet.land().landed.all()
    assert not simulator.fleet.fence_breaches.any()

    # From below, the hall's roof is 31 m up, and the way to the pad leads over it.
    fleet, _ = fleet_at(scenario, [(500, 150, 15), (500, 400, 15)], Envelope(10, 100, 10))
    for velocity in [(0, 10, 0)] * 4 + [(-10, 0, 0)] * 7 + [(0, -10, 0)] * 4:
        fleet.advance(np.array([[velocity, (0, 0, 0)]], float))
    landing = fleet.land()
    assert fleet.positions[0, 0, 0] < 290
    assert landing.landed.all()
    assert not landing.left_why.any()


def test_no_fire_is_drawn_over_pads_that_had_to_move(tmp_path):
    site = hilly(lambda x, y: 0.4 * np.maximum(x - 500, 0), 3000)
    keys = {"site": saved(site, tmp_path / "site"), "control_station": None, "policy": "greedy"}
    scenario = load_scenario("wildfire_hills", keys)
    assert scenario.base[0] < 500
    fires = next(FireSource(scenario, Draws.of(0, 0, 300)))
    pads = stations_of(scenario, fires).pads
    assert (pads == pads[0]).all()
    ranges_m = np.linalg.norm(fires.tops[:, :, None, :2] - pads[:, None], axis=-1)
    assert scenario.zone_m < np.nanmin(ranges_m) < scenario.zone_m + 100


def test_a_vehicle_whose_pad_is_under_a_zone_lands_beside_it_without_waiting(tmp_path):
    scenario = scenario_on(hilly(lambda x, y: 0.05 * x, 1500), tmp_path, margins="field")
    starts = on_ground(scenario.place, np.array([[(400.0, 400, 50), (400, 450, 50)]]))
    zones = np.full((1, 1, 3), np.nan)
    stations = place_vehicles(scenario, [Envelope(30, 120, 15)] * 2, starts[..., :2], starts, zones)
    fleet = Fleet(Schedule(scenario, Draws.of(0, 0)), stations, zones)
    for slot in range(12):
        zones = np.array([[(400.0, 400, 250)]]) if slot == 11 else zones
        fleet.advance(np.full((1, 2, 3), (15.0, 0, 0)), zones)
    landing = fleet.land()
    assert landing.landed.all()
    assert not fleet.fence_breaches.any()
    assert landing.changes["time_s"].max() < landing.began_s + 60 + 150
