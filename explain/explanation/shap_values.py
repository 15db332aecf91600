"""How much does each feature add to each prediction? SHAP values."""

import threading
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explain import kernels
from explain.arrays import Floats, in_order
from explain.evaluation.result import Result
from explain.explanation.bound_model import BoundModel
from explain.explanation.carrying import carried
from explain.inputs.sampling import Sample, spread_sample
from explain.inputs.task import Task
from explain.kernels.threads import map_blocks, row_blocks
from explain.memo import once
from explain.models import Ensemble, Model
from explain.models.estimate import estimated_shap
from explain.models.folds import needs_one_model

ESTIMATE_BACKGROUND = 50
"""Rows that stand for "unknown" when a model is explained from its predictions and none are given."""
_PATH_POINTS = 8
_BLOCK_CELLS = 100_000
_FEWEST_BLOCK_ROWS = 2560
_FEWEST_BLOCKS = 8


@dataclass(frozen=True, eq=False)
class Shap(Result):
    """SHAP values: `base_values + values.sum(axis=1)` is `output`, on the scale that `scale` names.

    `values` is shaped (rows, features), with a third axis only for several classes or targets. `exact` is false
    where they are not the whole model's exact Shapley values: they are estimated from its predictions, or carried
    from its members' exact values through a calibration, vote or stack. `n_background` is None for path-dependent
    values, whose reference is the training data as the trees remember it. An offset is a term of its own, after
    the other features; its reference is zero, or the background's mean.

    Two kinds of exact value follow a convention. With CatBoost's target statistics they are CatBoost's own, in which
    the categorical columns of a statistic share its value equally. Behind `KNNImputer` or `IterativeImputer` they are
    those of the filled values, each of which counts for the column that it fills.

    Attributes
    ----------
    values, base_values, output
        The terms, their starting point and their sum.
    scale
        Such as "probability", "log-odds" or "target".
    features
        The names of the second axis of `values`.
    data
        The rows that are explained.
    """

    values: Floats = field(repr=False)
    base_values: Floats = field(repr=False)
    output: Floats = field(repr=False)
    scale: str
    features: tuple[str, ...]
    exact: bool
    n_background: int | None
    data: pd.DataFrame = field(repr=False)
    model: Model = field(repr=False)
    _raw: tuple[Floats, Floats] = field(repr=False)
    """Values and base in the model's own outputs, before a class is singled out."""
    weight: Floats | None = field(default=None, repr=False)
    sample: Sample | None = field(default=None, repr=False)

    @property
    def is_rescaled(self) -> bool:
        """Whether `in_units` differs from `values`, because the trees add up on another scale."""
        return self.scale not in ("probability", "target")

    @property
    def in_units(self) -> Floats:
        """The values in probability or target units, shaped as `values` is.

        They add up from `start` to the prediction. Each feature keeps its share of the raw change.
        """
        return without_lone_axis(self.effects)

    @cached_property
    def effects(self) -> Floats:
        """`in_units`, always shaped (rows, features, outputs)."""
        values, base = self._raw
        if self.is_rescaled:
            offset = [self.features.index(name) for name in self.model.offset]
            values = _through_link(self.model.shap_ensembles[0], values, base, offset)
        return self.problem.task.oriented(values)

    @property
    def start(self) -> Floats:
        """The model's starting point for each output, as a probability or in target units.

        In a cross-validation it is the mean of `starts`.
        """
        return np.asarray(self.starts[0] if self._raw[1].ndim == 1 else self.starts.mean(axis=0))

    @property
    def starts(self) -> Floats:
        """Each row's starting point, shaped (rows, outputs). Each fold of a cross-validation has its own."""
        base = self._raw[1]
        start = self.problem.task.scores(self.model.shap_ensembles[0].link(base) if self.is_rescaled else base)
        return np.broadcast_to(start, (len(self.data), start.shape[-1]))

    def frame(self) -> pd.DataFrame:
        """Mean absolute value by feature, largest first: `importance` on `scale`, and `in_units`."""
        table = {
            name: np.average(np.abs(np.atleast_3d(values)), axis=0, weights=self.weight).mean(axis=1)
            for name, values in (("importance", self.values), ("in_units", self.effects))
        }
        index = pd.Index(self.features, name="feature")
        return pd.DataFrame(table, index).sort_values("importance", ascending=False, kind="stable")

    def to_shap(self) -> Any:
        """The same values as a `shap.Explanation`, for shap's own plots."""
        from explain.models.shap_export import to_explanation

        outputs = [str(name) for name in self.problem.task.outputs]
        data = self.data[list(self.features)]
        return to_explanation(self.values, self.base_values, data, list(self.features), outputs)


