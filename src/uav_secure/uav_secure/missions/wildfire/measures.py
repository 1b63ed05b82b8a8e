"""What the wildfire mission's requirements are measured on."""

import itertools
import re

import numpy as np

from uav_secure.core.arrays import Bools, Floats
from uav_secure.core.draws import Draws
from uav_secure.missions import measuring as m
from uav_secure.missions.measuring import Measure, Measures, Setback, Table
from uav_secure.missions.wildfire.keys import USABLE_BPS
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.world.arrivals import FireSource

COLUMNS = re.compile(r"fire\d+_(id|crew|seen_bps|muted)|bs_[xyz]|receiver|qoe")
# A fire that burns for less of an episode than this may be out before any UE can reach it.
REACHABLE_S = 120.0
MOST_FIRES_NAMED = 5
FIRES = "the fires"
LEFT = Setback("left", "the BS had left the mission")
NO_CREW = Setback(
    "no_crew", "no UE was free for it", "Raise ues.count, so that every fire has a crew."
)
ON_THE_WAY = Setback(
    "on_the_way",
    "its UEs were not yet streaming from their posts",
    "Raise ues.speed_mps, or move bs.start nearer to the fires.",
)
NO_RELAY = Setback("no_relay", "its stream had broken off")
MUTED = Setback(
    "muted",
    "its UEs were on their posts but muted, as when a ridge hides them from the BS",
    "Raise ceiling_m or bs.speed_mps, or move bs.start to higher ground; `site coverage` maps the shadows.",
)
POOR_LINK = Setback(
    "poor_link",
    "the radio link was too weak for usable video",
    "Raise ues.powers_dbm or channel.bandwidth_hz, or move bs.start nearer to the fires.",
)
LOW_BITRATE = Setback(
    "low_bitrate",
    "the policy chose a bitrate too low for usable video",
    "Give the links more room with a wider channel.bandwidth_hz or a smaller crew. Or use "
    "channel.access: ofdma, or take the unusable rungs out of ladder_bps, and train again.",
)
SETBACKS = LEFT, m.NO_BACKHAUL, NO_CREW, ON_THE_WAY, NO_RELAY, MUTED, POOR_LINK, LOW_BITRATE


def usable_bps(scenario: WildfireScenario) -> float:
    """The least bitrate that counts as video."""
    required = scenario.requirements.video_share
    return required.usable_bps if required else USABLE_BPS


def measures(scenario: WildfireScenario) -> dict[str, Measure]:
    """By the key that a requirement has."""
    video = f"Share of a fire's life with video of {usable_bps(scenario) / 1e3:,g} kb/s"
    return {
        "qoe": Measure("QoE", "", "the slots with a fire", "lower"),
        "video_share": Measure(video, "%", FIRES, "lower", tolerance=0.15),
        "seen_bps": Measure("A fire's best picture", "bit/s", FIRES, "lower"),
        "unwatched_s": Measure(
            "Longest spell of a fire unwatched",
            "s",
            FIRES,
            "higher",
            tolerance=3 * scenario.slot_s,
            watched=True,
        ),
    }


def _by_place(scenario: WildfireScenario, table: Table, name: str) -> Floats:
    """(places, ...) of the columns `fireN_name`."""
    return np.stack([table[f"fire{place}_{name}"] for place in range(scenario.max_fires)])


def measure(scenario: WildfireScenario, table: Table) -> dict[str, Floats]:
    """(episodes, cases) of each measure, from (episodes, slots) columns. A fire's id is its case."""
    ids, seen_bps = _by_place(scenario, table, "id"), _by_place(scenario, table, "seen_bps")
    burning = np.isfinite(ids)
    fires = np.nonzero(burning)[1], ids[burning].astype(int)
    shape = ids.shape[1], fires[1].max(initial=0) + 1
    best_bps, unwatched_s = np.full(shape, np.nan), np.full(shape, np.nan)
    burnt, usable = np.zeros(shape), np.zeros(shape)
    newly_lit = np.diff(ids, axis=-1, prepend=np.nan) != 0
    np.fmax.at(best_bps, fires, seen_bps[burning])
    np.fmax.at(unwatched_s, fires, m.spells(seen_bps == 0, newly_lit)[burning] * scenario.slot_s)
    np.add.at(burnt, fires, 1.0)
    np.add.at(usable, fires, (seen_bps[burning] >= usable_bps(scenario)).astype(float))
    long_enough = burnt * scenario.slot_s >= _counted_s(scenario)
    return {
        "qoe": np.where(burning.any(axis=0), table["qoe"], np.nan),
        "video_share": np.where(long_enough, usable / np.maximum(burnt, 1), np.nan),
        "seen_bps": np.where(long_enough, best_bps, np.nan),
        "unwatched_s": unwatched_s,
    }


def _counted_s(scenario: WildfireScenario) -> float:
    return min(REACHABLE_S, scenario.slots * scenario.slot_s)


