"""Array types, and the decorator that every compiled kernel uses."""

from collections.abc import Callable, Sequence, Sized
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Ints = NDArray[np.int32]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with numba, cached on disk and free of the GIL. Indices are not checked."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def leaf_kernel(function: Function) -> Function:
    """A `kernel` that allocates nothing, so inner loops call it without counting references."""
    compile_leaf = numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=False)
    return cast(Function, compile_leaf(function))


def run_starts(runs: Sequence[Sized]) -> Ints:
    """Where each run begins once all are concatenated, with the total length last."""
    return np.cumsum([0, *map(len, runs)], dtype=np.int32)
