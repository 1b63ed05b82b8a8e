"""The Gazebo world and the built-in autopilot, with no ROS."""

import contextlib

import numpy as np
import pytest
from support import needs_gazebo

from uav_secure.core.errors import RunFailure
from uav_secure.missions import load_scenario, mission_of
from uav_secure.vehicles.gazebo import stage
from uav_secure.vehicles.gazebo.view import FORWARD, View
from uav_secure.vehicles.gazebo.view import UP as SCREEN_UP
from uav_secure.vehicles.gazebo.world import STEP_S, GazeboWorld
from uav_secure.vehicles.kinematic import KinematicWorld
from uav_secure.vehicles.world import POSITION, VELOCITY

pytestmark = needs_gazebo
UP, STILL = (0, 0, 3, 0), (0, 0, 0, 0)


@contextlib.contextmanager
def started(tmp_path, kinematic=False, step_s=STEP_S, **settings):
    scenario = load_scenario("dual_uav", {"site": "flat", **settings})
    vehicles = mission_of(scenario).vehicles(scenario)
    world = (
        KinematicWorld(scenario, vehicles)
        if kinematic
        else GazeboWorld(scenario, vehicles, [], tmp_path, step_s=step_s)
    )
    with contextlib.closing(world):
        world.start()
        yield world


def fly(world, seconds, alice, jammer=STILL):
    """States by tick and vehicle."""
    return np.array(
        [world.step(np.array([alice, jammer], float)) for _ in range(round(10 * seconds))]
    )


@pytest.mark.parametrize("rotors", [4, 6, 8])
def test_a_velocity_step_follows_the_lag_that_policies_train_on(tmp_path, rotors):
    flown = []
    for kinematic in (False, True):
        with started(tmp_path, kinematic, **{"airframe.rotors": rotors}) as world:
            fly(world, 4, UP)
            fly(world, 3, STILL)
            flown.append(fly(world, 4, (2, 0, 0, 0))[:, 0])
    gazebo, model = flown
    # Gazebo acts a tick later and then makes it up, so that both end in the same place.
    behind_m = np.abs(gazebo[:, 0] - model[:, 0])
    assert behind_m.max() < 0.25 and behind_m[-1] < 0.01
    assert gazebo[-1, 7] == pytest.approx(2, abs=0.02) and gazebo[:, 7].max() < 2.1
    assert np.ptp(gazebo[:, 2]) < 0.05


@pytest.mark.parametrize("speed_mps", [2, 15])
def test_a_velocity_step_is_within_five_percent_of_that_at_4_ms(tmp_path, speed_mps):
    speeds = []
    for step_s in (STEP_S, 0.004):
        with started(tmp_path, step_s=step_s) as world:
            fly(world, 4, UP)
            fly(world, 3, STILL)
            speeds.append(fly(world, 5, (speed_mps, 0, 0, 0))[:, 0, 7])
    assert 0 < np.abs(speeds[0] - speeds[1]).max() < 0.05 * speed_mps


@pytest.mark.parametrize("rotors", [4, 6, 8])
def test_a_full_speed_reversal_keeps_its_height(tmp_path, rotors):
    # The drag grows with the rotors' discs, so their area is kept.
    airframe = {"airframe.rotors": rotors, "airframe.rotor_radius_m": 0.4 / rotors**0.5}
    with started(tmp_path, **airframe) as world:
        fly(world, 6, UP)
        fly(world, 3, STILL)
        states = np.concatenate([fly(world, 6, (east, 0, 0, 1)) for east in (15, -15)])[:, 0]
    assert states[-1, 7] == pytest.approx(-15, abs=0.2) and np.ptp(states[:, 2]) < 0.3


def test_two_vehicles_collide(tmp_path):
    with started(tmp_path, **{"jammer.start": [260, 250]}) as world:
        fly(world, 4, UP, UP)
        states = fly(world, 4, (2, 0, 0, 0), (-2, 0, 0, 0))
    gaps = np.linalg.norm(states[:, 1, POSITION] - states[:, 0, POSITION], axis=1)
    met = np.argmax(gaps < 1)
    assert states[met - 1, 0, 7] > 1.9 and states[met:, 0, 7].min() < 1.5


def test_a_wall_stops_a_vehicle_at_full_speed(tmp_path):
    import shapely

    site = load_scenario("dual_uav").place
    ray = shapely.LineString([(250, 250), (500, 290)])
    walls = [shapely.Polygon(b.footprint) for b in site.buildings if b.height_m > 5]
    wall_m = min(
        ray.project(shapely.Point(at))
        for wall in walls
        for at in shapely.get_coordinates(wall & ray)
    )
    heading = np.array([250, 40]) / ray.length
    with started(tmp_path, site="urban") as world:
        fly(world, 0.7, UP)
        states = fly(world, wall_m / 15 + 4, (*15 * heading, 0, 0))[:, 0]
    assert np.linalg.norm(states[:, VELOCITY], axis=1).max() > 10
    assert ((states[:, :2] - (250, 250)) @ heading).max() < wall_m + 1


def test_a_world_without_physics_is_an_error(tmp_path, monkeypatch):
    export_world = stage.export_world

    def without_physics(*arguments, **options):
        file = export_world(*arguments, **options)
        file.write_text(
            file.read_text().replace(
                'name="gz::sim::systems::Physics"/>',
                'name="gz::sim::systems::Physics"><engine><filename>missing</filename></engine></plugin>',
            )
        )
        return file

    monkeypatch.setattr(stage, "export_world", without_physics)
    with pytest.raises(RunFailure, match="its physics did not load"), started(tmp_path) as world:
        fly(world, 3, UP)


@pytest.mark.parametrize("name", ["dual_uav", "wildfire"])
def test_the_window_opens_on_the_vehicles_and_follows_them(name):
    scenario = load_scenario(name)
    vehicles, props = mission_of(scenario).vehicles(scenario), mission_of(scenario).props(scenario)
    view = View(vehicles, props)

    def in_picture(points):
        rays = points - view.eye
        slopes = np.abs(rays @ np.transpose([(1, 0, 0), SCREEN_UP])) / (rays @ FORWARD)[:, None]
        return ((slopes >= 0) & (slopes < np.tan(np.pi / 6) * np.array([1, 9 / 16]))).all()

    pads = np.array([(*vehicle.pad, 0) for vehicle in vehicles])
    far, hidden = pads + np.array([scenario.extent_m[0], 0, 50]), np.empty((0, 3))
    assert in_picture(pads) and not in_picture(far)
    for _ in range(100):
        placed = dict(zip(view.models, view.placed(far, hidden), strict=True))
    assert in_picture(far) and placed[f"{vehicles[1].name}_pin"] == pytest.approx(far[1], abs=0.01)
