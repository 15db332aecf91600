"""Checks on the rows being judged."""

from collections.abc import Iterator

import numpy as np

from explain.arrays import Floats, Ints
from explain.checks.finding import Finding, Severity
from explain.evaluation.predictions import Predictions
from explain.evaluation.resampling import ratio
from explain.explanation.bound_model import BoundModel
from explain.explanation.main_features import affordable_sample
from explain.explanation.training_range import is_outside, trained_on, trained_on_rows
from explain.inputs.bins import SMALLEST_SHOWN
from explain.inputs.columns import LARGEST
from explain.memo import once

_MOST_FINDINGS = 5
_SERIOUS_SHARE = 0.2
_DRIFT_GAP = 0.1
_DRIFT_Z = 4.0


def evaluated_on_training_rows(bound: BoundModel) -> Iterator[Finding]:
    code, share = "evaluated-on-training-rows", float(trained_on_rows(bound).mean())
    if bound.judged.source == "out-of-bag":
        yield Finding(bound.problem, code, "out-of-bag", "note", (), {"share": share})
    elif share >= 0.02:
        yield Finding(bound.problem, code, "overlap", "serious" if share >= 0.1 else "warning", (), {"share": share})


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

    def finding(variant: str, share: float, **evidence: object) -> Finding:
        severity: Severity = "serious" if share >= _SERIOUS_SHARE else "warning" if share >= 0.02 else "note"
        return Finding(
            bound.problem, "outside-training-range", variant, severity, (feature,), {"share": share, **evidence}
        )

    outside = is_outside(trained, values)
    is_label = trained.kind == "category" or not len(trained.finite_points)
    unseen = outside if is_label else outside & np.isinf(trained.to_points(values))
    if unseen.any():
        counts = values[unseen].value_counts()
        named = tuple(counts.index[counts >= SMALLEST_SHOWN][:3])
        yield finding("categories" if named else "rare-categories", float(unseen.mean()), values=named)
    outside = outside & ~unseen
    # Two rows in every n+1 fall outside n others by chance.
    if outside.sum() >= SMALLEST_SHOWN and outside.mean() > max(0.02, 10 / trained.counts.sum()):
        low, high = (float(point) for point in trained.finite_points[[0, -1]])
        beyond = trained.to_points(values[outside])
        steps, sizes = np.unique(beyond, return_counts=True)
        if trained.is_whole and len(steps) <= 3 and sizes.min() >= SMALLEST_SHOWN:
            yield finding("values", float(outside.mean()), values=tuple(steps.tolist()), low=low, high=high)
        else:
            yield finding("range", float(outside.mean()), low=low, high=high)
    if bound.train is not None and not trained.n_missing and values.isna().mean() > 0.02:
        yield finding("missing", float(values.isna().mean()))


def drift(bound: BoundModel) -> Iterator[Finding]:
    if bound.train_rows is None:
        return
    then, now = bound.train_rows, affordable_sample(bound).rows
    gaps = {name: _feature_gap(bound, name, then, now) for name in bound.features}
    moved = sorted((name for name in gaps if gaps[name]), key=lambda name: -gaps[name])
    if moved:
        yield Finding(bound.problem, "drift", "features", "warning", tuple(moved), {"gap": gaps[moved[0]]})
    if bound.problem.has_outcomes and then.has_outcome.all():
        means = [[rows.bootstrap.mean(outcome) for outcome in rows.truth.T] for rows in (then, bound.judged)]
        before, after = np.array(means)
        spread = then.truth.std(axis=0)
        shift = _clear_gaps(before.T, after.T, 0.2 * spread)
        if shift.any():
            output = int(np.nanargmax(ratio(shift, spread + 1e-300)))
            evidence = {"output": output, "before": float(before[output, 0]), "after": float(after[output, 0])}
            yield Finding(bound.problem, "drift", "outcome", "warning", (), evidence)


def _feature_gap(bound: BoundModel, feature: str, then: Predictions, now: Predictions) -> float:
    """The largest clear difference in the share of rows below some value, in some category, or missing."""
    column = bound.columns.describe(feature)
    is_ordered = column.kind != "category"
    edges = np.unique(column.quantiles(np.linspace(0.1, 0.9, 9))) if is_ordered else column.points[:100]
    if column.is_free_text:
        edges = np.empty(0)
    edges = np.union1d(edges, np.sign(column.infinite_points) * LARGEST)
    size = len(edges) + 2

    def codes(rows: Predictions) -> Ints:
        points = bound.columns.points(rows.frame, feature)
        return np.where(np.isnan(points), size - 1, np.searchsorted(edges, points))

    def shares(totals: Floats) -> Floats:
        parts = ratio(totals, totals.sum(axis=1, keepdims=True))
        return np.hstack([np.cumsum(parts[:, :-1], axis=1), parts[:, -1:]]) if is_ordered else parts

    cells = [(rows.bootstrap, rows.bootstrap.cluster_totals(1.0, codes(rows), size)) for rows in (then, now)]
    before, after = (shares(totals.sum(axis=0, keepdims=True)) for _, totals in cells)
    if np.abs(before - after).max() <= _DRIFT_GAP or not all(part.supports_claims for part, _ in cells):
        return 0.0
    before, after = (shares(bootstrap.draws @ totals) for bootstrap, totals in cells)
    return float(_clear_gaps(before, after, _DRIFT_GAP).max())


def _clear_gaps(before: Floats, after: Floats, least: Floats | float) -> Floats:
    gap = np.abs(before[0] - after[0])
    error = np.sqrt(before[1:].var(axis=0) + after[1:].var(axis=0))
    return np.where((gap > least) & (gap > _DRIFT_Z * error), gap, 0.0)
