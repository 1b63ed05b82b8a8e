"""The environments' agents for any team, with discrete or continuous actions, in two or three axes.

Features and moves are in the axes of `map`.
"""

import math
from collections.abc import Sequence

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.core.errors import BadInput
from uav_secure.learning.network import Head, Network
from uav_secure.missions.commitments import PowerBudget
from uav_secure.missions.controls import Controls
from uav_secure.missions.secrecy.eves import Eves
from uav_secure.missions.secrecy.keys import Uav
from uav_secure.missions.secrecy.link import Listeners, channel_of
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import (
    ALICE,
    Commands,
    Outcome,
    View,
    resting_places,
    unit_moves,
)
from uav_secure.missions.secrecy.training.agents import Agents, is_plain_pair
from uav_secure.missions.secrecy.training.rewards import reward_of
from uav_secure.radio.units import SILENT_DBM, levels_dbm

EVES_SEEN, MATES_SEEN = 3, 2
# Within about this range a direction shrinks to zero, so that it never jumps.
SOFT_M, TYPICAL_M = 6.0, 30.0
CLIMBS = np.array([0.0, 1.0, -1.0])
# A radio that has the level `off` is off in this lowest part of its action.
OFF_BELOW = -0.8
# The shaped reward draws every UAV to within this range of Bob, and counts a little of any deficit.
NEAR_M, APPROACH_PER_M, BELOW_ZERO = 50.0, 0.15, 0.1


def _offset(name: str, offsets: Floats, present: Floats | float = 1.0) -> dict[str, Floats]:
    range_m = np.sqrt(offsets[..., 0] ** 2 + offsets[..., 1] ** 2 + SOFT_M**2)
    return {
        f"{name}.x_direction": present * offsets[..., 0] / range_m,
        f"{name}.y_direction": present * offsets[..., 1] / range_m,
        f"{name}.log_range": present * np.log(range_m / TYPICAL_M),
    }


