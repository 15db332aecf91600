"""How kernels are compiled, cached and handed their arrays.

Compiled code here allocates nothing: callers pass in outputs and scratch space. That spares every loop
Numba's reference counting, and halves the time to compile.
"""

import hashlib
import sys
from collections.abc import Callable, Iterable
from functools import wraps
from math import prod
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numpy.typing import ArrayLike, DTypeLike, NDArray

from explain.locks import fork_safe

Function = TypeVar("Function", bound=Callable[..., Any])

signed = cast(Callable[[Any], int], np.int64)
"""Widens an index in compiled code, where mixing signed and unsigned 64-bit integers would give a float."""

_CACHE_LINE = 64
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def _digest(files: Iterable[Path]) -> bytes:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(files))).digest()


_SOURCE_DIGEST = _digest(Path(__file__).parent.glob("*.py")).hex()[:12]


def kernel(function: Function) -> Function:
    """Compile a function on its first call, and keep the machine code for later processes.

    Only Python can call it, and always with the same types.
    """
    # Numba names a cache after its function and watches that one file only, but kernels inline other files.
    function.__qualname__ += f"_{_SOURCE_DIGEST}"
    compiled = None

    @wraps(function)
    def run(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            with global_compiler_lock:
                compiled = compiled or _load_or_compile(function, arguments)
        return compiled(*arguments)

    return cast(Function, run)


def _load_or_compile(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """Numba would run damaged machine code unchecked, so its files are held to a checksum."""
    name = f"{function.__module__.rpartition('.')[2]}.{function.__qualname__}"
    try:
        compiled = numba.njit(cache=True, **_OPTIONS)(function)
        folder, pattern = Path(compiled.stats.cache_path), f"{name}-*.nb[ic]"
        checksum = folder / f"{name}.sha256"
        if not checksum.exists() or checksum.read_bytes() != _digest(folder.glob(pattern)):
            for path in folder.glob(pattern):
                path.unlink(missing_ok=True)
        compiled.compile(tuple(map(numba.typeof, arguments)))
        if compiled.stats.cache_misses:
            checksum.write_bytes(_digest(folder.glob(pattern)))
    except (OSError, RuntimeError):  # the second is Numba's, when it finds no folder that it can write
        return numba.njit(**_OPTIONS)(function)
    return compiled


def inlined(function: Function) -> Function:
    """Compile a function into the kernels that call it. Python cannot call it."""
    return cast(Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def frozen(values: ArrayLike, dtype: DTypeLike) -> NDArray[Any]:
    """A read-only, C-ordered form of an array, so that no layout or flag makes a kernel compile again."""
    view = np.ascontiguousarray(values, dtype).view()
    view.setflags(write=False)
    return view


def aligned_zeros(*shape: int, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % _CACHE_LINE)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the wait, once. Numba raises the event only when its cache has no answer."""

    has_spoken = False

    def on_start(self, started: Any) -> None:
        if not self.has_spoken and started.data["dispatcher"].py_func.__module__.startswith("explain."):
            self.has_spoken = True
            print("explain: compiling for this processor, which takes a few seconds once.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        """Stay silent."""


event.register("numba:compile", _CompileNotice())

# A child forked while another thread compiles would wait for that thread's lock for ever.
fork_safe(global_compiler_lock)
