"""Which features work in pairs?"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from explain import kernels
from explain.arrays import Floats, Ints, in_order
from explain.errors import InputError, ModelError
from explain.evaluation.result import Result
from explain.explanation.bound_model import BoundModel
from explain.explanation.shap_values import without_lone_axis
from explain.inputs.sampling import Sample
from explain.kernels.trees import Trees
from explain.memo import once
from explain.models import Ensemble
from explain.models.folds import needs_one_model

_MOST_BYTES = 4 * 2**30
_FIRST_BATCH = 64
_CLEAR_LEAD = 3.0
"""In standard errors; more than two, since the ranking is looked at after each batch."""
_SETTLED_ERROR = 0.05
"""The largest standard error in a settled ranking, as a share of the leader's strength."""


@dataclass(frozen=True, eq=False)
class Interactions(Result):
    """SHAP interaction values, on the scale that `scale` names.

    The ranking and the full array are each computed when first asked for, since either can be slow.

    Attributes
    ----------
    features
        The names of the second and third axes of `values`.
    scale
        As in `Shap`.
    data
        The rows that are explained.
    """

    features: tuple[str, ...]
    scale: str
    data: pd.DataFrame = field(repr=False)
    bound: BoundModel = field(repr=False)
    _parts: tuple[tuple[Ensemble, Ints], ...] = field(repr=False)
    """Trees, and the places of the rows that they explain."""
    weight: Floats | None = field(default=None, repr=False)
    sample: Sample | None = field(default=None, repr=False)
    among: tuple[str, ...] = field(default=(), repr=False)
    """The features whose pairs are ranked, if not all."""
    _batches: tuple["Interactions", ...] = field(default=(), repr=False)
    """The same rows in runs, where those were ranked one by one."""

    @cached_property
    def values(self) -> Floats:
        """Shaped (rows, features, features), with a last axis for several classes or targets.

        As in shap, each pair's effect is split between its two cells, and the diagonal holds main effects.
        """
        size = 8 * len(self.data) * len(self.features) ** 2 * self.bound.model.n_outputs
        if size > _MOST_BYTES:
            raise InputError(
                f"The interaction values of {len(self.data):,} rows would take {size / 2**30:,.0f} GB, and the "
                f"limit is {_MOST_BYTES // 2**30} GB. Pass fewer rows, or use .frame() for the ranking."
            )
        values = in_order(
            (own, kernels.pair_shap(trees, inputs, n_jobs=self.bound.n_jobs)) for own, trees, inputs in self._encoded()
        )
        return without_lone_axis(self.bound.task.oriented(values))

    def frame(self) -> pd.DataFrame:
        """Pairs that interact, strongest first. `strength` is the mean size of the pair's whole effect."""
        return self._ranking.copy()

    def partners(self, feature: str) -> list[str]:
        """The features that interact with this one, strongest first."""
        pairs = self._ranking[(self._ranking[["first", "second"]] == feature).any(axis=1)]
        return list(pairs["first"].where(pairs["first"] != feature, pairs["second"]))

    @property
    def has_clear_leader(self) -> bool:
        """Whether ranking all the rows would name the same pair first."""
        strength, error = self._strengths
        first = strength.argmax()
        is_close = strength.flat[first] - strength < _CLEAR_LEAD * np.hypot(error, error.flat[first])
        return self.sample is None or int(np.count_nonzero(is_close & (strength > 0))) <= 1

    def _encoded(self) -> Iterator[tuple[Ints, Trees, Floats]]:
        for ensemble, own in self._parts:
            yield own, ensemble.trees, ensemble.encode(self.data.iloc[own])

    @cached_property
    def _weight(self) -> Floats:
        return np.ones(len(self.data)) if self.weight is None else self.weight

    @cached_property
    def _totals(self) -> Floats:
        """Weighted sums of each cell's size and square."""
        if self._batches:
            return np.asarray(sum(batch._totals for batch in self._batches))
        weight, among = self._weight, np.isin(self.features, self.among) if self.among else None
        strength = partial(kernels.pair_strength, among=among, n_jobs=self.bound.n_jobs)
        return np.asarray(
            sum(
                weight[own].sum() * strength(trees, inputs, weight=weight[own])
                for own, trees, inputs in self._encoded()
                if weight[own].any()
            )
        )

    @property
    def _strengths(self) -> tuple[Floats, Floats]:
        """For each pair, above the diagonal: its strength, and a bound on the standard error of that."""
        weight = self._weight / self._weight.sum()
        size, square = (np.abs(self.bound.task.oriented(total)) / self._weight.sum() for total in self._totals)
        error = np.sqrt(np.maximum(square - size**2, 0) * (weight @ weight))
        return np.triu(2 * size.mean(axis=-1), 1), np.triu(2 * error.mean(axis=-1), 1)

    @cached_property
    def _ranking(self) -> pd.DataFrame:
        strength, _ = self._strengths
        first, second = np.nonzero(strength > 1e-12 * np.abs(self._parts[0][0].trees.value).max())
        names = np.array(self.features, dtype=object)
        table = pd.DataFrame({"first": names[first], "second": names[second], "strength": strength[first, second]})
        return table.sort_values("strength", ascending=False, kind="stable", ignore_index=True)


def interactions(bound: BoundModel, frame: pd.DataFrame, positions: Ints | None = None) -> Interactions:
    """`positions` places the rows in the whole data, if they come from it."""
    if bound.folds and positions is None:
        raise needs_one_model("Explaining other rows")
    scorers = bound.by_fold(np.arange(len(frame)) if positions is None else positions)
    parts = tuple((scorer.model.ensemble, own) for scorer, own in scorers if scorer.model.ensemble)
    if not parts or not bound.model.has_exact_shap:
        reason = bound.model.why_estimated or ("combined" if bound.model.is_combined else "target-statistics")
        raise ModelError(
            f"Pair interactions need a sum of trees that test single columns, which this {bound.model.name} is not "
            f"({reason}). Use profile(feature, split=other) to see how two features combine."
        )
    return Interactions(bound.problem, bound.features, str(parts[0][0].scale), frame, bound, parts)


@once
def interactions_of_rows(bound: BoundModel) -> Interactions:
    return replace(
        interactions(bound, bound.data.frame, bound.rows.positions), weight=bound.data.weight, sample=bound.sample
    )


def interactions_until_settled(bound: BoundModel, most_rows: int, among: tuple[str, ...] = ()) -> Interactions:
    """On a random sample, which doubles until its strongest pairs are known well or it would pass `most_rows`."""
    rows, batches = bound.counted, []
    order = np.random.default_rng([bound.problem.seed, 31]).permutation(len(rows))
    restoring = np.ones(len(rows)) if bound.sample is None else bound.sample.weight

    def of(chosen: Ints) -> Interactions:
        some = rows.take(chosen)
        sample = Sample(some.positions, restoring[chosen] / restoring[chosen].mean(), len(bound.whole.data))
        is_all = bound.sample is None and len(chosen) == len(rows)
        found = interactions(bound, some.frame, some.positions)
        return replace(found, weight=some.weight, sample=None if is_all else sample, among=among)

    start, stop = 0, _FIRST_BATCH
    while True:
        batches.append(of(order[start:stop]))
        result = replace(of(order[:stop]), _batches=tuple(batches))
        strength, error = result._strengths
        is_settled = result.has_clear_leader and strength.any() and error.max() <= _SETTLED_ERROR * strength.max()
        if is_settled or stop >= len(rows) or 2 * stop > most_rows:
            return result
        start, stop = stop, 2 * stop
