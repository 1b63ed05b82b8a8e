"""The UEs' links to the BS."""

from uav_secure.arrays import Floats
from uav_secure.missions.wildfire.scenario import Channel
from uav_secure.radio.path_loss import free_space_at_1m_db, power_law_db


def loss_db(channel: Channel, bs: Floats, ues: Floats) -> Floats:
    """Equation 6 or 11, for positions that broadcast."""
    if channel.path_loss == "free_space":
        return power_law_db(bs, ues, free_space_at_1m_db(channel.frequency_hz) + channel.eta_los_db)
    return power_law_db(bs, ues, -channel.gain_at_1m_db, channel.exponent)


def gain_db(channel: Channel, bs: Floats, ues: Floats) -> Floats:
    """The signal-to-noise ratio of a 0 dBm transmitter, without fading."""
    return -channel.noise_dbm - loss_db(channel, bs, ues)
