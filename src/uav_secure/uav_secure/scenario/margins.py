"""The distances that vehicles keep. They grow with the declared GPS error, wind and lag.

A guard measures them from its estimate, so that the true distance stays above what is required.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from uav_secure.scenario.airframe import WIND_LEARNING_S, Airframe
from uav_secure.scenario.failsafes import Failsafes
from uav_secure.scenario.faults import Fault
from uav_secure.sites.site import Site

# Kept from every limit, for the error with which a vehicle follows its setpoint.
TRACKING_M = 0.5
# The least that is kept from an obstacle, besides that.
CLEARANCE_M = 2.0
# A margin covers this many standard deviations of GPS error, and of gusts.
GPS_SIGMAS, GUST_SIGMAS = 4.5, 3.0
# Under field margins, an obstacle whose height was guessed is taken to be this much taller.
GUESSED_HEIGHT_M = 10.0


@dataclass(frozen=True)
class Margins:
    separation_m: float
    """The true distance that must be left between two vehicles."""
    apart_m: float
    """Between their estimates, to leave that."""
    edge_m: float
    """From the area's edge, a fire's zone or a person's."""
    ceiling_m: float
    beside_m: float
    """From an obstacle or a site's fence, horizontally."""
    above_m: float
    """Over an obstacle or the ground."""
    wind_mps: float
    """The strongest gust that is allowed for."""


def tallest_on_m(site: Site, in_field: bool) -> float:
    """The height of the site's tallest obstacle, allowing in the field for those that were guessed."""
    doubted = in_field and site.tallest_guess_m
    return max(site.tallest_m, site.tallest_guess_m + GUESSED_HEIGHT_M if doubted else 0.0)


def margins_for(
    airframe: Airframe,
    failsafes: Failsafes,
    separation_m: float,
    faults: Sequence[Fault],
    in_field: bool,
    least_errors_m: tuple[float, float],
) -> Margins:
    """`least_errors_m` are standard deviations, horizontal and vertical, to allow for in any case."""
    errors_m = [fault.gps.errors_m for fault in faults if fault.gps and fault.chance]
    across_m = GPS_SIGMAS * max(math.hypot(*(one[0] for one in errors_m)), least_errors_m[0])
    up_m = GPS_SIGMAS * max(math.hypot(*(one[2] for one in errors_m)), least_errors_m[1])

    winds = [fault.wind for fault in faults if fault.wind and fault.chance]
    wind_mps = sum(wind.speed_mps[1] + GUST_SIGMAS * wind.gust_mps for wind in winds)
    # Until the autopilot has learnt a change in the wind's push, that push moves the vehicle.
    push_mps2 = airframe.drag_per_m * wind_mps * (wind_mps + 2 * airframe.max_speed_mps)
    blown_m = min(push_mps2, airframe.max_acceleration_mps2) * WIND_LEARNING_S * airframe.lag_s

    body_m = airframe.radius_m
    dip_m = body_m * math.sin(math.radians(airframe.max_tilt_deg))
    separation_m = max(separation_m, 2 * body_m, failsafes.aircraft_apart_m * in_field)
    # Two vehicles' errors are independent, and in the field height does not count as separation.
    between_m = math.sqrt(2) * (across_m if in_field else max(across_m, up_m))
    return Margins(
        separation_m=separation_m,
        apart_m=separation_m + between_m + blown_m + TRACKING_M,
        edge_m=across_m + blown_m + TRACKING_M,
        ceiling_m=up_m + TRACKING_M,
        beside_m=max(CLEARANCE_M, body_m + TRACKING_M + across_m + blown_m) + TRACKING_M,
        above_m=max(CLEARANCE_M, dip_m + TRACKING_M + up_m) + TRACKING_M,
        wind_mps=wind_mps,
    )
