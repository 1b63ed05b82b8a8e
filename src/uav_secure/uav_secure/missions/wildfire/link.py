"""The channel of the UEs' links to the BS."""

from functools import partial

from uav_secure import plugins
from uav_secure.missions.wildfire.scenario import Channel
from uav_secure.radio.channel import ChannelModel, LossModel, checked
from uav_secure.radio.fitted import fit_at, fit_caveats, fitted_model
from uav_secure.radio.path_loss import free_space_at_1m_db, power_law_db


def channel_of(keys: Channel) -> ChannelModel:
    """Equation 6, equation 11, a fitted file, or a user's own, which is given the BS's end first."""
    if keys.measured:  # Both ends fly, so neither is the fit's station.
        return fitted_model(fit_at(keys.measured), None, keys.noise_dbm)
    loss_db: LossModel
    if keys.path_loss == "free_space":
        at_1m_db = free_space_at_1m_db(keys.frequency_hz) + keys.eta_los_db
        loss_db = partial(power_law_db, at_1m_db=at_1m_db)
    elif keys.path_loss == "power_law":
        loss_db = partial(power_law_db, at_1m_db=-keys.gain_at_1m_db, exponent=keys.exponent)
    else:
        users = plugins.load("channels", keys.path_loss)
        loss_db = checked(lambda ues, bs: users(bs, ues, keys), "channel.path_loss")
    return ChannelModel(loss_db, keys.noise_dbm)


def channel_caveats(keys: Channel) -> list[str]:
    """What a report must say of a fitted channel."""
    reach = "Both ends of these links fly, so they have only its law of distance."
    return fit_caveats(fit_at(keys.measured), reach) if keys.measured else []
