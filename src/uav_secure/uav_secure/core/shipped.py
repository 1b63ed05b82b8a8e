"""Where the package's own scenarios, policies and sites are."""

import functools
from pathlib import Path

DATA = Path(__file__).resolve().parents[1] / "data"
SCENARIOS = DATA / "config" / "scenarios"
POLICIES = DATA / "config" / "policies"
RVIZ_CONFIG = DATA / "config" / "uav_secure.rviz"
WORLDS = DATA / "worlds"


@functools.cache
def scenarios() -> dict[str, Path]:
    return {path.stem: path for path in SCENARIOS.glob("*.yaml")}


@functools.cache
def policies() -> dict[str, Path]:
    return {path.stem: path for path in POLICIES.glob("*.safetensors")}


@functools.cache
def sites() -> dict[str, Path]:
    return {path.parent.name: path.parent for path in WORLDS.glob("*/site.json")}
