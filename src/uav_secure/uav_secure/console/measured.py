"""What a user's radio measures, beside the model, for any mission."""

import numpy as np

from uav_secure.console.feed import Glimpse
from uav_secure.missions.display import Curve, Plot

CURVES = Curve("measured_loss", "measured", "#d7263d"), Curve("model_loss", "model", "#5d6677")
PLOT = Plot("Link loss", "dB", CURVES, optional=True)


def values(now: Glimpse, slot_s: float) -> dict[str, float]:
    """For `PLOT`: of the link that falls shortest of the model."""
    if not (links := now.corrections(slot_s)):
        return {}
    worst = np.argmax(links.correction_db)
    return {
        "measured_loss": links.measured_loss_db[worst],
        "model_loss": links.model_loss_db[worst],
    }


def beside(radios: dict[str, str], now: Glimpse, slot_s: float) -> dict[str, str]:
    """The words on each vehicle's radio, with how much stronger it measures than the model."""
    if not (links := now.corrections(slot_s)):
        return radios
    return radios | {
        name: f"{radios.get(name, '')} ({round(-loss_db):+d} dB)".strip()
        for name, loss_db in zip(links.transmitters, links.correction_db, strict=True)
    }
