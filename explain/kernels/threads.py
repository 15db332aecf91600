"""Spread blocks of work over threads. The kernels release the interpreter lock."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Block = TypeVar("Block")
Result = TypeVar("Result")


def map_blocks(function: Callable[[Block], Result], blocks: Iterable[Block], n_jobs: int) -> list[Result]:
    """Call `function` on every block, on up to `n_jobs` threads, and return the results in order.

    The pool lives for one call, so a forked process inherits no dead threads.
    """
    pending = list(blocks)
    if n_jobs == 1 or len(pending) < 2:
        return [function(block) for block in pending]
    with ThreadPoolExecutor(min(n_jobs, len(pending))) as pool:
        return list(pool.map(function, pending))


def row_blocks(n_rows: int, most: int, n_jobs: int, *, step: int = 1) -> list[slice]:
    """Nearly equal runs of at most `most` rows, as many for each thread, starting at multiples of `step`."""
    n_steps = -(-n_rows // step)
    count = min(n_steps, n_jobs * -(-n_steps // (max(1, most // step) * n_jobs)))
    return [slice(n_steps * i // count * step, n_steps * (i + 1) // count * step) for i in range(count)]
