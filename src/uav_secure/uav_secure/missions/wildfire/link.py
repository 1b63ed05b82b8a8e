"""The channel of the UEs' links to the BS."""

from functools import partial

from uav_secure import plugins
from uav_secure.missions.wildfire.keys import Channel
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.radio.channel import ChannelModel, LossModel, checked
from uav_secure.radio.fitted import fit_at, fit_caveats, fitted_model
from uav_secure.radio.path_loss import free_space_at_1m_db, power_law_db
from uav_secure.radio.terrain import excess_db, over_terrain, radio_terrain
from uav_secure.sites.site import Site


def channel_on(site: Site, keys: Channel) -> ChannelModel:
    """That of `channel_of`, with the loss to the site's ridges and forest."""
    if not keys.feels_terrain(site):
        return channel_of(keys)
    frequency_hz = (fit_at(keys.measured) if keys.measured else keys).frequency_hz
    terrain = radio_terrain(site, frequency_hz, keys.foliage)
    return over_terrain(channel_of(keys), partial(excess_db, terrain))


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


def channel_caveats(scenario: WildfireScenario) -> list[str]:
    """What a report must say of the ground, and of a fitted channel."""
    keys, site = scenario.channel, scenario.place
    ground = "The ground is flat, and neither trees nor smoke weaken a link."
    if keys.feels_terrain(site):
        trees = "and in the forest's canopy" if keys.foliage else "but not in trees"
        ground = (
            f"Links lose power over ridges (Bullington's diffraction) {trees}. Reflections from "
            "slopes, buildings and smoke are left out, and a real loss in a shadow may be 10 dB or "
            "more from the model's."
        )
    elif site.terrain:
        ground = "The radio ignores the terrain, so a link that a ridge would block is counted."
    reach = "Both ends of these links fly, so they have only its law of distance."
    return [ground, *(fit_caveats(fit_at(keys.measured), reach) if keys.measured else ())]
