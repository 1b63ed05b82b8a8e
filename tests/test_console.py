"""The console of a live flight and of a replay, through its WebSocket."""

import json
import os
import signal
import socket
import urllib.error
import urllib.request
from pathlib import Path

import numpy as np
import pytest
from console_support import (
    PATIENCE_S,
    Client,
    fly,
    links_of,
    needs_console,
    phases,
    rewrite_recording,
)
from support import (
    cli,
    events_of,
    needs_ros,
    recorded,
    stop_all,
    summary_of,
    wait_for,
    wait_for_event,
)

pytestmark = needs_console
NEAR = "--set", "jammer.start=[260,270]"


def status_of(address, **headers):
    try:
        return urllib.request.urlopen(urllib.request.Request(address, headers=headers)).status
    except urllib.error.HTTPError as error:
        return error.code


@needs_ros
def test_only_its_own_page_with_a_token_commands_and_every_command_is_recorded(programs):
    import aiohttp

    process, links = fly(programs, "dual_uav")
    assert links.address.startswith("http://127.0.0.1:")
    options = json.loads(Path("run/flight.json").read_text())
    assert (options["speed"], options["wait"]) == (1, True)

    assert status_of(links.address) == 200
    assert status_of(links.address, Host="elsewhere.example") == 403
    assert status_of(f"{links.address}server.py") == 404
    for origin in ("http://elsewhere.example", "http://127.0.0.1:1", "null"):
        with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
            Client(links.instructor, origin=origin)
    for token in ("", "é", links.crew[-32:-1]):
        stranger = Client(f"{links.address}#{token}")
        assert wait_for(lambda c=stranger: c.close_code, "the refusal") == 4401
        assert not stranger.texts

    crew = Client(links.crew, origin=links.address.rstrip("/"))
    assert crew.until(lambda f: f["time_s"] > 1, "the clock")["stage"] == "preflight"
    for nonsense in ("{", "[]", '{"number": 1, "verb": "hold", "seen_s": NaN}'):
        assert not crew.say(nonsense)["success"]
    checklist = "\n".join(crew.setting["checklist"])
    refusals = {
        "the pre-flight checklist is not complete": crew.command("start"),
        "out of date": crew.command("start", checklist, age_s=60),
        "only the instructor's link can inject": crew.command("inject", '{"clear_airspace": {}}'),
        "can withdraw a fault": crew.command("withdraw", "wind"),
        "did you mean 'alice'?": crew.command("hold", "alise"),
        "no vehicle can land now": crew.command("land"),
        "this mission has none": crew.command("watch", "alice"),
        "a flight takes only": crew.command("seek", 3),
    }
    for cause, reply in refusals.items():
        assert not reply["success"] and cause in reply["text"]
    assert crew.until(lambda f: True, "a frame")["stage"] == "preflight"

    crew.start()
    crew.until(lambda f: f["vehicles"][0]["at"][2] > 1, "take-off")
    assert crew.command("hold", age_s=60)["success"]
    crew.until(lambda f: phases(f) == ["hold", "hold"], "the hold")
    assert crew.command("land")["success"]
    process.wait(PATIENCE_S)
    wait_for(lambda: crew.over, "the farewell")
    assert crew.frames[-1]["stage"] == "finished"
    assert crew.ending["status"] == summary_of("run")["status"]
    assert crew.ending["report"] == Path("run/report.html").read_text()

    log = events_of("run", "operator") + events_of("run", "faults")
    for cause in refusals:
        assert sum(text.startswith("refused: ") and cause in text for text in log) == 1
    assert [text for text in log if not text.startswith("refused: ")] == [
        "checklist: confirmed on the crew's link",
        "start",
        "hold: alice, jammer",
        "land: alice, jammer",
    ]
    for file in Path("run").rglob("*.*"):
        assert links.crew[-32:].encode() not in file.read_bytes()


@needs_ros
def test_the_flight_is_the_same_whatever_befalls_browsers_and_the_server(programs):
    settings = *NEAR, "--set", "slots=40"
    process, links = fly(programs, "dual_uav", *settings, "--speed", "10")
    stalled, crew = Client(links.crew, acknowledging=False), Client(links.crew)
    crew.start()
    (server,) = programs.running("console.live")
    server.kill()
    wait_for(lambda: crew.close_code, "the loss of the link")

    again = Client(links.crew)
    again.until(lambda f: f["stage"], "the same link to work again")
    assert any(e["text"] == "start" for e in again.events)
    (server,) = programs.running("console.live")
    server.send_signal(signal.SIGSTOP)
    assert process.wait(PATIENCE_S) == 0, process.output()
    assert len(stalled.frames) == 1
    assert "starting again" in events_of("run", "console")[0]

    plain = "fly", "dual_uav", "--vehicles", "kinematic", "--policy", "greedy", "--out", "plain"
    assert cli(*plain, *settings).returncode == 0
    assert summary_of("run")["mean_secrecy"] == pytest.approx(summary_of("plain")["mean_secrecy"])


