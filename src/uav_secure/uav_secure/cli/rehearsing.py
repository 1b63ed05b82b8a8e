"""The `rehearse` command."""

from typing import TYPE_CHECKING, Annotated

import typer

from uav_secure.cli import options as o
from uav_secure.cli.output import progress_bar, say, show_table

if TYPE_CHECKING:
    from uav_secure.rehearsal.verdict import Verdict

NO_GO = 3


def rehearse(
    scenario: o.ScenarioName,
    episodes: Annotated[
        int | None, typer.Option(help="How many to run: 1,000, or 400 of over 1,000 slots each.")
    ] = None,
    confirm: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="Flies this many of them, where Gazebo is installed: 3, or 1 of a long watch.",
        ),
    ] = None,
    whole: Annotated[
        bool, typer.Option("--whole", help="Flies a long watch to its end, past its first relief.")
    ] = False,
    policy: o.PolicyName = None,
    seed: o.Seed = None,
    settings: o.Settings = None,
    workers: o.Workers = None,
    ray: o.Ray = None,
    out: o.Out = None,
    resume: o.Resume = False,
) -> None:
    """Run many episodes in field conditions: go (exit 0) or no-go (3)."""
    from uav_secure import api

    with progress_bar("Rehearsing") as progress:
        result = api.rehearse(
            scenario,
            episodes=episodes,
            confirm=confirm,
            whole=whole,
            policy=policy,
            seed=seed,
            settings=settings or (),
            workers=workers,
            ray=ray,
            out=out,
            resume=resume,
            progress=progress,
        )
    _show(result.verdict)
    say(f"Report: {result.report}")
    say(result.verdict.line)
    raise typer.Exit(0 if result.verdict.go else NO_GO)


def _list(title: str, lines: list[str]) -> None:
    if lines:
        say("\n  ".join([f"{title}:", *lines]))


def _show(verdict: "Verdict") -> None:
    from uav_secure.rehearsal.verdict import BLAME_HEADING, FLOWN_HEADING, percent

    _list("Rehearsed from pad to pad, with field margins and these conditions", verdict.conditions)
    rows = [["Requirement", "Needed", "Measured", "Lower bound", "Worst case", ""]]
    for one in verdict.findings:
        needed, shares = (
            f"{percent(one.needed)} of {one.cases}",
            map(percent, (one.share, one.bound)),
        )
        rows.append([one.requirement, needed, *shares, one.worst, one.outcome])
    show_table(rows)
    if verdict.distinct != verdict.episodes:
        say(
            f"Only {verdict.distinct:,} of the {verdict.episodes:,} episodes differ, and only they count."
        )
    required = " ".join(one.requirement for one in verdict.findings)
    for title, amount in verdict.extremes.items():
        if title not in required:
            say(f"{title}: {amount}")
    _list(
        "Vehicles left early",
        [f"{why}, in {n:,} of the episodes" for why, n in verdict.departures.items()],
    )
    if verdict.breaker:
        say(f"{verdict.failing:,} of {verdict.episodes:,} episodes fall short. {verdict.breaker}")
    if verdict.blames and not verdict.go:
        show_table([BLAME_HEADING, *(blame.cells for blame in verdict.blames)])
    if verdict.needs:
        say(verdict.needs.text)
    if verdict.flights:
        say("Flown in Gazebo:")
        show_table([FLOWN_HEADING, *(flight.cells for flight in verdict.flights)])
        if verdict.excerpt:
            say(verdict.excerpt)
    else:
        say(f"Nothing was flown to check this, as {verdict.unflown}.")
    _list("What to try next", verdict.advice)
    _list("Not assessed", verdict.unassessed)
    if verdict.go:
        say("A go holds for field margins, which real aircraft always keep. To fly it in Gazebo:")
        say(f"  {verdict.fly_command}")
    say(f"Worst episode: {verdict.worst_command}")
