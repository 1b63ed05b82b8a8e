"""From the name in a scenario to a policy that can be called."""

import hashlib
from pathlib import Path

from uav_secure import shipped
from uav_secure.errors import BadInput, suggestion
from uav_secure.learning.network import BestChoice
from uav_secure.learning.policy_file import PolicyFile
from uav_secure.missions import mission_of
from uav_secure.missions.base import Policy
from uav_secure.scenario.base import Scenario


def policy_path(scenario: Scenario) -> Path | None:
    """The file behind the scenario's policy; None for a baseline."""
    name, baselines = scenario.policy, mission_of(scenario).baselines
    if name in baselines:
        return None
    path = shipped.policies().get(name, Path(name).expanduser())
    if path.is_dir():
        path /= "policy.safetensors"
    if not path.is_file():
        remedy = suggestion(name, [*baselines, *shipped.policies()])
        raise BadInput(f"policy: '{name}' is not a baseline, a shipped policy or a file; {remedy}")
    return path


def policy_hash(scenario: Scenario) -> str | None:
    path = policy_path(scenario)
    return hashlib.sha256(path.read_bytes()).hexdigest() if path else None


def load_policy(scenario: Scenario) -> Policy:
    """Refuses a file that is damaged or does not fit the scenario."""
    mission, path = mission_of(scenario), policy_path(scenario)
    if path is None:
        return mission.baselines[scenario.policy](scenario)
    file, contract = PolicyFile.load(path), mission.contract(scenario)
    file.require_fit(contract, path)
    return mission.learned(scenario, BestChoice(contract.networks, file.weights))