@needs_ros
def test_in_processes_of_their_own_an_order_lapses_and_the_outcome_reaches_the_page(
    programs, domain
):
    options = "--console", "--vehicles=kinematic", "--policy=greedy", "--speed=5", "--out=run"
    nodes = programs.start_nodes(domain, "dual_uav", *options, *NEAR)
    crew = Client(links_of(nodes["console"]).crew)
    crew.start()
    crew.until(lambda f: f["vehicles"][0]["at"][2] > 1, "take-off")
    nodes["mission"].send_signal(signal.SIGSTOP)
    try:
        assert "has not answered" in crew.command("return")["text"]
    finally:
        nodes["mission"].send_signal(signal.SIGCONT)
    wait_for_event("run", "operator", "refused: return (it reached the flight too late)")
    # As `ros2 launch` does on Ctrl-C.
    stop_all(nodes.values())
    assert wait_for(lambda: crew.ending, "the outcome")["status"] == "interrupted"
    assert not any(text.startswith("return") for text in events_of("run", "operator"))


@needs_ros
def test_a_replay_plays_pauses_and_seeks_without_ros_even_if_cut_short(programs, tmp_path):
    flown = "fly", "dual_uav", "--vehicles", "kinematic", "--policy", "greedy", "--out", "run"
    assert cli(*flown, *NEAR, "--set", "slots=30").returncode == 0
    for module in ("rclpy", "uav_secure_msgs"):
        (tmp_path / f"{module}.py").write_text("raise ImportError('a replay needs no ROS')")
    without_ros = {"PYTHONPATH": f"{tmp_path}:{os.environ.get('PYTHONPATH', '')}"}
    process = programs.start("uav-secure", "replay", "run", **without_ros)
    links = links_of(process)
    instructor, crew = Client(links.instructor), Client(links.crew)
    assert not instructor.until(lambda f: True, "a frame")["playing"]

    scores = [message.secrecy for message in recorded("run", "/channel/secrecy")]
    began_s, length_s = summary_of("run")["mission_start_s"], crew.setting["replay"]["length_s"]
    for slots in (30, 10):
        time_s = round(began_s + slots, 1)
        assert instructor.command("seek", time_s)["success"]
        for client in (instructor, crew):
            frame = client.until(lambda f, t=time_s: f["time_s"] == t, "the seek")
            shown = [values["secrecy"] for _, values in client.readings]
            assert shown == pytest.approx(scores[:slots], abs=0.006)
            assert max(event["time_s"] for event in client.events) <= time_s
        truth = recorded("run", "/truth/traffic")[round(time_s * 10)].positions_m
        assert np.ravel([v["at"] for v in frame["vehicles"]]) == pytest.approx(truth, abs=0.006)

    for verb, argument in (("hold", ""), ("seek", "soon"), ("speed", "nan")):
        assert not crew.command(verb, argument)["success"]
    crew.command("play")
    crew.until(lambda f: f["time_s"] > time_s, "play")
    crew.command("pause")
    paused = crew.until(lambda f: not f["playing"], "the pause")
    assert crew.until(lambda f: True, "a frame")["time_s"] == paused["time_s"]
    crew.command("speed", 100)
    crew.command("play")
    assert crew.until(lambda f: f["time_s"] == length_s, "the end")["stage"] == "finished"
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE_S) == 130 and "Traceback" not in process.output()
    assert "cut short" not in process.output()

    recording = tmp_path / "run" / "flight.mcap"
    whole = recording.read_bytes()
    recording.write_bytes(whole[: len(whole) * 9 // 10])
    process = programs.start("uav-secure", "replay", "run")
    links_of(process)
    assert "cut short" in process.output()
    process.terminate()
    process.wait(PATIENCE_S)
    recording.write_bytes(whole[:300])
    refused = cli("replay", "run")
    assert refused.returncode == 2 and "flight.mcap: is damaged" in refused.stderr


@needs_ros
def test_a_recording_of_the_first_release_is_replayed(programs):
    flown = "fly", "dual_uav", "--vehicles", "kinematic", "--policy", "greedy", "--out", "run"
    assert (
        cli(*flown, *NEAR, "--set=slots=3", "--set=faults=[{gps: {error_m: 0.1}}]").returncode == 0
    )
    later = "recalled", "name", "states", "withdrawn", "withdrawn_s"
    rewrite_recording(Path("run/flight.mcap"), later)
    process = programs.start("uav-secure", "replay", "run")
    instructor = Client(links_of(process).instructor)
    instructor.command("seek", summary_of("run")["mission_start_s"] + 2)
    frame = instructor.until(lambda f: f["stage"] == "running", "the seek")
    assert [(fault["name"], fault["stage"]) for fault in frame["faults"]] == [("gps", "acting")]
    assert frame["marks"][-1]["label"].startswith("eve3") and phases(frame) == ["mission"] * 2
    process.terminate()
    process.wait(PATIENCE_S)


def test_what_is_no_flight_is_not_replayed():
    assert cli("simulate", "dual_uav", "--set", "slots=2", "--out", "run").returncode == 0
    for folder, cause in (("run", "only a run of `fly`"), ("nowhere", "is no run folder")):
        refused = cli("replay", folder)
        assert refused.returncode == 2 and cause in refused.stderr


@needs_ros
def test_an_address_that_cannot_be_had_is_refused_before_the_flight(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        for listen, cause in ((port, "already in use"), ("99999", "use PORT or HOST:PORT")):
            refused = cli("fly", "dual_uav", "--listen", listen, "--out", "run")
            assert refused.returncode == 2 and cause in refused.stderr
    assert not (tmp_path / "run").exists()
