"""A run folder, which holds all that is needed to repeat its run."""

import shutil
from pathlib import Path

import yaml

from uav_secure.core import shipped
from uav_secure.core.files import claim_folder, write_whole
from uav_secure.missions import load_scenario, mission_of
from uav_secure.policies import policy_hash, policy_path
from uav_secure.runs.summary import Summary
from uav_secure.scenario.base import Scenario

SCENARIO = "scenario.yaml"
POLICY = "policy.safetensors"
CHANNEL = "channel.json"
RECORDING = "flight.mcap"
REPORT = "report.html"


def save_scenario(scenario: Scenario, folder: Path, policy: str) -> None:
    """Writes the resolved scenario. A user's site and channel are copied, as they may change."""
    keys = scenario.model_dump(mode="json") | {"policy": policy}
    if scenario.site not in shipped.sites():
        (folder / "site").mkdir(exist_ok=True)
        shutil.copyfile(Path(scenario.site) / "site.json", folder / "site" / "site.json")
        keys["site"] = "./site"
    if scenario.channel_file:
        shutil.copyfile(scenario.channel_file, folder / CHANNEL)
        keys["channel"]["measured"] = f"./{CHANNEL}"
    write_whole(folder / SCENARIO, yaml.safe_dump(keys, sort_keys=False, default_flow_style=None))


def keep_inputs(scenario: Scenario, folder: Path) -> None:
    weights = policy_path(scenario)
    if weights:
        shutil.copyfile(weights, folder / POLICY)
    save_scenario(scenario, folder, POLICY if weights else scenario.policy)


def create_run(scenario: Scenario, out: Path | str | None, vehicles: str) -> Path:
    summary = Summary(
        mission=mission_of(scenario).name,
        metric=mission_of(scenario).metric,
        vehicles=vehicles,
        seed=scenario.seed,
        policy=scenario.policy,
        policy_sha256=policy_hash(scenario),
    )
    summary.add_scores(0.0, 0)
    folder = claim_folder(out, f"{mission_of(scenario).name}-{vehicles}")
    keep_inputs(scenario, folder)
    summary.save(folder)
    return folder


def scenario_of(folder: Path) -> Scenario:
    return load_scenario(folder / SCENARIO)
