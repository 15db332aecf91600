"""From an old model to a new one: what changes, and which features account for it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from explain.arrays import Flags, Floats
from explain.evaluation.changes import Changes, Kind, changed_rows, described_sets, large_move
from explain.evaluation.comparison import Comparison, relative_excess, row_losses
from explain.evaluation.gaps import margin_verdict
from explain.evaluation.predictions import Predictions
from explain.evaluation.worse_segments import can_test_segments, worse_segments
from explain.explanation.bound_model import BoundModel
from explain.explanation.main_features import report_shap
from explain.explanation.shap_values import shap_of_rows
from explain.inputs.bins import SMALLEST_SHOWN
from explain.inputs.sampling import Sample, stratified_sample

_MOST_SEARCHED = 15


def model_changes(
    result: Comparison, models: Mapping[str, BoundModel], old: str, new: str, columns: Sequence[str]
) -> Changes:
    """The models must be `paired`. Each group of `columns` is tested."""
    pair, judged = (models[old], models[new]), (result.predictions[old], result.predictions[new])
    # A row without an outcome changes too, but out of bag only the judged ones have a score.
    is_out_of_bag = any(rows.source == "out-of-bag" for rows in judged)
    before, after = judged if is_out_of_bag else (bound.rows for bound in pair)
    large = large_move(judged[0])
    marks = changed_rows(before, after, large)
    features, start_shift = _feature_moves(pair, after, marks)

    # Conditions are read from one table: the one that holds more of the columns.
    wanted = {*columns, *features.index}
    host = max(reversed(pair), key=lambda bound: len(wanted.intersection(bound.data.frame.columns)))
    checked = tuple(dict.fromkeys(host.columns.describe(name).name for name in columns))
    searched = [name for name in features.index if name in host.data.frame.columns][:_MOST_SEARCHED]

    def hosted(rows: Predictions) -> Predictions:
        problem = replace(rows.problem, columns=host.columns)
        return replace(rows, problem=problem, frame=host.data.frame.iloc[rows.positions])

    losses = row_losses(judged[0], result.metric), row_losses(judged[1], result.metric)
    excess = relative_excess(*judged, result.metric)
    is_tested = result.is_tested and not {old, new}.intersection(result.flattered)
    worse = worse_segments(hosted(judged[1]), losses, searched, checked, root=result.metric == "rmse")
    within = None if result.margin is None else margin_verdict(excess, result.margin) if is_tested else "unclear"
    return Changes(
        host.problem,
        old,
        new,
        result.metric,
        excess,
        result.verdict(new, old) if is_tested else "untested",
        result.margin,
        within,
        len(after),
        described_sets(before, hosted(after), marks, searched),
        large,
        tuple(bound.problem.threshold.value for bound in pair if bound.problem.threshold),
        features,
        start_shift,
        tuple(worse) if is_tested else (),
        checked,
        is_tested and can_test_segments(judged[1]),
    )


def _feature_moves(
    pair: tuple[BoundModel, BoundModel], rows: Predictions, marks: Mapping[Kind, Flags]
) -> tuple[pd.DataFrame, float]:
    """On as many rows as a report explains, with those that change kept in."""
    size = min(len(report_shap(bound).data) for bound in pair)
    strata = sum(place * mark for place, mark in enumerate(marks.values(), 1))
    chosen, weight = stratified_sample(np.asarray(strata), size, rows.problem.seed)
    weight, positions = weight * rows.weight[chosen], rows.positions[chosen]
    names = list(dict.fromkeys(pair[0].features + pair[1].features))
    moves, start = np.zeros((len(chosen), len(names), rows.scores.shape[1])), 0.0
    for sign, bound in zip((-1, 1), pair, strict=True):
        sample = Sample(positions, weight, len(bound.data))
        part = replace(bound, data=bound.data.take(positions), sampled_from=(bound, sample))
        values = shap_of_rows(bound if len(positions) == len(bound.data) else part)
        moves[:, [names.index(name) for name in bound.features]] += sign * values.effects
        start += sign * float(np.ravel(values.start)[0])

    def mean(values: Floats, among: Flags) -> Floats:
        among = among & (weight > 0)
        if among.sum() < SMALLEST_SHOWN:
            return np.full(len(names), np.nan)
        return np.asarray(np.average(values[among], axis=0, weights=weight[among]))

    is_multiclass = rows.task.kind == "multiclass"
    table = {"size": mean(np.abs(moves).mean(axis=2) if is_multiclass else np.abs(moves[..., 0]), weight > 0)}
    if not is_multiclass:
        table |= {str(kind): mean(moves[..., 0], mark[chosen]) for kind, mark in marks.items()}
    frame = pd.DataFrame(table, pd.Index(names, name="feature"))
    return frame.sort_values("size", ascending=False, kind="stable"), np.nan if is_multiclass else start
