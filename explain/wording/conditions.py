"""Conditions and questions in plain words."""

from collections.abc import Iterable

from babel.dates import get_day_names, get_month_names

from explain.inputs.conditions import PART_VALUES, Condition, Part, Reading
from explain.wording.words import Words

_MOST_VALUES = 5
_MOST_VALUES_IN_CELL = 15


def conditions_text(w: Words, conditions: Iterable[Condition], *, most: int | None = None) -> str:
    """Such as "hour is 16:00 to 19:59 and weather is clear"."""
    parts = [condition_text(w, condition) for condition in conditions if not condition.is_always_true]
    if most is not None and len(parts) > most + 1:
        parts[most:] = [w("condition.more", len(parts) - most)]
    # Beside an "or", a bare "and" leaves in doubt which binds first.
    has_choices = any(w.join(["", ""], either=True) in part for part in parts[:-1])
    joiner = w("condition.joiner.choices" if has_choices else "condition.joiner")
    return joiner.join(parts) if parts else w("condition.always")


def condition_text(w: Words, condition: Condition) -> str:
    # A large tree's leaves share most of their conditions.
    return w.problem.memo(
        (w.problem, condition, w.lang, w.discreet, type(w).__name__), lambda: _worded(w, condition, "condition")
    )


def question_text(w: Words, condition: Condition) -> str:
    """The condition as a question with a yes-or-no answer."""
    return _worded(w, condition, "question")


def values_text(w: Words, condition: Condition) -> str:
    """What passes, for a cell under the heading `tested_name`."""
    return _worded(w, condition, "cell", _MOST_VALUES_IN_CELL)


def tested_name(w: Words, condition: Condition) -> str:
    """The column that a condition tests, or the part of a timestamp."""
    name = w.columns.name(condition.feature)
    return name if condition.part is None else w(f"part.{condition.part}", feature=name)


def _worded(w: Words, condition: Condition, mood: str, most: int = _MOST_VALUES) -> str:
    column = condition.feature
    reading = condition.reading(w.problem.columns.describe(column))
    if w.problem.columns.describe(column).is_free_text and reading.values:
        options, negated = [w("value.texts", len(reading.values))], reading.negated
    else:
        options, negated = _options(w, column, reading)
    passes_all = negated and not options and condition.missing
    form = "is-not" if negated and not passes_all else "is"
    if passes_all:
        options = [w("value.seen")]
    elif reading.missing != negated and (not negated or not options):
        options.append(w("value.missing"))
    elif negated and not reading.missing and w.problem.columns.describe(column).n_missing:
        form = "is-known-not"
    values = w.join(options, either=True, most=most) if options else w("value.unseen")
    return w(f"{mood}.{form}", feature=tested_name(w, condition), values=values)


def _part_range(w: Words, part: Part, low: float | None, high: float | None) -> str:
    """A stretch of hours, weekdays, months or days of the month."""
    steps = PART_VALUES[part]
    first, last = int(steps[0] if low is None else low), int(steps[-1] if high is None else high)
    if part == "hour":
        return w.span(f"{first}:00", f"{last}:59")
    names = {} if part == "day" else (get_day_names if part == "weekday" else get_month_names)(locale=w.locale)
    ends = [str(names.get(end, end)) for end in (first, last)]
    return ends[0] if first == last else w.span(*ends)


def _options(w: Words, column: str, reading: Reading) -> tuple[list[str], bool]:
    """The values or ranges that the condition names, and whether it excludes them."""
    described = w.problem.columns.describe(column)
    if reading.ranges == ((None, None),) and not reading.only_finite:
        return [], True
    if reading.part is not None:
        return [_part_range(w, reading.part, low, high) for low, high in reading.ranges], False
    if not reading.ranges:
        if described.is_hour:
            return w.columns.runs(
                column, list(described.values), described.values.isin(reading.values)
            ), reading.negated
        return list(dict.fromkeys(w.columns.value(column, value) for value in reading.values)), reading.negated
    if w.columns.has_named_values(column) and described.is_whole:
        points = described.points
        inside = [p for p in points if any((a is None or a <= p) and (b is None or p <= b) for a, b in reading.ranges)]
        if 0 < len(inside) <= 2:
            return [w.columns.point(column, point) for point in inside], False
    ranges = [_range(w, column, low, high) for low, high in reading.ranges]
    if reading.only_finite:
        ranges = [
            w("range.finite", range=text) if pair.count(None) == 1 else text
            for text, pair in zip(ranges, reading.ranges, strict=True)
        ]
    return [*ranges, *(w.columns.value(column, end) for end in reading.values)], False


def _range(w: Words, column: str, low: float | None, high: float | None) -> str:
    described = w.problem.columns.describe(column)
    if low is None and high is None:
        return w("value.finite")
    if described.is_hour:
        return w.columns.between(column, low or 0, 24 if high is None else high)
    if w.columns.has_named_values(column) and described.is_whole:
        low, high = described.points[0] if low is None else low, described.points[-1] if high is None else high
    kind = "time" if described.kind == "time" else "whole" if described.is_whole else "number"
    # Rounding a bound further could move it past a row.
    ends = {
        side: w.columns.point(column, end, digits=15) for side, end in (("low", low), ("high", high)) if end is not None
    }
    if low is None or high is None:
        return w(f"range.{'upto' if low is None else 'above'}.{kind}", **ends)
    if low == high:
        return ends["low"]
    return w(f"range.between.{kind}", low=w.columns.point(column, low, unit=False, digits=15), high=ends["high"])
