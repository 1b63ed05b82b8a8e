"""One offline HTML page with inline charts."""

import base64
import io
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from uav_secure.core.files import write_whole
from uav_secure.core.templates import render


def picture(figure: Figure) -> str:
    """A data URI. As an image, a chart can run no script, whatever text it was given."""
    stream = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "uav_secure"}):
        figure.savefig(stream, format="svg", dpi=130, metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(stream.getvalue()).decode()


def write_page(path: Path, template: str, **values: Any) -> Path:
    write_whole(path, render(template, picture=picture, **values))
    return path