class Team(Controls):
    """What each UAV sees and earns. A subclass says what it chooses."""

    version = 1

    def __init__(self, scenario: SecrecyScenario) -> None:
        self._scenario, alice = scenario, scenario.alice
        self._budget = PowerBudget(alice.mean_dbm, scenario.slots, 1)
        self._climbs_mps = [
            min(uav.speed_mps, scenario.airframe.climb_mps) for uav in scenario.uavs
        ]
        self.settings = {
            "jammer.count": scenario.jammer.count,
            "alice.end": "one" if alice.end else "none",
            "alice.mean_dbm": "none" if alice.mean_dbm is None else "one",
        }
        for name, uav in zip(("alice", "jammer"), scenario.uavs, strict=False):
            self.settings[f"{name}.powers_dbm"] = uav.model_dump(mode="json")["powers_dbm"]

    def _declare(self, heads: Sequence[tuple[Head, ...]]) -> None:
        """The features take their names from those of an empty scene."""
        features = tuple(self._features(_empty_view(self._scenario)))
        named = zip(self._scenario.vehicle_names, heads, strict=True)
        self.networks = tuple(Network(name, features, own) for name, own in named)

    def _features(self, view: View) -> dict[str, Floats]:
        """By name, arrays that broadcast to (UAVs, episodes)."""
        scenario, eves = self._scenario, view.eves
        rest = resting_places(scenario, view).swapaxes(0, 1)
        uavs, episodes = np.arange(len(rest))[:, None], np.arange(len(view.bob))
        losses_db = Listeners(scenario, view.channel, view.bob, eves).losses_from(rest)
        gains = np.clip((-view.channel.noise_dbm - losses_db - 8) / 10, -4, 8)
        low_m, high_m = np.array([uav.heights_m for uav in scenario.uavs]).T[..., None]
        seat = 2 * math.pi * uavs / max(len(scenario.jammers), 1)
        seen = {
            **_offset("self_from_bob", rest - view.bob),
            **_offset("alice_from_bob", rest[ALICE] - view.bob),
            "height": (2 * rest[..., 2] - low_m - high_m) / np.maximum(high_m - low_m, 10),
            # Jammers who share a network need something that tells them apart.
            "seat.x": np.cos(seat),
            "seat.y": np.sin(seat),
            "bob.own_gain": gains[0],
            "bob.alice_gain": gains[0, ALICE],
        }
        apart_m = np.linalg.norm(rest[:, None] - rest, axis=-1)
        apart_m[uavs[:, 0], uavs[:, 0]] = -1
        for rank, mate in enumerate(apart_m.argsort(axis=0, kind="stable")[1 : 1 + MATES_SEEN]):
            seen |= _offset(f"mate{rank}_from_self", rest[mate, episodes] - rest)

        from_bob = eves.positions - view.bob[:, None]
        remoteness = np.linalg.norm(from_bob, axis=-1) * 10 ** (-eves.gain_db / 20)
        order = np.where(eves.present, remoteness, np.inf).argsort(axis=1, kind="stable")
        for rank in range(EVES_SEEN):
            eve, name = order[:, min(rank, order.shape[1] - 1)], f"eve{rank}"
            there = 1.0 * (eves.present[episodes, eve] & (rank < order.shape[1]))
            heard, walk = gains[1 + eve, uavs, episodes], eves.velocities[episodes, eve]
            seen |= {
                f"{name}.present": there,
                **_offset(f"{name}_from_bob", from_bob[episodes, eve], there),
                **_offset(f"{name}_from_self", eves.positions[episodes, eve] - rest, there),
                f"{name}.x_velocity": there * np.clip(walk[:, 0], -2, 2),
                f"{name}.y_velocity": there * np.clip(walk[:, 1], -2, 2),
                f"{name}.log_doubt": there * np.log1p(eves.within_m[episodes, eve] / TYPICAL_M),
                f"{name}.own_gain": there * heard,
                f"{name}.alice_gain": there * heard[ALICE],
            }
        return seen | self._commitments(view, rest[ALICE])

    def _commitments(self, view: View, alice: Floats) -> dict[str, Floats]:
        scenario, keys, seen = self._scenario, self._scenario.alice, {}
        if keys.is_committed:
            seen["time_left"] = np.array(1 - view.slot / scenario.slots)
        if keys.end:
            seen |= _offset("end_from_alice", keys.end - alice[:, :2])
        if keys.mean_dbm is not None:
            seen["power_left"] = self._budget.left_mw / self._budget.whole_mw
        return seen

    def observe(self, view: View) -> list[Floats]:
        if view.slot == 0:
            scenario = self._scenario
            self._budget = PowerBudget(scenario.alice.mean_dbm, scenario.slots, len(view.bob))
        columns = np.broadcast_arrays(*self._features(view).values())
        return list(np.stack(columns, axis=-1).astype(np.float32))

    def _commands(self, view: View, moves: Sequence[Floats], dbm: Sequence[Floats]) -> Commands:
        """From each UAV's (episodes, 3) shares of its speeds, and its (episodes,) powers."""
        speeds_mps = [
            (uav.speed_mps, uav.speed_mps, climb_mps)
            for uav, climb_mps in zip(self._scenario.uavs, self._climbs_mps, strict=True)
        ]
        peak_dbm = self._scenario.alice.peak_dbm
        self._budget.spend(view.slot, np.minimum(dbm[ALICE], peak_dbm))
        return Commands(np.stack(moves, axis=1) * speeds_mps, np.stack(dbm, axis=1))

    def rewards(self, before: View, commands: Commands, outcome: Outcome) -> list[Floats]:
        scenario = self._scenario
        if scenario.reward == "paper":
            scenario.require_pair("the paper's reward")
        if scenario.reward == "paper" or is_plain_pair(scenario):
            return list(reward_of(scenario)(scenario, before, commands, outcome).mean(axis=-1))
        margin = outcome.bob_rate - outcome.eve_rate
        was, now = (
            np.maximum(
                np.hypot(*(resting_places(scenario, at) - before.bob[:, None]).T[:2]), NEAR_M
            )
            for at in (before, outcome.truth)
        )
        return list(np.maximum(margin, BELOW_ZERO * margin) + APPROACH_PER_M * (was - now))


