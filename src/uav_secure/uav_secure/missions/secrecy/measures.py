"""What the secrecy mission's requirements are measured on."""

import re

import numpy as np

from uav_secure.core.arrays import Bools, Floats
from uav_secure.missions import measuring as m
from uav_secure.missions.measuring import Measure, Measures, Setback, Table
from uav_secure.missions.secrecy.scenario import SecrecyScenario

COLUMNS = re.compile(r"alice_[xyz]|bob_[xy]|alice_dbm|secret_rate|secrecy")
ON_STATION_M = 50.0
# The measures of a scenario that has a `secret_rate`.
OF_CODE = {
    "secret_throughput": Measure(
        "Secret throughput", "bit/s/Hz", m.EPISODES, "lower", tolerance=0.2, watched=True
    ),
    "leak_share": Measure(
        "Leak share",
        "%",
        m.EPISODES,
        "higher",
        tolerance=0.02,
        watched=True,
        remedy="Lower secret_rate or its risk, and describe in hidden_eves all who may listen.",
    ),
    "secrecy_outage": Measure("Secrecy outage", "%", m.EPISODES, "higher", tolerance=0.02),
    "secret_bits_per_joule": Measure("Secret bits a joule", "bit/J", m.EPISODES, "lower"),
}
WORST_BOB = Measure("Secrecy of the worst served Bob", "bit/s/Hz", m.EPISODES, "lower", 0.2)
LEFT = Setback("left", "Alice had left the mission")
SILENT = Setback(
    "silent",
    "Alice was silent",
    "Train a policy on this scenario, or try --policy planner: this one does not let Alice send.",
)
FAR = Setback(
    "far",
    f"Alice was over {ON_STATION_M:g} m from Bob",
    "Move alice.start nearer to Bob, or raise alice.speed_mps.",
)
OVERHEARD = Setback(
    "overheard",
    "Bob heard Alice too little better than an Eve did",
    "Look for a better spot for Bob with `site coverage`, or train a policy on this scenario.",
)
SETBACKS = LEFT, m.NO_BACKHAUL, SILENT, FAR, OVERHEARD
END = Measure(
    "Distance from Alice's end after the last slot",
    "m",
    m.EPISODES,
    "higher",
    tolerance=3.0,
    remedy="Put alice.end where she can fly straight to it, or look for what took her off the mission.",
)


def measures(scenario: SecrecyScenario) -> dict[str, Measure]:
    """By the key that a requirement has."""
    coded = OF_CODE if scenario.secret_rate is not None else {}
    shared = {"worst_bob_secrecy": WORST_BOB} if _judges_bobs(scenario) else {}
    return {
        "secrecy": Measure("Secrecy", "bit/s/Hz", "the slots on station", "lower"),
        "exposure_s": Measure(
            "Longest spell of transmitting with no secrecy",
            "s",
            m.EPISODES,
            "higher",
            tolerance=2 * scenario.slot_s,
            watched=True,
        ),
        **coded,
        **shared,
    } | ({"end_m": END} if scenario.requirements.end_m else {})


def _judges_bobs(scenario: SecrecyScenario) -> bool:
    return len(scenario.bobs) > 1 or scenario.requirements.worst_bob_secrecy is not None


def figures(scenario: SecrecyScenario, table: Table, energy_wh: Floats) -> dict[str, m.Ratio]:
    """Those of the code rate and of several Bobs, from (episodes, slots) columns."""
    secrecy, found = table["secrecy"], {}
    slots = np.full(len(secrecy), float(secrecy.shape[1]))
    if scenario.secret_rate is not None:
        rate = np.nan_to_num(table["secret_rate"])
        leaked = secrecy < rate
        kept = np.where(leaked, 0.0, rate)
        bits = kept.sum(axis=1) * scenario.slot_s * scenario.channel.bandwidth_hz
        found = {
            "secret_throughput": (kept.sum(axis=1), slots),
            "leak_share": (leaked.sum(axis=1), (rate > 0).sum(axis=1)),
            "secrecy_outage": ((kept == 0).sum(axis=1), slots),
            "secret_bits_per_joule": (bits, 3600 * energy_wh),
        }
    if _judges_bobs(scenario):
        turns = np.array([scenario.served(slot) for slot in range(secrecy.shape[1])])
        means = [secrecy[:, turns == bob].mean(axis=1) for bob in np.unique(turns)]
        found["worst_bob_secrecy"] = np.min(means, axis=0), np.ones(len(secrecy))
    return found


