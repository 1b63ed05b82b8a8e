"""H.264 at the rung's bits, and what the link does to it."""

import io

import numpy as np
import pytest
from PIL import Image
from support import ROOT

from uav_secure.missions.display import Stream
from uav_secure.missions.wildfire.views.display import lines_at
from uav_secure.radio.queue import MOST_DELAY_S, LinkQueue

pytest.importorskip("av")
from uav_secure.console.video import Transmission

CITY = np.array(Image.open(ROOT / "docs/images/city.jpg").convert("RGB"))


def shot(index):
    """A pan across a city."""
    return np.ascontiguousarray(CITY[200:560, 7 * index : 7 * index + 640])


def stream(bitrate_bps, rate_bps):
    return Stream(bitrate_bps, rate_bps, 1 / 30, lines_at(bitrate_bps))


def send(streams):
    transmission = Transmission()
    return [transmission.send(shot(i), i / 5, one) for i, one in enumerate(streams)]


def error_of(delivery, index):
    seen = Image.open(io.BytesIO(delivery.jpeg)).resize((640, 360), Image.Resampling.BICUBIC)
    return np.abs(np.array(seen, float) - shot(index)).mean()


def test_each_rung_gets_its_bits_a_frame_and_a_higher_one_looks_better():
    errors = []
    for bitrate_bps, lines in ((80e3, 144), (300e3, 240), (700e3, 360), (3000e3, 360)):
        sent = send([stream(bitrate_bps, 1e7)] * 40)
        assert np.mean([d.bits for d in sent[5:]]) == pytest.approx(bitrate_bps / 30, rel=0.05)
        assert Image.open(io.BytesIO(sent[-1].jpeg)).height == lines
        assert [d.delay_s for d in sent] == pytest.approx([d.bits / 1e7 for d in sent])
        errors.append(error_of(sent[-1], 39))
    assert errors == sorted(errors, reverse=True) and errors[-1] < errors[0] / 2


def test_a_slow_link_delays_frames_and_then_drops_what_it_cannot_carry():
    sent = send([stream(700e3, 350e3)] * 80)
    delays = [d.delay_s for d in sent if d.delay_s is not None]
    assert delays[0] < delays[1] < delays[2] and max(delays) == pytest.approx(MOST_DELAY_S)
    assert len(delays) / len(sent) == pytest.approx(0.5, abs=0.06)
    assert all(d.jpeg is None for d in sent if d.delay_s is None)


@pytest.mark.parametrize("period_s", [1 / 30, 0.2, 4.0])
def test_the_share_that_is_lost_does_not_depend_on_how_often_we_render(period_s):
    queue, delays = LinkQueue(), []
    for index in range(2000):
        queue.advance(index * period_s, 210e3, 300e3)
        delays.append(queue.frame_delay_s(10_000))
    assert delays.count(None) / len(delays) == pytest.approx(0.3, abs=0.01)


def test_a_lost_frame_damages_the_picture_until_it_heals():
    good, dead = stream(700e3, 1e7), stream(700e3, 0.0)
    clean, lossy = send([good] * 60), send([good] * 18 + [dead] * 3 + [good] * 39)
    assert [d.delay_s for d in lossy[18:21]] == [None] * 3
    assert error_of(lossy[21], 21) > 2 * error_of(clean[21], 21)
    assert error_of(lossy[59], 59) < 1.1 * error_of(clean[59], 59)


def test_a_picture_comes_although_the_first_frames_of_a_rung_are_lost():
    low, high, dead = stream(80e3, 1e7), stream(700e3, 1e7), stream(700e3, 0.0)
    sent = send([low] * 3 + [dead] * 2 + [high])
    assert Image.open(io.BytesIO(sent[-1].jpeg)).size == (640, 360)
