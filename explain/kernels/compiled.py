"""How kernels are compiled and cached."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile a function on its first call, and keep the machine code for later processes."""
    return cast(
        Callable[Arguments, Result], numba.njit(nogil=True, cache=True, error_model="numpy")(function)
    )
