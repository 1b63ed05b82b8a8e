"""`train`: a policy, its learning curve and a checkpoint, into a folder."""

import json
import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from uav_secure.errors import BadInput, RunFailure, suggestion
from uav_secure.files import claim_folder, write_whole
from uav_secure.learning.network import BestChoice
from uav_secure.learning.policy_file import Description, PolicyFile
from uav_secure.learning.task import Recipe
from uav_secure.missions import mission_of
from uav_secure.operations.result import Progress
from uav_secure.rollout import episode_scores
from uav_secure.runs.folder import POLICY, save_scenario, scenario_of
from uav_secure.scenario.base import Scenario

PLAN = "training.json"
MAX_ROUNDS = 1_000_000
# The learning curve's episodes, far from those that `simulate` runs unless told to.
FIRST_CURVE_EPISODE = 900_000_000


@dataclass(frozen=True)
class Training:
    folder: Path
    policy: Path
    curve: list[dict[str, float]]


def recipe_for(scenario: Scenario, algorithm: str | None, rounds: int | None) -> tuple[str, Recipe]:
    recipes = mission_of(scenario).recipes(scenario)
    algorithm = algorithm or next(iter(recipes))
    if algorithm not in recipes:
        raise BadInput(
            f"--algo: this mission has no '{algorithm}'; {suggestion(algorithm, recipes)}"
        )
    if rounds is not None and not 1 <= rounds <= MAX_ROUNDS:
        raise BadInput(f"--rounds: use 1 to {MAX_ROUNDS:,}")
    return algorithm, replace(recipes[algorithm], rounds=rounds or recipes[algorithm].rounds)


def train(
    scenario: Scenario,
    algorithm: str | None,
    rounds: int | None,
    out: Path | str | None,
    resume: bool,
    arguments: list[str],
    progress: Progress,
) -> Training:
    """`arguments` name the scenario as the user did, for the command kept in the policy file."""
    algorithm, recipe = recipe_for(scenario, algorithm, rounds)
    plan = {"format": 1, "algorithm": algorithm, "rounds": recipe.rounds}
    if resume:
        folder = _unfinished(scenario, plan, out)
    else:
        folder = claim_folder(out, f"{scenario.mission}-{algorithm}")
        save_scenario(scenario, folder, POLICY)
        write_whole(folder / PLAN, json.dumps(plan) + "\n")

    from uav_secure.learning.trainer import Trainer, Weights

    mission = mission_of(scenario)
    contract = mission.contract(scenario)
    options = f"--algo {algorithm} --seed {scenario.seed} --rounds {recipe.rounds}"
    command = f"uav-secure train {shlex.join(arguments)} {options}"
    description = Description(contract=contract, algorithm=algorithm, command=command)
    trainer = Trainer(mission.task(scenario), contract.networks, recipe, scenario.seed, folder)
    tested = scenario.model_copy(update={"episode": FIRST_CURVE_EPISODE})

    def evaluate(weights: Weights) -> float:
        policy = mission.learned(scenario, BestChoice(contract.networks, weights))
        return float(episode_scores(tested, policy, mission.evaluation_episodes).mean())

    def on_round(done: int) -> None:
        note = f"mean {mission.metric} {trainer.curve[-1]['score']:.2f}" if trainer.curve else ""
        progress(done / recipe.rounds, note)

    try:
        trainer.run(evaluate, lambda w: PolicyFile(description, w).save(folder / POLICY), on_round)
    except RunFailure as failure:
        kept = f"the last good checkpoint is in {folder}" if trainer.curve else "nothing was kept"
        raise RunFailure(f"{failure}; {kept}") from None
    except KeyboardInterrupt:
        raise KeyboardInterrupt(
            f"To go on: {command} --resume --out {shlex.quote(str(folder))}"
        ) from None
    return Training(folder, folder / POLICY, trainer.curve)


def _unfinished(scenario: Scenario, plan: dict[str, object], out: Path | str | None) -> Path:
    if out is None or not (Path(out) / PLAN).is_file():
        raise BadInput("--resume: name the folder of the interrupted training with --out")
    folder, ignored = Path(out).resolve(), {"policy", "site"}
    began = scenario_of(folder)
    theirs = began.model_dump(exclude=ignored) | json.loads((folder / PLAN).read_text())
    ours = scenario.model_dump(exclude=ignored) | plan
    changed = [key for key in ours if ours[key] != theirs.get(key)]
    changed += ["site"] if began.place != scenario.place else []
    if changed:
        raise BadInput(f"{folder}: {changed[0]}: differs from when it began; give the same options")
    if (folder / POLICY).exists() and not (folder / "checkpoint.safetensors").exists():
        raise BadInput(f"{folder}: this training has finished; its policy is {folder / POLICY}")
    return folder
