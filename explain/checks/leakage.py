"""Checks that the model was kept from the answers that it is judged on."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from explain.arrays import Floats, Ints
from explain.checks.finding import Finding, Severity
from explain.evaluation.association import clear_correlation
from explain.evaluation.copies import blended_class
from explain.evaluation.leaked_features import certain_region, encodes_judged_outcomes
from explain.evaluation.lookup_table import cross_fitted
from explain.evaluation.shared_groups import by_identifier, by_nearness, come_later
from explain.explanation.bound_model import BoundModel
from explain.explanation.main_features import affordable_sample, main_features
from explain.explanation.separation import copies, shared_by_grouping, sides
from explain.explanation.training_range import trained_on_rows
from explain.inputs.bins import bin_rows
from explain.inputs.dataset import Dataset
from explain.inputs.names import is_named_like_a_cycle
from explain.memo import once

CODES = ("evaluated-on-training-rows", "groups-shared-with-training", "possible-leakage")
FEWEST_FOR_LEAKAGE = 30
_MOST_TRIED = 40
_MOST_OUTPUTS = 5
_TOO_GOOD = {"binary": (0.85, 0.7), "multiclass": (0.92, 0.8), "regression": (0.98, 0.95)}
"""The share of the loss that one feature alone may remove: outright, and when no other feature comes near it."""


@once
def evaluated_on_training_rows(bound: BoundModel) -> list[Finding]:
    def finding(variant: str, severity: Severity, share: float, **more: int) -> list[Finding]:
        evidence = {"share": float(share), **more}
        return [Finding(bound.problem, "evaluated-on-training-rows", variant, severity, (), evidence)]

    pair, is_out_of_bag = sides(bound), bound.judged.source == "out-of-bag"
    share = np.average(trained_on_rows(bound), weights=bound.data.weight)
    copied = np.average(copies(bound), weights=pair.rows.weight)
    if not is_out_of_bag and share >= max(0.02, copied):
        return finding("overlap", "serious" if share >= 0.1 else "warning", share)
    # Without training rows, all that shows is that the judged rows were made from each other.
    place = "out-of-bag" if is_out_of_bag else "judged" if pair.are_one_table else "training"
    if copied >= 0.02:
        return finding(f"copies.{place}", "serious" if place != "judged" else "warning", copied)
    if blended := blended_class(bound.problem, pair.rows, pair.others):
        return finding(f"blends.{place}", "serious", blended[1], outcome=blended[0])
    return finding("out-of-bag", "note", share) if is_out_of_bag else []


def groups_shared_with_training(bound: BoundModel) -> Iterator[Finding]:
    pair, grouping, is_out_of_bag = sides(bound), bound.problem.grouping, bound.judged.source == "out-of-bag"
    if pair.are_one_table and not is_out_of_bag:
        return
    place = "out-of-bag" if is_out_of_bag else "training"
    named, days = (None, shared_by_grouping(bound)) if grouping.is_daily else (shared_by_grouping(bound), None)
    found = named if named is not None and named.share >= 0.02 else None
    # Copied rows are near-copies too, and have their own finding.
    if found is None and all(finding.severity == "note" for finding in evaluated_on_training_rows(bound)):
        problem = bound.problem
        found = by_identifier(problem, pair.rows, pair.others) or by_nearness(problem, pair.rows, pair.others)
    severity: Severity
    if found is not None and not is_out_of_bag and come_later(pair.rows, pair.others):
        variant, severity = "later", "note"
    elif found is not None:
        is_certain = found is named or not set(found.columns) & {*bound.features, *bound.model.unlinked.features}
        variant = f"{'column' if found.columns else 'given' if found is named else 'near'}.{place}"
        severity = "serious" if found.share >= 0.2 and found.likeness >= (0.5 if is_certain else 0.8) else "warning"
    elif days is not None and days.share >= 0.2:
        found, variant, severity = days, f"days.{place}", "warning" if days.correlates else "note"
    else:
        return
    evidence = {"share": found.share}
    yield Finding(bound.problem, "groups-shared-with-training", variant, severity, found.columns, evidence)


def lacks_group_column(bound: BoundModel) -> bool:
    """Whether groups were named that the training rows do not show."""
    grouping = bound.problem.grouping
    return grouping.is_named and grouping.kind != "rows" and shared_by_grouping(bound) is None


def possible_leakage(bound: BoundModel) -> Iterator[Finding]:
    rows = affordable_sample(bound).judged
    if len(rows) < FEWEST_FOR_LEAKAGE or not np.ptp(rows.truth, axis=0).any():
        return
    used = [name for name in main_features(bound)[:_MOST_TRIED] if not _is_cycle(bound, name)]
    named: set[str] = set()
    for check in (_target_encoded, _too_good_alone, _set_after_the_event):
        for finding in list(check(bound, [name for name in used if name not in named]))[:3]:
            named |= set(finding.features)
            yield finding


def _is_cycle(bound: BoundModel, feature: str) -> bool:
    """The clock and the calendar are known in advance, however much they tell."""
    column = bound.columns.describe(feature)
    counts_hours = column.is_whole and column.kind == "number" and np.array_equal(column.points, np.arange(24))
    is_even = counts_hours and column.counts.max() <= 2 * column.counts.min()
    return bool(column.is_hour or is_even or (is_named_like_a_cycle(feature) and len(column.points) <= 366))


def _too_good_alone(bound: BoundModel, used: list[str]) -> Iterator[Finding]:
    rows = affordable_sample(bound).judged
    guessing = np.average(bound.task.loss(rows.truth, rows.best_constant[None]), weights=rows.weight)
    removed = {}
    for feature in list(dict.fromkeys([*used, *bound.features]))[:_MOST_TRIED]:
        column, points = bound.columns.describe(feature), rows.points(feature)
        cells = bin_rows(column, points, most=100, ranges=int(np.clip(len(rows) // 20, 4, 100))).codes
        alone = np.average(bound.task.loss(rows.truth, cross_fitted(cells, rows)), weights=rows.weight)
        removed[feature] = float(1 - alone / guessing)
        if bound.task.kind == "regression" and column.kind == "number" and np.isfinite(points).all():
            # Ranges blur a copy of the outcome, most of all in a long tail.
            removed[feature] = max(removed[feature], clear_correlation(points, rows.truth[:, 0]) ** 2)
    outright, unrivalled = _TOO_GOOD[bound.task.kind]
    runner_up = sorted([0.0, 0.0, *removed.values()])[-2]
    if suspects := [name for name in used if removed[name] >= min(outright, max(unrivalled, 1.5 * runner_up))]:
        share = min(removed[name] for name in suspects)
        severity: Severity = "serious" if share >= outright else "warning"
        yield Finding(bound.problem, "possible-leakage", "alone", severity, tuple(suspects), {"share": share})


def _set_after_the_event(bound: BoundModel, used: list[str]) -> Iterator[Finding]:
    pair = sides(bound)
    parts = [_with_outcomes(part) for part in (pair.rows, pair.others)]
    outcomes = _events(bound, np.concatenate([part.outcomes[:, 0] for part in parts]))
    weight = np.concatenate([part.weight for part in parts])
    is_judged = (np.arange(len(weight)) < len(parts[0])) | pair.are_one_table
    if outcomes is None:
        return
    for feature in used:
        points = _points(bound, parts, feature)
        region = certain_region(bound.columns.describe(feature), points, outcomes)
        if region is None or weight[region.inside & is_judged].sum() == 0:
            continue
        has_it = outcomes == region.outcome
        evidence = {
            "share": float(np.average(has_it[region.inside], weights=weight[region.inside])),
            "elsewhere": float(np.average(has_it[~region.inside], weights=weight[~region.inside])),
            "outcome": region.outcome,
        }
        variant = region.kind if region.kind in ("filled", "missing") else "values"
        is_plain = region.is_rare and variant != "values" and evidence["share"] >= 0.99
        severity: Severity = "serious" if is_plain else "warning"
        yield Finding(bound.problem, "possible-leakage", variant, severity, (feature,), evidence)


def _events(bound: BoundModel, outcomes: Floats) -> Ints | None:
    """The classes; for an amount that is often zero, whether there was any."""
    if bound.task.kind != "regression":
        return outcomes.astype(np.intp)
    return (outcomes != 0).astype(np.intp) if 0.2 <= (outcomes == 0).mean() < 1 else None


def _target_encoded(bound: BoundModel, used: list[str]) -> Iterator[Finding]:
    pair = sides(bound)
    if pair.are_one_table:
        return
    parts = [_with_outcomes(part) for part in (pair.others, pair.rows, bound.free_validation) if part is not None]
    outcomes = np.vstack([part.outcomes for part in parts])
    is_trained = np.arange(len(outcomes)) < len(parts[0])
    targets = outcomes if bound.task.kind == "regression" else outcomes == np.arange(len(bound.task.classes))
    for feature in (name for name in used if bound.columns.describe(name).kind == "number"):
        points = _points(bound, parts, feature)
        if any(encodes_judged_outcomes(points, target * 1.0, is_trained) for target in targets.T[:_MOST_OUTPUTS]):
            # In a large category, a row's own outcome hardly moves the mean.
            severity: Severity = "serious" if pd.Series(points).value_counts().quantile(0.25) < 50 else "warning"
            yield Finding(bound.problem, "possible-leakage", "encoded", severity, (feature,), {})


def _with_outcomes(rows: Dataset) -> Dataset:
    return rows if rows.has_outcome.all() else rows.take(np.flatnonzero(rows.has_outcome))


def _points(bound: BoundModel, parts: list[Dataset], feature: str) -> Floats:
    return np.concatenate([bound.columns.points(part.frame, feature) for part in parts])
