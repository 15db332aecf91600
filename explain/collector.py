"""Spare the garbage collector those of its rounds that could only waste time."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_FROZEN_BY_PYTHON = 1000
"""Python 3.12 freezes a few hundred objects of its own; a program that freezes has several thousand."""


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