def _near(table: Table) -> Bools:
    east, north = table["alice_x"] - table["bob_x"], table["alice_y"] - table["bob_y"]
    return (np.hypot(east, north) <= ON_STATION_M) & ~table[m.LEFT]


def _on_station(table: Table) -> Bools:
    arrived = np.maximum.accumulate(_near(table), axis=-1)
    # Leaving early, or never arriving, must not shorten the time that counts.
    return arrived | ~arrived[..., -1:]


def _exposed(table: Table) -> Bools:
    return np.isfinite(table["alice_dbm"]) & (table["secrecy"] <= 0)


def measure(scenario: SecrecyScenario, table: Table) -> dict[str, Floats]:
    """(episodes, cases) of each measure, from (episodes, slots) columns."""
    return {
        "secrecy": np.where(_on_station(table), table["secrecy"], np.nan),
        "exposure_s": m.spells(_exposed(table)).max(axis=1, keepdims=True) * scenario.slot_s,
    } | ({"end_m": _off_end_m(scenario, table)} if scenario.requirements.end_m else {})


def _off_end_m(scenario: SecrecyScenario, table: Table) -> Floats:
    """From the last place that was recorded, as a flight that is cut short has none at the end."""
    x, y = scenario.alice.end or (np.nan, np.nan)
    off_m = np.hypot(table["alice_x"] - x, table["alice_y"] - y)
    last = off_m.shape[1] - 1 - np.isfinite(off_m[:, ::-1]).argmax(axis=1)
    return np.take_along_axis(off_m, last[:, None], axis=1)


def setbacks(scenario: SecrecyScenario, table: Table) -> dict[Setback, Bools]:
    """In which slots each keeps the secrecy under what is required, shaped like the columns."""
    required = scenario.requirements.secrecy
    poor = ~m.meets(required, table["secrecy"]) & _on_station(table) if required else False
    poor, sending, near = poor | _exposed(table), np.isfinite(table["alice_dbm"]), _near(table)
    left, cut_off = table[m.LEFT], m.beyond_backhaul(scenario, table)
    return {
        LEFT: poor & ~sending & left,
        m.NO_BACKHAUL: poor & ~sending & ~left & cut_off,
        SILENT: poor & ~sending & ~left & ~cut_off,
        FAR: poor & sending & ~near,
        OVERHEARD: poor & sending & near,
    }


def remarks(scenario: SecrecyScenario, table: Table, key: str, missed: bool) -> list[str]:
    """What was counted in one episode's (slots,) columns and, if it was missed, when and why."""
    if key in OF_CODE or key == "worst_bob_secrecy":
        spell = m.longest_spell(table["secrecy"] < table.get("secret_rate", 0.0))
        leaked = missed and key in OF_CODE and spell.stop > spell.start
        return [f"Its longest leak was {m.when(scenario, spell)}."] if leaked else []
    counted, states, lines = _on_station(table), setbacks(scenario, table), []
    if key == "end_m":
        return []
    if key == "exposure_s":
        spell = m.longest_spell(_exposed(table))
        told = f"Alice sent with no secrecy {m.when(scenario, spell)}"
        return (
            [f"{told}: {m.why(scenario, states, spell)}."]
            if missed and spell.stop > spell.start
            else []
        )
    if missed and (required := scenario.requirements.secrecy):
        spell = m.longest_spell(counted & ~m.meets(required, table["secrecy"]))
        lines.append(
            f"Its longest lapse was {m.when(scenario, spell)}. In all, {m.why(scenario, states, counted)}."
        )
    if not counted[0]:
        lines.append(
            f"Slots count from {counted.argmax()}, when Alice came within {ON_STATION_M:g} m of Bob."
        )
    return lines


def unassessed(scenario: SecrecyScenario) -> list[str]:
    """What a rehearsal of this mission leaves out."""
    lines = [
        "Eves other than those of the scenario and its faults; the coverage maps show where one could listen."
    ]
    if scenario.channel_model == "site":
        return [*lines, "Signals that pass through walls, and vehicles and crowds in the street."]
    return [*lines, "What the site's buildings do to the radio: this channel does not know them."]


MEASURES = Measures(
    COLUMNS, measures, measure, SETBACKS, setbacks, remarks, unassessed=unassessed, figures=figures
)