def setbacks(scenario: WildfireScenario, table: Table) -> dict[Setback, Bools]:
    """(places, ...): in which slots each keeps usable video of a fire from the viewer."""
    ids, crew, seen_bps = (_by_place(scenario, table, name) for name in ("id", "crew", "seen_bps"))
    unseen = seen_bps == 0
    left = np.isnan(table["receiver"]) if scenario.watch else table[m.LEFT]
    cut_off = unseen & ~left & m.beyond_backhaul(scenario, table, "bs")
    rest = unseen & ~left & ~cut_off
    muted = np.zeros_like(rest)
    if "fire0_muted" in table:
        muted = rest & (_by_place(scenario, table, "muted") > 0)
        rest &= ~muted
    # Ids count up, so this is the newest fire of each place that has been seen.
    seen_before = np.fmax.accumulate(np.where(seen_bps > 0, ids, np.nan), axis=-1) == ids
    poor = (seen_bps > 0) & (seen_bps < usable_bps(scenario))
    whole_rung = np.isin(seen_bps, scenario.ladder_bps)
    return {
        LEFT: unseen & left,
        m.NO_BACKHAUL: cut_off,
        NO_CREW: rest & (crew == 0),
        ON_THE_WAY: rest & (crew > 0) & ~seen_before,
        NO_RELAY: rest & (crew > 0) & seen_before,
        MUTED: muted,
        POOR_LINK: poor & ~whole_rung,
        LOW_BITRATE: poor & whole_rung,
    }


def remarks(scenario: WildfireScenario, table: Table, key: str, missed: bool) -> list[str]:
    """What was counted in one episode's (slots,) columns and, if it was missed, where and why."""
    required, states = scenario.requirements.given[key], setbacks(scenario, table)
    values = measure(scenario, {name: cells[None] for name, cells in table.items()})[key][0]
    short = ~np.isnan(values) & ~m.meets(required, values)
    if key == "qoe":
        spell = m.longest_spell(short)
        reasons = m.why(scenario, {one: holds.max(axis=0) for one, holds in states.items()}, spell)
        lapse = f"Its longest lapse was {m.when(scenario, spell)}"
        return [f"{lapse}. Of one fire or more, {reasons}." if reasons else f"{lapse}."] * missed
    ids, lines = _by_place(scenario, table, "id"), []
    for number in np.flatnonzero(short)[:MOST_FIRES_NAMED] if missed else ():
        place = np.nonzero(ids == number)[0][0]
        burning, amount = ids[place] == number, measures(scenario)[key].amount(values[number])
        if key == "unwatched_s":
            spell = m.longest_spell(burning & (table[f"fire{place}_seen_bps"] == 0))
            told = f"went unwatched for {amount}, {m.when(scenario, spell)}"
        else:
            spell = m.longest_spell(burning)
            had = (
                f"usable video for {amount} of it" if key == "video_share" else f"{amount} at best"
            )
            told = f"burnt {m.when(scenario, spell)} and had {had}"
        reasons = m.why(scenario, {one: holds[place] for one, holds in states.items()}, spell)
        lines.append(f"Fire {number} {told}{': ' if reasons else ''}{reasons}.")
    if missed and short.sum() > MOST_FIRES_NAMED:
        lines.append(f"So did {short.sum() - MOST_FIRES_NAMED} more.")
    numbers = np.unique(ids[np.isfinite(ids)]).astype(int)
    if brief := [str(number) for number in numbers if np.isnan(values[number])]:
        lines.append(
            f"Not counted, as they burnt for under {_counted_s(scenario):g} s of the mission: "
            f"{len(brief)} of the {len(numbers)} fires (fire {', '.join(brief)})."
        )
    return lines


def unflown(scenario: WildfireScenario, table: Table, slots: int) -> dict[str, Floats]:
    """The (slots,) columns that follow one episode's, once every vehicle has left."""
    flown, last_ids = len(table["qoe"]), _by_place(scenario, table, "id")[:, -1]
    source = FireSource(scenario, Draws.of(scenario.seed, scenario.episode))
    fires = itertools.islice((next(source) for _ in itertools.count()), flown - 1, flown + slots)
    ids = np.array([np.where(now.burning[0], now.ids[0], np.nan) for now in fires])
    if not np.array_equal(ids[0], last_ids, equal_nan=True):
        ids[:] = last_ids  # A fire was added in flight, so the scenario cannot say what came next.
    cells = {name: np.full(slots, np.nan) for name in table} | {"qoe": np.zeros(slots)}
    for place, later in enumerate(ids[1:].T):
        nothing = np.where(np.isnan(later), np.nan, 0.0)
        cells[f"fire{place}_id"] = later
        cells[f"fire{place}_crew"] = cells[f"fire{place}_seen_bps"] = nothing
    return cells


def unassessed(scenario: WildfireScenario) -> list[str]:
    """What a rehearsal of this mission leaves out."""
    spread = "Fire spread"
    if scenario.spreading:
        spread = "Crown fire, spotting and changes in the weather (the spread is no forecast)"
    rest = "reflections from slopes" if scenario.channel.feels_terrain(scenario.place) else "trees"
    return [
        f"{spread}, and a fire's heat and updraught.",
        f"What smoke, {rest} and buildings do to the radio and to the picture.",
    ]


MEASURES = Measures(
    COLUMNS,
    measures,
    measure,
    SETBACKS,
    setbacks,
    remarks,
    unflown,
    as_flown={"dispatch": "fly"},
    score_tolerance=lambda _: 0.1,
    unassessed=unassessed,
)
