"""Spare the garbage collector those of its rounds that could only waste time."""

import atexit
import gc
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import compress
from types import GeneratorType

_RELEASE_ONLY = frozenset({"joblib", "lightgbm", "llvmlite", "numba", "xgboost"})
"""Libraries whose finalisers only release what the end of the process releases anyway."""
_FROZEN_BY_PYTHON = 1000
"""Python 3.12 freezes a few hundred objects of its own; a program that freezes has several thousand."""
_kept_to_the_end: list[object] = []


@contextmanager
def collector_paused() -> Iterator[None]:
    """Imports, drawing and layout make many objects that stay alive; collecting among them takes a quarter longer."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@contextmanager
def importing() -> Iterator[None]:
    """Pause the collector, and then count what new modules made as old, without a round: it stays for good."""
    n_modules = len(sys.modules)
    with collector_paused():
        yield
        # Thawing puts every frozen object in the oldest generation, so it must not undo the program's own freeze.
        if len(sys.modules) > n_modules and gc.get_freeze_count() < _FROZEN_BY_PYTHON:
            gc.freeze()
            gc.unfreeze()


@atexit.register
def _skip_last_rounds() -> None:
    """Python ends by taking every library apart, for half a second. Skip that, unless a finaliser depends on it."""
    everything = gc.get_objects()
    kinds = list(map(type, everything))
    try:
        finalised = {kind for kind in set(kinds) if hasattr(kind, "__del__")}
    except TypeError:  # a class that cannot be hashed
        return
    if not any(map(_has_work_left, compress(everything, map(finalised.__contains__, kinds)))):
        # Python empties each module that outlives its last round, which releases the script's own variables.
        _kept_to_the_end.append(sys.modules.get("__main__"))
        gc.freeze()


def _has_work_left(entry: object) -> bool:
    """Whether finalising an object might do something that outlasts the process, such as flushing a file."""
    module = type(entry).__module__
    if isinstance(entry, io.IOBase) and module == "_io":
        return _may_hold_output(entry)
    if isinstance(entry, GeneratorType):
        if not entry.gi_suspended or entry.gi_frame is None:
            return False
        module = entry.gi_frame.f_globals.get("__name__", "")
    return str(module).partition(".")[0] not in _RELEASE_ONLY


def _may_hold_output(stream: io.IOBase) -> bool:
    """Only buffers hold output back, and Python flushes those of the standard streams by itself."""
    standard = [layer for text in (sys.stdout, sys.stderr) for layer in (text, getattr(text, "buffer", None))]
    if isinstance(stream, io.FileIO | io.BytesIO | io.StringIO) or any(stream is layer for layer in standard):
        return False
    try:
        return not stream.closed and stream.writable()
    except ValueError:  # detached from what it wrapped
        return False
