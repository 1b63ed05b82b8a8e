"""The site-aware channel, against geometry and physics worked out another way."""

import math

import numpy as np
import pytest
import shapely
from towns import random_site, site_of

from uav_secure.core.draws import Draws
from uav_secure.radio import kept_beams
from uav_secure.radio.shadowing import shadowing
from uav_secure.radio.site_channel import SiteChannel
from uav_secure.sites.solids import in_sight, nearest_open, solids_of

WAVELENGTH_M = 0.05996


def free_space_db(one, other):
    return 20 * math.log10(4 * math.pi * math.dist(one, other) / WAVELENGTH_M)


def excess_db(site, uav, receiver, way, foliage=True):
    """Over the same link on open ground."""
    ends = np.array(uav, float), np.array([receiver], float)
    ours, bare = (getattr(SiteChannel(s, 5e9, foliage), way)(*ends)[0] for s in (site, site_of()))
    return ours - bare


both_ways = pytest.mark.parametrize("way", ["loss_db", "map_db"])


@pytest.mark.parametrize("seed", range(3))
def test_line_of_sight_agrees_with_shapely(seed):
    site, rng = random_site(seed), np.random.default_rng(seed)
    low, high = (
        rng.uniform(0, (200, 200, 20), (500, 3)),
        rng.uniform((0, 0, 21), (200, 200, 120), (500, 3)),
    )
    blocked = np.zeros(500, bool)
    for building in site.buildings:
        share = ((building.height_m - low[:, 2]) / (high - low)[:, 2]).clip(0, 1)[:, None]
        under_roof = shapely.linestrings(np.stack([low, low + share * (high - low)], 1)[..., :2])
        blocked |= (share[:, 0] > 0) & shapely.intersects(
            under_roof, shapely.Polygon(building.footprint)
        )
    assert 100 < blocked.sum() < 450
    assert np.array_equal(in_sight(solids_of(site), low, high), ~blocked)


@both_ways
def test_open_ground_is_free_space_and_a_little_from_the_ground(way):
    uav, receiver = np.array([50.0, 50, 40]), np.array([[90.0, 80, 1.5]])
    loss = getattr(SiteChannel(site_of(), 5e9), way)(uav, receiver)[0]
    assert -0.5 < loss - free_space_db(uav, receiver[0]) < 0


@both_ways
def test_a_roof_edge_costs_the_knife_edge_loss(way):
    site = site_of((100, 0, 140, 200, 12))
    clearance_m = 12 - (1.5 + 38.5 * 20 / 100)
    nu = (
        clearance_m
        * math.cos(math.atan(0.385))
        * math.sqrt(2 / WAVELENGTH_M * (1 / 22.4 + 1 / 84.8))
    )
    expected = 20 * math.log10(math.pi * math.sqrt(2) * nu)
    assert excess_db(site, (180, 101, 40), (80, 101, 1.5), way) == pytest.approx(expected, abs=0.7)


@both_ways
def test_a_reflection_reaches_an_eve_whom_the_direct_ray_does_not(way):
    screen, mirror = (95, 20, 105, 110, 60), (20, 150, 180, 160, 60)
    uav, eve = (51, 101, 10), (151, 101, 1.5)
    assert excess_db(site_of(screen), uav, eve, way) > 25
    # At 45° concrete keeps 5.9 dB less, on a way that is 2.9 dB longer.
    assert excess_db(site_of(screen, mirror), uav, eve, way) == pytest.approx(8.8, abs=1)
    assert excess_db(site_of(screen, (*mirror[:4], 3)), uav, eve, way) > 25


@both_ways
def test_a_signal_bends_round_a_corner(way):
    site = site_of((100, 0, 160, 100, 100))
    shallow, deep = (excess_db(site, (50, 80, 10), (151, y, 1.5), way) for y in (117, 103))
    # 3.4° and 18.4° into the shadow, 54 m from each end: Fresnel parameters of 1.76 and 9.6.
    assert (shallow, deep) == pytest.approx((18.1, 32.6), abs=1)


@both_ways
def test_trees_cost_weissbergers_loss(way):
    site = site_of(trees=[(100, 100, 20)])
    link = (50, 100, 10), (150, 100, 10), way
    assert excess_db(site, *link) == pytest.approx(0.45 * 5**0.284 * 10, abs=0.05)
    assert excess_db(site, *link, foliage=False) == pytest.approx(0, abs=1e-6)


@both_ways
def test_an_eve_indoors_hears_what_her_window_does(way):
    site = site_of((100, 50, 150, 150, 20))
    assert excess_db(site, (20, 100, 15), (103, 100, 1.5), way) < 0.5


def test_maps_and_missions_agree():
    site, uav = random_site(1), np.array([100.0, 100, 65])
    spots = np.random.default_rng(0).uniform((0, 0, 1.5), (200, 200, 1.5), (300, 3))
    spots, channel = nearest_open(solids_of(site), spots, 1.0, site.size_m), SiteChannel(site, 5e9)
    differences = np.abs(channel.map_db(uav, spots) - channel.loss_db(uav, spots))
    assert np.median(differences) < 0.5 and np.mean(differences > 10) < 0.08


def test_a_loss_depends_on_neither_the_batch_nor_what_was_kept(monkeypatch):
    site, rng = random_site(2), np.random.default_rng(0)
    uavs, eves = (
        rng.uniform(0, (200, 200, 100), (5, 8, 3)),
        rng.uniform(0, (200, 200, 3), (6, 1, 8, 3)),
    )
    together = SiteChannel(site, 5e9).loss_db(uavs, eves)
    monkeypatch.setattr(kept_beams, "KEPT_BYTES", 1_000_000)
    monkeypatch.setattr(kept_beams, "BOXED_BEAMS", 2_000 - kept_beams.MOST_BEAMS)
    forgetful = SiteChannel(site, 5e9)
    for eve, option, episode in reversed(list(np.ndindex(together.shape))):
        alone = forgetful.loss_db(uavs[option, episode], eves[eve, 0, episode][None])[0]
        assert alone == pytest.approx(together[eve, option, episode], abs=1e-9)


def test_a_place_that_is_not_finite_gives_nan_and_spoils_no_other():
    uavs = np.array([[10, 10, 20], [np.nan, 0, 0], [10, 10, 20.0]])
    eves = np.array([[30, 30, 0], [30, 30, 0], [np.inf, 0, 0.0]])
    assert np.isnan(SiteChannel(random_site(0), 5e9).loss_db(uavs, eves)).tolist() == [
        False,
        True,
        True,
    ]


def test_shadowing_has_unit_variance_and_the_stated_correlation():
    uavs = np.tile([[0.0, 0, 10], [20, 0, 10], [200, 0, 10]], (4000, 1, 1))
    field = shadowing(Draws.of(0, 0, 4000).keys("test"), uavs, np.zeros((4000, 1, 3)), 20.0)[..., 0]
    assert np.cov(field.T)[0] == pytest.approx([1, math.exp(-1), 0], abs=0.06)
