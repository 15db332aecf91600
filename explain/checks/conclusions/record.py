"""What was judged, on which rows: the facts by which a report can be checked."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from explain.explanation.bound_model import BoundModel
from explain.explanation.fingerprint import fingerprints
from explain.explanation.rules import is_single_tree
from explain.inputs.bins import SMALLEST_SHOWN
from explain.inputs.dataset import Dataset
from explain.inputs.task import Task
from explain.memo import once
from explain.models import Model
from explain.models.steps import pipeline_steps


@dataclass(frozen=True)
class DatasetSummary:
    """`mean_outcome` is that of the first output, and NaN where too few rows have one."""

    n: int
    n_without_outcome: int
    mean_outcome: float
    n_without_weight: int
    period: tuple[float, float] | None
    """The first and the last day."""


@dataclass(frozen=True, eq=False)
class Record:
    """`datasets` has "judged", and "train" and "validation" where given. Without outcomes, no row is judged."""

    model: Model
    is_single_tree: bool
    fingerprints: Mapping[str, str]
    datasets: Mapping[str, DatasetSummary]
    n_judged: int
    n_groups: int
    n_blocks: int
    n_untested: int
    """Rows that no fold of a cross-validation tests."""
    steps: tuple[str, ...]


@once
def record(bound: BoundModel) -> Record:
    given = {"train": bound.train, "validation": bound.validation, "judged": bound.data}
    datasets = {name: _summary(data, bound.task) for name, data in given.items() if data is not None}
    bootstrap = bound.judged.bootstrap if bound.problem.has_outcomes else None
    sizes = (len(bound.judged), bootstrap.n_groups, bootstrap.n_blocks) if bootstrap else (0, 0, 0)
    steps = pipeline_steps(bound.model)
    untested = len(bound.folds[0].source) - len(bound.data) if bound.folds else 0
    return Record(bound.model, is_single_tree(bound), fingerprints(bound), datasets, *sizes, untested, steps)


def _summary(data: Dataset, task: Task) -> DatasetSummary:
    known = task.truth(data.outcomes)[data.has_outcome, 0]
    mean = float(np.average(known, weights=data.weight[data.has_outcome])) if len(known) >= SMALLEST_SHOWN else np.nan
    days = np.empty(0) if data.time is None else np.floor(data.time[~np.isnan(data.time)])
    period = (float(days.min()), float(days.max())) if len(days) >= SMALLEST_SHOWN else None
    weightless = int((data.weight == 0).sum())
    return DatasetSummary(len(data), len(data) - len(known) - weightless, mean, weightless, period)
