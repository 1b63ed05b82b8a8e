"""`train`: a policy, its learning curve and a checkpoint, into a folder."""

import json
import shlex
from dataclasses import dataclass
from pathlib import Path

from uav_secure.commands.support.result import Progress
from uav_secure.core.errors import BadInput, RunFailure
from uav_secure.core.files import claim_folder, write_whole
from uav_secure.learning.network import BestChoice
from uav_secure.learning.policy_file import Description, PolicyFile
from uav_secure.learning.trainer import CHECKPOINT, Trainer, Weights
from uav_secure.missions import mission_of
from uav_secure.missions.algorithms import algorithm_named, training_loop
from uav_secure.missions.controls import contract_of, learning_part, policy_of, ranges_served
from uav_secure.rollout import episode_scores
from uav_secure.runs.folder import POLICY, SCENARIO, save_scenario, scenario_of
from uav_secure.scenario.base import Scenario

PLAN = "training.json"
# The learning curve's episodes, far from those that `simulate` runs unless told to.
FIRST_CURVE_EPISODE = 900_000_000


@dataclass(frozen=True)
class Training:
    """A finished training: its folder, its policy file and the rows of its curve.csv."""

    folder: Path
    policy: Path
    curve: list[dict[str, float]]


def train(
    scenario: Scenario,
    algorithm: str | None,
    rounds: int | None,
    out: Path | str | None,
    resume: bool,
    arguments: list[str],
    progress: Progress,
) -> Training:
    """Trains a policy on the scenario, with a checkpoint at each point of the learning curve.

    Args:
        scenario: Its `seed` seeds the training.
        algorithm: A name that `--algo` takes; None for the mission's default.
        rounds: None for the algorithm's default.
        out: The folder; None for a new one under runs/.
        resume: Goes on from the checkpoint in `out`.
        arguments: Name the scenario as the user did, for the command kept in the policy file.
        progress: Is told the share that is done, and the last score.
    """
    given = scenario
    if resume and out is not None and (Path(out) / POLICY).is_file():
        # It goes on as the kind of policy that it began as, whatever the default is by now.
        began = PolicyFile.load(Path(out) / POLICY).description.contract
        scenario = scenario.as_seen_by(began.settings)
    algorithm, settings = algorithm_named(scenario, algorithm, rounds)
    loop = training_loop(scenario, settings)
    plan = {"format": 1, "algorithm": algorithm, "rounds": settings.rounds}
    if resume:
        folder = _unfinished(given, plan, out)
    else:
        folder = claim_folder(out, f"{mission_of(scenario).name}-{algorithm}")
        save_scenario(scenario, folder, POLICY)
        write_whole(folder / PLAN, json.dumps(plan) + "\n")

    mission = mission_of(scenario)
    contract = contract_of(scenario, settings.family)
    options = f"--algo {algorithm} --seed {scenario.seed} --rounds {settings.rounds}"
    command = f"uav-secure train {shlex.join(arguments)} {options}"
    served = ranges_served(scenario, settings.family)
    description = Description(
        contract=contract, algorithm=algorithm, command=command, trained_for=served
    )
    trainer = Trainer(loop, folder)
    tested = scenario.model_copy(update={"episode": FIRST_CURVE_EPISODE})

    def evaluate(weights: Weights) -> float:
        policy = policy_of(scenario, settings.family, BestChoice(contract.networks, weights))
        count = learning_part(scenario).evaluation_episodes
        return float(
            episode_scores(tested, policy, count(scenario) if callable(count) else count).mean()
        )

    def on_round(done: int) -> None:
        note = f"mean {mission.metric} {trainer.curve[-1]['score']:.2f}" if trainer.curve else ""
        progress(done / settings.rounds, note)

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
    # The policy and the requirements play no part in training, and the site is compared below.
    folder, ignored = Path(out).resolve(), {"policy", "site", "requirements"}
    began = scenario_of(folder)
    theirs = began.comparable(*ignored) | json.loads((folder / PLAN).read_text())
    ours = scenario.comparable(*ignored) | plan
    changed = [key for key in ours if ours[key] != theirs.get(key)]
    changed += ["site"] if began.place != scenario.place else []
    if changed:
        raise BadInput(
            f"{folder}: {changed[0]}: differs from when it began; give the same options, or name "
            f"the scenario as it was then, which is {folder / SCENARIO}"
        )
    if (folder / POLICY).exists() and not (folder / CHECKPOINT).exists():
        raise BadInput(f"{folder}: this training has finished; its policy is {folder / POLICY}")
    return folder
