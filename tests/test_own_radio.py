"""A user's radio in flight: its readings correct the belief, and its topics cross the link."""

import csv
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import ROOT, events_of, needs_ros, recorded, wait_for, wait_for_event, wait_for_slots

from uav_secure import api
from uav_secure.core.errors import BadInput
from uav_secure.missions import load_scenario
from uav_secure.nodes.network import dds_environment
from uav_secure.radio.channel import ChannelModel
from uav_secure.radio.correction import LinkRecord, corrected
from uav_secure.radio.queue import MOST_DELAY_S, LinkQueue
from uav_secure.runs.slots import read_slots

FLAT = ChannelModel(lambda one, other: 80 + 0 * (one - other)[..., 0], -96.0)


@pytest.mark.parametrize("size", [200, 30_000, 200_000])
def test_a_full_link_carries_its_rate_in_order_whatever_the_messages_size(size):
    queue, arrived = LinkQueue(), []
    rates_bps = np.repeat(np.random.default_rng(0).uniform(1e5, 1e6, 40), 50)
    for tick, rate_bps in enumerate(rates_bps):
        arrived += queue.advance(tick / 10, rate_bps)
        for _ in range(1 + 20_000 // size):
            queue.offer(tick, bytes(size))
    assert 8 * size * len(arrived) == pytest.approx(rates_bps.sum() / 10, rel=0.03)
    assert [tick for tick, _ in arrived] == sorted(tick for tick, _ in arrived)


def test_a_message_takes_its_time_and_is_dropped_if_it_would_wait_too_long():
    queue, message = LinkQueue(), bytes(3750)  # 0.3 s at this rate.
    queue.advance(0.0, 1e5)
    for tag in "abc":
        queue.offer(tag, message)
    assert 0.3 < MOST_DELAY_S < 0.6
    arrivals = [[tag for tag, _ in queue.advance(t, 1e5)] for t in (0.29, 0.31, 0.59, 0.61, 9)]
    assert arrivals == [[], ["a"], [], ["b"], []]
    queue.offer("held when the link dies", message)
    assert not queue.advance(9.1, 0.0)
    queue.offer("sent while it is dead", message)
    assert not queue.advance(20.0, 1e5)


def test_each_vehicle_has_its_own_correction_and_no_eve_has_any():
    places, bob = np.array([[0.0, 0, 50], [400, 0, 50]]), np.array([100.0, 0, 0])
    channel = corrected(FLAT, places, np.array([8.0, -2.0]), bob)
    emitters = np.array([[10.0, 0, 50], [400, 10, 50], [200, 0, 50]])
    assert channel.loss_db(emitters, bob) == pytest.approx([88, 78, 83], abs=0.02)
    assert channel.loss_db(emitters, bob + 5) == pytest.approx([80, 80, 80])


@pytest.mark.parametrize(
    ("excesses_db", "spread_db", "short"),
    [([8, 7, 9], 0, True), ([8, 8], 0, False), ([2] * 8, 0, False), ([-8] * 8, 0, False),
     ([25, 0, -4], 0, False), ([8] * 8, 6, False), ([30] * 8 + [0] * 8, 0, False)],
)  # fmt: skip
def test_a_link_falls_short_only_beyond_fading_and_the_rehearsed_spread(
    excesses_db, spread_db, short
):
    record = LinkRecord()
    for slot, excess_db in enumerate(excesses_db):
        record.add(slot, 80 + excess_db, 80)
    assert record.falls_short(spread_db) == short


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"vehicle": "bs"}, "link_topics.0.vehicle: 'bs' sends no data"),
        ({"topic": "my camera"}, "link_topics.0.topic: is no ROS topic's name"),
        ({"type": "image"}, "link_topics.0.type: is no message type"),
        ({"topic": "b"}, "link_topics.1.topic: is listed twice"),
    ],
)
def test_a_topic_that_cannot_cross_is_refused(change, words):
    topic = {"topic": "/a", "type": "std_msgs/String", "vehicle": "ue0"}
    with pytest.raises(BadInput, match=words):
        load_scenario("wildfire", {"link_topics": [topic | change, topic | {"topic": "/b"}]})


@needs_ros
@pytest.mark.parametrize(
    ("topic", "kind", "words"),
    [("/a", "this/Zen", "is not installed"), ("/ue0/odom", "std_msgs/String", "nav_msgs")],
)
def test_a_type_that_cannot_be_had_is_refused_before_the_flight(topic, kind, words):
    settings = {"link_topics": [{"topic": topic, "type": kind, "vehicle": "ue0"}]}
    with pytest.raises(BadInput, match=words):
        api.fly("wildfire", vehicles="kinematic", settings=settings, out="run")
    assert not Path("run").exists() and "this" not in sys.modules


