"""The moves that policies choose from, and the limits that hold whatever they ask for."""

import math
from dataclasses import dataclass

import numpy as np

from uav_secure.core.arrays import Bools, Floats, Ints, compiled, inlined
from uav_secure.flight.fences import next_stops
from uav_secure.flight.routing import head_for
from uav_secure.missions.wildfire.dispatch import Commands, View
from uav_secure.missions.wildfire.fires import BERTH, COLUMNS, ZONE
from uav_secure.missions.wildfire.keys import CREW, FIRE_CLEARANCE_M
from uav_secure.missions.wildfire.regions import SLACK_M, Shape, box, for_ues, spreads
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.ways import Ways
from uav_secure.radio.units import SILENT_DBM
from uav_secure.sites.ground import height_at, on_ground

_ANGLES = np.arange(8) * math.pi / 4
# Hover, eight headings, up and down.
BS_DIRECTIONS = np.vstack(
    [
        np.zeros(3),
        np.stack([np.cos(_ANGLES), np.sin(_ANGLES), 0 * _ANGLES], 1),
        (0, 0, 1),
        (0, 0, -1),
    ]
)
# As shares of a full step away from the BS. Only that distance matters to a UE's link.
UE_STEPS = (0.0, -1.0, -0.35, 0.35, 1.0)
# The BS keeps this far from a zone and from the fence.
BS_BERTH_M = 10.0


@inlined
def _clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@inlined
def _off_front(layout: Floats, b: int, place: int, x: float, y: float) -> tuple[float, float]:
    """The point, or if it is near a spreading fire's zone, the way out from the disc it is deepest in."""
    berth_m, deepest_m, east, north = layout[b, place, BERTH], 0.0, 0.0, 0.0
    for disc in range(ZONE, COLUMNS, 3):
        dx, dy = x - layout[b, place, disc] + 1e-9, y - layout[b, place, disc + 1]
        range_m = math.hypot(dx, dy)
        depth_m = layout[b, place, disc + 2] + berth_m - range_m
        if depth_m > deepest_m:
            deepest_m, east, north = depth_m, dx / range_m, dy / range_m
    out_m = 0.0
    for disc in range(ZONE, COLUMNS if deepest_m else ZONE, 3):
        dx, dy = layout[b, place, disc] - x, layout[b, place, disc + 1] - y
        half_m2 = (layout[b, place, disc + 2] + berth_m) ** 2 - (dx * north - dy * east) ** 2
        if half_m2 > 0:
            out_m = max(out_m, dx * east + dy * north + math.sqrt(half_m2))
    return x + out_m * east, y + out_m * north


@compiled
def _lawful_bs(
    feet: Floats,
    steps: Floats,
    layout: Floats,
    shape: Shape,
    zone_m: float,
    fence_m: tuple[float, float, float],
) -> Floats:
    """(episodes, steps, 3), for each of the steps from each of `feet`.

    A step's rise changes the height above the ground.
    """
    goals = np.empty((len(feet), len(steps), 3))
    for b in range(len(feet)):
        foot_m = height_at(shape.ground, feet[b, 0], feet[b, 1])
        for option in range(len(steps)):
            x = _clip(feet[b, 0] + steps[option, 0], BS_BERTH_M, fence_m[0] - BS_BERTH_M)
            y = _clip(feet[b, 1] + steps[option, 1], BS_BERTH_M, fence_m[1] - BS_BERTH_M)
            lowest_m = shape.floor_m
            for place in range(layout.shape[1]):
                if math.isnan(layout[b, place, 0]):
                    continue
                lowest_m = max(lowest_m, layout[b, place, 2] + FIRE_CLEARANCE_M)
                if spreads(layout, b, place):
                    x, y = _off_front(layout, b, place, x, y)
                    continue
                east, north = x - layout[b, place, 0], y - layout[b, place, 1]
                if east * east + north * north < (zone_m + BS_BERTH_M) ** 2:
                    east += 1e-9
                    scale = (zone_m + BS_BERTH_M) / math.hypot(east, north)
                    x, y = layout[b, place, 0] + east * scale, layout[b, place, 1] + north * scale
            goals[b, option, 0], goals[b, option, 1] = x, y
            height_m = _clip(feet[b, 2] + steps[option, 2] - foot_m, lowest_m, fence_m[2] - 1)
            goals[b, option, 2] = height_m + height_at(shape.ground, x, y)
    return goals


