"""Array types, and the one way in which loops are compiled."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from uav_secure.core.compiling import announce_compiling

Floats = NDArray[Any]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
# An array of a structured dtype, and one row of it. Compiled code reads a row's fields by name.
Records = NDArray[Any]
Record = Any

Function = TypeVar("Function", bound=Callable[..., Any])
_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from uav_secure([\w.]*) import \(?([\w, ]*)", re.MULTILINE)
announce_compiling()
# Once glibc has taken back a block this large, it keeps smaller ones for reuse. Otherwise each slot's
# arrays come fresh from the kernel, and their page faults take a fifth of a batch's time.
np.empty(16 << 20, np.uint8)


@cache
def _imported_by(file: Path) -> list[Path]:
    """The files of this package that a file imports at its top."""
    modules = [
        _PACKAGE.joinpath(*module.split("."), name.strip())
        for module, names in _IMPORT.findall(file.read_text("utf-8"))
        for name in ("", *names.split(","))
    ]
    return [path for module in set(modules) if (path := module.with_suffix(".py")).is_file()]


@cache
def _source_stamp(file: Path) -> str:
    """A hash of a file, and of all that its loops could call or read in this package."""
    files = [file]
    for reached in files:
        files += set(_imported_by(reached)) - set(files)
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(files))).hexdigest()


def compiled(function: Function, **options: Any) -> Function:
    """Compiles on first use, and keeps the result on disk until any of its sources changes."""
    loop = numba.njit(cache=True, error_model="numpy", **options)(function)
    # By itself numba watches only the file that defines the loop, and not those that it calls.
    index = loop._cache._cache_file
    index._source_stamp = _source_stamp(Path(function.__code__.co_filename))
    # It compares versions before it unpickles a stale index, which may name a class that is gone.
    index._version = f"{index._version} {index._source_stamp}"
    return cast(Function, loop)


def inlined(function: Function) -> Function:
    """For helpers of hot loops, where a call that passes arrays costs more than the work."""
    return compiled(function, inline="always")


def uncounted(function: Function) -> Function:
    """For a hot loop that makes no array. Counting references to its slices would take most of it."""
    return compiled(function, _nrt=False)


def merged(function: Function) -> Function:
    """`uncounted`, and merged into its callers' machine code, which spares passing many arrays."""
    return compiled(function, _nrt=False, forceinline=True)