class _Raw(NamedTuple):
    """In the model's own outputs."""

    values: Floats
    base: Floats
    output: Floats
    scale: str
    exact: bool
    n_background: int | None


@once
def shap_of_rows(bound: BoundModel) -> Shap:
    weight = bound.data.weight if bound.sample or bound.problem.is_weighted else None
    return replace(shap(bound, bound.data.frame), weight=weight, sample=bound.sample)


def shap(bound: BoundModel, frame: pd.DataFrame, *, background: pd.DataFrame | None = None) -> Shap:
    return _result(bound, frame, _raw(bound, frame, background))


def with_offset_centred(bound: BoundModel, result: Shap) -> Shap:
    """Measure an offset from its mean, as the features are, so that its level alone does not rank it first."""
    if not bound.model.offset or result.n_background is not None:
        return result
    values, base = result._raw
    usual = np.average(values, axis=0, weights=result.weight) * np.isin(bound.features, bound.model.offset)[:, None]
    raw = _Raw(values - usual, base + usual.sum(axis=0), base + values.sum(axis=1), result.scale, True, None)
    return replace(_result(bound, result.data, raw), weight=result.weight, sample=result.sample)


def _raw(bound: BoundModel, frame: pd.DataFrame, background: pd.DataFrame | None) -> _Raw:
    if bound.folds:
        return _out_of_fold(bound, frame, background)
    model, scale = bound.model, "probability" if bound.task.classes else "target"
    if background is None and model.needs_background:
        background = default_background(bound)
    if (ensemble := model.shap_ensemble) is not None and (found := _from_trees(bound, ensemble, frame, background)):
        n_background = None if background is None else len(background)
        if ensemble.is_combined:
            return _Raw(*carried(ensemble.link, *found), scale, False, n_background)
        return _Raw(*found, ensemble.scale, True, n_background)
    background = default_background(bound) if background is None else background
    values, base, _ = estimated_shap(model, frame, background, random_state=bound.problem.seed)
    return _Raw(values, base, base + values.sum(axis=1), scale, False, len(background))


def _out_of_fold(bound: BoundModel, frame: pd.DataFrame, background: pd.DataFrame | None) -> _Raw:
    if frame is not bound.data.frame:
        raise needs_one_model("Explaining other rows")
    parts = [(own, _raw(fold, frame.iloc[own], background)) for fold, own in bound.by_fold(bound.rows.positions)]
    return parts[0][1]._replace(
        values=in_order((own, raw.values) for own, raw in parts),
        base=in_order((own, np.broadcast_to(raw.base, raw.output.shape)) for own, raw in parts),
        output=in_order((own, raw.output) for own, raw in parts),
    )


def _result(bound: BoundModel, frame: pd.DataFrame, raw: _Raw) -> Shap:
    task = bound.task
    return Shap(
        bound.problem,
        without_lone_axis(task.oriented(raw.values)),
        without_lone_axis(_level(task, np.broadcast_to(raw.base, raw.output.shape).copy(), raw.scale)),
        without_lone_axis(_level(task, raw.output, raw.scale)),
        raw.scale,
        bound.features,
        raw.exact,
        raw.n_background,
        frame,
        bound.model,
        (raw.values, raw.base),
    )


def default_background(bound: BoundModel) -> pd.DataFrame:
    return bound.columns.reference.iloc[
        spread_sample(len(bound.columns.reference), ESTIMATE_BACKGROUND, bound.problem.seed)
    ]


def without_lone_axis(values: Floats) -> Floats:
    return values[..., 0] if values.shape[-1] == 1 else values


def _level(task: Task, raw: Floats, scale: str) -> Floats:
    return task.scores(raw) if scale == "probability" else task.oriented(raw)


