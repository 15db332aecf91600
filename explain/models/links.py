"""Functions from a sum of trees to a prediction. Each works over any leading axes; outputs come last."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from explain.arrays import Floats

Link = Callable[[Floats], Floats]
Scale = Literal["probability", "log-odds", "class-score", "target", "log", "transformed"]


def identity(raw: Floats) -> Floats:
    return raw


def sigmoid(raw: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return 1.0 / (1.0 + np.exp(-raw))


def softmax(raw: Floats) -> Floats:
    return shares(np.exp(raw - raw.max(axis=-1, keepdims=True)))


def exp(raw: Floats) -> Floats:
    return np.exp(raw)


def softplus(raw: Floats) -> Floats:
    return np.logaddexp(0.0, raw)


def signed_square(raw: Floats) -> Floats:
    return raw * np.abs(raw)


def ascending(raw: Floats) -> Floats:
    return np.sort(raw, axis=-1)


def step(raw: Floats) -> Floats:
    return (raw > 0).astype(np.float64)


def shares(scores: Floats) -> Floats:
    """Scores over their sum; equal shares where all are zero."""
    total = scores.sum(axis=-1, keepdims=True)
    even = np.full(scores.shape, 1 / scores.shape[-1])
    np.divide(scores, total, out=even, where=total != 0)
    return even


def chained(first: Link, then: Link, raw: Floats) -> Floats:
    return then(first(raw))


def of_classes(n_outputs: int) -> tuple[Link, Scale]:
    """The usual link of a boosted classifier."""
    return (sigmoid, "log-odds") if n_outputs == 1 else (softmax, "class-score")
