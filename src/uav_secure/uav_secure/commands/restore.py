"""`restore`: puts back what a flight that ended early left changed on an autopilot."""

from uav_secure.commands.support.planning import require_mavlink
from uav_secure.core.errors import BadInput, RunFailure
from uav_secure.vehicles.px4.sources import SIMULATED_ORIGIN, source_of


def restore(address: str) -> dict[str, bool]:
    """For each parameter, the fence and the rally points, whether it was put back."""
    source = source_of(address)
    if source.ours:
        raise BadInput(
            f"autopilot: {source} keeps nothing from a flight; give an aircraft's address"
        )
    require_mavlink()
    from uav_secure.vehicles.px4 import preflight
    from uav_secure.vehicles.px4.backup import Backup
    from uav_secure.vehicles.px4.link import Link
    from uav_secure.vehicles.px4.patience import CONNECT_S, Patience

    link = Link(str(source).replace("hil://", "serial://"), SIMULATED_ORIGIN, None)
    try:
        patience = Patience()
        # Its mode comes with word of whether it is armed, and until then it seems not to be.
        if not patience.wait_for(
            lambda: link.find_autopilot() and link.mode != "unknown", CONNECT_S
        ):
            raise RunFailure(f"no autopilot was heard at {source} in {CONNECT_S:g} s")
        preflight.require_disarmed(link)
        backup = patience.repeat(lambda: Backup(link))
        patience.repeat(backup.restore)
        return backup.outcome
    finally:
        link.close()
