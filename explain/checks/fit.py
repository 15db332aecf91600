"""Checks on how well the model fits."""

from collections.abc import Iterator

import numpy as np

from explain.arrays import Floats
from explain.checks.finding import Finding, Severity
from explain.evaluation.baselines import Baselines, baselines
from explain.evaluation.calibration import calibration
from explain.evaluation.predictions import Predictions
from explain.evaluation.resampling import ratio
from explain.explanation.bound_model import BoundModel
from explain.explanation.main_features import main_features
from explain.memo import once


def model_baselines(bound: BoundModel) -> Baselines:
    return baselines(bound.judged, known_rows(bound), main_features(bound))


@once
def known_rows(bound: BoundModel) -> Predictions:
    """The rows that a simple alternative may learn from."""
    train = bound.train_rows
    if train is None or not train.has_outcome.any() or bound.judged.source == "out-of-bag":
        return bound.judged
    return train.where(train.has_outcome)


def no_better_than_baseline(bound: BoundModel) -> Iterator[Finding]:
    rows, result, code = bound.judged, model_baselines(bound), "no-better-than-baseline"
    constant, table = result.best_constant, result.table
    # A quantile is not meant to be near the outcome, so squared error cannot judge it.
    if np.ptp(rows.truth, axis=0).max() == 0 or set(bound.task.levels) - {0.5}:
        return

    def finding(variant: str, severity: Severity, features: tuple[str, ...], figure: float) -> Finding:
        evidence = {"model": result.model.value, "baseline": figure, "kind": constant.kind}
        return Finding(bound.problem, code, variant, severity, features, evidence)

    # With too few groups for an interval, the figures themselves decide.
    beats = constant.sign < 0 if rows.bootstrap.supports_claims else constant.difference.value < 0
    if not beats:
        mean = known_rows(bound).truth.mean(axis=0)
        gain = rows.bootstrap.mean(bound.task.loss(rows.truth, mean[None]) - bound.task.loss(rows.truth, rows.scores))
        ranks_well = bound.task.kind == "binary" and rows.bootstrap.sign(rows.bootstrap.estimate(gain)) > 0
        severity: Severity = "warning" if ranks_well and bound.problem.costs is None else "serious"
        yield finding("threshold" if ranks_well else "constant", severity, (), constant.figure.value)
    elif table is not None and result.from_training and table.difference.value >= 0:
        yield finding("table", "serious" if table.sign > 0 else "warning", table.features, table.figure.value)


def overfit(bound: BoundModel) -> Iterator[Finding]:
    rows, train = bound.judged, known_rows(bound)
    if train is rows or set(bound.task.levels) - {0.5}:
        return
    before, after = _variation_explained(train), _variation_explained(rows)
    gap = rows.bootstrap.estimate(before[0] - after)
    # A forest's trees are meant to fit their own rows closely, so it takes a wider gap to mean anything.
    is_forest = bound.model.family == "forest"
    if gap.value > (0.4 if is_forest else 0.25) and gap.low > 0.1:
        severity: Severity = "serious" if after[0] < 0.2 * before[0] else "note" if is_forest else "warning"
        evidence = {"before": float(before[0]), "after": float(max(0, after[0]))}
        yield Finding(bound.problem, "overfit", "forest" if severity == "note" else "gap", severity, (), evidence)


def miscalibrated(rows: Predictions) -> Iterator[Finding]:
    result = calibration(rows)
    observed, predicted = rows.compared()
    evidence = {"observed": float(observed.mean()), "predicted": float(predicted.mean())}
    is_biased = rows.bootstrap.sign(result.bias) != 0
    is_far = rows.task.kind == "binary" and abs(result.bias.value) > 0.05
    if rows.task.kind == "regression":
        if is_biased and not rows.task.levels and abs(result.bias.value) > 0.2 * observed.std():
            yield Finding(rows.problem, "miscalibrated", "level", "warning", (), evidence)
    elif result.is_off and result.gap > 0.07:
        off = result.bands[result.bands["biased"] != 0]
        worst = off.iloc[int((off["bias"].abs() * off["n"]).argmax())]
        evidence = {"observed": float(worst["observed"]), "predicted": float(worst["predicted"])}
        variant = "band" if rows.task.kind == "binary" else "confidence"
        is_modest = variant == "confidence" and result.bias.value < 0
        severity: Severity = "serious" if result.gap > 0.2 and not is_modest else "warning"
        yield Finding(rows.problem, "miscalibrated", variant, severity, (), evidence)
    elif is_biased and observed.sum() >= 10 and (is_far or not 0.5 < predicted.mean() / observed.mean() < 2):
        yield Finding(rows.problem, "miscalibrated", "rate", "warning", (), evidence)


def _variation_explained(rows: Predictions) -> Floats:
    """R², which for probabilities is the Brier skill score, as observed and under each draw."""
    missed = rows.bootstrap.mean(np.square(rows.scores - rows.truth).sum(axis=1))
    return 1 - ratio(missed, rows.bootstrap.mean(np.square(rows.truth - rows.truth.mean(axis=0)).sum(axis=1)))
