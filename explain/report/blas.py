"""Keep the linear algebra of a report on one thread."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

# The limit is the whole process's, so only one report at a time sets it and puts it back.
_LIMITING = threading.Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """A report's products are small. After each, BLAS's threads would spin on the cores that the kernels need."""
    if not _LIMITING.acquire(blocking=False):
        yield
        return
    try:
        with threadpool_limits(1, user_api="blas"):
            yield
    finally:
        _LIMITING.release()