def _from_trees(
    bound: BoundModel, ensemble: Ensemble, frame: pd.DataFrame, background: pd.DataFrame | None
) -> tuple[Floats, Floats, Floats] | None:
    """Values, base and raw output; None if they fail to add up."""
    trees, shares = ensemble.players if ensemble.shared else (ensemble.trees, None)
    n_jobs = bound.n_jobs
    if background is None:
        values, output = _path_dependent(bound, replace(ensemble, trees=trees), frame)
        base = kernels.expected_output(trees)
    else:
        (inputs, output), reference = _inputs_and_output(bound, ensemble, frame), ensemble.encode(background)
        values = kernels.background_shap(trees, inputs, reference, n_jobs=n_jobs)
        base = kernels.predict(trees, reference, n_jobs=n_jobs).mean(axis=0)
    values = values if shares is None else shares @ values
    gap = np.abs(base + np.einsum("rfo->ro", values) - output).max()
    adds_up = gap <= 1e-12 or gap <= 1e-8 * max(np.abs(output).max(), np.abs(base).max()) + 1e-12
    return (values, base, output) if adds_up else None


def _inputs_and_output(bound: BoundModel, ensemble: Ensemble, frame: pd.DataFrame) -> tuple[Floats, Floats]:
    if known := bound.checked_sums(frame):
        return known[0], known[1].copy()
    inputs = ensemble.encode(frame)
    return inputs, kernels.predict(ensemble.trees, inputs, n_jobs=bound.n_jobs)


def _path_dependent(bound: BoundModel, ensemble: Ensemble, frame: pd.DataFrame) -> tuple[Floats, Floats]:
    """Values and raw output."""
    trees, n_rows = ensemble.trees, len(frame)
    step = max(_FEWEST_BLOCK_ROWS, _BLOCK_CELLS // (trees.n_features * len(trees.base)))
    if n_rows <= _FEWEST_BLOCKS * step or bound.checked_sums(frame):
        inputs, output = _inputs_and_output(bound, ensemble, frame)
        return kernels.path_shap(trees, inputs, n_jobs=bound.n_jobs), output
    values, output = np.empty((n_rows, trees.n_features, len(trees.base))), np.empty((n_rows, len(trees.base)))
    encoding = threading.Lock()  # a pipeline's own steps may not expect threads

    def fill(rows: slice) -> None:
        with encoding:
            inputs = ensemble.encode(frame.iloc[rows])
        kernels.path_shap(trees, inputs, out=values[rows])
        output[rows] = kernels.predict(trees, inputs)

    # Blocks stay in the processor's cache, and let one thread encode while another explains. They ignore
    # `n_jobs`, since the kernel's last digits may depend on a block's size.
    map_blocks(fill, row_blocks(n_rows, step, _FEWEST_BLOCKS), bound.n_jobs)
    return values, output


def _through_link(ensemble: Ensemble, values: Floats, base: Floats, offset: list[int]) -> Floats:
    """An offset's features go first, so that the others are sized at each row's own level."""
    start = np.broadcast_to(base, (len(values), values.shape[2]))
    if not offset:
        return _scaled_by_slope(ensemble, values, start)
    first = np.zeros_like(values)
    first[:, offset] = values[:, offset]
    rest = _scaled_by_slope(ensemble, values - first, start + first.sum(axis=1))
    return _scaled_by_slope(ensemble, first, start) + rest


def _scaled_by_slope(ensemble: Ensemble, values: Floats, base: Floats) -> Floats:
    """Scale raw values by the link's mean slope on the straight way from each row's base to its output."""
    n_outputs = base.shape[1]
    change = values.sum(axis=1)
    scaled = np.zeros_like(values)
    nudge = 1e-5 * np.eye(n_outputs)
    # A block's slopes hold outputs² numbers a row.
    for block in np.array_split(np.arange(len(values)), 1 + change.size * n_outputs // 1_000_000):
        slope = np.zeros((len(block), n_outputs, n_outputs))
        for point, share in zip(*np.polynomial.legendre.leggauss(_PATH_POINTS), strict=True):
            at = (base[block] + (point + 1) / 2 * change[block])[:, None, :]
            slope += share / 2 * (ensemble.link(at + nudge) - ensemble.link(at - nudge)) / 2e-5
        scaled[block] = values[block] @ slope
    # What the quadrature leaves over is shared out by size, so that the sum is exact.
    left_over = ensemble.link(base + change) - ensemble.link(base) - scaled.sum(axis=1)
    size = np.abs(values) + 1e-300
    return np.asarray(scaled + left_over[:, None, :] * (size / size.sum(axis=1, keepdims=True)))
