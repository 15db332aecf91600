"""Which features work in pairs?"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from explain import kernels
from explain.arrays import Floats
from explain.errors import InputError, ModelError
from explain.evaluation.result import Result
from explain.explanation.bound_model import BoundModel
from explain.explanation.shap_values import without_lone_axis
from explain.inputs.sampling import spread_sample
from explain.memo import once
from explain.models import Ensemble

_MOST_BYTES = 4 * 2**30


@dataclass(frozen=True, eq=False)
class Interactions(Result):
    """SHAP interaction values, on the scale that `scale` names.

    The ranking and the full array are each computed when first asked for, since either can be costly.
    """

    features: tuple[str, ...]
    scale: str
    data: pd.DataFrame = field(repr=False)
    bound: BoundModel = field(repr=False)
    _ensemble: Ensemble = field(repr=False)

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
        inputs = self._ensemble.encode(self.data)
        values = kernels.pair_shap(self._ensemble.trees, inputs, n_jobs=self.bound.n_jobs)
        return without_lone_axis(self.bound.task.oriented(values))

    def frame(self) -> pd.DataFrame:
        """Pairs that interact, strongest first. `strength` is the mean size of the pair's whole effect."""
        return self._ranking.copy()

    def partners(self, feature: str) -> list[str]:
        """The features that interact with this one, strongest first."""
        pairs = self._ranking[(self._ranking[["first", "second"]] == feature).any(axis=1)]
        return list(pairs["first"].where(pairs["first"] != feature, pairs["second"]))

    @cached_property
    def _ranking(self) -> pd.DataFrame:
        inputs = self._ensemble.encode(self.data)
        cells = kernels.pair_strength(self._ensemble.trees, inputs, n_jobs=self.bound.n_jobs)
        strength = 2 * np.abs(self.bound.task.oriented(cells)).mean(axis=-1)
        first, second = np.nonzero(np.triu(strength, 1) > 1e-12 * np.abs(self._ensemble.trees.value).max())
        names = np.array(self.features, dtype=object)
        table = pd.DataFrame({"first": names[first], "second": names[second], "strength": strength[first, second]})
        return table.sort_values("strength", ascending=False, kind="stable", ignore_index=True)


def interactions(bound: BoundModel, frame: pd.DataFrame) -> Interactions:
    ensemble = bound.model.ensemble
    if ensemble is None:
        raise ModelError(
            f"Pair interactions need a sum of trees, which this {bound.model.name} is not "
            f"({bound.model.why_estimated}). Use profile(feature, split=other) to see how two features combine."
        )
    return Interactions(bound.problem, bound.features, str(ensemble.scale), frame, bound, ensemble)


@once
def interactions_of_rows(bound: BoundModel) -> Interactions:
    """A sample that oversamples rare classes is redrawn evenly, since the ranking takes no weights."""
    frame = bound.whole.data.frame
    return interactions(bound, frame.iloc[spread_sample(len(frame), len(bound.data.frame), bound.problem.seed)])
