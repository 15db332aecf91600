"""Checks on the rows being judged."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import betaln

from explain.arrays import Flags, Floats
from explain.checks.finding import Finding, Severity
from explain.evaluation.resampling import FEWEST_GROUPS, ratio
from explain.evaluation.shift import MISSING, NEW
from explain.explanation.bound_model import BoundModel
from explain.explanation.stability import feature_shift
from explain.explanation.training_range import is_outside, trained_on
from explain.inputs.bins import SMALLEST_SHOWN
from explain.memo import once

_MOST_FINDINGS = 5
_SERIOUS_SHARE = 0.2
_DRIFT_Z = 4.0
_RANGE_FALSE_ALARMS = 0.005


def few_cases(bound: BoundModel) -> Iterator[Finding]:
    rows, code = bound.judged, "few-cases"
    if len(rows) < 100:
        yield Finding(bound.problem, code, "rows", "serious" if len(rows) < 30 else "warning", (), {"count": len(rows)})
    elif not rows.bootstrap.supports_claims:
        yield Finding(bound.problem, code, "groups", "warning", (), {"count": rows.bootstrap.n_groups})
    if bound.task.kind != "regression":
        counts = np.bincount(bound.task.observed_class(rows.truth), minlength=max(2, rows.truth.shape[1]))
        fewest = int(counts.min())
        if fewest == 0 or (fewest < 30 and len(rows) >= 100):
            severity: Severity = "serious" if fewest < 10 and len(counts) == 2 else "warning"
            evidence = {"count": fewest, "decision": int(counts.argmin())}
            yield Finding(bound.problem, code, "class" if fewest else "absent", severity, (), evidence)


@once
def outside_training_range(bound: BoundModel) -> list[Finding]:
    found = [finding for feature in bound.features for finding in _outside(bound, feature)]
    found.sort(key=lambda finding: -finding.evidence["share"])
    if len(found) <= _MOST_FINDINGS:
        return found
    rest = found[_MOST_FINDINGS - 1 :]
    features = tuple(dict.fromkeys(name for finding in rest for name in finding.features))
    evidence = {"share": rest[0].evidence["share"]}
    return [*found[: _MOST_FINDINGS - 1], Finding(bound.problem, rest[0].code, "more", "note", features, evidence)]


def _outside(bound: BoundModel, feature: str) -> Iterator[Finding]:
    trained, values = trained_on(bound, feature), bound.data.frame[feature]
    if trained is None:
        return

    def finding(variant: str, marked: Flags, *, is_clear: bool = True, **evidence: object) -> Finding:
        share = float(np.average(marked, weights=bound.data.weight))
        severity: Severity = "serious" if share >= _SERIOUS_SHARE else "warning" if share >= 0.02 else "note"
        figures = {"share": share, **evidence}
        code = "outside-training-range"
        return Finding(bound.problem, code, variant, severity if is_clear else "note", (feature,), figures)

    outside = is_outside(trained, values)
    is_label = trained.kind == "category" or not len(trained.finite_points)
    unseen = outside if is_label else outside & np.isinf(trained.to_points(values))
    if unseen.any():
        counts = values[unseen].value_counts()
        named = tuple(counts.index[counts >= SMALLEST_SHOWN][:3])
        is_clear = _beyond_chance(bound, unseen, 1 + _lone_categories(bound, feature) * is_label)
        yield finding("categories" if named else "rare-categories", unseen, is_clear=is_clear, values=named)
    outside = outside & ~unseen
    if outside.sum() >= SMALLEST_SHOWN and outside.mean() > 0.02 and _beyond_chance(bound, outside, 2):
        low, high = (float(point) for point in trained.finite_points[[0, -1]])
        steps, sizes = np.unique(trained.to_points(values[outside]), return_counts=True)
        if trained.is_whole and len(steps) <= 3 and sizes.min() >= SMALLEST_SHOWN:
            yield finding("values", outside, values=tuple(steps.tolist()), low=low, high=high)
        else:
            yield finding("range", outside, low=low, high=high)
    missing = values.isna().to_numpy()
    if bound.train is not None and not trained.n_missing and missing.mean() > 0.02:
        yield finding("missing", missing, is_clear=_beyond_chance(bound, missing, 1))


def _beyond_chance(bound: BoundModel, marked: Flags, expected: int) -> bool:
    """Whether more groups are marked than in a random split, where `expected` in every n + 1 are, n being training's.

    That is 2 for a range, whatever the distribution, and for new categories the number seen only once (Good-Turing).
    """
    groups, trained = bound.data.groups, (bound.train or bound.data).groups
    if min(len(pd.unique(groups)), len(pd.unique(trained))) < FEWEST_GROUPS:
        groups, trained = np.arange(len(groups)), np.arange(len(trained))
    size, count = len(pd.unique(groups)), len(pd.unique(groups[marked]))
    rest = max(1, len(pd.unique(trained)) + 1 - expected)
    chance = _beta_binomial_tail(count, size, expected, rest)
    return bool(chance * len(bound.features) < _RANGE_FALSE_ALARMS)


def _beta_binomial_tail(count: int, size: int, first: int, second: int) -> float:
    """As `scipy.stats.betabinom.sf(count - 1, ...)`, whose package is slow to import."""
    k = np.arange(count, size + 1)
    log_combinations = -np.log(size + 1) - betaln(k + 1, size - k + 1)
    return float(np.exp(log_combinations + betaln(k + first, size - k + second) - betaln(first, second)).sum())


def _lone_categories(bound: BoundModel, feature: str) -> int:
    rows = bound.train or bound.data
    return int((pd.Series(rows.groups).groupby(pd.factorize(rows.frame[feature])[0]).nunique() == 1).sum())


def drift(bound: BoundModel) -> Iterator[Finding]:
    if (then := bound.train_rows) is None:
        return
    shifts = {name: feature_shift(bound, name, _reported_bins(bound, name)) for name in bound.features}
    moved = sorted((name for name in shifts if shifts[name].is_notable(len(shifts))), key=lambda n: -shifts[n].psi)
    if moved:
        yield Finding(bound.problem, "drift", "features", "warning", tuple(moved), {"psi": shifts[moved[0]].psi})
    if bound.problem.has_outcomes and then.has_outcome.any():
        then = then.where(then.has_outcome)
        means = [[rows.bootstrap.mean(outcome) for outcome in rows.truth.T] for rows in (then, bound.judged)]
        before, after = np.array(means)
        spread = then.truth.std(axis=0)
        shift = _clear_gaps(before.T, after.T, len(then) / len(bound.judged), 0.2 * spread)
        if shift.any():
            output = int(np.nanargmax(ratio(shift, spread + 1e-300)))
            evidence = {"output": output, "before": float(before[output, 0]), "after": float(after[output, 0])}
            yield Finding(bound.problem, "drift", "outcome", "warning", (), evidence)


def _reported_bins(bound: BoundModel, feature: str) -> tuple[int, ...]:
    """Missing values and new categories that have a warning of their own are not drift as well."""
    bins = {"missing": MISSING, "categories": NEW, "rare-categories": NEW}
    return tuple(bins[f.variant] for f in _outside(bound, feature) if f.variant in bins and f.severity != "note")


def _clear_gaps(before: Floats, after: Floats, size_ratio: float, least: Floats) -> Floats:
    """Skewed outcomes that happen to lack their large values understate their spread, so the wider spread counts."""
    gap = np.abs(before[0] - after[0])
    variance = np.maximum(before[1:].var(axis=0) * size_ratio, after[1:].var(axis=0))
    return np.where((gap > least) & (gap > _DRIFT_Z * np.sqrt(variance * (1 + 1 / size_ratio))), gap, 0.0)
