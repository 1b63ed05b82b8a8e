"""What commands give back."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from uav_secure.runs.summary import Summary

# Called with the share of the work that is done, and a few words on where it stands.
Progress = Callable[[float, str], None]


@dataclass(frozen=True)
class Run:
    folder: Path
    summary: Summary
    report: Path | None
