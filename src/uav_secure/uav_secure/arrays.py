"""Array types, and the one way in which loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function, **options: Any) -> Function:
    """Compiles on first use and keeps the result on disk."""
    return cast(Function, numba.njit(cache=True, error_model="numpy", **options)(function))


def inlined(function: Function) -> Function:
    """For helpers of hot loops, where a call that passes arrays costs more than the work."""
    return compiled(function, inline="always")


def uncounted(function: Function) -> Function:
    """For a hot loop that makes no array. Counting references to its slices would take most of it."""
    return compiled(function, _nrt=False)
