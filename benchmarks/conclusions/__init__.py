"""How often the report's sentences are wrong. Each module of this package lists its `CLAIMS`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class Claim:
    """A sentence, put to a scenario whose truth is known.

    Attributes
    ----------
    target
        The highest rate allowed for a false alarm, and the lowest for power or coverage. None only measures.
    happens
        Given a seed, whether the sentence is said; for coverage, whether the interval holds the truth.
    """

    sentence: str
    scenario: str
    rate: Literal["false alarm", "power", "coverage"]
    target: float | None
    happens: Callable[[int], object]
    seeds: int = 100

    def count(self, seeds: int) -> int:
        return int(np.count_nonzero([bool(self.happens(seed)) for seed in range(seeds)]))

    def is_met(self, share: float) -> bool:
        return self.target is None or (share <= self.target if self.rate == "false alarm" else share >= self.target)
