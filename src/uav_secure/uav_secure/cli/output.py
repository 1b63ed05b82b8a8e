"""What the commands print."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from uav_secure.commands.support.result import Run


def say(line: str) -> None:
    print(line, flush=True)


def show_table(rows: list[list[str]]) -> None:
    """The first row is the heading."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(str.ljust, row, widths)).rstrip())


@contextlib.contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, str], None]]:
    """A bar on a terminal; elsewhere, a line for each tenth."""
    if not sys.stderr.isatty():
        tenths = 0

        def line(done: float, note: str) -> None:
            nonlocal tenths
            if int(done * 10) > tenths:
                tenths = int(done * 10)
                print(f"{title} {done:4.0%} {note}", file=sys.stderr, flush=True)

        yield line
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(title, total=1.0)
        yield lambda done, note: bar.update(task, completed=done, description=f"{title} {note}")


def conclude(run: "Run", interrupted_status: int = 130) -> None:
    """Prints the result, and exits with the run's status."""
    summary = run.summary
    if summary.status != "complete":
        print(
            f"The run {'failed' if summary.status == 'failed' else 'was interrupted'}: {summary.reason}",
            file=sys.stderr,
        )
    elif summary.reason:
        say(f"The run ended early: {summary.reason}")
    if summary.mean_score is not None:
        lost = summary.forfeited_slots
        slots = f"{summary.scored_slots:,} slots" + f", {lost:,} of them unflown" * bool(lost)
        say(f"Mean {summary.metric} {summary.mean_score:.3f} over {slots}")
    for title, amount in summary.figures.items():
        say(f"{title}: {amount}")
    if summary.abandoned_episodes and summary.vehicles == "simulated":
        share = f"{summary.abandoned_episodes:,} of {summary.episodes:,} episodes"
        say(f"Every vehicle left before the last slot in {share}; the slots after that score 0")
    if summary.is_audited:
        pace = f", {summary.real_time_factor:.1f}× real time" if summary.real_time_factor else ""
        counts = f"{summary.fence_breaches} fence breaches, {summary.crashes} crashes"
        apart_m = summary.min_separation_m
        say(("" if apart_m is None else f"Least separation {apart_m:.1f} m, ") + counts + pace)
    if summary.requirements:
        rows = [[r.outcome, r.requirement, r.worst, r.tally] for r in summary.requirements]
        show_table([["Verdict", "Requirement", "Worst case", "Held for"], *rows])
        remarks = (remark for row in summary.requirements for remark in row.remarks)
        for remark in dict.fromkeys(remarks):
            say(f"  {remark}")
    say(f"Report: {run.report}" if run.report else f"Run folder: {run.folder}")
    raise typer.Exit(
        {"complete": 0, "failed": 1, "interrupted": interrupted_status}[summary.status]
    )