@needs_ros
def test_readings_that_are_stale_repeated_or_absurd_are_dropped(tmp_path):
    from uav_secure.nodes.measurements import LinkWatch
    from uav_secure_msgs.msg import LinkCorrections, LinkMeasured, MissionState, Traffic

    readers, events, sent = [], [], LinkCorrections()
    traffic = Traffic(positions_m=[0.0] * 3, velocities_mps=[0.0] * 3)
    node = SimpleNamespace(
        scenario=SimpleNamespace(slot_s=1.0),
        flight=SimpleNamespace(names=["ue0"], topics=["/ue0/link_measured"], folder=tmp_path),
        inbox=lambda _: SimpleNamespace(fresh_at=lambda _: traffic, raw_at=lambda _: None),
        outlet=lambda _: SimpleNamespace(message=sent, send=lambda _: None),
        subscribe=lambda _, reader: readers.append(reader),
        event=lambda text, *_, **__: events.append(text),
    )
    watch = LinkWatch(node, FLAT, lambda positions, _: positions[0])

    def after(second, *readings):
        for stamp_s, loss_db in readings:
            reading = LinkMeasured(tx_power_dbm=10.0, rx_power_dbm=10.0 - loss_db)
            reading.header.stamp.sec = stamp_s
            readers[0](reading)
        node.now_ns = second * 10**9
        state = MissionState(phase="running", boundary=True, slot=second, in_mission=[True])
        watch.on_tick(node.now_ns, state)
        return list(sent.correction_db)

    assert after(10) == after(11, (7, 99), (0, 0), (0, np.nan), (0, np.inf)) == []
    assert len(events) == 2 and "stale when it arrives" in events[0] and "dBm" in events[1]
    assert after(12, (11, 84), (11, 99)) == after(13) == [4]
    assert after(14) == [] and "no longer used" in events[-1]
    assert after(15, (1_800_000_000, 78)) == [-2]


@needs_ros
def test_the_examples_measure_a_weak_link_and_send_a_camera_across_it(programs, domain, operator):
    keys = "channel.access=ofdma", "channel.bandwidth_hz=4e5", "channel.unknown_loss_db=25"
    flight = programs.start(
        *("uav-secure", "fly", ROOT / "examples/own_camera.yaml", "--vehicles=kinematic", "--wait"),
        *("--policy=greedy", "--speed=10", f"--domain={domain}", "--out=run"),
        *(f"--set={key}" for key in (*keys, "slots=8")),
    )
    environment = dds_environment(False, None) | {"ROS_DOMAIN_ID": str(domain)}
    camera, radio = (
        programs.start(sys.executable, ROOT / f"examples/own_{name}.py", **environment)
        for name in ("camera", "radio")
    )
    try:
        wait_for(lambda: operator.call("start").success, "the start")
        warning = wait_for_event("run", "radio", "weaker than was rehearsed", flight)
        assert flight.wait(180) == 0, flight.output()
    finally:
        camera.terminate()
        radio.terminate()
    assert warning["level"] == "warning"
    assert recorded("run", "/ue0/link_measured")[0].tx_power_dbm == 20
    with Path("run/links.csv").open() as stream:
        last = list(csv.DictReader(stream))[-1]
    assert float(last["correction_db"]) == pytest.approx(25, abs=4)
    assert "Measured links" in Path("run/report.html").read_text()
    # It begins by sending far more than the link carries, and ends within it.
    table = read_slots(Path("run"))
    load = table["ue0_bitrate_bps"] / table["ue0_rate_bps"]
    assert load[0] > 1.5 and np.median(load[-4:]) < 1

    assert "kB came" in camera.output()
    megabits = float(re.search(r"([\d.]+) Mbit", events_of("run", "carrier")[0])[1])
    # The picture that is on its way at the end is not counted.
    assert megabits + 0.12 == pytest.approx(5 * table["ue0_rate_bps"][:-1].sum() / 1e6, rel=0.05)


@needs_ros
def test_alice_lowers_her_code_rate_while_her_link_is_measured(programs, domain, operator):
    keys = (
        "secret_rate={leak: 0.01}",
        "channel.unknown_loss_db=8",
        "slots=60",
        "alice.start=[279,240]",
    )
    flight = programs.start(
        *("uav-secure", "fly", "dual_uav", "--vehicles=kinematic", "--wait", "--policy=silent"),
        *("--speed=10", f"--domain={domain}", "--out=run", *(f"--set={key}" for key in keys)),
    )
    environment = dds_environment(False, None) | {"ROS_DOMAIN_ID": str(domain)}
    radio = programs.start(sys.executable, ROOT / "examples/own_radio.py", **environment)
    try:
        wait_for(lambda: operator.call("start").success, "the start")
        wait_for_event("run", "radio", "alice's link is", flight)
        wait_for_slots("run", 12)
    finally:
        radio.terminate()
    assert flight.wait(180) == 0, flight.output()
    assert events_of("run", "radio")[-1] == "alice's readings are stale, and no longer used"
    table = read_slots(Path("run"))
    # 8 dB are 2.7 bit/s/Hz.
    too_high = table["secret_rate"] - table["secrecy"]
    assert too_high[[0, -1]] == pytest.approx(2.6, abs=0.1) and too_high.min() < 0


def test_noisy_readings_keep_a_code_rate_within_its_risk():
    record, too_hopeful = LinkRecord(), []
    for slot, noise_db in enumerate(np.random.default_rng(0).normal(0, 2, 4000)):
        record.add(slot, 88 + noise_db, 80)
        too_hopeful.append(record.cautious_db(0.05) < 8)
    assert np.mean(too_hopeful) == pytest.approx(0.05, abs=0.015)
