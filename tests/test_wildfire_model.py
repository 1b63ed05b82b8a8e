"""The wildfire mission's physics. Expected values come from a separate implementation."""

import numpy as np
import pytest

from uav_secure.core.draws import Draws
from uav_secure.missions.wildfire.keys import Channel
from uav_secure.missions.wildfire.link import channel_of
from uav_secure.missions.wildfire.qoe import Viewer
from uav_secure.radio.fading import rician_power, rician_spread
from uav_secure.radio.units import linear
from uav_secure.radio.uplink import uplink

BS = np.array([1250.0, 1250.0, 100.0])
FIRES, AROUND = [(1900, 1400), (600, 1800), (1100, 500)], [(0, 350), (-350, 0), (0, -350), (350, 0)]
UES = np.array([(x + east, y + north, 50.0) for x, y in FIRES for east, north in AROUND])
LADDER = np.array([80e3, 300e3, 700e3, 1000e3, 2000e3, 3000e3])
RATES, EARLIER = [250e3, 400e3, 800e3, 1600e3], [300e3, 300e3, 900e3, 1200e3]


@pytest.mark.parametrize(("model", "expected_db"), [("free_space", 98.5684), ("power_law", 91.5)])
def test_loss_at_a_kilometre(model, expected_db):
    loss = channel_of(Channel(path_loss=model)).loss_db(np.zeros(3), np.array([1000.0, 0, 0]))
    assert loss == pytest.approx(expected_db, rel=1e-5)


@pytest.mark.parametrize(
    ("access", "model", "powers_dbm", "first_sinr", "first_rates"),
    [
        ("co_channel", "power_law", [23] * 4, 0.125299, [510925, 4587970, 763039, 329600]),
        ("co_channel", "power_law", [30, 23, 25, 30], 0.436882, [1568820, 1905150, 650613, 967013]),
        ("ofdma", "power_law", [23] * 4, 3332.39, [8777080, 10691800, 9180220, 8325250]),
        ("sic", "power_law", [23] * 4, 1.51576, [3992980, 4587970, 2719760, 27306900]),
        ("co_channel", "power_law", [23] * 12, 0.0545128, [229730, 1564950, 337615, 149907]),
        ("ofdma", "free_space", [23] * 12, 1963.54, [2734990, 3373150, 2869350, 2584420]),
    ],
)
def test_uplink(access, model, powers_dbm, first_sinr, first_rates):
    received = linear(
        channel_of(Channel(path_loss=model)).gain_db(UES[: len(powers_dbm)], BS) + powers_dbm
    )
    sinr, rates_bps = uplink(received[None], access, 3e6)
    assert sinr[0, 0] == pytest.approx(first_sinr, rel=1e-5)
    assert rates_bps[0, :4] == pytest.approx(first_rates, rel=1e-5)


def test_access_schemes_respect_the_sum_capacity():
    received = np.random.default_rng(0).lognormal(3, 2, (200, 12))
    capacity = 3e6 * np.log2(1 + received.sum(axis=1))
    assert uplink(received, "sic", 3e6)[1].sum(axis=1) == pytest.approx(capacity)
    for access in ("co_channel", "ofdma"):
        assert (uplink(received, access, 3e6)[1].sum(axis=1) <= capacity).all()


@pytest.mark.parametrize(
    ("before", "now", "frame_time_s", "paper", "delivered"),
    [
        ((RATES, [0]), (RATES, [0]), 0.0106667, 2.02313, 0.693147),
        ((RATES, [1]), (RATES, [1]), 0.04, 0.686708, 0.793589),
        ((RATES, [5]), (RATES, [5]), 0.4, -1.79588, -7.77682),
        ((EARLIER, [2]), (RATES, [1]), 0.04, -0.229405, 0.434027),
        (
            (EARLIER + [2e6] * 4, [1, 3]),
            ([*RATES, 2.5e6, 3.5e6, 2.2e6, 4e6], [0, 4]),
            0.030303,
            0.358359,
            1.59552,
        ),
    ],
)
def test_both_definitions_of_qoe(before, now, frame_time_s, paper, delivered):
    fires = np.arange(len(now[1]))[None]
    places = fires.repeat(4, axis=1)
    for rule, expected in (("paper", paper), ("delivered", delivered)):
        viewer = Viewer(rule, 1, fires.size, places.size)
        for rates, rungs in (before, now):
            seen = viewer.watch(fires, places, np.array([rates]), LADDER[rungs].repeat(4)[None])
        assert seen.qoe[0] == pytest.approx(expected, rel=1e-5)
        assert seen.frame_time_s.max() == pytest.approx(frame_time_s, rel=1e-5)


@pytest.mark.parametrize("k_factor", [0, 10])
def test_fading_has_unit_mean_and_the_rician_spread(k_factor):
    gains = rician_power(k_factor, Draws.of(0, 0, 1000).uniform("fading", 200, 2))
    assert gains.mean() == pytest.approx(1, abs=0.01)
    assert gains.std() == pytest.approx(rician_spread(k_factor), rel=0.02)
