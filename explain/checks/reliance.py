"""Checks on what the model relies on."""

from collections.abc import Iterator

import numpy as np

from explain.checks.data import outside_training_range
from explain.checks.finding import Finding
from explain.evaluation.association import related_groups
from explain.evaluation.lookup_table import cross_fitted
from explain.explanation.bound_model import BoundModel
from explain.explanation.main_features import affordable_sample, main_features, report_importance, report_shap
from explain.inputs.bins import bin_rows

_CLOSELY_RELATED = 0.7
FEWEST_FOR_LEAKAGE = 30
_MOST_TRIED = 40
_TOO_GOOD = {"binary": (0.85, 0.7), "multiclass": (0.92, 0.8), "regression": (0.92, 0.92)}
"""The share of the loss that one feature alone may remove: outright, and when no other feature comes near it."""


def possible_leakage(bound: BoundModel) -> Iterator[Finding]:
    rows, used = affordable_sample(bound).judged, main_features(bound)
    if len(rows) < FEWEST_FOR_LEAKAGE or not np.ptp(rows.truth, axis=0).any():
        return
    mean = np.average(rows.truth, axis=0, weights=rows.weight)
    guessing = np.average(bound.task.loss(rows.truth, mean[None]), weights=rows.weight)
    removed = {}
    for feature in list(dict.fromkeys([*used, *bound.features]))[:_MOST_TRIED]:
        ranges = int(np.clip(len(rows) // 20, 4, 100))
        cells = bin_rows(
            bound.columns.describe(feature), bound.columns.points(rows.frame, feature), most=100, ranges=ranges
        ).codes
        alone = np.average(bound.task.loss(rows.truth, cross_fitted(cells, rows)), weights=rows.weight)
        removed[feature] = float(1 - alone / guessing)
    outright, unrivalled = _TOO_GOOD[bound.task.kind]
    runner_up = sorted([0.0, 0.0, *removed.values()])[-2]
    suspects = [n for n, share in removed.items() if share >= outright or share >= max(unrivalled, 1.5 * runner_up)]
    if suspects := [name for name in suspects if name in used]:
        evidence = {"share": min(removed[name] for name in suspects)}
        yield Finding(bound.problem, "possible-leakage", "alone", "serious", tuple(suspects), evidence)


def related_features(bound: BoundModel) -> list[Finding]:
    found = {
        group.features: ("close", {"association": group.association})
        for group in sorted(related_groups(bound.rows), key=lambda group: -group.association)
        if group.association >= _CLOSELY_RELATED
    }
    if bound.problem.has_outcomes:
        table = report_importance(bound).together()
        misleading = {
            row["features"]: (variant, {"together": row["importance"], "apart": row["apart"]})
            for variant in ("hidden", "inflated")
            for _, row in table[table[variant]].iterrows()
        }
        found = misleading | {features: entry for features, entry in found.items() if features not in misleading}
    return [
        Finding(bound.problem, "related-features", variant, "note", features, evidence)
        for features, (variant, evidence) in list(found.items())[:3]
    ]


def importance_disagrees(bound: BoundModel) -> Iterator[Finding]:
    """A feature that moves predictions, yet can be shuffled at almost no loss."""
    moves, table = report_shap(bound).frame()["in_units"], report_importance(bound).table
    # Loss grows with the square of an effect, so its root is what compares with SHAP.
    total = np.sqrt(table["importance"].clip(lower=0)).sum()
    if not total or not (table["low"] > 0).any():
        return
    outside = {name for finding in outside_training_range(bound) for name in finding.features}
    related = {
        name for group in related_groups(bound.rows) if group.association >= _CLOSELY_RELATED for name in group.features
    }
    for rank, (feature, share) in enumerate((moves / moves.sum()).nlargest(5).items(), start=1):
        name = str(feature)
        at_most = np.sqrt(max(0.0, table["high"][name])) / total
        is_frozen = table["high"][name] == table["low"][name] == 0
        if share >= (0.03 if is_frozen or name in outside else 0.1) and at_most < share / 3:
            reason = "frozen" if is_frozen else "related" if name in related else "unhelpful"
            evidence = {"rank": rank, "importance": float(table["importance"][name])}
            yield Finding(bound.problem, "importance-disagrees", reason, "note", (name,), evidence)
