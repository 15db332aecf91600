"""The order in which a waterfall takes its steps, so that a probability stays one on the way."""

from collections.abc import Sequence
from functools import cache

import numpy as np

_SLACK = 1e-9


def bounded_steps(start: float, changes: Sequence[float]) -> list[tuple[int, ...]]:
    """Positions among `changes`, by step, with which every running total is from 0 to 1.

    Earlier changes go first wherever there is room. If no order will do, the largest change shares its step with
    the largest one against it, as often as needed. No change is altered.
    """
    end = start + sum(changes)
    low, high = min(0, start, end) - _SLACK, max(1, start, end) + _SLACK
    steps: list[tuple[int, ...]] = [(at,) for at in range(len(changes))]
    while True:
        sizes = [sum(changes[at] for at in step) for step in steps]
        if (order := _first_order(start, sizes, low, high)) is not None:
            return [steps[at] for at in order]
        first, second = sorted([int(np.argmax(sizes)), int(np.argmin(sizes))])
        steps[first] = tuple(sorted(steps[first] + steps.pop(second)))


def _first_order(start: float, sizes: Sequence[float], low: float, high: float) -> tuple[int, ...] | None:
    @cache
    def rest(taken: frozenset[int]) -> tuple[int, ...] | None:
        level = start + sum(sizes[at] for at in taken)
        for at, size in enumerate(sizes):
            if at not in taken and low <= level + size <= high and (after := rest(taken | {at})) is not None:
                return at, *after
        return () if len(taken) == len(sizes) else None

    return rest(frozenset())
