"""Keep other libraries' warnings from the user, safely across threads."""

import threading
import warnings
from contextlib import ExitStack

from explain.locks import fork_safe


class _Silence:
    """Warnings filters are shared by all threads, so the first caller in sets them and the last restores them."""

    def __init__(self) -> None:
        self._lock, self._callers, self._stack = fork_safe(threading.RLock()), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._callers:
                # Recorded as well as ignored, since scikit-learn's calls in several threads can empty the filters.
                self._stack.enter_context(warnings.catch_warnings(record=True))
                warnings.resetwarnings()  # scikit-learn sets every filter again for every tree
                warnings.simplefilter("ignore")
            self._callers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                self._stack.close()


SILENCE = _Silence()
