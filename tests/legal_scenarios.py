"""Seeded scenarios from all over what the schema allows, and a check of one in rehearsal and flight."""

import csv
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from uav_secure import api
from uav_secure.core.errors import BadInput
from uav_secure.flight.energy import Rotors, watts
from uav_secure.missions import load_scenario, mission_of
from uav_secure.rehearsal.conditions import in_the_field
from uav_secure.scenario.airframe import Airframe

RAMMING = Path(__file__).with_name("ramming.py")
SAFETY = {
    "battery_left": {"at_least": 0.1, "share": 0.95},
    "fence_breaches": {"at_most": 0, "share": 0.95},
}


def _airframe(random):
    mass_kg = math.exp(random.uniform(math.log(0.25), math.log(25)))
    keys = {
        "mass_kg": mass_kg,
        "rotor_radius_m": min(0.14 * mass_kg**0.5 * random.uniform(0.7, 1.5), 1.0),
        "thrust_to_weight": random.choice([1.5, random.uniform(1.5, 5)]),
        "max_tilt_deg": random.uniform(15, 45),
        "max_speed_mps": random.uniform(8, 20),
        "climb_mps": random.uniform(1.5, 5),
        "descent_mps": random.uniform(1, 5),
        "lag_s": random.choice([0.4, random.uniform(0.4, 2)]),
        "drag_ratio": random.uniform(0.2, 1.5),
        "max_wind_mps": random.uniform(6, 14),
    }
    return {key: round(float(value), 3) for key, value in keys.items()}


def _faults(random, airframe):
    gust_mps = random.uniform(0, 0.08) * airframe["max_wind_mps"]
    wind_mps = random.uniform(0.3, 1) * (airframe["max_wind_mps"] - gust_mps)
    late = {"start_s": float(random.choice([0, 0, 15]))}
    return [
        {"wind": {"speed_mps": round(wind_mps, 2), "gust_mps": round(gust_mps, 2)}, **late},
        {"gps": {"error_m": round(random.uniform(0.2, 3), 2)}, **late},
        {"messages": {"loss": round(random.uniform(0, 0.2), 2)}},
    ]


def _secrecy(random, speed_mps, sites):
    policies = ["greedy", *(f"{RAMMING}:{name}" for name in ("corners", "each_other", "Swerve"))]
    keys = {"policy": str(random.choice(policies)), "slot_s": float(random.choice([0.5, 1, 1, 3]))}
    keys["slots"] = round(60 / keys["slot_s"])
    keys |= {f"{uav}.speed_mps": speed_mps * random.uniform(0.4, 1) for uav in ("alice", "jammer")}
    keys |= {"requirements": {**SAFETY, "secrecy": None, "exposure_s": None}}
    keys["requirements.separation_m"] = {"at_least": 3, "share": 0.95}
    where = random.choice(["urban", "narrow", *(["imported"] * 2 if sites else [])])
    if where == "imported":
        keys["channel.model"] = "statistical"
        return str(Path(random.choice(sites)) / "scenario.yaml"), keys
    for uav in ("alice", "jammer"):
        keys[f"{uav}.height_m"] = 15 if random.random() < 0.5 else 25
        keys[f"{uav}.height_range_m"] = [8, 40] if random.random() < 0.5 else None
    if where == "narrow":
        width_m = random.uniform(50, 120)
        keys |= {"site": "flat", "area_m": [width_m, 260], "bob": [width_m / 2, 60]}
        keys |= {"alice.start": [8, 10], "jammer.start": [width_m - 8, 250]}
        keys["eves"] = [{"path": [[5, 110], [width_m - 5, 140]]}]
    return "dual_uav", keys


def _wildfire(random, speed_mps):
    keys = {
        "policy": str(random.choice(["wildfire", "greedy", f"{RAMMING}:Crowd"])),
        "slots": 16,
        "ceiling_m": 120,
        "area_m": [1200, 1200],
        "max_fires": int(random.integers(1, 3)),
        "ues": {"count": int(random.integers(2, 7)), "speed_mps": speed_mps, "region_speed_mps": 5},
        "bs.speed_mps": speed_mps * random.uniform(0.5, 1),
        "arrivals": {"per_slot": 0.2, "lifetime_slots": [6, 12]},
        "fire_radius_m": 80,
        "safe_distance_m": 30,
        "requirements": {**SAFETY, "video_share": None, "unwatched_s": None},
        "requirements.separation_m": {"at_least": 5, "share": 0.95},
    }
    return "wildfire", keys


