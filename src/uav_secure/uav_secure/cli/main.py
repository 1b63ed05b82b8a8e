"""The entry point. Commands import what they need when they run, which keeps --help quick."""

import functools
import os
import signal
import sys
from collections.abc import Callable
from typing import Any

import typer

from uav_secure.cli import (
    autopilot,
    channel,
    console,
    doctor,
    flying,
    rehearsing,
    researching,
    sites,
    studying,
)
from uav_secure.core.errors import BadInput, RunFailure
from uav_secure.core.exiting import whole_process
from uav_secure.core.processes import collect_seldom

app = typer.Typer(
    help="UAV missions in which the radio link is the point.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _with_exit_status(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        try:
            command(**arguments)
        except (BadInput, RunFailure, OSError) as error:
            print(f"error: {error}", file=sys.stderr)
            raise typer.Exit(2 if isinstance(error, BadInput) else 1) from None
        except KeyboardInterrupt as interruption:
            print(f"Interrupted. {interruption}".strip(), file=sys.stderr)
            raise typer.Exit(130) from None

    return run


for _command in (
    flying.fly,
    studying.simulate,
    studying.train,
    researching.compare,
    researching.reproduce,
    researching.sweep,
    rehearsing.rehearse,
    studying.report,
    console.replay,
    autopilot.restore,
    doctor.doctor,
):
    app.command()(_with_exit_status(_command))
for _group, _help, _commands in (
    ("site", "Import a site from a map, and map its radio.", sites.COMMANDS),
    ("channel", "Learn a channel from flight logs, and check it.", channel.COMMANDS),
):
    _group_app = typer.Typer(help=_help, no_args_is_help=True)
    for _name, _command in _commands.items():
        _group_app.command(_name)(_with_exit_status(_command))
    app.add_typer(_group_app, name=_group)
app.command(hidden=True)(_with_exit_status(flying.plan))
app.command(
    hidden=True, context_settings={"allow_extra_args": True, "ignore_unknown_options": True}
)(_with_exit_status(flying.node))


def main() -> None:
    # The matrices are small, and idle BLAS threads would spin on the cores that Gazebo needs.
    for threads in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(threads, "1")
    collect_seldom()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with whole_process():
        app(prog_name="uav-secure")
