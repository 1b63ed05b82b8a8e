"""How far a scenario may be from the one that a policy trained on. docs/training.md has the evidence."""

import math

import numpy as np

from uav_secure.learning.ranges import Condition, Conditions, Range
from uav_secure.missions.wildfire.link import channel_of
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.radio.path_loss import free_space_at_1m_db

# The UEs drown each other out, so noise matters only once it is about as loud as they are.
NOISE = "channel.noise_dbm + 20 log10(channel.frequency_hz / 2e9)"
LOUDER_DB = 20
# More loss acts like more noise. It is compared on a link of the usual length.
LINK_M = 500
MORE_LOSS = f"channel.path_loss: its loss over {LINK_M} m beyond free space's, plus the noise"


def _more_loss_db(scenario: WildfireScenario) -> float:
    keys, bs = scenario.channel, np.array([[0, 0, scenario.bs.height_m]], float)
    own_db = float(channel_of(keys).loss_db(bs + np.array([LINK_M, 0, 0]), bs)[0])
    return own_db - free_space_at_1m_db(keys.frequency_hz) - 20 * math.log10(LINK_M)


def conditions(scenario: WildfireScenario, family: str) -> Conditions:
    """A policy never sees the fading, so the margin that it leaves for it is in its weights."""
    keys, hilly = scenario.channel, scenario.place.terrain is not None
    ground = {"terrain": Condition.exactly("hills" if hilly else "none")}
    if hilly and family == "mission":  # It only moves the BS, by features that allow for the radio.
        return ground
    noise_dbm = round(keys.noise_dbm + 20 * math.log10(keys.frequency_hz / 2e9), 1)
    with_loss_dbm = round(noise_dbm + _more_loss_db(scenario), 1)
    k, hz = keys.rician_k, keys.bandwidth_hz
    return ground | {
        "channel.measured": Condition.exactly("a fit" if keys.measured else "none"),
        "channel.rician_k": (
            Condition.exactly("null") if k is None else Condition(k, Range(0.7 * k, 10 * k))
        ),
        NOISE: Condition(noise_dbm, Range(most=noise_dbm + LOUDER_DB)),
        MORE_LOSS: Condition(with_loss_dbm, Range(most=with_loss_dbm + LOUDER_DB)),
        "channel.bandwidth_hz": Condition(hz, Range(hz / 2, 4 * hz)),
    }
