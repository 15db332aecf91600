"""Pipelines, read in terms of their source columns."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from explain.arrays import Floats
from explain.models.pipelines.cost import step_seconds
from explain.models.pipelines.imputers import remembering
from explain.models.pipelines.inputs import PipelineInputs
from explain.models.pipelines.lineage import Lineage, is_active
from explain.models.readers.base import Reader, copied, is_unaltered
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

    @cached_property
    def inputs(self) -> PipelineInputs:
        return PipelineInputs(self.estimator, self.steps, self.inner.inputs)

    @property
    def reweighted(self) -> bool:
        return self.resamples or self.inner.reweighted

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

    def read(self, data: Any) -> TreeSum:
        if not self.steps:
            return self.inner.read(data)
        lineage = Lineage()
        origins, total = self.inputs.origins(lineage, data), self.inner.read(self.handed(copied(data)))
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
