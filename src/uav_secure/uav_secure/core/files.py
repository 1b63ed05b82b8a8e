"""Writing that never loses what was there."""

import itertools
import time
from pathlib import Path

from uav_secure.core.errors import BadInput


def write_whole(path: Path, content: bytes | str) -> None:
    """A reader, or a crash, sees the old file or the new one and never half of either."""
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def claim_folder(wanted: Path | str | None, label: str) -> Path:
    """Makes `wanted`, which must be new or empty, or else a fresh folder under runs/."""
    stem = f"runs/{time.strftime('%Y%m%d-%H%M%S')}-{label}"
    for attempt in itertools.count(1):
        fresh = stem if attempt == 1 else f"{stem}-{attempt}"
        folder = Path(fresh if wanted is None else wanted).expanduser()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if not any(folder.iterdir()):
                # Of two runs that race for one folder, only one can create this.
                (folder / ".claimed").touch(exist_ok=False)
                break
        except FileExistsError:
            pass
        except OSError as error:
            raise BadInput(f"{folder}: {error.strerror}; choose another with --out") from None
        if wanted is not None or not folder.is_dir():
            raise BadInput(
                f"{folder}: already exists and is never overwritten; choose another --out"
            )
    return folder.resolve()
