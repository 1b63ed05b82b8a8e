"""Each paper's whole reproduction, on every core. This takes minutes."""

from collections.abc import Iterator

from measuring import Figure, run, scratch


def measure() -> Iterator[Figure]:
    for paper in ("secrecy", "wildfire"):
        with scratch() as folder:
            finished = run("uav-secure", "reproduce", paper, "--out", folder)
        measured = f"{finished.seconds / 60:.1f} minutes, {finished.peak_mb:,.0f} MB"
        yield Figure(f"reproduce {paper}", measured)
