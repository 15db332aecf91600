"""Checks that options of many functions share."""

import os
from collections.abc import Iterable
from numbers import Integral

from explain.errors import InputError, suggestion


def whole_number(name: str, value: object, *, least: int = 1) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name}={value!r} cannot be used. Give a whole number, {least} or more.")
    return int(value)


def known_keys(given: Iterable[object], known: Iterable[object], *, what: str) -> None:
    """Refuse the first unknown name, offering the nearest right one."""
    names = list(known)
    for key in given:
        if key not in names:
            raise InputError(f"There is no {what} {key!r}. {suggestion(key, names)}")


def thread_count(n_jobs: int | None) -> int:
    """All usable cores for None or -1, all but one for -2, and so on."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if n_jobs is None:
        return cores
    if isinstance(n_jobs, Integral) and n_jobs < 0:
        return max(1, cores + 1 + n_jobs)
    return whole_number("n_jobs", n_jobs)