@compiled
def _ue_options(
    shape: Shape,
    layout: Floats,
    posts: Ints,
    streaming: Bools,
    ues: Floats,
    bs: Floats,
    step_m: float,
) -> Floats:
    goals = np.zeros((*posts.shape, len(UE_STEPS), 3))
    for b in range(posts.shape[0]):
        for ue in range(posts.shape[1]):
            if not streaming[b, ue]:
                continue
            cx, cy, half_x, half_y, height_m = box(shape, layout, b, posts[b, ue])
            west, east = cx - half_x + SLACK_M, cx + half_x - SLACK_M
            south, north = cy - half_y + SLACK_M, cy + half_y - SLACK_M
            x, y = _clip(ues[b, ue, 0], west, east), _clip(ues[b, ue, 1], south, north)
            dx, dy = x - bs[b, 0], y - bs[b, 1]
            range_m = max(math.sqrt(dx * dx + dy * dy), 1e-9)
            for option in range(len(UE_STEPS)):
                length_m = UE_STEPS[option] * step_m
                free_x, free_y = length_m * dx / range_m, length_m * dy / range_m
                move_x = _clip(free_x, west - x, east - x)
                move_y = _clip(free_y, south - y, north - y)
                # What a wall takes from one axis goes to the other.
                if move_x != free_x:
                    rest_m = math.sqrt(max(length_m**2 - move_x**2, 0.0))
                    move_y = _clip(math.copysign(rest_m, free_y), south - y, north - y)
                elif move_y != free_y:
                    rest_m = math.sqrt(max(length_m**2 - move_y**2, 0.0))
                    move_x = _clip(math.copysign(rest_m, free_x), west - x, east - x)
                goals[b, ue, option, 0], goals[b, ue, option, 1] = x + move_x, y + move_y
                goals[b, ue, option, 2] = height_m + height_at(shape.ground, x + move_x, y + move_y)
    return goals


@compiled
def _lawful_ues(
    shape: Shape,
    layout: Floats,
    posts: Ints,
    streaming: Bools,
    ues: Floats,
    wanted: Floats,
    step_m: float,
    goals: Floats,
) -> None:
    for b in range(posts.shape[0]):
        for ue in range(posts.shape[1]):
            dx, dy = wanted[b, ue, 0] - ues[b, ue, 0], wanted[b, ue, 1] - ues[b, ue, 1]
            if streaming[b, ue] and math.isfinite(dx + dy + wanted[b, ue, 2]):
                scale = step_m / max(math.sqrt(dx * dx + dy * dy), step_m)
                x, y, half_x, half_y, height_m = box(shape, layout, b, posts[b, ue])
                goals[b, ue, 0] = _clip(
                    ues[b, ue, 0] + dx * scale, x - half_x + SLACK_M, x + half_x - SLACK_M
                )
                goals[b, ue, 1] = _clip(
                    ues[b, ue, 1] + dy * scale, y - half_y + SLACK_M, y + half_y - SLACK_M
                )
                foot_m = height_at(shape.ground, goals[b, ue, 0], goals[b, ue, 1])
                goals[b, ue, 2] = _clip(
                    wanted[b, ue, 2], foot_m + height_m, foot_m + shape.ceiling_m - 1
                )


@dataclass(frozen=True)
class Orders:
    """Commands within the scheme and the rules: what the BS flies and sends to its UEs."""

    bs_goal: Floats
    posts: Ints
    ue_goals: Floats
    powers_dbm: Floats
    bitrates_bps: Floats
    """Of each UE; 0 unless it streams."""


