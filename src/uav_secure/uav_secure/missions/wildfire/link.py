"""The UEs' links to the BS."""

from uav_secure import plugins
from uav_secure.arrays import Floats
from uav_secure.missions.wildfire.scenario import Channel
from uav_secure.radio.path_loss import free_space_at_1m_db, power_law_db


def loss_db(channel: Channel, bs: Floats, ues: Floats) -> Floats:
    """Equation 6, equation 11 or the user's own, for positions that broadcast."""
    if channel.path_loss == "free_space":
        return power_law_db(bs, ues, free_space_at_1m_db(channel.frequency_hz) + channel.eta_los_db)
    if channel.path_loss == "power_law":
        return power_law_db(bs, ues, -channel.gain_at_1m_db, channel.exponent)
    return plugins.load("channels", channel.path_loss)(bs, ues, channel)


def gain_db(channel: Channel, bs: Floats, ues: Floats) -> Floats:
    """The signal-to-noise ratio of a 0 dBm transmitter, without fading."""
    return -channel.noise_dbm - loss_db(channel, bs, ues)
