"""The world on terrain: its meshes, and what Gazebo's physics and cameras make of them."""

import contextlib
import math
from dataclasses import replace

import numpy as np
import pytest
import shapely
from hills import hilly, ridge, saved
from support import needs_gazebo

from uav_secure.flight.vehicle import REST_HEIGHT_M, Envelope, Vehicle
from uav_secure.missions import load_scenario
from uav_secure.sites import ground_meshes, meshes
from uav_secure.sites.ground import above_ground, canopy_of, heights_at
from uav_secure.sites.site import Building, load_site
from uav_secure.vehicles.gazebo.camera import Camera, Lens
from uav_secure.vehicles.gazebo.world import GazeboWorld

RED = Vehicle("red", (0, 0), (0, 0, 0), Envelope(10, 50, 15), "#ff0000")
STOPPED = (math.nan,) * 4


def scenario_on(site, folder):
    return load_scenario("dual_uav", {"site": saved(site, folder / "site")})


def test_what_is_seen_and_what_is_hit_are_the_guards_ground():
    site = load_site("hills")
    solid, seen = ground_meshes.ground_mesh(site), []
    for tile in ground_meshes.ground_tiles(site):
        lines = [line.split() for line in tile.splitlines()]
        nodes = np.array([line[1:] for line in lines if line[0] == "v"], float)
        faces = [[int(w.split("/")[0]) - 1 for w in line[1:]] for line in lines if line[0] == "f"]
        seen.append(nodes[faces])
    for triangles in (solid, np.concatenate(seen)):
        assert np.abs(above_ground(site, triangles.mean(axis=1))[:, 2]).max() < 0.01
        upward = np.cross(*(triangles[:, 1:] - triangles[:, :1]).swapaxes(0, 1))[:, 2]
        assert upward.min() > 0 and upward.sum() / 2 == pytest.approx(np.prod(site.terrain.size_m))
    feet, heights_m = ground_meshes.forest_trees(site)
    assert len(feet) > 10_000 and (heights_m <= heights_at(canopy_of(site), feet)).all()


def test_buildings_and_trees_stand_on_a_slope():
    house = Building(footprint=shapely.box(100, 100, 120, 110).exterior.coords[:-1], height_m=8)
    for things, span_m in (
        ({"buildings": [house]}, (20, 32)),
        ({"trees": [(200, 0, 10)]}, (40, 50)),
    ):
        site = hilly(lambda x, y: 0.2 * x, 600, **things)
        seen = meshes.visible_meshes(site)
        del seen[ground_meshes.PLAIN]
        z = np.concatenate(list(seen.values()))[..., 2]
        assert (z.min(), z.max()) == pytest.approx(span_m)
        assert meshes.solid_mesh(site)[..., 2].max() == pytest.approx(span_m[1])


@needs_gazebo
def test_a_hill_bears_a_vehicle_and_stops_one_that_flies_or_falls_into_it(tmp_path):
    site = hilly(lambda x, y: 0.15 * y + 0.08 * x + ridge(500, 150, 60)(x, y), 600)
    pads = [(100, 100), (135.5, 217.3), (210, 300), (251.2, 410), (290, 520)]
    vehicles = [replace(RED, name=f"v{index}", pad=pad) for index, pad in enumerate(pads)]
    world = GazeboWorld(scenario_on(site, tmp_path), vehicles, [], tmp_path)

    def fly(seconds, first, others):
        setpoints = np.array([first, *[others] * 4], float)
        return np.array([world.step(setpoints) for _ in range(10 * seconds)])

    with contextlib.closing(world):
        start, rested = world.start(), fly(3, STOPPED, STOPPED)
        assert np.abs(rested[..., :3] - start[:, :3]).max() < 0.01
        assert above_ground(site, start[:, :3])[:, 2] == pytest.approx(REST_HEIGHT_M, abs=0.01)
        fly(15, (0, 0, 4, 0), (0, 0, 4, 0))
        states = fly(32, (15, 0, 0, 0), STOPPED)
    assert states[:, 0, 7].max() > 14 and 420 < states[:, 0, 0].max() < 490
    assert (
        states[:, 1:, 9].min() < -20 and above_ground(site, states[..., :3])[..., 2].min() > -0.05
    )


@needs_gazebo
def test_a_ridge_hides_from_the_camera_what_is_behind_it(tmp_path):
    site = hilly(ridge(60, 8, 6), 600, 5.0)
    lens, behind = Lens(320, 180, 0.1, live=True), np.array([[80, 300, 1, 0, 0, 0]], float)
    camera = Camera(scenario_on(site, tmp_path), [RED], [], lens, tmp_path / "log")

    def red_pixels(eye_m):
        eye = [40, 300, eye_m, 0, math.atan2(eye_m - 1, 40), 0]
        red, green, _ = np.moveaxis(camera.shoot(eye, behind, np.empty((0, 3))) / 255, -1, 0)
        return (red > green + 0.3).sum()

    with contextlib.closing(camera):
        red_pixels(17)
        assert red_pixels(17) > 20 and red_pixels(13) == 0
