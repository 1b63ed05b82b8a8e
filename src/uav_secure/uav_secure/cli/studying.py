"""The commands that run from a plain `pip install`."""

from pathlib import Path
from typing import Annotated

import typer

from uav_secure.cli import options as o
from uav_secure.cli.output import conclude, progress_bar, say


def simulate(
    scenario: o.ScenarioName,
    episodes: o.Episodes = 1,
    policy: o.PolicyName = None,
    seed: o.Seed = None,
    settings: o.Settings = None,
    out: o.Out = None,
) -> None:
    """Run the mission in the batched simulator."""
    from uav_secure import api

    with progress_bar("Simulating") as progress:
        run = api.simulate(
            scenario,
            episodes=episodes,
            policy=policy,
            seed=seed,
            settings=settings or (),
            out=out,
            progress=progress,
        )
    conclude(run)


def train(
    scenario: o.ScenarioName,
    algo: o.Algorithm = None,
    rounds: o.Rounds = None,
    seed: o.Seed = None,
    settings: o.Settings = None,
    out: o.Out = None,
    resume: o.Resume = False,
) -> None:
    """Train a policy, and write it with its learning curve."""
    from uav_secure import api

    with progress_bar("Training") as progress:
        training = api.train(
            scenario,
            algo=algo,
            rounds=rounds,
            seed=seed,
            settings=settings or (),
            out=out,
            resume=resume,
            progress=progress,
        )
    last = training.curve[-1]
    say(f"Score {last['score']:.3f} after {last['slots']:,} slots in {last['seconds']:.0f} s")
    say(f"Policy: {training.policy}")


def report(run: Annotated[Path, typer.Argument(help="A run folder.")]) -> None:
    """Build a run folder's report again."""
    from uav_secure import api

    say(f"Report: {api.report(run)}")
