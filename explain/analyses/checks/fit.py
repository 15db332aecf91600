"""Checks on how well the model fits."""

from collections.abc import Iterator

import numpy as np

from explain.analyses.baselines import baselines, known_rows
from explain.analyses.checks.finding import Finding, Severity
from explain.analyses.curves import calibration
from explain.analyses.errors import compared
from explain.analyses.resampling import ratio
from explain.analyses.rows import Rows
from explain.analyses.study import Study
from explain.arrays import Floats


def no_better_than_baseline(study: Study) -> Iterator[Finding]:
    rows, result, code = study.judged, baselines(study), "no-better-than-baseline"
    constant, table = result.best_constant, result.table
    # A quantile is not meant to be near the outcome, so squared error cannot judge it.
    if np.ptp(rows.truth, axis=0).max() == 0 or set(study.model.levels) - {0.5}:
        return

    def finding(variant: str, severity: Severity, features: tuple[str, ...], figure: float) -> Finding:
        evidence = {"model": result.model.value, "baseline": figure, "kind": constant.kind}
        return Finding(study, code, variant, severity, features, evidence)

    # With too few groups for an interval, the figures themselves decide.
    beats = constant.sign < 0 if rows.bootstrap.supports_claims else constant.difference.value < 0
    if not beats:
        mean = known_rows(study).truth.mean(axis=0)
        gain = rows.bootstrap.mean(study.task.loss(rows.truth, mean[None]) - study.task.loss(rows.truth, rows.scores))
        ranks_well = study.task.kind == "binary" and rows.bootstrap.sign(rows.bootstrap.estimate(gain)) > 0
        severity: Severity = "warning" if ranks_well and study.costs is None else "serious"
        yield finding("threshold" if ranks_well else "constant", severity, (), constant.figure.value)
    elif table is not None and result.from_training and table.difference.value >= 0:
        yield finding("table", "serious" if table.sign > 0 else "warning", table.features, table.figure.value)


def overfit(study: Study) -> Iterator[Finding]:
    rows, train = study.judged, known_rows(study)
    if train is rows or set(study.model.levels) - {0.5}:
        return
    before, after = _variation_explained(train), _variation_explained(rows)
    gap = rows.bootstrap.estimate(before[0] - after)
    # A forest's trees are meant to fit their own rows closely, so it takes a wider gap to mean anything.
    is_forest = study.model.family == "forest"
    if gap.value > (0.4 if is_forest else 0.25) and gap.low > 0.1:
        severity: Severity = "serious" if after[0] < 0.2 * before[0] else "note" if is_forest else "warning"
        evidence = {"before": float(before[0]), "after": float(max(0, after[0]))}
        yield Finding(study, "overfit", "forest" if severity == "note" else "gap", severity, (), evidence)


def miscalibrated(study: Study) -> Iterator[Finding]:
    rows, result = study.judged, calibration(study)
    observed, predicted = compared(study, rows, None)
    evidence = {"observed": float(observed.mean()), "predicted": float(predicted.mean())}
    is_biased = rows.bootstrap.sign(result.bias) != 0
    is_far = study.task.kind == "binary" and abs(result.bias.value) > 0.05
    if study.task.kind == "regression":
        if is_biased and not study.model.levels and abs(result.bias.value) > 0.2 * observed.std():
            yield Finding(study, "miscalibrated", "level", "warning", (), evidence)
    elif result.is_off and result.gap > 0.07:
        off = result.bands[result.bands["biased"] != 0]
        worst = off.iloc[int((off["bias"].abs() * off["n"]).argmax())]
        evidence = {"observed": float(worst["observed"]), "predicted": float(worst["predicted"])}
        variant = "band" if study.task.kind == "binary" else "confidence"
        is_modest = variant == "confidence" and result.bias.value < 0
        severity: Severity = "serious" if result.gap > 0.2 and not is_modest else "warning"
        yield Finding(study, "miscalibrated", variant, severity, (), evidence)
    elif is_biased and observed.sum() >= 10 and (is_far or not 0.5 < predicted.mean() / observed.mean() < 2):
        yield Finding(study, "miscalibrated", "rate", "warning", (), evidence)


def _variation_explained(rows: Rows) -> Floats:
    """R², which for probabilities is the Brier skill score, as observed and under each draw."""
    missed = rows.bootstrap.mean(np.square(rows.scores - rows.truth).sum(axis=1))
    return 1 - ratio(missed, rows.bootstrap.mean(np.square(rows.truth - rows.truth.mean(axis=0)).sum(axis=1)))
