"""Pipelines, read in terms of their source columns."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from explain.arrays import Floats
from explain.models.pipelines.cost import step_seconds
from explain.models.pipelines.imputers import remembering
from explain.models.pipelines.lineage import Lineage, Opaque, Origin, blend, is_active
from explain.models.readers.base import REFUSALS, ExpectedColumn, Reader, copied, is_a, is_unaltered
from explain.models.sums import NotATreeSum, TreeSum
from explain.models.wrappers.single import Wrapper, layers


class Pipeline(Wrapper):
    """Steps that transform the data, and then a predictor."""

    def __init__(self, estimator: Any, steps: Sequence[Any], final: Reader) -> None:
        super().__init__(estimator, final)
        self.all_steps = tuple(steps)
        self._own_steps = [step for step in steps if is_active(step)]
        self.steps = [remembering(step) for step in self._own_steps]
        self.resamples = any(hasattr(step, "fit_resample") for step in steps)

    @property
    def absent(self) -> float:
        return 0.0 if self.steps else self.inner.absent

    @property
    def _first(self) -> Reader:
        """The step that meets the source columns."""
        if not self.steps:
            return self.inner
        return Reader(self.first_step)

    @property
    def first_step(self) -> Any:
        return next(_flattened(self.steps), None)

    @property
    def names(self) -> tuple[str, ...] | None:
        return self._first.names

    def spelling(self, name: str) -> str:
        return self._first.spelling(name)

    @property
    def width(self) -> int | None:
        return 1 if self.takes_documents else self._first.width

    @property
    def takes_documents(self) -> bool:
        """Whether it starts by counting words, and so takes one column of text and not a table."""
        return is_a(self._first.estimator, "sklearn", "CountVectorizer", "HashingVectorizer")

    @property
    def later_names(self) -> tuple[str, ...]:
        """The names seen in training by the first step that keeps any."""
        readers = [*map(Reader, _flattened(self.steps)), self.inner]
        return next((reader.names for reader in readers if reader.names), ())

    @property
    def reweighted(self) -> bool:
        return self.resamples or self.inner.reweighted

    @property
    def errors(self) -> tuple[type[Exception], ...]:
        polars = sys.modules.get("polars")
        return (*self.inner.errors, *([polars.exceptions.PolarsError] if polars else []))

    @property
    def seconds_per_row(self) -> float:
        return super().seconds_per_row + sum(map(step_seconds, self.steps))

    def predict(self, data: Any) -> Floats:
        remembers = any(ours is not own for ours, own in zip(self.steps, self._own_steps, strict=True))
        if remembers and is_unaltered(self.estimator, "sklearn"):
            return self.inner.predict(self.handed(data))
        return super().predict(data)

    def handed(self, data: Any) -> Any:
        return _transformed(self.steps, data)

    def output_names(self) -> list[str] | None:
        """The names of the columns that the last step gives, where every step can name its own."""
        names: Any = self.names
        try:
            for step in self.steps:
                names = step.get_feature_names_out(None if hasattr(step, "feature_names_in_") else names)
        except REFUSALS:
            return None
        return None if names is None else [str(name) for name in names]

    def _origins(self, lineage: Lineage, data: Any) -> list[Origin]:
        width = self.width or (1 if data is None or len(data.shape) == 1 else data.shape[1])
        sources = [Origin(frozenset([at]), intact=True) for at in range(width)]
        sample = None if data is None else data.copy if hasattr(data, "copy") else data.clone
        return lineage.through_all(self.steps, sources, sample)

    def columns(self, data: Any = None) -> Sequence[ExpectedColumn]:
        if not self.steps:
            return self.inner.columns(data)
        lineage = Lineage()
        try:
            lineage.expect(self._origins(lineage, None), self.inner.columns())
        except (Opaque, *REFUSALS):
            pass  # what the steps up to there expect still holds
        return [lineage.expected.get(at, ExpectedColumn()) for at in range(self.width or 0)]

    def intact_sources(self) -> dict[int, int]:
        """For each of the predictor's columns that is a source column unchanged, the position of that source."""
        try:
            origins = self._origins(Lineage(), None)
        except (Opaque, *REFUSALS):
            return {}
        return {at: min(origin.sources) for at, origin in enumerate(origins) if origin.intact}

    def columns_read(self, data: Any = None) -> set[int] | None:
        if data is None and self.width is None:
            return None
        try:
            origins = self._origins(Lineage(), data)
            read = self.inner.columns_read()
            return set(blend(origins if read is None else [origins[at] for at in read]).sources)
        except Opaque as opaque:
            return set(opaque.sources)
        except (NotATreeSum, *REFUSALS):
            return None

    @property
    def is_opaque(self) -> bool:
        """Whether it has a step whose workings only probing can show."""
        lineage = Lineage()
        try:
            self._origins(lineage, None)
        except (Opaque, *REFUSALS):
            return True
        return lineage.met_opaque

    def read(self, data: Any) -> TreeSum:
        if not self.steps:
            return self.inner.read(data)
        lineage = Lineage()
        origins, total = self._origins(lineage, data), self.inner.read(self.handed(copied(data)))
        if len(origins) != total.trees.n_features:
            raise NotATreeSum("unreadable")
        sources = [origins[at].sources for at in total.trees.owner]
        if (total.trees.left >= 0).any() and any(len(found) > 1 for found in sources):
            raise NotATreeSum("mixed-columns")
        owner = np.array([min(found, default=0) for found in sources])
        total = replace(total, gap_marks=(*lineage.gap_marks, *total.gap_marks))
        return total.behind(partial(_transformed, self.steps), owner, data.shape[1] if len(data.shape) > 1 else 1)

    def state(self) -> object:
        steps = [step.support_ if step is self.estimator else step for step in self._own_steps]
        return steps, self.inner.estimator


def _flattened(steps: Sequence[Any]) -> Iterator[Any]:
    for step in filter(is_active, steps):
        yield from _flattened([part for _, part in step.steps]) if is_a(step, "sklearn", "Pipeline") else [step]


def _transformed(steps: Sequence[Any], data: Any) -> Any:
    for step in steps:
        data = step.transform(data)
    return data


def pipelines_in(reader: Reader) -> list[Pipeline]:
    """Every pipeline with steps that the model holds, outermost first."""
    return [part for part in reader.walk() if isinstance(part, Pipeline) and part.steps]


def last_pipeline(reader: Reader) -> Pipeline | None:
    """The innermost pipeline on the way to the core that has steps."""
    return next((part for part in reversed(layers(reader)) if isinstance(part, Pipeline) and part.steps), None)