class Levers:
    """What a policy can change: the BS's place, the UEs' places and powers, and the bitrates."""

    def __init__(self, scenario: WildfireScenario) -> None:
        self._scenario, self._shape = scenario, Shape.of(scenario)
        self.bs_moves = scenario.scheme != "resolution"
        self.ues_move = scenario.scheme == "bs_and_ues"
        across_m = scenario.bs.speed_mps * scenario.slot_s * self.bs_moves
        up_m = scenario.airframe.climb_mps * scenario.slot_s * self.bs_moves * 2 / 3
        self._bs_steps = BS_DIRECTIONS * (across_m, across_m, up_m)
        self._ue_step_m = scenario.ues.region_speed_mps * scenario.slot_s
        self._bs_limits = self._shape, scenario.zone_m, scenario.fence_m
        self._bs_start = on_ground(scenario.place, np.array((*scenario.base, scenario.bs.height_m)))
        self._bs_ways, self._ue_ways = (
            Ways(scenario, bs=bs) if scenario.place.terrain else None for bs in (True, False)
        )
        self.levels_dbm = np.array(scenario.ues.powers_dbm)
        self.ladder_bps = np.array(scenario.ladder_bps)

    def bs_options(self, view: View, slots: float | tuple[float, ...] = 1.0) -> Floats:
        """(episodes, moves, 3): where each move leads, if kept up for that many slots.

        A move across keeps the height above the ground. With several numbers of slots, each move
        has a row for each.
        """
        steps = (self._bs_steps[:, None] * np.reshape(slots, (-1, 1))).reshape(-1, 3)
        return _lawful_bs(view.bs, steps, view.fires.layout, *self._bs_limits)

    def ue_options(self, view: View, bs_goal: Floats) -> Floats:
        """(episodes, UEs, steps, 3), for the streaming UEs."""
        step_m = self._ue_step_m * self.ues_move
        return _ue_options(
            self._shape, view.fires.layout, view.posts, view.streaming, view.ues, bs_goal, step_m
        )

    def orders(self, view: View, commands: Commands) -> Orders:
        layout = view.fires.layout
        wanted = commands.bs_goal if self.bs_moves else self._bs_start
        wanted = np.where(np.isfinite(wanted), wanted, view.bs)
        if self.bs_moves and self._bs_ways and self._bs_ways.avoids:
            way = view.bs[:, None], wanted[:, None], view.fires.zones(self._scenario.zone_m)
            wanted = self._bs_ways.hops(*way, self._scenario.bs.speed_mps)[:, 0]
        bs_goal = _lawful_bs(
            np.ascontiguousarray(wanted), np.zeros((1, 3)), layout, *self._bs_limits
        )[:, 0]
        ue_goals = view.stations.copy()
        if self.ues_move:
            asked = np.ascontiguousarray(commands.ue_goals, float)
            _lawful_ues(
                self._shape,
                layout,
                view.posts,
                view.streaming,
                view.ues,
                asked,
                self._ue_step_m,
                ue_goals,
            )
        streaming = view.streaming
        if self._ue_ways:
            ue_goals = self._over_terrain(self._ue_ways, view, ue_goals)
            streaming = streaming & (commands.powers_dbm != SILENT_DBM)
        # On flat ground a UE in its region must stream, so no request takes it below the lowest level.
        powers_dbm = np.fmin(np.fmax(commands.powers_dbm, self.levels_dbm[0]), self.levels_dbm[-1])
        by_fire = self.ladder_bps.take(commands.rungs, mode="clip")
        bitrates_bps = for_ues(by_fire, view.posts // CREW) * streaming
        return Orders(
            bs_goal,
            view.posts,
            ue_goals,
            np.where(streaming, powers_dbm, SILENT_DBM),
            bitrates_bps,
        )

    def _over_terrain(self, ways: Ways, view: View, goals: Floats) -> Floats:
        """UEs travel just under the ceiling, and no UE is sent into the control station's shadow."""
        scenario, travelling = self._scenario, ~view.streaming & (view.posts >= 0)
        if ways.avoids:
            travelling, stepping = ~view.streaming, ways.in_reach(goals) | ~ways.in_reach(view.ues)
            entries = ways.entries(view.fires, view.posts, view.ues, goals)
            staying = (view.streaming & ~stepping)[..., None]
            goals = ways.cruising(np.where(staying, view.ues, entries))
        zones = view.fires.zones(scenario.zone_m)
        hops = ways.hops(view.ues, goals, zones, scenario.ues.speed_mps)
        return np.where(travelling[..., None], hops, goals)


def velocities_to(
    scenario: WildfireScenario, rest: Floats, goals: Floats, zones: Floats, speed_mps: float
) -> Floats:
    """For (episodes, vehicles, 3) rest points: a slot's flight to each goal, round fires and fences."""
    stops = next_stops(scenario, rest, goals)
    return head_for(rest, stops, zones, speed_mps, scenario.airframe.climb_mps, scenario.slot_s)
