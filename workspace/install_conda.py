"""Installs a list of conda-forge packages into a prefix and writes its activation script."""

import asyncio
import sys
from pathlib import Path

import rattler
from rattler.shell import ActivationVariables, Shell, activate


async def install(pins: Path, prefix: Path, script: Path) -> None:
    specs = [line for line in pins.read_text().splitlines() if line and not line.startswith("#")]
    records = await rattler.solve(
        ["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())
    script.write_text(activate(prefix, ActivationVariables(), Shell.bash).script)


if __name__ == "__main__":
    asyncio.run(install(*map(Path, sys.argv[1:])))
