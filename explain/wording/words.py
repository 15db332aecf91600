"""Readers' names for one study's columns, values, classes and quantities."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from explain.analyses.resampling import Estimate
from explain.analyses.study import Study
from explain.inputs.bins import SMALLEST_SHOWN, Rest
from explain.inputs.labels import Text, in_language
from explain.inputs.structure import HOUR_OF_TIMESTAMP
from explain.inputs.task import find_label, is_bare_label
from explain.inputs.times import DAY
from explain.wording.times import days_text, duration_text, time_text
from explain.wording.voice import Voice, decimals_for, printable

_GENERIC_TARGETS = {"y", "target", "label", "class", "outcome"}
_LONGEST_TEXT = 80
_SHARES = {"sensitivity", "specificity", "precision", "accuracy", "balanced_accuracy"}


class Words(Voice):
    """A voice that knows the study. `discreet` leaves unnamed any category that only a few rows have."""

    def __init__(self, study: Study, lang: str, *, discreet: bool = False) -> None:
        super().__init__(lang)
        self.study, self.task, self.discreet = study.whole, study.task, discreet

    def own(self, text: Text | None) -> str | None:
        """The author's text in this language."""
        chosen = in_language(text, self.lang)
        return None if chosen is None else printable(chosen)

    @cached_property
    def nouns(self) -> Mapping[str, str]:
        labels, plain = self.study.labels, Voice(self.lang)
        row = self.own(labels.row)
        rows = self.own(labels.rows) or (plain("noun.plural", noun=row) if row else plain("noun.rows"))
        kind = self.study.grouping.kind
        groups = rows if kind == "rows" else plain("noun.days" if self.study.grouping.is_daily else "noun.groups")
        nouns = {"row": row or plain("noun.row"), "rows": rows, "groups": self.own(labels.groups) or groups}
        nouns |= {name.capitalize(): noun[:1].upper() + noun[1:] for name, noun in nouns.items()}
        nouns |= {"half": plain.fixed(0.5, 1), "doubling": plain.fixed(math.log(2), 1)}
        if self.task.kind == "binary":
            nouns["positive"] = plain("noun.quoted", name=self._class_name(self.task.positive, plain))
        return nouns

    def rows(self, n: float) -> str:
        """Such as "1 hour" or "1,748 hours"."""
        return self("noun.counted", round(n))

    def name(self, column: str) -> str:
        default = self("noun.hour-of-day") if column == HOUR_OF_TIMESTAMP else printable(column)
        return self.own(self.study.labels.column(column).name) or default

    def names(self, columns: Iterable[str], *, most: int = 4) -> str:
        return self.join((self("noun.mentioned", name=self.name(column)) for column in columns), most=most)

    def titled(self, column: str) -> str:
        """A column's name with its unit, for an axis."""
        unit = self.own(self.study.labels.column(column).unit)
        return f"{self.name(column)} ({unit})" if unit else self.name(column)

    def with_unit(self, column: str, number: str) -> str:
        unit = self.own(self.study.labels.column(column).unit)
        if unit == "%":
            return self("number.percent", number=number)
        if unit in ("$", "£", "¥"):
            return self("number.money", sign="−" * number.startswith("−"), unit=unit, number=number.lstrip("−"))
        return f"{number}\N{NO-BREAK SPACE}{unit}" if unit else number

    def value(self, column: str, value: Any, *, unit: bool = True, digits: int = 7) -> str:
        """One of a column's values, or one of the keys of `Bins`."""
        if isinstance(value, pd.Interval) and self.study.column(column).kind != "category":
            return self._interval(column, value)
        if value is Rest.OTHER:
            return self("value.text" if self.study.column(column).is_free_text else "value.other")
        if pd.isna(value):
            return self("value.missing")
        described = self.study.column(column)
        if named := self._named(value, self.study.labels.column(column).values):
            return named
        if isinstance(value, bool | np.bool_):
            return self("value.yes" if value else "value.no")
        if described.is_hour and isinstance(value, int | float | np.number) and value == round(float(value)):
            return f"{int(value)}:00"
        if described.kind in ("time", "duration"):
            return self.point(column, described.to_points(pd.Series([value]))[0], digits=digits)
        if described.is_free_text:
            text = printable(value)
            return self("value.text") if self.discreet else text[:_LONGEST_TEXT] + "…" * (len(text) > _LONGEST_TEXT)
        if described.kind == "category":
            return self("value.rare") if self.discreet and self.is_rare(column, value) else printable(value)
        is_year = described.is_whole and 1800 <= described.points[0] <= described.points[-1] <= 2200
        number = self.exact(float(value), 15 if float(value).is_integer() else digits, grouped=not is_year)
        return self.with_unit(column, number) if unit else number

    def point(self, column: str, point: float, *, unit: bool = True, digits: int = 7) -> str:
        described = self.study.column(column)
        if described.kind == "time" and not math.isnan(point):
            return time_text(self, point, with_seconds=digits > 7)
        if described.kind == "duration" and not math.isnan(point):
            return duration_text(self, point)
        value = point if described.kind == "number" else described.from_points(np.array([point])).iloc[0]
        return self.value(column, value, unit=unit, digits=digits)

    def blurred(self, column: str, value: Any) -> str:
        """A value; where it would point to a few rows in a discreet report, a round one near it."""
        described = self.study.column(column)
        if not self.discreet or described.kind == "category" or not self.is_rare(column, value):
            return self.value(column, value)
        point = described.to_points(pd.Series([value]))
        near = float(f"{point[0]:.2g}") if described.kind == "number" else described.round_points(point)[0]
        return self("value.about", value=self.point(column, near))

    def is_rare(self, column: str, value: Any) -> bool:
        described = self.study.column(column)
        return bool(described.counts[described.values == value].sum() < SMALLEST_SHOWN)

    def runs(self, column: str, keys: Sequence[Any], chosen: Iterable[bool]) -> list[str]:
        """The chosen keys, with neighbours of an ordered column joined: "7:00 to 9:59"."""
        described = self.study.column(column)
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
            return self("where.everywhere")
        runs, is_hour = self.runs(column, keys, chosen), self.study.column(column).is_hour
        places = self.join(runs, either=not is_hour, most=most)
        return self("where.hours" if is_hour else "where.values", len(runs), feature=self.name(column), values=places)

    def has_named_values(self, column: str) -> bool:
        return bool(self.study.labels.column(column).values)

    def between(self, column: str, low: float, high: float) -> str:
        """From one point to another, both included."""
        described = self.study.column(column)
        if described.is_hour:
            first, last = (1, 24) if described.values.max() == 24 else (0, 23)
            return self.span(f"{int(max(low, min(first, described.values.min())))}:00", f"{int(min(high, last))}:59")
        return self.span(self.point(column, low, unit=False), self.point(column, high))

    @property
    def subject(self) -> str | None:
        """What the model predicts, where the data or the labels say."""
        target = self.task.targets[0]
        if self.task.kind == "binary" and not self.output().startswith(self("noun.class", label="")):
            return self.output()
        return None if self._is_unnamed(target) or len(self.task.targets) > 1 else self.name(target)

    def output(self, position: int = 0) -> str:
        """The class or target of one column of the scores."""
        if self.task.kind == "regression":
            return self._target_name(position)
        return self._class_name(self.task.positive if self.task.kind == "binary" else position, self)

    def quoted_output(self, position: int = 0) -> str:
        return self("noun.mentioned" if self.task.kind == "regression" else "noun.quoted", name=self.output(position))

    def outcome(self, decision: int) -> str:
        """An observed class, in the coding of `Study.decide`."""
        if self.task.kind == "multiclass" or decision:
            return self.output(decision)
        if len(self.task.classes) > 2:
            return self("noun.other-classes")
        return self._class_name(1 - self.task.positive, self)

    def decision(self, decision: int) -> str:
        if self.task.kind == "multiclass":
            return self.output(decision)
        return (self.own(self.study.labels.action) or self("decision.flag")) if decision else self("decision.pass")

    def level(self, value: float, output: int = 0, *, unit: bool = True) -> str:
        """A prediction or an outcome: a percentage, or a number in the target's units."""
        if self.task.kind != "regression":
            return self.percent(value)
        number = self.fixed(value, self._target_decimals[output])
        return self.with_unit(self.task.targets[output], number) if unit and not math.isnan(value) else number

    def level_name(self, output: int) -> str:
        """What a prediction is, as a heading."""
        return self(f"level.{self.level_kind}", output=self.quoted_output(output))

    def level_phrase(self, output: int) -> str:
        """What a prediction is, within a sentence."""
        return self(f"subject.{self.level_kind}", output=self.quoted_output(output))

    @property
    def level_kind(self) -> str:
        return "target" if self.task.kind == "regression" else "probability"

    @property
    def change_factor(self) -> int:
        """From a difference between predictions to the figure that `change` writes."""
        return 1 if self.task.kind == "regression" else 100

    def change(self, value: float, output: int = 0, *, signed: bool = True) -> str:
        """A difference between predictions, bare: in percentage points, or in the target's units."""
        if self.task.kind == "regression":
            return self.fixed(value, self._target_decimals[output], signed=signed)
        return self.fixed(100 * value, self._point_decimals, signed=signed)

    def decimals_apart(self, prediction: float, output: int = 0) -> int:
        """Decimals with which a printed prediction stays on its side of the threshold, and off 0% and 100%."""
        if self.task.kind == "regression":
            return self._target_decimals[output]
        threshold = self.study.threshold.value if self.study.threshold else -1.0
        for decimals in range(self._point_decimals, 8):
            printed = round(100 * prediction, decimals)
            is_same_side = (printed >= round(100 * threshold, 10)) == bool(
                self.task.decide(np.array([prediction]), threshold)
            )
            if is_same_side and (0 < printed < 100 or prediction in (0, 1) or decimals >= 3):
                return decimals
        return 8

    def change_unit(self, output: int = 0) -> str:
        if self.task.kind != "regression":
            return self("unit.points")
        target = self.task.targets[output]
        return self.own(self.study.labels.column(target).unit) or self("unit.target", target=self.output(output))

    def metric_name(self, metric: str) -> str:
        return self(f"metric.{'errors_per_100' if metric == 'cost_per_100' and not self.study.costs else metric}")

    def metric(self, metric: str, value: float, *, like: float | None = None, signed: bool = False) -> str:
        """`like` is the figure whose decimals an interval or a difference should share."""
        if metric in _SHARES:
            return self.fixed(100 * value, 1, signed=True) if signed else self.percent(value, 1)
        like = value if like is None else like
        decimals = decimals_for(like, digits=2 if metric == "cost_per_100" and like < 10 else 3)
        return self.fixed(value, 3 if metric in ("auc", "r2") else decimals, signed=signed)

    def interval(self, metric: str, estimate: Estimate, *, like: float | None = None, signed: bool = False) -> str:
        like = estimate.value if like is None else like
        return self.span(*(self.metric(metric, end, like=like, signed=signed) for end in (estimate.low, estimate.high)))

    @cached_property
    def _target_decimals(self) -> list[int]:
        scores = self.study.rows.scores[:10_000]
        spreads = np.where(np.ptp(scores, axis=0) > 1e-9 * np.abs(scores[0]), scores.std(axis=0), scores[0])
        return [decimals_for(spread) for spread in spreads]

    @cached_property
    def _point_decimals(self) -> int:
        return min(4, max(1, decimals_for(100 * self.study.rows.scores[:10_000].std(), digits=2)))

    def _target_name(self, position: int) -> str:
        target = self.task.targets[position]
        return self("noun.outcome") if self._is_unnamed(target) and len(self.task.targets) == 1 else self.name(target)

    def _class_name(self, position: int, say: Voice) -> str:
        label, target = self.task.classes[position], self.task.targets[0]
        if named := self._named(label, self.study.labels.classes):
            return named
        if not is_bare_label(label):
            return printable(label)
        if self._is_unnamed(target):
            is_word = isinstance(label, str) and not label.isdigit()
            return printable(label) if is_word else say("noun.class", label=label)
        return say(
            "noun.class-of", target=self.own(self.study.labels.column(target).name) or printable(target), label=label
        )

    def _is_unnamed(self, target: str) -> bool:
        return target.lower() in _GENERIC_TARGETS and not self.study.labels.column(target).name

    def _named(self, value: Any, names: Mapping[Any, Text]) -> str | None:
        # Keys from a TOML file are text, and whole numbers often arrive as floats.
        is_whole = isinstance(value, float) and value.is_integer()
        position = find_label(int(value) if is_whole else value, list(names)) if names else None
        return None if position is None else self.own(list(names.values())[position])

    def _interval(self, column: str, key: "pd.Interval[float]") -> str:
        described = self.study.column(column)
        low, high = float(key.left), float(key.right)
        if described.is_hour:
            return self.between(column, low, high - 1)
        if self.has_named_values(column):
            inside = described.points[(described.points >= low) & (described.points < high)]
            return self.join((self.point(column, point) for point in inside), either=True, most=3)
        if math.isinf(low) and math.isinf(high):
            return self("value.finite" if len(described.infinite_points) else "value.known")
        if math.isinf(low) or math.isinf(high):
            side, end = ("under", high) if math.isinf(low) else ("from", low)
            return self(
                f"value.{side}.{'time' if described.kind == 'time' else 'number'}", value=self.point(column, end)
            )
        if described.kind == "time" and low % DAY == high % DAY == 0:
            return days_text(self, low, high)
        return self.between(column, low, high - 1 if described.is_whole else high)

    def _run(self, column: str, first: Any, last: Any) -> str:
        if first is last:
            return self.value(column, first)
        described = self.study.column(column)

        def place(key: Any) -> float:
            return float(key if described.is_hour else described.to_points(pd.Series([key]))[0])

        low = first.left if isinstance(first, pd.Interval) else place(first)
        if isinstance(last, pd.Interval):
            return self._interval(column, pd.Interval(float(low), float(last.right), closed="left"))
        if math.isfinite(low):
            return self.between(column, low, place(last))
        later = described.finite_points[described.finite_points > place(last)]
        return self._interval(column, pd.Interval(-math.inf, float(later.min(initial=math.inf)), closed="left"))
