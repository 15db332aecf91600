"""The form in which a row's inputs are edited."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from explain.browser.typed import plain, read_duration, read_number, read_time
from explain.errors import ExplainError
from explain.explanation.bound_model import BoundModel
from explain.explanation.cases import Case, edited_case, with_inputs
from explain.explanation.folds import fold_of_case
from explain.explanation.trace import Trace
from explain.explanation.training_range import trained_on
from explain.inputs.columns import Column
from explain.inputs.schema import ColumnSchema
from explain.inputs.tables import parse_value
from explain.wording.words import Words

_MOST_CHOICES = 200
_LONGEST = 500
_SHORT_TEXT = 14
"""The letters that a field of the usual width can show."""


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
    """Why the value cannot be used."""
    warning: str | None = None
    """Why a prediction from it deserves less trust."""

    @property
    def chosen(self) -> str:
        return dict(self.choices).get(self.text, self.text)

    @property
    def is_long(self) -> bool:
        return any(len(name) > _SHORT_TEXT for _, name in self.choices) or len(self.chosen) > 2 * _SHORT_TEXT


def read_form(w: Words, bound: BoundModel, case: Case, given: Mapping[str, str]) -> tuple[list[Entry], Case | None]:
    """The fields as typed, and the edited case where something changed and everything is usable."""
    entries = [_entry(w, case, position, given) for position in range(len(bound.features))]
    changes = {entry.feature: entry.value for entry in entries if entry.is_changed}
    if not changes or any(entry.problem for entry in entries):
        return entries, None
    if _is_refused(bound, case, changes):
        alone = [name for name, value in changes.items() if _is_refused(bound, case, {name: value})] or list(changes)
        return [replace(e, problem=w("form.refused")) if e.feature in alone else e for e in entries], None
    edited = edited_case(bound, case, changes)
    entries = [replace(e, is_changed=e.is_changed and e.feature in edited.replaced) for e in entries]
    return entries, edited if edited.replaced else None


def with_warnings(w: Words, bound: BoundModel, entries: list[Entry], result: Trace) -> list[Entry]:
    """A warning for each field whose value in `result` is of a kind that the model has not seen."""
    outside = {entry.feature: entry.value for entry in result.inputs if entry.is_outside}
    return [
        replace(e, warning=_warning(w, bound, e.feature, outside[e.feature])) if e.feature in outside else e
        for e in entries
    ]


def _warning(w: Words, bound: BoundModel, feature: str, value: Any) -> str:
    known = trained_on(bound, feature) or bound.columns.describe(feature)
    if pd.isna(value):
        return w("form.outside.missing")
    if known.kind == "category" or not len(known.finite_points):
        return w("form.outside.category")
    low, high = (w.columns.point(feature, known.finite_points[end]) for end in (0, -1))
    return w("form.outside.range", span=w.span(low, high))


def _entry(w: Words, case: Case, position: int, given: Mapping[str, str]) -> Entry:
    feature = w.problem.columns.features[position]
    column, original = w.problem.columns.describe(feature), case.frame[feature].iloc[0]
    offered = _offered(w, column, original)
    choices = tuple((str(place), w.columns.value(feature, value)) for place, value in enumerate(offered))
    shown = _as_typed(w, original.start_time if isinstance(original, pd.Period) else original)
    if offered:
        shown = next(str(i) for i, v in enumerate(offered) if (pd.isna(v) if pd.isna(original) else v == original))
    key = f"input-{position}"
    entry = Entry(feature, key, w.columns.titled(feature), given.get(key, shown)[:_LONGEST], choices)
    if entry.text == shown[:_LONGEST]:
        return entry
    try:
        value = offered[list(dict(choices)).index(entry.text)] if offered else _parsed(w, column, entry.text)
    except (ValueError, OverflowError):
        return replace(entry, problem=_need(w, column, is_choice=bool(offered)))
    return replace(entry, is_changed=True, value=value)


def _offered(w: Words, column: Column, original: Any) -> list[Any]:
    """The values to choose from, or none where a value is typed."""
    is_choice = column.kind == "category" or w.columns.has_named_values(column.name)
    if not is_choice or column.is_free_text or len(column.values) > _MOST_CHOICES:
        return []
    unlisted = [] if pd.isna(original) or original in list(column.values) else [original]
    return [*column.values, *unlisted, *([np.nan] if column.n_missing or pd.isna(original) else [])]


def _need(w: Words, column: Column, *, is_choice: bool) -> str:
    if column.is_hour and not is_choice:
        return w("form.needs.hour", last=_last_hour(column))
    return w(f"form.needs.{'category' if is_choice else column.kind}", example=w.fixed(1234.5, 1))


def _last_hour(column: Column) -> int:
    return max(23, int(column.values.max()))


def _as_typed(w: Words, value: Any) -> str:
    if isinstance(value, float | np.floating) and not pd.isna(value):
        return str(value).removesuffix(".0").replace(".", w.decimal_mark)
    return "" if pd.isna(value) else str(value)


def _parsed(w: Words, column: Column, text: str) -> Any:
    if plain(text) in ("", plain(w("value.missing"))):
        return None
    if column.is_hour:
        if (hour := read_number(w, column, text)) not in range(_last_hour(column) + 1):
            raise ValueError(f"{text!r} is no hour")
        return int(hour)
    if column.kind == "time":
        as_held = column.to_points(pd.Series([text])) if column.time_format else [np.nan]
        return read_time(w, text) if np.isnan(as_held[0]) else text
    if column.kind == "duration":
        return read_duration(w, text)
    if column.kind == "category":
        schema = ColumnSchema(column.name, "category", tuple(column.values))
        return text if column.is_free_text else parse_value(text, schema)
    if np.isinf(number := read_number(w, column, text)) and number not in column.infinite_points:
        raise OverflowError(text)
    return number


def _is_refused(bound: BoundModel, case: Case, changes: Mapping[str, Any]) -> bool:
    try:
        fold = fold_of_case(bound, case)
        (bound if fold is None else bound.folds[fold].bound).scores(with_inputs(bound, case.frame, changes))
    except ExplainError:
        return True
    return False
