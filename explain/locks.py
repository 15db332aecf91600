"""Locks that a forked worker never inherits from a thread that it lacks."""

import os
from typing import Any, TypeVar

Lock = TypeVar("Lock", bound=Any)


def fork_safe(lock: Lock) -> Lock:
    """Make every fork wait until no other thread holds this reentrant lock, which must last as long as the process."""
    if hasattr(os, "register_at_fork"):
        # Forks take the latest lock first, so pass a lock after those that are taken within it.
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock
