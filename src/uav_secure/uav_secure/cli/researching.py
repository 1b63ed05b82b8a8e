"""The commands that run many things to answer one question."""

import sys
from typing import Annotated

import typer

from uav_secure.cli import options as o
from uav_secure.cli.output import progress_bar, say, show_table
from uav_secure.core.errors import BadInput

FAILURES_SHOWN = 10


def compare(
    scenario: o.ScenarioName,
    policies: Annotated[
        str | None,
        typer.Option(
            metavar="A,B,...",
            help="As --policy takes them, or ceiling. By default greedy, the scenario's and planner.",
        ),
    ] = None,
    episodes: o.Episodes = 100,
    seed: o.Seed = None,
    settings: o.Settings = None,
    workers: o.Workers = None,
    out: o.Out = None,
) -> None:
    """Run policies on the same episodes, and give paired intervals."""
    from uav_secure import api

    with progress_bar("Comparing") as progress:
        result = api.compare(
            scenario,
            None if policies is None else o.listed(policies),
            episodes=episodes,
            seed=seed,
            settings=settings or (),
            workers=workers,
            out=out,
            progress=progress,
        )
    from uav_secure.commands.compare import table_of

    say(f"Scenario: {result.scenario}")
    show_table(table_of(result.metric, result.standings))
    say(result.conclusion)
    if result.all_alike:
        say("Nothing in this scenario is random, so its episodes are all alike.")
    say(f"Report: {result.report}")


def reproduce(
    paper: Annotated[str, typer.Argument(metavar="secrecy|wildfire")],
    quick: Annotated[bool, typer.Option("--quick", help="Only shows that it all works.")] = False,
    seeds: Annotated[int | None, typer.Option(help="How many. By default 5.")] = None,
    seed: Annotated[int, typer.Option(help="From which all the seeds derive.")] = 0,
    workers: o.Workers = None,
    ray: o.Ray = None,
    out: o.Out = None,
    resume: o.Resume = False,
) -> None:
    """Run a paper's experiments, and judge its claims."""
    from uav_secure import api

    with progress_bar("Reproducing") as progress:
        result = api.reproduce(
            paper,
            seeds=seeds,
            seed=seed,
            quick=quick,
            workers=workers,
            ray=ray,
            out=out,
            resume=resume,
            progress=progress,
        )
    rows = [[claim.source, claim.claim, claim.verdict] for claim in result.claims]
    show_table([["Where", "Claim", "Verdict"], *rows])
    say(f"Report: {result.report}")


def varied(texts: list[str]) -> dict[str, list[str]]:
    """Splits each `key=a,b` at the commas outside brackets."""
    vary: dict[str, list[str]] = {}
    for text in texts:
        key, _, rest = (part.strip() for part in text.partition("="))
        values, depth = [""], 0
        for letter in rest:
            depth += (letter in "[{") - (letter in "]}")
            if letter == "," and not depth:
                values.append("")
            else:
                values[-1] += letter
        if not (key and all(value.strip() for value in values)):
            raise BadInput(f"--vary {text}: write it as key=a,b, such as slots=100,200")
        if key in vary:
            raise BadInput(f"--vary {key}: is given twice; list all its values once")
        vary[key] = [value.strip() for value in values]
    return vary


def sweep(
    scenario: o.ScenarioName,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B,...", help="A scenario key, or algo, and its values."),
    ] = None,
    seeds: Annotated[int, typer.Option(help="How many, counting up from the seed.")] = 1,
    episodes: Annotated[int, typer.Option(help="How many each trial simulates.")] = 10,
    train: Annotated[bool, typer.Option("--train", help="Each trial trains its policy.")] = False,
    algo: o.Algorithm = None,
    rounds: o.Rounds = None,
    policy: o.PolicyName = None,
    seed: o.Seed = None,
    settings: o.Settings = None,
    workers: o.Workers = None,
    ray: o.Ray = None,
    out: o.Out = None,
    resume: o.Resume = False,
) -> None:
    """Simulate or train for each seed and each combination of values."""
    from uav_secure import api

    keys = varied(vary or [])
    with progress_bar("Sweeping") as progress:
        result = api.sweep(
            scenario,
            keys,
            seeds=seeds,
            episodes=episodes,
            train=train,
            algo=algo,
            rounds=rounds,
            policy=policy,
            seed=seed,
            settings=settings or (),
            workers=workers,
            ray=ray,
            out=out,
            resume=resume,
            progress=progress,
        )
    rows = [
        [*point.values.values(), f"{point.score:.3f}" if point.score else "–", str(point.trials)]
        for point in result.points
    ]
    show_table([[*keys, f"Mean {result.metric}", "Seeds"], *rows])
    say(f"Results: {result.folder / 'sweep.csv'}")
    if any(point.score for point in result.points):
        say(f"Plot: {result.folder / 'sweep.pdf'}")
    for name, cause in list(result.failures.items())[:FAILURES_SHOWN]:
        print(f"error: trial {name}: {cause}", file=sys.stderr)
    if result.failures:
        again = f"--resume --out {result.folder} tries them again"
        print(f"{len(result.failures)} failed, as trials.csv shows; {again}", file=sys.stderr)
        raise typer.Exit(1)
