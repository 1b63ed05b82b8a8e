"""Several transmitters sharing one receiver. Received powers are in units of the band's noise."""

import numpy as np

from uav_secure.core.arrays import Floats, compiled, inlined

CO_CHANNEL, OFDMA, SIC = range(3)
ACCESS = {"co_channel": CO_CHANNEL, "ofdma": OFDMA, "sic": SIC}


@inlined
def fill_sinr(received: Floats, count: int, access: int, sinr: Floats) -> float:
    """For the first `count` powers, of which 0 is silent. Returns each one's share of the band."""
    total, sending = 0.0, 0
    for one in range(count):
        total += received[one]
        sending += received[one] > 0
    for one in range(count):
        if access == CO_CHANNEL:
            sinr[one] = received[one] / (1 + total - received[one])
        elif access == OFDMA:
            sinr[one] = received[one] * sending
        else:  # The strongest is decoded first and cancelled perfectly.
            weaker = 0.0
            for other in range(count):
                if received[other] < received[one] or (
                    received[other] == received[one] and other > one
                ):
                    weaker += received[other]
            sinr[one] = received[one] / (1 + weaker)
    return 1 / max(sending, 1) if access == OFDMA else 1.0


@compiled
def _sinr(received: Floats, access: int) -> tuple[Floats, Floats]:
    sinr, shares = np.empty(received.shape), np.empty((len(received), 1))
    for episode in range(len(received)):
        shares[episode, 0] = fill_sinr(received[episode], received.shape[1], access, sinr[episode])
    return sinr, shares


def uplink(received: Floats, access: str, bandwidth_hz: float) -> tuple[Floats, Floats]:
    """SINR and rate in bit/s of (episodes, transmitters) powers."""
    sinr, shares = _sinr(np.ascontiguousarray(received), ACCESS[access])
    return sinr, bandwidth_hz * shares * np.log2(1 + sinr)
