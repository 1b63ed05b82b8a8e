"""Opens a map file and hands it to the reader of its format."""

import bz2
import gzip
import json
import re
import zlib
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import ParseError

from uav_secure.core.errors import BadInput
from uav_secure.sites.importing import osm_formats
from uav_secure.sites.importing.features import Bounds, Map
from uav_secure.sites.importing.geojson import read_geojson
from uav_secure.sites.importing.osm import read_osm

MAX_FILE_BYTES = 200_000_000
_OPENERS: dict[str, Any] = {".bz2": bz2.open, ".gz": gzip.open}
# White space, and the record separator of a GeoJSON sequence.
_BETWEEN = re.compile(r"[\s\x1e]*")
_DAMAGE = (
    *(OSError, EOFError, zlib.error, ParseError, RuntimeError),
    *(ValueError, TypeError, LookupError, AttributeError),
)


def _require_small(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise BadInput(
            f"{path}: is over the limit of {MAX_FILE_BYTES // 10**6} MB; "
            "cut the area out first, for example with `osmium extract`"
        )


def _json_documents(data: bytes) -> list[Any]:
    text, decoder, documents = data.decode(json.detect_encoding(data)), json.JSONDecoder(), []
    end = 0
    while (gap := _BETWEEN.match(text, end)) and gap.end() < len(text):
        document, end = decoder.raw_decode(text, gap.end())
        documents.append(document)
    return documents


def _read_text(path: Path, stream: IO[bytes], window: Bounds | None) -> Map:
    # A download from Overpass is named `map` or `interpreter`, whichever format it has.
    first = re.search(rb"[!-~]", stream.read(4096))
    stream.seek(0)
    if first and first[0] == b"<":
        return read_osm(path, osm_formats.xml_elements(stream), window)
    if not first or first[0] != b"{":
        raise BadInput(
            f"{path}: is {'of no known kind' if first else 'empty'}; "
            "use OpenStreetMap XML, JSON or .pbf, GeoJSON, GeoTIFF, .hgt or .lcp"
        )
    data = stream.read(MAX_FILE_BYTES + 1)
    _require_small(path, len(data))
    documents = _json_documents(data)
    if len(documents) == 1 and "elements" in documents[0]:
        return read_osm(path, osm_formats.json_elements(documents[0]), window)
    return read_geojson(path, documents)


def read_map(path: Path, window: Bounds | None) -> Map:
    """The file's features. A reader may drop those that are outside `window`."""
    if not path.is_file():
        raise BadInput(f"{path}: is not a file; name an OpenStreetMap, GeoJSON or raster file")
    _require_small(path, path.stat().st_size)
    suffix = path.suffix.lower()
    try:
        if suffix == ".pbf":
            return read_osm(path, osm_formats.pbf_elements(path), window)
        with _OPENERS.get(suffix, open)(path, "rb") as stream:
            return _read_text(path, stream, window)
    except BadInput:
        raise
    except PermissionError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None
    except _DAMAGE as error:
        cause = f"an element lacks {error}" if isinstance(error, KeyError) else error
        raise BadInput(
            f"{path}: is cut short or is not a map ({cause}); download or export it again"
        ) from None
