"""The `doctor` command."""

import typer

from uav_secure.cli.output import say


def doctor() -> None:
    """Show what is installed, what is missing, and how to get it."""
    from uav_secure import api

    broken = False
    for check in api.doctor():
        say(f"{'missing' if check.problem else 'ok':8} {check.needed_for}: {check.what}")
        if check.problem:
            say(f"{'':8}   {check.problem}\n{'':8}   remedy: {check.remedy}")
            broken |= check.essential
    raise typer.Exit(int(broken))
