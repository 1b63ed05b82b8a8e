"""What a user's radio measures, beside the model, for any mission."""

from typing import Any

import numpy as np

from uav_secure.console.feed import SECOND_NS, Glimpse
from uav_secure.console.topics import CORRECTIONS
from uav_secure.missions.display import Curve, Plot
from uav_secure.scenario.base import TICK_S

CURVES = Curve("measured_loss", "measured", "#d7263d"), Curve("model_loss", "model", "#5d6677")
PLOT = Plot("Worst link's loss", "dB", CURVES, optional=True)


def _links(now: Glimpse, slot_s: float) -> Any:
    message = now.last(CORRECTIONS, within_ns=(slot_s + TICK_S) * SECOND_NS)
    return message if message and message.transmitters else None


def values(now: Glimpse, slot_s: float) -> dict[str, float]:
    """For `PLOT`: of the link that falls shortest of the model."""
    if not (links := _links(now, slot_s)):
        return {}
    worst = np.argmax(links.correction_db)
    return {
        "measured_loss": links.measured_loss_db[worst],
        "model_loss": links.model_loss_db[worst],
    }


def beside(radios: dict[str, str], now: Glimpse, slot_s: float) -> dict[str, str]:
    """The words on each vehicle's radio, with how much stronger it measures than the model."""
    if not (links := _links(now, slot_s)):
        return radios
    return radios | {
        name: f"{radios.get(name, '')} ({round(-loss_db):+d} dB)".strip()
        for name, loss_db in zip(links.transmitters, links.correction_db, strict=True)
    }
