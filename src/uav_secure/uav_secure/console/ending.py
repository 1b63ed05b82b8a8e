"""What a page is told once the flight has ended: its outcome, and the report itself."""

from pathlib import Path

from uav_secure.missions.display import Json
from uav_secure.runs.folder import REPORT
from uav_secure.runs.summary import Summary


def ending_of(folder: Path) -> Json:
    """The report goes whole, as the server will be gone by the time that somebody opens it."""
    summary, report = Summary.load(folder), folder / REPORT
    return {
        "status": summary.status,
        "reason": summary.reason,
        "requirements": [
            {"requirement": one.requirement, "outcome": one.outcome, "tally": one.tally}
            for one in summary.requirements
        ],
        "metric": summary.metric,
        "scored_slots": summary.scored_slots,
        "score": summary.mean_score,
        "report": report.read_text("utf-8") if report.exists() else None,
        "report_file": str(report),
    }
