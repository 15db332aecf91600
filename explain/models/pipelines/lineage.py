"""Follow source columns through a pipeline's steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from explain.inputs.frames import is_sparse
from explain.models.pipelines.imputers import filled_columns, is_imputer
from explain.models.pipelines.probing import dependence, require_rowwise
from explain.models.readers.base import copied, is_a, plain_values
from explain.models.readers.inputs import NUMBER, ExpectedColumn

Sample = Callable[[], Any] | None
"""What a step is given, computed only if a step has to be probed; None without data."""

_SCALERS = (
    "StandardScaler",
    "MinMaxScaler",
    "MaxAbsScaler",
    "RobustScaler",
    "PowerTransformer",
    "QuantileTransformer",
    "Binarizer",
)


@dataclass(frozen=True)
class Origin:
    """Where a column within a pipeline comes from."""

    sources: frozenset[int]
    intact: bool = False
    """It still holds its one source's own values."""


class Opaque(Exception):
    """A step can be followed only with data. Its outputs may derive from any of `sources`."""

    def __init__(self, origins: Sequence[Origin]) -> None:
        super().__init__()
        self.sources = blend(origins).sources


def blend(origins: Sequence[Origin]) -> Origin:
    return Origin(frozenset().union(*{origin.sources for origin in origins}))


def select(data: Any, columns: Any) -> Any:
    """Columns by position, or one column as a vector, from any container."""
    if isinstance(data, pd.DataFrame):
        return data.iloc[:, columns]
    return (data.tocsr() if is_sparse(data) else data)[:, columns]


def is_active(step: Any) -> bool:
    """Whether a pipeline's step acts at prediction. Samplers act only in training."""
    return not (step is None or isinstance(step, str) or hasattr(step, "fit_resample"))


@dataclass
class Lineage:
    """One pass through some steps, which notes on the way what they expect of each source column."""

    expected: dict[int, ExpectedColumn] = field(default_factory=dict)
    met_opaque: bool = False
    gap_marks: list[Any] = field(default_factory=list)
    """What each imputer that draws on other columns takes for a gap."""

    def expect(self, origins: Sequence[Origin], columns: Sequence[ExpectedColumn]) -> None:
        for origin, column in zip(origins, columns, strict=False):
            if origin.intact and column.kind != "unknown":
                (source,) = origin.sources
                self.expected.setdefault(source, column)

    def through_all(self, steps: Sequence[Any], origins: list[Origin], sample: Sample) -> list[Origin]:
        for step in filter(is_active, steps):
            origins = self.through(step, origins, sample)
            sample = _then(sample, step.transform)
        return origins

    def through(self, step: Any, origins: list[Origin], sample: Sample) -> list[Origin]:
        """The origin of each of a step's outputs. A subclass may do anything, so only exact types are trusted."""
        library, name = type(step).__module__.partition(".")[0], type(step).__name__
        if name == "Pipeline" and library in ("sklearn", "imblearn"):
            return self.through_all([part for _, part in step.steps], origins, sample)
        if library != "sklearn":
            return _probed(step, origins, sample)
        if name == "FrozenEstimator":
            return self.through(step.estimator, origins, sample)
        if name == "ColumnTransformer":
            return self._by_column(step, origins, sample)
        if name == "FeatureUnion":
            parts = [part for _, part in step.transformer_list if part != "drop"]
            return [origin for part in parts for origin in self.through_all([part], origins, sample)]
        if name == "FunctionTransformer" and not isinstance(step.func, np.ufunc):
            return origins if step.func is None else _probed(step, origins, sample)
        if (outputs := self._per_column(name, step, origins)) is not None:
            return outputs
        if sample is None:
            raise Opaque(origins)
        return [blend(origins)] * int(step.transform(sample()).shape[1])

    def _by_column(self, step: Any, origins: list[Origin], sample: Sample) -> list[Origin]:
        outputs: list[Origin] = []
        for name, part, named in step.transformers_:
            span, positions = step.output_indices_[name], list(step._transformer_to_input_indices[name])
            if span.stop == span.start:
                continue
            columns = positions[0] if np.isscalar(named) else positions
            given = _then(sample, lambda data, columns=columns: select(data, columns))  # type: ignore[misc]
            try:
                outputs += self.through_all([part], [origins[at] for at in positions], given)
            except Opaque as opaque:
                self.met_opaque = True
                outputs += [Origin(opaque.sources)] * (span.stop - span.start)
        return outputs

    def _per_column(self, name: str, step: Any, origins: list[Origin]) -> list[Origin] | None:
        """The outputs of those of scikit-learn's steps whose layout is known."""
        if is_a(step, "sklearn", "SelectorMixin"):
            return [origins[at] for at in step.get_support(indices=True)]
        if name == "SimpleImputer" or is_imputer(step):
            return self._imputed(step, origins)
        if name == "MissingIndicator":
            return [Origin(origins[at].sources) for at in step.features_]
        if name == "PolynomialFeatures":
            self.expect(origins, [NUMBER] * len(origins))
            return [blend([origins[at] for at in np.flatnonzero(powers)]) for powers in step.powers_]
        counts = _outputs_per_column(name, step)
        if counts is None:
            return None
        if hasattr(step, "categories_"):
            self.expect(origins, [ExpectedColumn("category", plain_values(known)) for known in step.categories_])
        elif name != "FunctionTransformer":
            self.expect(origins, [NUMBER] * len(origins))
        pairs = zip(origins, np.broadcast_to(counts, len(origins)).tolist(), strict=True)
        return [changed for origin, count in pairs for changed in [Origin(origin.sources)] * count]

    def _imputed(self, step: Any, origins: list[Origin]) -> list[Origin]:
        """A filled value belongs to the column that it fills, whichever others it was worked out from."""
        if is_imputer(step):
            self.gap_marks.append(step.missing_values)
        if is_imputer(step) or step.strategy in ("mean", "median"):
            self.expect(origins, [NUMBER] * len(origins))
        kept = filled_columns(step)
        flagged = step.indicator_.features_ if step.add_indicator else ()
        return [origins[at] for at in kept] + [Origin(origins[at].sources) for at in flagged]


def _outputs_per_column(name: str, step: Any) -> Any:
    if name in (*_SCALERS, "OrdinalEncoder", "FunctionTransformer"):
        return 1
    if name == "OneHotEncoder":
        return step._n_features_outs
    if name == "TargetEncoder":
        return len(step.encodings_) // step.n_features_in_
    if name == "KBinsDiscretizer":
        return 1 if step.encode == "ordinal" else step.n_bins_
    if name == "SplineTransformer":
        return step.n_features_out_ // step.n_features_in_
    return None


def _then(sample: Sample, function: Callable[[Any], Any]) -> Sample:
    if sample is None:
        return None
    result = cache(lambda: function(sample()))
    return lambda: copied(result())


def _probed(step: Any, origins: list[Origin], sample: Sample) -> list[Origin]:
    if sample is None:
        raise Opaque(origins)
    width = require_rowwise(step.transform, sample())
    if len({origin.sources for origin in origins}) == 1:
        return [blend(origins)] * width
    return [blend([origins[at] for at in inputs]) for inputs in dependence(step, sample())]
