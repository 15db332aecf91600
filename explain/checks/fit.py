"""Checks on how well the model fits."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from explain.arrays import Floats
from explain.checks.calibration import miscalibrated
from explain.checks.finding import Finding, Severity
from explain.evaluation.baselines import Baseline, Baselines, baselines
from explain.evaluation.curves import cost_by_threshold
from explain.evaluation.performance import performance
from explain.evaluation.practice import beside_practice
from explain.evaluation.predictions import Predictions
from explain.evaluation.ranking import area_under_roc, score_ranks
from explain.evaluation.resampling import ratio
from explain.explanation.bound_model import BoundModel
from explain.explanation.main_features import main_features
from explain.memo import once

_PROMISING = 0.1
"""A gain of this share that could be chance calls for more data, not for dropping the model."""
_USEFUL_AUC, _GOOD_AUC = 0.6, 0.75


def model_baselines(bound: BoundModel) -> Baselines:
    model = bound.model
    has_exposure = len(model.offset) == 1 and any(ensemble.scale == "log" for ensemble in model.ensembles)
    simple = baselines(bound.judged, known_rows(bound), main_features(bound), model.offset[0] if has_exposure else None)
    practice = beside_practice(bound.judged)
    return simple if practice is None else replace(simple, practice=practice)


@once
def known_rows(bound: BoundModel) -> Predictions:
    """The rows that a simple alternative may learn from."""
    train = bound.train_rows
    if train is None or not train.has_outcome.any() or bound.judged.source == "out-of-bag":
        return bound.judged
    return train.where(train.has_outcome)


def no_better_than_baseline(bound: BoundModel) -> Iterator[Finding]:
    rows, result = bound.judged, model_baselines(bound)
    constant, table, practice = result.best_constant, result.table, result.practice
    if practice is not None and not practice.verdict.endswith("better"):
        grade: Severity = "serious" if practice.verdict.endswith("worse") else "warning"
        yield Finding(bound.problem, "no-better-than-baseline", "practice", grade, (), {"practice": practice})
    # An expectile is not meant to be near the outcome, so squared error cannot judge it.
    if np.ptp(rows.truth, axis=0).max() == 0 or (set(bound.task.levels) - {0.5} and not bound.task.own_loss):
        return

    def finding(variant: str, is_serious: bool, rival: Baseline) -> Finding:
        evidence = {"model": result.model.value, "baseline": rival.figure.value, "kind": constant.kind}
        severity: Severity = "serious" if is_serious else "warning"
        return Finding(bound.problem, "no-better-than-baseline", variant, severity, rival.features, evidence)

    # With too few groups for an interval, the figures themselves decide.
    if not (constant.sign < 0 if result.is_tested else constant.difference.value < 0):
        if _ranks_well(rows, known_rows(bound)):
            is_costly = bound.problem.costs is not None and constant.verdict == "worse"
            yield finding("threshold" if bound.task.kind == "binary" else "likeliest", is_costly, constant)
        elif _is_promising(rows, constant):
            yield finding("unclear", False, constant)
        else:
            yield finding("worse" if constant.verdict == "worse" else "constant", True, constant)
    elif table is not None and result.from_training and table.difference.value >= 0:
        is_far_behind = table.verdict == "worse"
        if is_far_behind and bound.task.kind == "binary" and cost_by_threshold(rows)["cost"].min() < table.figure.value:
            yield finding("table-threshold", False, table)
        else:
            yield finding("table-ahead" if is_far_behind else "table", is_far_behind, table)


def overfit(bound: BoundModel) -> Iterator[Finding]:
    rows, train = bound.judged, known_rows(bound)
    if train is rows or set(bound.task.levels) - {0.5}:
        return
    # A wrong level or scale, as from class weights or a shift in time, is not noise that was memorised.
    learnt, kept = _variation_followed(train), _variation_followed(rows)
    gap = rows.bootstrap.estimate(learnt[0] - kept)
    # A forest's trees are meant to fit their own rows closely, so it takes a wider gap to mean anything.
    is_forest = bound.model.family == "forest"
    if not (gap.value > (0.4 if is_forest else 0.25) and gap.low > 0.1 and _does_worse(rows, train)):
        return
    before, after = _variation_explained(train), _variation_explained(rows)
    if before > max(after, 0):
        is_lost = kept[0] < 0.2 * learnt[0] and not _ranks_well(rows, train)
        severity: Severity = "serious" if is_lost else "note" if is_forest else "warning"
        variant = "negative" if after < 0 else "forest" if severity == "note" else "gap"
        yield Finding(bound.problem, "overfit", variant, severity, (), {"before": before, "after": after})


def poorly_calibrated(bound: BoundModel) -> Iterator[Finding]:
    rows, train = bound.judged, known_rows(bound)
    then, now = (np.average(each.truth[:, 0], weights=each.weight) for each in (train, rows))
    was_balanced = bool(abs(then - 0.5) < 0.02 and abs(now - 0.5) > 0.15)
    return miscalibrated(rows, is_rebalanced=bound.model.reweighted or was_balanced)


def _ranks_well(rows: Predictions, known: Predictions) -> bool:
    """Whether a classifier's scores tell the classes apart, whatever the decisions that are made from them."""
    if rows.task.kind == "regression":
        return False
    gain = rows.bootstrap.estimate(
        rows.bootstrap.mean(rows.task.loss(rows.truth, known.best_constant[None]) - rows.loss)
    )
    if rows.bootstrap.sign(gain) > 0:
        return True
    if rows.task.kind == "binary":
        auc = performance(rows).intervals["auc"]
        return auc.value >= _USEFUL_AUC and (auc.low > 0.5 or auc.value >= _GOOD_AUC)
    return _mean_auc(rows) >= _GOOD_AUC


