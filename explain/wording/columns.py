"""Readers' names for columns, and their values in words."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from explain.inputs.bins import SMALLEST_SHOWN, Rest
from explain.inputs.labels import Text
from explain.inputs.linked import OTHER_LEVEL, Dummies
from explain.inputs.structure import HOUR_OF_TIMESTAMP
from explain.inputs.task import find_label
from explain.inputs.times import DAY
from explain.wording.language import printable
from explain.wording.times import days_text, duration_text, time_text

if TYPE_CHECKING:
    from explain.wording.words import Words


_LONGEST_TEXT = 80


class ColumnWords:
    def __init__(self, say: "Words") -> None:
        self._say, self.problem, self.task = say, say.problem, say.task

    def name(self, column: str) -> str:
        default = self._say("noun.hour-of-day") if column == HOUR_OF_TIMESTAMP else printable(column)
        return self._say.own(self.problem.labels.column(column).name) or default

    def names(self, columns: Iterable[str], *, most: int = 4) -> str:
        return self._say.join((self._say("noun.mentioned", name=self.name(column)) for column in columns), most=most)

    def titled(self, column: str) -> str:
        """A column's name with its unit, for an axis."""
        unit = self._say.own(self.problem.labels.column(column).unit)
        return f"{self.name(column)} ({unit})" if unit else self.name(column)

    def with_unit(self, column: str, number: str) -> str:
        return self.in_unit(self._say.own(self.problem.labels.column(column).unit), number)

    def in_unit(self, unit: str | None, number: str) -> str:
        if unit == "%":
            return self._say("number.percent", number=number)
        if unit in ("$", "£", "¥"):
            digits = number.lstrip("+−")
            return self._say("number.money", sign=number.removesuffix(digits), unit=unit, number=digits)
        return f"{number}\N{NO-BREAK SPACE}{unit}" if unit else number

    def value(self, column: str, value: Any, *, unit: bool = True, digits: int = 7) -> str:
        """One of a column's values, or one of the keys of `Bins`."""
        if isinstance(value, pd.Interval) and self.problem.columns.describe(column).kind != "category":
            return self._interval(column, value)
        if value is Rest.OTHER:
            return self._say("value.text" if self.problem.columns.describe(column).is_free_text else "value.other")
        if pd.isna(value):
            return self._say("value.missing")
        described = self.problem.columns.describe(column)
        if named := self.named_value(value, self.problem.labels.column(column).values):
            return named
        if isinstance(dummies := self.problem.columns.linkage.combined_as(column), Dummies):
            labels = {
                level: self.problem.labels.column(name).name
                for name, level in zip(dummies.members, dummies.levels, strict=False)
            }
            if named := self._say("linked.other") if value == OTHER_LEVEL else self._say.own(labels.get(value)):
                return named
        if isinstance(value, bool | np.bool_):
            return self._say("value.yes" if value else "value.no")
        if described.is_hour and isinstance(value, int | float | np.number) and value == round(float(value)):
            return f"{int(value)}:00"
        if described.kind in ("time", "duration"):
            return self.point(column, described.to_points(pd.Series([value]))[0], digits=digits)
        if described.is_free_text:
            text = printable(value)
            return (
                self._say("value.text")
                if self._say.discreet
                else text[:_LONGEST_TEXT] + "…" * (len(text) > _LONGEST_TEXT)
            )
        if described.kind == "category":
            return self._say("value.rare") if self._say.discreet and self.is_rare(column, value) else printable(value)
        is_year = described.is_whole and 1800 <= described.points[0] <= described.points[-1] <= 2200
        # Digits that all values share, as in a longitude or a year with its fraction, tell nothing.
        digits = max(digits, min(15, digits + described.shared_digits))
        number = self._say.exact(float(value), 15 if float(value).is_integer() else digits, grouped=not is_year)
        return self.with_unit(column, number) if unit else number

    def point(self, column: str, point: float, *, unit: bool = True, digits: int = 7) -> str:
        described = self.problem.columns.describe(column)
        if described.kind == "time" and not math.isnan(point):
            return time_text(self._say, point, with_seconds=digits > 7)
        if described.kind == "duration" and not math.isnan(point):
            return duration_text(self._say, point)
        value = point if described.kind == "number" else described.from_points(np.array([point])).iloc[0]
        return self.value(column, value, unit=unit, digits=digits)

    def amount(self, column: str, value: Any) -> float | None:
        """The value, if readers see it as a plain number."""
        described = self.problem.columns.describe(column)
        is_plain = described.kind == "number" and not described.is_hour and not self.has_named_values(column)
        return float(value) if is_plain and not pd.isna(value) else None

    def in_full(self, column: str, value: Any) -> str:
        """A value with every digit that it takes to type it back in."""
        is_long = isinstance(value, float) and float(f"{value:.15g}") != value
        return self.value(column, value, digits=17 if is_long else 15)

    def is_rare(self, column: str, value: Any) -> bool:
        described = self.problem.columns.describe(column)
        return bool(described.counts[described.values == value].sum() < SMALLEST_SHOWN)

    def runs(self, column: str, keys: Sequence[Any], chosen: Iterable[bool]) -> list[str]:
        """The chosen keys, with neighbours of an ordered column joined: "7:00 to 9:59"."""
        described = self.problem.columns.describe(column)
        is_ordered = described.is_hour or (described.kind != "category" and not self.has_named_values(column))
        runs: list[list[Any]] = []
        follows = False
        for key, is_chosen in zip(keys, chosen, strict=True):
            joins = is_ordered and key is not Rest.OTHER and not pd.isna(key) and key not in (math.inf, -math.inf)
            if is_chosen and follows and joins:
                runs[-1].append(key)
            elif is_chosen:
                runs.append([key])
            follows = bool(is_chosen) and joins
        return [self._run(column, run[0], run[-1]) for run in runs]

    def where(self, column: str, keys: Sequence[Any], chosen: Iterable[bool], *, most: int = 3) -> str:
        """Such as "at 7:00 to 9:59", "where age is under 30", or "throughout" if every key is chosen."""
        chosen = list(chosen)
        if all(chosen):
            return self._say("where.everywhere")
        runs, is_hour = self.runs(column, keys, chosen), self.problem.columns.describe(column).is_hour
        places = self._say.join(runs, either=not is_hour, most=most)
        return self._say(
            "where.hours" if is_hour else "where.values", len(runs), feature=self.name(column), values=places
        )

    def has_named_values(self, column: str) -> bool:
        return bool(self.problem.labels.column(column).values)

    def between(self, column: str, low: float, high: float) -> str:
        """From one point to another, both included."""
        described = self.problem.columns.describe(column)
        if described.is_hour:
            first, last = (1, 24) if described.values.max() == 24 else (0, 23)
            return self._say.span(
                f"{int(max(low, min(first, described.values.min())))}:00", f"{int(min(high, last))}:59"
            )
        return self._say.span(self.point(column, low, unit=False), self.point(column, high))

    def named_value(self, value: Any, names: Mapping[Any, Text]) -> str | None:
        # Keys from a TOML file are text, and whole numbers often arrive as floats.
        is_whole = isinstance(value, float) and value.is_integer()
        position = find_label(int(value) if is_whole else value, list(names)) if names else None
        return None if position is None else self._say.own(list(names.values())[position])

    def _interval(self, column: str, key: "pd.Interval[float]") -> str:
        described = self.problem.columns.describe(column)
        low, high = float(key.left), float(key.right)
        if described.is_hour:
            return self.between(column, low, high - 1)
        if self.has_named_values(column):
            inside = described.points[(described.points >= low) & (described.points < high)]
            return self._say.join((self.point(column, point) for point in inside), either=True, most=3)
        if math.isinf(low) and math.isinf(high):
            return self._say("value.finite" if len(described.infinite_points) else "value.known")
        if math.isinf(low) or math.isinf(high):
            side, end = ("under", high) if math.isinf(low) else ("from", low)
            return self._say(
                f"value.{side}.{'time' if described.kind == 'time' else 'number'}", value=self.point(column, end)
            )
        if described.kind == "time" and low % DAY == high % DAY == 0:
            return days_text(self._say, low, high)
        return self.between(column, low, high - 1 if described.is_whole else high)

    def _run(self, column: str, first: Any, last: Any) -> str:
        if first is last:
            return self.value(column, first)
        described = self.problem.columns.describe(column)

        def place(key: Any) -> float:
            return float(key if described.is_hour else described.to_points(pd.Series([key]))[0])

        low = first.left if isinstance(first, pd.Interval) else place(first)
        if isinstance(last, pd.Interval):
            return self._interval(column, pd.Interval(float(low), float(last.right), closed="left"))
        if math.isfinite(low):
            return self.between(column, low, place(last))
        later = described.finite_points[described.finite_points > place(last)]
        return self._interval(column, pd.Interval(-math.inf, float(later.min(initial=math.inf)), closed="left"))
