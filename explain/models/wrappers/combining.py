"""A function of several members' sums, as one sum: theirs side by side, under a link that combines them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from explain.arrays import Floats
from explain.models import links
from explain.models.sums import TreeSum, added

Weight = float | Floats
"""A factor, or a matrix shaped (a member's outputs, the total's outputs)."""


@dataclass(frozen=True, eq=False)
class _WeightedTotal:
    """Each term is a member's place among the raw outputs, its link and its weight."""

    terms: Sequence[tuple[slice, links.Link, Weight]]
    shift: Weight

    def __call__(self, raw: Floats) -> Floats:
        rows, total = raw.reshape(-1, raw.shape[-1]), self.shift
        for place, link, weight in self.terms:
            answers = link(np.ascontiguousarray(rows[:, place]))
            total = total + (answers * weight if np.size(weight) == 1 else answers @ weight)
        return np.reshape(total, (*raw.shape[:-1], np.shape(total)[-1]))


def weighted(parts: Sequence[TreeSum], weights: Sequence[Weight], shift: Weight = 0.0) -> TreeSum:
    """The weighted total of the parts' predictions, plus `shift`. Parts without a link join in one plain sum."""
    pairs = [(part.in_use(), weight) for part, weight in zip(parts, weights, strict=True)]
    plain = [_times(part, weight) for part, weight in pairs if part.link is links.identity]
    if len(plain) == len(parts):
        return added(plain).scaled(1.0, shift)
    pairs = [pair for pair in pairs if pair[0].link is not links.identity] + ([(added(plain), 1.0)] if plain else [])
    ends = np.cumsum([0, *(len(part.trees.base) for part, _ in pairs)]).tolist()
    total = added([part.placed(first, ends[-1]) for (part, _), first in zip(pairs, ends, strict=False)])
    terms = [(slice(*ends[at : at + 2]), part.link, weight) for at, (part, weight) in enumerate(pairs)]
    return replace(total, link=_WeightedTotal(terms, shift), scale="transformed", stage=None, is_combined=True)


def averaged(parts: Sequence[TreeSum]) -> TreeSum:
    return parts[0] if len(parts) == 1 else weighted(parts, [1 / len(parts)] * len(parts))


def _times(part: TreeSum, weight: Weight) -> TreeSum:
    return part.mapped(weight) if isinstance(weight, np.ndarray) else part.scaled(weight)
