"""What a user's readings win back when the channel is 8 dB off, and what a link carries."""

import contextlib
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from measuring import Figure, run, scratch, summary_of

from uav_secure import api
from uav_secure.nodes.network import dds_environment, private_domain
from uav_secure.runs.slots import read_slots

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
EPISODES = 3
# At the shipped noise the UEs' own interference decides their rates, and 8 dB costs nothing.
NOISY = {"policy": "greedy", "slots": 50, "max_fires": 1, "channel.noise_dbm": -72}
UNKNOWN, KNOWN = {"channel.unknown_loss_db": 8}, {"channel.eta_los_db": 8.1}


def fly(scenario: object, settings: dict[str, object], example: str | None, out: Path) -> Path:
    """On the kinematic world, beside one of the examples' nodes."""
    with private_domain() as domain, contextlib.ExitStack() as nodes:
        if example:
            environment = os.environ | dds_environment(False, None) | {"ROS_DOMAIN_ID": str(domain)}
            command = sys.executable, EXAMPLES / example
            node = subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
            nodes.enter_context(node)
            nodes.callback(node.terminate)
        options = (
            "--vehicles=kinematic",
            f"--speed={15 if example else 'max'}",
            f"--domain={domain}",
        )
        keys = (f"--set={key}={value}" for key, value in settings.items())
        run("uav-secure", "fly", scenario, *options, *keys, "--out", out)
    return out


def recovery(folder: Path) -> Figure:
    def mean_qoe(name: str, keys: Mapping[str, object], example: str | None = None) -> float:
        settings = {**NOISY, **keys, "fires": [{"at": [1250, 1700], "slots": 1000}]}
        flights = (
            fly("wildfire", settings | {"episode": n}, example, folder / f"{name}-{n}")
            for n in range(EPISODES)
        )
        return float(np.mean([summary_of(flight)["mean_qoe"] for flight in flights]))

    best, worst = mean_qoe("known", KNOWN), mean_qoe("blind", UNKNOWN)
    ours = mean_qoe("measured", UNKNOWN, "own_radio.py")
    return Figure(
        "Wildfire's QoE on a channel that is 8 dB off, with readings",
        f"{ours:.3f}, which recovers {(ours - worst) / (best - worst):.0%}",
        f"{worst:.3f} without, {best:.3f} if the loss is known",
    )


def code_rate(folder: Path) -> Figure:
    settings: dict[str, object] = {"policy": "silent", "slots": 200, "secret_rate": {"leak": 0.01}}
    api.simulate("dual_uav", settings=settings | UNKNOWN, out=folder / "unmeasured")
    flight = summary_of(fly("dual_uav", settings | UNKNOWN, "own_radio.py", folder / "measured"))
    # `silent` flies alike whatever it believes, and if the loss is known its rate is the secrecy.
    blind = summary_of(folder / "unmeasured")
    best, worst = blind["mean_secrecy"], blind["secret_throughput"]
    ours = flight["secret_throughput"]
    return Figure(
        "Secret throughput with Bob's link 8 dB off, with readings",
        f"{ours:.2f}, which recovers {(ours - worst) / (best - worst):.0%}; "
        f"{flight['leak_share']:.1%} of slots leak",
        f"{worst:.2f} without, {best:.2f} if the loss is known",
    )


def throughput(folder: Path) -> Figure:
    settings = {"policy": "greedy", "slots": 30, "channel.bandwidth_hz": 1e6}
    flight = fly(EXAMPLES / "own_camera.yaml", settings, "own_camera.py", folder / "camera")
    (tally,) = (e["text"] for e in summary_of(flight)["events"] if e["source"] == "carrier")
    carried = float(re.findall(r"([\d.]+) Mbit", tally)[0])
    modelled = 5 * read_slots(flight)["ue0_rate_bps"][:-1].sum() / 1e6
    return Figure(
        "A camera's topic across a full link",
        f"{carried:.1f} Mbit, {carried / modelled:.1%} of the model's",
        f"{modelled:.1f} Mbit",
    )


def measure() -> Iterator[Figure]:
    with scratch() as folder:
        yield recovery(folder)
        yield code_rate(folder)
        yield throughput(folder)
