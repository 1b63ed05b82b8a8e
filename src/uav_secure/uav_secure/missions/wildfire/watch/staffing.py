"""The aircraft and batteries of a watch, as a rehearsal varies them."""

from uav_secure.missions.sorties import Pool, Staffing
from uav_secure.missions.wildfire.keys import CREW, MAX_FIRES
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.watch_keys import MAX_BS_AIRCRAFT


def staffing(scenario: WildfireScenario) -> Staffing:
    """There is a post for each member of every fire's crew."""
    posts, watch = scenario.crew * scenario.max_fires, scenario.watch
    most = min(3 * posts + 1, CREW * MAX_FIRES)
    pools = [Pool("UE", "ue", "ues.count", posts, scenario.ue_count, most)]
    if scenario.bs_count:
        pools.insert(
            0, Pool("BS", "bs", "watch.bs_aircraft", 1, scenario.bs_count, MAX_BS_AIRCRAFT)
        )
    batteries = watch.batteries if watch else len(scenario.vehicle_names)
    return Staffing(
        tuple(pools), batteries, "watch.batteries", bool(watch), {"watch.open_ended": True}
    )
