"""A third mission: one UAV relays between two ground stations that cannot hear each other.

export UAV_SECURE_PLUGINS=examples/relay.py:MISSION
uav-secure simulate examples/relay.yaml
uav-secure train examples/relay.yaml --out relay
uav-secure fly examples/relay.yaml --policy relay
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from pydantic import model_validator

from uav_secure.core.schema import Decibels, Point, Positive
from uav_secure.flight.vehicle import Envelope
from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.learning.network import Head, Network
from uav_secure.missions.controls import Controls, learning_of
from uav_secure.missions.spec import Mission, position_columns
from uav_secure.missions.steered import Commands, SteeredScene
from uav_secure.radio.channel import ChannelModel
from uav_secure.radio.environments import Environment
from uav_secure.radio.path_loss import air_to_ground_db
from uav_secure.radio.units import linear
from uav_secure.scenario.base import Scenario
from uav_secure.sites.props import Prop

# Hover, east, north, west and south.
MOVES = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)], float)


class RelayScenario(Scenario):
    """The keys of relay.yaml, beside those that every scenario has."""

    source: Point
    sink: Point
    height_m: Positive = 60.0
    speed_mps: Positive = 8.0
    source_dbm: Decibels = 20.0
    relay_dbm: Decibels = 10.0

    @property
    def vehicle_names(self):
        return ("relay",)

    @model_validator(mode="after")
    def _fits(self):
        self.require_inside("source", self.source)
        self.require_inside("sink", self.sink)
        self.require_flyable("speed_mps", self.speed_mps)
        return self


@dataclass(frozen=True)
class View:
    """The belief: the relay's (episodes, 3) estimate, and the (2, episodes, 3) source and sink."""

    position: np.ndarray
    stations: np.ndarray
    channel: ChannelModel


@dataclass(frozen=True)
class Outcome:
    """One slot: where the relay truly was, and the (episodes,) rate that it carried."""

    position: np.ndarray
    score: np.ndarray

    def columns(self):
        return position_columns("relay", self.position) | {"rate": self.score}


def rate(channel, relay, stations, source_dbm, relay_dbm):
    """(episodes,) in bit/s/Hz. Each hop has half of the time, and the weaker one sets the rate."""
    up_db, down_db = channel.matrix_db(relay, stations)
    weaker_dbm = np.minimum(source_dbm - up_db, relay_dbm - down_db)
    return 0.5 * np.log2(1 + linear(weaker_dbm - channel.noise_dbm))


class RelayScene(SteeredScene):
    """The truth of a batch of episodes, in each of which the relay starts somewhere else."""

    def __init__(self, scenario, draws):
        spots = (0.2 + 0.6 * draws.uniform("start", 2)) * scenario.extent_m
        starts = np.insert(spots, 2, scenario.height_m, axis=1)[:, None]
        limits = scenario.height_m, scenario.height_m, scenario.speed_mps, scenario.relay_dbm
        super().__init__(scenario, draws, starts, [Envelope(*limits)])
        ground = np.array([(*scenario.source, 0.0), (*scenario.sink, 0.0)])
        self.ground = np.repeat(ground[:, None], len(draws), axis=1)
        loss_db = partial(air_to_ground_db, frequency_hz=2e9, environment=Environment())
        self.channel = ChannelModel(loss_db, noise_dbm=-97.0)

    def sense(self, positions, velocities, slot):
        return View(positions[:, 0], self.ground, self.channel)

    def score(self, positions, velocities, powers_dbm, slot):
        relay, powers = positions[:, 0], (self.scenario.source_dbm, powers_dbm[:, 0])
        return Outcome(relay, rate(self.channel, relay, self.ground, *powers))

    def props(self):
        places = zip(("source", "sink"), self.ground[:, 0].tolist(), strict=True)
        return [Prop(name, "person", "#1a9850", tuple(at)) for name, at in places]


def commands(scenario, velocities):
    """For (episodes, 3) velocities, at full power."""
    return Commands(velocities[:, None], np.full((len(velocities), 1), scenario.relay_dbm))


def hover(scenario):
    """A baseline that stays where it starts."""
    return lambda view: commands(scenario, np.zeros_like(view.position))


def midpoint(scenario):
    """A baseline that flies to half way between the stations. The guard holds it to its speed."""
    level = np.array([0.3, 0.3, 0.0]) / scenario.slot_s
    return lambda view: commands(scenario, (view.stations.mean(axis=0) - view.position) * level)


class RelayAgent(Controls):
    """Sees where both stations are, and earns what its move added to the rate."""

    networks = (
        Network("relay", ("source.x", "source.y", "sink.x", "sink.y"), (Head("move", len(MOVES)),)),
    )

    def __init__(self, scenario):
        self.scenario, self.settings = scenario, {"relay_dbm": scenario.relay_dbm}

    def observe(self, view):
        offsets = (view.stations - view.position)[..., :2] / 100
        return [np.hstack(offsets).astype(np.float32)]

    def commands(self, view, choices):
        return commands(self.scenario, MOVES[choices[0][:, 0]] * self.scenario.speed_mps)

    def rewards(self, before, commands, outcome):
        powers = self.scenario.source_dbm, self.scenario.relay_dbm
        earlier = rate(before.channel, before.position, before.stations, *powers)
        return [10 * (outcome.score - earlier)]


MISSION = Mission(
    name="relay",
    title="Relay between two stations",
    metric="rate",
    unit="bit/s/Hz",
    scenario=RelayScenario,
    scene=RelayScene,
    baselines={"hover": hover, "midpoint": midpoint},
    # The rest is optional: without it the mission still simulates, reports and flies.
    agents={"agents": RelayAgent},
    learning=learning_of(RelayAgent, Hyperparameters("dqn", 20, gamma=0.7, n_envs=64, n_steps=40)),
)
