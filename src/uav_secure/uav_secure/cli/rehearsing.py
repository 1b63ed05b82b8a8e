"""The `rehearse` command."""

import typer

from uav_secure.cli import options as o
from uav_secure.cli.output import progress_bar, say, show_table

NO_GO = 3


def rehearse(
    scenario: o.ScenarioName,
    episodes: o.Episodes = 1000,
    policy: o.PolicyName = None,
    seed: o.Seed = None,
    settings: o.Settings = None,
    workers: o.Workers = None,
    ray: o.Ray = None,
    out: o.Out = None,
    resume: o.Resume = False,
) -> None:
    """Run many episodes with faults: go (exit 0) or no-go (3)."""
    from uav_secure import api

    with progress_bar("Rehearsing") as progress:
        result = api.rehearse(
            scenario,
            episodes=episodes,
            policy=policy,
            seed=seed,
            settings=settings or (),
            workers=workers,
            ray=ray,
            out=out,
            resume=resume,
            progress=progress,
        )
    verdict, rows = result.verdict, [["Requirement", "Needed", "Measured", "Lower bound", ""]]
    for one in verdict.findings:
        share = "–" if one.share is None else f"{one.share:.1%}"
        rows.append(
            [
                one.requirement,
                f"{one.needed:.1%} of {one.cases}",
                share,
                f"{one.bound:.1%}",
                one.outcome,
            ]
        )
    show_table(rows)
    for title, amount in verdict.extremes.items():
        say(f"{title}: {amount}")
    if verdict.breaker:
        say(f"{verdict.failing:,} of {episodes:,} episodes fall short. {verdict.breaker}")
    say("Not assessed:\n" + "\n".join(f"  {line}" for line in verdict.unassessed))
    say(f"Worst episode: {verdict.worst_command}\nReport: {result.report}")
    say("GO" if verdict.go else "NO-GO")
    raise typer.Exit(0 if verdict.go else NO_GO)
