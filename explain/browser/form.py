"""The form in which a row's inputs are edited."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from explain.errors import ExplainError
from explain.explanation.bound_model import BoundModel
from explain.explanation.cases import Case, with_inputs
from explain.explanation.folds import fold_of_case
from explain.inputs.columns import Column
from explain.inputs.schema import ColumnSchema
from explain.inputs.tables import parse_value
from explain.wording.words import Words

_MOST_CHOICES = 200
_LONGEST = 500


@dataclass(frozen=True)
class Entry:
    """One field. Choices are sent by position, so that any value survives the trip."""

    feature: str
    key: str
    label: str
    text: str
    choices: tuple[tuple[str, str], ...]
    is_changed: bool = False
    value: Any = None
    problem: str | None = None


def read_form(w: Words, bound: BoundModel, case: Case, given: Mapping[str, str]) -> tuple[list[Entry], Case | None]:
    """The fields as typed, and the edited case where something changed and everything is usable."""
    entries = [_entry(w, case, position, given) for position in range(len(bound.features))]
    changes = {entry.feature: entry.value for entry in entries if entry.is_changed}
    if not changes or any(entry.problem for entry in entries):
        return entries, None
    if _is_refused(bound, case, changes):
        alone = [name for name, value in changes.items() if _is_refused(bound, case, {name: value})] or list(changes)
        return [replace(e, problem=w("form.refused")) if e.feature in alone else e for e in entries], None
    return entries, Case(with_inputs(bound, case.frame, changes), "edited")


def _entry(w: Words, case: Case, position: int, given: Mapping[str, str]) -> Entry:
    feature = w.problem.columns.features[position]
    column, original = w.problem.columns.describe(feature), case.frame[feature].iloc[0]
    offered = _offered(w, column, original)
    choices = tuple((str(place), w.columns.value(feature, value)) for place, value in enumerate(offered))
    shown = _as_typed(original.start_time if isinstance(original, pd.Period) else original)
    if offered:
        shown = next(str(i) for i, v in enumerate(offered) if (pd.isna(v) if pd.isna(original) else v == original))
    key = f"input-{position}"
    entry = Entry(feature, key, w.columns.titled(feature), given.get(key, shown)[:_LONGEST], choices)
    if entry.text == shown[:_LONGEST]:
        return entry
    try:
        value = offered[list(dict(choices)).index(entry.text)] if offered else _parsed(column, entry.text)
    except (ValueError, OverflowError):
        return replace(entry, problem=w(f"form.needs.{'category' if offered else column.kind}"))
    return replace(entry, is_changed=True, value=value)


def _offered(w: Words, column: Column, original: Any) -> list[Any]:
    """The values to choose from, or none where a value is typed."""
    is_choice = column.kind == "category" or w.columns.has_named_values(column.name)
    if not is_choice or column.is_free_text or len(column.values) > _MOST_CHOICES:
        return []
    unlisted = [] if pd.isna(original) or original in list(column.values) else [original]
    return [*column.values, *unlisted, *([np.nan] if column.n_missing or pd.isna(original) else [])]


def _as_typed(value: Any) -> str:
    return "" if pd.isna(value) else str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _parsed(column: Column, text: str) -> Any:
    if column.kind == "time":
        as_held = column.to_points(pd.Series([text])) if column.time_format else [np.nan]
        return pd.to_datetime(text, format="ISO8601") if np.isnan(as_held[0]) else text
    if column.kind == "duration":
        if text.strip().lstrip("-").replace(".", "").isdigit():
            raise ValueError("a duration needs a unit")
        return pd.Timedelta(text.strip() or "NaT")
    if column.is_free_text:
        return text or None
    known = tuple(column.values) if column.kind == "category" else ()
    value = parse_value(text, ColumnSchema(column.name, column.kind, known))
    if isinstance(value, float) and np.isinf(value) and value not in column.infinite_points:
        raise OverflowError(text)
    return value


def _is_refused(bound: BoundModel, case: Case, changes: Mapping[str, Any]) -> bool:
    try:
        fold = fold_of_case(bound, case)
        (bound if fold is None else bound.folds[fold].bound).scores(with_inputs(bound, case.frame, changes))
    except ExplainError:
        return True
    return False