def _is_promising(rows: Predictions, constant: Baseline) -> bool:
    """Whether a gain that could be chance is large, or comes with predictions that clearly rise with the outcomes."""
    if constant.difference.value < -_PROMISING * constant.figure.value:
        return True
    if rows.task.kind != "regression" or constant.sign > 0:
        return False
    # A few huge outcomes drown the gain in the loss, so they are capped.
    truth, scores = (
        _centred(rows, np.clip(each, *np.quantile(each, [0.01, 0.99], axis=0))) for each in (rows.truth, rows.scores)
    )
    return rows.bootstrap.sign(rows.bootstrap.estimate(rows.bootstrap.mean((truth * scores).sum(axis=1)))) > 0


def _mean_auc(rows: Predictions) -> float:
    """Of each main class that occurs, against the rest."""
    areas = []
    for output in rows.problem.main_outputs(8):
        truth, place = rows.truth[:, output], score_ranks(rows, output)[1]
        if np.ptp(truth):
            positives, negatives = (np.bincount(place, rows.weight * side).astype(float) for side in (truth, 1 - truth))
            areas.append(area_under_roc(positives, negatives))
    return float(np.mean(areas)) if areas else np.nan


def _does_worse(rows: Predictions, train: Predictions) -> bool:
    """The share that is explained also falls, at no fault of the model's, where outcomes vary less or are rarer."""
    if rows.task.kind != "regression":
        return _mean_auc(rows) < _mean_auc(train) - 0.03
    after, before = (
        np.average(_centred(each, each.scores - each.truth) ** 2, 0, each.weight) for each in (rows, train)
    )
    return bool(after.sum() > 1.1 * before.sum())


def _centred(rows: Predictions, values: Floats) -> Floats:
    return np.asarray(values - np.average(values, axis=0, weights=rows.weight))


def _variation_explained(rows: Predictions) -> float:
    """R², which for probabilities is the Brier skill score."""
    missed, spread = (
        rows.weight @ np.square(gaps).sum(axis=1) for gaps in (rows.scores - rows.truth, _centred(rows, rows.truth))
    )
    return float(1 - ratio(missed, spread))


def _variation_followed(rows: Predictions) -> Floats:
    """R² at the best level and scale of the predictions, as observed and under each draw."""
    truth, scores = _centred(rows, rows.truth), _centred(rows, rows.scores)
    both, of_truth, of_scores = (
        rows.bootstrap.mean(product.sum(axis=1)) for product in (truth * scores, truth**2, scores**2)
    )
    return np.nan_to_num(ratio(np.maximum(both, 0) ** 2, of_truth * of_scores))
