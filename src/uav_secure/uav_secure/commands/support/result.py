"""What commands give back."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from uav_secure.runs.summary import Summary

# Called with the share of the work that is done, and a few words on where it stands.
Progress = Callable[[float, str], None]


@dataclass(frozen=True)
class Run:
    """A finished simulation or flight."""

    folder: Path
    summary: Summary
    """What summary.json holds, with the score as `mean_score`."""
    report: Path | None
    """The report's page, or None if it could not be written."""
