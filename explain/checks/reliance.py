"""Checks on what the model relies on."""

from collections.abc import Iterator

import numpy as np

from explain.checks.data import outside_training_range
from explain.checks.finding import Finding
from explain.evaluation.association import related_groups
from explain.explanation.bound_model import BoundModel
from explain.explanation.main_features import report_importance, report_shap

_CLOSELY_RELATED = 0.7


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
        if name not in table.index:
            continue
        at_most = np.sqrt(max(0.0, table["high"][name])) / total
        is_frozen = table["high"][name] == table["low"][name] == 0
        if share >= (0.03 if is_frozen or name in outside else 0.1) and at_most < share / 3:
            reason = "frozen" if is_frozen else "related" if name in related else "unhelpful"
            evidence = {"rank": rank, "importance": float(table["importance"][name])}
            yield Finding(bound.problem, "importance-disagrees", reason, "note", (name,), evidence)
