"""The commands as Python functions.

A scenario is a shipped name or a file. `settings` lays dotted keys over it, as `--set` does. Bad
input raises `BadInput` before any work starts. Heavy modules load only once the scenario is good.
"""

from uav_secure.api.autopilot import restore
from uav_secure.api.channel import check_channel, fit_channel
from uav_secure.api.checking import doctor
from uav_secure.api.console import replay
from uav_secure.api.flying import fly
from uav_secure.api.rehearsing import rehearse
from uav_secure.api.researching import compare, reproduce, sweep
from uav_secure.api.sites import crew_pack, export_track, import_site, sample_site, site_coverage
from uav_secure.api.studying import report, simulate, train
from uav_secure.core.errors import BadInput, RunFailure
from uav_secure.missions import load_scenario

__all__ = [
    "BadInput",
    "RunFailure",
    "check_channel",
    "compare",
    "crew_pack",
    "doctor",
    "export_track",
    "fit_channel",
    "fly",
    "import_site",
    "load_scenario",
    "rehearse",
    "replay",
    "report",
    "reproduce",
    "restore",
    "sample_site",
    "simulate",
    "site_coverage",
    "sweep",
    "train",
]
