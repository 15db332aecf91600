"""Keep what is worked out from a `Trees` for as long as its arrays live."""

import weakref
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

import numpy as np

from explain.kernels.trees import Trees

Result = TypeVar("Result")


def per_trees(derive: Callable[[Trees], Result]) -> Callable[[Trees], Result]:
    """Remember a function's result, which must hold none of the trees' own arrays.

    The arrays become read-only, since a change in place would leave the result stale.
    """
    known: dict[tuple[int, ...], tuple[Result, list[object]]] = {}

    @wraps(derive)
    def remembered(trees: Trees) -> Result:
        key = (*(id(field) for field in trees if isinstance(field, np.ndarray)), trees.n_features)
        if key not in known:
            arrays = [field for field in trees if isinstance(field, np.ndarray)]
            for array in arrays:
                array.flags.writeable = False
            known[key] = (derive(trees), [weakref.ref(array, lambda _: known.pop(key, None)) for array in arrays])
        return known[key][0]

    return remembered
