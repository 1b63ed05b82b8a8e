"""Gazebo's Python modules, whose names carry a version in every release before Jetty."""

import importlib
import importlib.util
from types import ModuleType

from uav_secure.core.errors import BadInput

RELEASES = {
    "Jetty": {"sim": "", "math": "", "common": "", "transport": "", "msgs": ""},
    "Ionic": {"sim": "9", "math": "8", "common": "6", "transport": "14", "msgs": "11"},
    "Harmonic": {"sim": "8", "math": "7", "common": "5", "transport": "13", "msgs": "10"},
}


def installed_release() -> str:
    if importlib.util.find_spec("gz"):
        for release, versions in RELEASES.items():
            if importlib.util.find_spec(f"gz.sim{versions['sim']}"):
                return release
    raise BadInput(
        "Gazebo's Python bindings are not installed; use ./run, or fly with --vehicles kinematic"
    )


def gz(library: str, submodule: str = "") -> ModuleType:
    name = f"gz.{library}{RELEASES[installed_release()][library]}"
    return importlib.import_module(f"{name}.{submodule}" if submodule else name)