def _on_hills(name, keys):
    """The same mission among the shipped mountains, from the meadow in their middle."""
    keys |= {"site": "hills", "area_m": [2700, 2700], "ceiling_m": 120}
    if name == "wildfire":
        policy = "greedy" if keys["policy"] == "wildfire" else keys["policy"]
        return name, keys | {"bs.start": [2000, 2000], "policy": policy}
    keys |= {"alice.start": [2080, 2060], "jammer.start": [2040, 2090], "bob": [2300, 2250]}
    keys |= {"eves": [{"at": [2250, 2350]}], "channel.model": "statistical"}
    return "dual_uav", keys


def legal_scenario(seed, sites=()):
    """A scenario's name and its settings, which load and leave room for field margins.

    `sites` are folders that `site import` wrote. The third value counts the draws that were refused.
    """
    random = np.random.default_rng(seed)
    wildfire = random.random() < 0.3
    for refused in range(100):
        airframe = _airframe(random)
        speed_mps = airframe["max_speed_mps"]
        name, keys = (
            _wildfire(random, speed_mps) if wildfire else _secrecy(random, speed_mps, sites)
        )
        if seed % 5 == 4:
            name, keys = _on_hills(name, keys)
        # From too little for the flight, to plenty.
        hover_w = watts(Rotors.of(Airframe(**airframe)), 0.0, 0.0)
        endurance_s = math.exp(random.uniform(math.log(150), math.log(1500))) * (1 + wildfire)
        airframe["battery_wh"] = round(float(hover_w * endurance_s / 3600), 3)
        keys |= {"seed": seed, "airframe": airframe, "faults": _faults(random, airframe)}
        try:
            scenario = in_the_field(load_scenario(name, keys))
            mission_of(scenario).vehicles(scenario)
        except BadInput:
            continue
        return name, keys, refused
    raise AssertionError(f"no legal scenario from seed {seed}")


@dataclass(frozen=True)
class Trial:
    """A scenario's rehearsal beside a Gazebo flight of its worst episode."""

    seed: int
    mission: str
    refused: int
    go: bool
    safe: bool
    """The flight met every safety requirement."""
    incidents: int
    """Crashes and breaches, in the flight and in all the rehearsed episodes."""
    scores: tuple[float, float]
    """Rehearsed, then flown, as are the charges."""
    charges: tuple[float, float]

    @property
    def scores_agree(self):
        rehearsed, flown = self.scores
        # A share means nothing of a score near zero, which is all that a ramming policy gets.
        allowed = 0.1 if self.mission == "wildfire" else 0.05 * max(rehearsed, 1.0)
        return abs(flown - rehearsed) <= allowed


def rehearse_and_fly(seed, folder, sites=(), episodes=80):
    name, keys, refused = legal_scenario(seed, sites)
    options = {"episodes": episodes, "confirm": 0, "workers": 1, "out": folder / "rehearsal"}
    verdict = api.rehearse(name, settings=keys, **options).verdict
    with (folder / "rehearsal" / "episodes.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    row, settings = rows[verdict.worst_episode], {"episode": verdict.worst_episode}
    scenario = folder / "rehearsal" / "scenario.yaml"
    flown = api.fly(scenario, settings=settings, out=folder / "flight").summary
    incidents = sum(float(r["worst.crashes"]) + float(r["worst.fence_breaches"]) for r in rows)
    return Trial(
        seed=seed,
        mission=flown.mission,
        refused=refused,
        go=verdict.go,
        safe=all(one.outcome == "met" for one in flown.requirements),
        incidents=int(incidents) + flown.crashes + flown.fence_breaches,
        scores=(float(row["score"]), flown.mean_score),
        charges=(
            float(row["worst.battery_left"]),
            min(e.battery_left for e in flown.energy.values()),
        ),
    )