def _empty_view(scenario: SecrecyScenario) -> View:
    places, bob = np.ones((1, len(scenario.uavs), 3)), np.zeros((1, 3))
    eves, channel = Eves.standing(bob[:, None], 0.0, False), channel_of(scenario, "statistical")
    return View(places, 0 * places, bob, eves, channel, bob[:, None], 0)


class DiscreteTeam(Team):
    """Each UAV chooses a heading and a power level; with `climbs`, also to hold, climb or descend."""

    def __init__(self, scenario: SecrecyScenario, climbs: bool) -> None:
        super().__init__(scenario)
        self.settings["headings"], self._moves = scenario.headings, unit_moves(scenario.headings)
        self._levels_dbm = [levels_dbm(uav.powers_dbm) for uav in scenario.uavs]

        def heads(uav: Uav) -> tuple[Head, ...]:
            climb = [Head("climb", len(CLIMBS))] if climbs and uav.height_range_m else []
            return Head("move", len(self._moves)), *climb, Head("power", len(uav.powers_dbm))

        self._declare([heads(uav) for uav in scenario.uavs])

    def commands(self, view: View, choices: Sequence[Floats]) -> Commands:
        moves = [self._moves[choice[:, 0]] for choice in choices]
        for move, choice in zip(moves, choices, strict=True):
            if choice.shape[1] == 3:
                move[:, 2] = CLIMBS[choice[:, 1]]
        chosen = zip(self._levels_dbm, choices, strict=True)
        return self._commands(view, moves, [levels[choice[:, -1]] for levels, choice in chosen])


class ContinuousTeam(Team):
    """Each UAV gives its velocity, with a climb if it has a range of heights, and its power."""

    continuous = True

    def __init__(self, scenario: SecrecyScenario) -> None:
        super().__init__(scenario)
        axes = [("east", "north", "up")[: 3 if uav.height_range_m else 2] for uav in scenario.uavs]
        self._declare([tuple(Head(name, 1) for name in (*own, "power")) for own in axes])

    def commands(self, view: View, choices: Sequence[Floats]) -> Commands:
        moves = [np.pad(choice[:, :-1], ((0, 0), (0, 4 - choice.shape[1]))) for choice in choices]
        for move in moves:
            move[:, :2] /= np.maximum(np.hypot(move[:, 0], move[:, 1]), 1)[:, None]
        chosen = zip(self._scenario.uavs, choices, strict=True)
        return self._commands(view, moves, [_power_dbm(uav, one[:, -1]) for uav, one in chosen])


def _power_dbm(uav: Uav, action: Floats) -> Floats:
    """Even in dB, from the radio's lowest level to its peak."""
    levels, peak_dbm = [dbm for dbm in uav.powers_dbm if dbm is not None], uav.peak_dbm
    if not levels:
        return np.full(len(action), SILENT_DBM)
    least = OFF_BELOW if None in uav.powers_dbm else -1.0
    return np.interp(action, (least, 1.0), (min(*levels, peak_dbm), peak_dbm), left=SILENT_DBM)


def discrete(scenario: SecrecyScenario) -> Controls:
    """Level flight. The papers' pair sees what its own policy sees."""
    return Agents(scenario) if is_plain_pair(scenario) else DiscreteTeam(scenario, climbs=False)


def discrete_3d(scenario: SecrecyScenario) -> Controls:
    """Refuses a scenario in which no UAV may climb."""
    if not any(uav.height_range_m for uav in scenario.uavs):
        raise BadInput("actions: no UAV may climb; set alice.height_range_m or the jammer's")
    return DiscreteTeam(scenario, climbs=True)
