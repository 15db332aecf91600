"""Locks that a forked worker never inherits from a thread that it lacks."""

import os
import threading


def fork_safe_lock() -> threading.RLock:
    """For a module's lifetime. A fork waits until no other thread holds it."""
    lock = threading.RLock()
    if hasattr(os, "register_at_fork"):
        # Forks take the latest lock first, so make a lock after those that are taken within it.
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock
