"""Sentences and choices that several sections use."""

import numpy as np

from explain.analyses.study import Study
from explain.arrays import Ints
from explain.figures.style import FULL, text_width
from explain.report.blocks import Field
from explain.wording.voice import printable
from explain.wording.words import Words

MOST_CLASSES = 10
MOST_FEATURES = 12
MOST_VALUES = 31
_MOST_OUTPUTS = 3


def shown_outputs(w: Words, most: int = _MOST_OUTPUTS) -> list[int]:
    """The classes or targets that get a view of their own: the first targets, or the commonest classes."""
    if w.task.kind != "multiclass":
        return list(range(len(w.task.outputs)))[:most]
    return sorted(np.argsort(-w.study.rows.scores.sum(axis=0), kind="stable")[:most].tolist())


def not_shown(w: Words, what: str, shown: int, total: int) -> str | None:
    return w(f"hidden.{what}", total - shown) if total > shown else None


def sample_note(w: Words, used: Study) -> str | None:
    size, total = len(used.data.frame), len(w.study.data.frame)
    if size == total:
        return None
    key = "sample.weighted" if used.origin is not None and np.ptp(used.origin[2]) > 0.05 else "sample.plain"
    return w(key, size=w.count(size), total=w.rows(total))


def estimate_note(w: Words) -> str | None:
    reason = w.study.model.why_estimated
    return None if reason is None else w("estimated.note", reason=w(f"estimated.{reason}"))


def threshold_source(w: Words) -> str:
    study = w.study
    if study.threshold is None:
        return ""
    source = w(f"threshold.source.{study.threshold.source}")
    wanted_validation = study.validation is not None and study.costs and study.given_threshold is None
    if wanted_validation and study.threshold.source != "validation":
        return f"{source} {w('threshold.validation-unusable')}"
    return source


def model_line(w: Words) -> str:
    model = w.study.model
    return w(f"model.{model.family}", model.n_trees)


def rows_line(w: Words) -> str:
    study = w.study
    if not study.has_outcomes:
        return w("data.explained", count=w.rows(len(study.data.frame)))
    rows = study.judged
    key = "data.judged" if study.grouping.kind == "rows" else "data.judged-in-groups"
    return w(key, rows.bootstrap.n_groups, count=w.rows(len(rows)))


def setting_text(value: object) -> str:
    """A model's setting as it would be typed in code, whatever the language."""
    return f"{value:.6g}" if isinstance(value, float) else printable(value)


def class_fields(w: Words, counts: Ints, shown: list[int]) -> list[Field]:
    """A confusion matrix for the classes shown, with the others' columns pooled. Long names get numbers."""
    names, headings = list(map(w.outcome, shown)), list(map(w.decision, shown))
    if sum(text_width(heading) + 10 for heading in [max(names, key=len), *headings]) > FULL - 70:
        headings = [f"({number})" for number in range(1, len(shown) + 1)]
        names = [f"{heading} {name}" for heading, name in zip(headings, names, strict=True)]
    fields = [Field("observed", w("column.observed-outcome"), names)]
    fields += [
        Field(f"decided_{k}", heading, counts[shown, k], w.count) for k, heading in zip(shown, headings, strict=True)
    ]
    if len(shown) < len(counts):
        rest = counts[shown].sum(axis=1) - counts[np.ix_(shown, shown)].sum(axis=1)
        fields.append(Field("decided_other", w("value.other"), rest, w.count))
    return fields
