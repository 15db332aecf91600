"""Rules as a grid: a rule to a row, and a feature to a column."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from explain.explanation.rules import Rule
from explain.figures.style import FULL
from explain.inputs.conditions import PART_VALUES, Condition
from explain.report.blocks import Field, Table
from explain.wording.conditions import tested_name, values_text
from explain.wording.words import Words

_MOST_COLUMNS = 7
_BAR_ROOM, _PHRASE_ROOM = 40, 85
_THINNEST = 0.04
"""The least share of a bar that is filled, so that a narrow range can be seen."""


def condition_fields(w: Words, rules: Sequence[Rule], beside: Sequence[Field]) -> list[Field]:
    """A column for each of the most used features that fit with those `beside`, and one for all other conditions."""
    rows = [{(c.feature, c.part): c for c in rule.conditions if not c.is_always_true} for rule in rules]
    tested = [key for key, _ in Counter(key for row in rows for key in row).most_common()]
    columns = [_column(w, place, [row.get(key) for row in rows]) for place, key in enumerate(tested[:_MOST_COLUMNS])]
    for count in range(len(columns), 0, -1):
        rest = [[c for key, c in row.items() if key not in tested[:count]] for row in rows]
        fields = [*columns[:count], *([_others(w, rest)] if any(rest) else [])]
        if count == 1 or Table("", [*fields, *beside]).least_width <= 1.05 * FULL:
            return fields
    return []


def _column(w: Words, place: int, conditions: Sequence[Condition | None]) -> Field:
    heading = tested_name(w, next(filter(None, conditions)))
    texts = [values_text(w, condition) if condition else "" for condition in conditions]
    bars = [_stretches(w, condition) if condition else [] for condition in conditions]
    return Field(f"condition_{place}", heading, texts, bars=bars, room=_BAR_ROOM * any(bars))


def _others(w: Words, rows: Sequence[Sequence[Condition]]) -> Field:
    texts = [
        "\n".join(w("rules.other-condition", feature=tested_name(w, c), values=values_text(w, c)) for c in row)
        for row in rows
    ]
    return Field("other_conditions", w("rules.column.also"), texts, bars=[[] for _ in rows], room=_PHRASE_ROOM)


def _stretches(w: Words, condition: Condition) -> list[tuple[float, float]]:
    """Where the condition's ranges lie among the column's values. Categories and codes have no bar."""
    column = w.problem.columns.describe(condition.feature)
    ranges = np.array(condition.ranges, dtype=float)
    if condition.reading(column).ranges in ((), ((None, None),)) or not len(column.finite_points):
        return []
    if condition.part is not None or column.is_hour:
        steps = PART_VALUES[condition.part or "hour"]
        low, high = steps[0], steps[-1]
    else:
        # A few extreme values must not squeeze every range into one end.
        points, reached = column.finite_points, np.cumsum(column.counts[np.isfinite(column.points)])
        low, high = points[np.searchsorted(reached, reached[-1] * np.array([0.02, 0.98]))]
        low, high = (low, high) if low < high else points[[0, -1]]
    if condition.part is not None or column.is_whole:
        ranges, high = np.floor(ranges) + 1, high + 1
    shares = (ranges.clip(low, high) - low) / ((high - low) or 1)
    starts = shares[:, 0].clip(0, 1 - _THINNEST)
    return list(zip(starts.tolist(), shares[:, 1].clip(starts + _THINNEST, 1).tolist(), strict=True))
