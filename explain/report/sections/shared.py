"""Sentences and choices that several sections use."""

import numpy as np

from explain.arrays import Floats
from explain.checks.conclusions.record import Record
from explain.inputs.sampling import Sample
from explain.models import Model
from explain.report.blocks import Field
from explain.wording.words import Words

MOST_CLASSES = 10
MOST_FEATURES = 12


def not_shown(w: Words, what: str, shown: int, total: int) -> str | None:
    return w(f"hidden.{what}", total - shown) if total > shown else None


def sample_note(w: Words, sample: Sample | None) -> str | None:
    if sample is None:
        return None
    key = "sample.weighted" if np.ptp(sample.weight) > 0.05 else "sample.plain"
    return w(key, size=w.count(len(sample.positions)), total=w.rows(sample.total))


def estimate_note(w: Words, model: Model) -> str | None:
    if model.is_combined:
        return w("combined.note")
    reason = model.why_estimated
    return None if reason is None else w("estimated.note", reason=w(f"estimated.{reason}"))


def convention_notes(w: Words, model: Model) -> list[str]:
    """How inputs that derive from several columns are counted."""
    ensembles = model.shap_ensembles
    keys = ["convention.statistics"] * any(ensemble.shared for ensemble in ensembles)
    if any(ensemble.gap_marks for ensemble in ensembles):
        keys += ["convention.filled", *["convention.filled.held"] * bool(model.ensembles)]
    return [" ".join(map(w, keys))] if keys else []


def threshold_source(w: Words) -> str:
    threshold = w.problem.threshold
    if threshold is None:
        return ""
    capacity = threshold.capacity or 0
    size = w.rows(capacity) if isinstance(capacity, int) else w.exact_percent(capacity)
    source = w(f"threshold.source.{threshold.source}", capacity=size)
    if threshold.n_tied:
        return f"{source} {w('threshold.ties', count=w.rows(threshold.n_tied))}"
    return f"{source} {w('threshold.validation-unusable')}" if threshold.is_fallback else source


def model_line(w: Words, model: Model) -> str:
    line = w(f"model.{model.family}", model.n_trees)
    if model.offset:
        line = w("offset.line", model=line, columns=w.columns.names(model.offset))
    return w("folds.line", len(model.members), model=line) if len(model.members) > 1 else line


def cross_validation_note(w: Words, record: Record) -> str | None:
    if len(record.model.members) == 1:
        return None
    note = w("folds.note", folds=w.count(len(record.model.members)))
    return f"{note} {w('folds.untested', count=w.rows(record.n_untested))}" if record.n_untested else note


def rows_line(w: Words, record: Record) -> str:
    judged, column = _rows_judged(w, record), w.problem.weight_column
    if not w.problem.is_weighted:
        return judged
    return (
        w("data.weighted", judged=judged)
        if column is None
        else w("data.weighted.by", judged=judged, column=w.columns.name(column))
    )


def _rows_judged(w: Words, record: Record) -> str:
    if not record.n_judged:
        return w("data.explained", count=w.rows(record.datasets["judged"].n))
    key = "data.judged" if w.problem.grouping.kind == "rows" else "data.judged-in-groups"
    return w(key, record.n_groups, count=w.rows(record.n_judged))


def shown_cells(w: Words, confusion: Floats) -> Floats:
    """Weights are shown as shares of their total, so that no reader takes them for counts."""
    return confusion / confusion.sum() if w.problem.is_weighted else confusion.astype(int)


def class_fields(w: Words, counts: Floats, shown: list[int]) -> list[Field]:
    """A confusion matrix for the classes shown, with the others' columns pooled."""
    names, headings = list(map(w.outputs.outcome, shown)), list(map(w.outputs.decision, shown))
    show = w.percent if w.problem.is_weighted else w.count
    fields = [Field("observed", w("column.observed-outcome"), names)]
    fields += [
        Field(f"decided_{k}", heading, counts[shown, k], show) for k, heading in zip(shown, headings, strict=True)
    ]
    if len(shown) < len(counts):
        rest = counts[shown].sum(axis=1) - counts[np.ix_(shown, shown)].sum(axis=1)
        fields.append(Field("decided_other", w("value.other"), rest, show))
    return fields
