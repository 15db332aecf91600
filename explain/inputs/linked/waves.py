"""A sine and a cosine of something that the model is not given, such as the hour."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.inputs.linked.functions import Curve, Function
from explain.inputs.linked.rows import Rows, as_floats, joined_name
from explain.inputs.names import is_named_like_a_month, is_named_like_an_hour
from explain.inputs.schema import ColumnSchema

_WAVE_WORD = re.compile(r"(?i)(?<![a-z])(sine?|cos(ine)?|sen)(?![a-z])|(sine?|cos(ine)?)$|^(sin|cos)")
_ROUNDING = 2e-3
_COUNTED_FROM_ONE = (12, 31, 52, 53, 365, 366)
_FEWEST_ROWS = 5


@dataclass(frozen=True, eq=False)
class Wave:
    """A place in a cycle, from `first` up to `first + period`. The angle is zero at `zero`."""

    name: str
    members: tuple[str, str]
    """The sine, and the cosine."""
    period: int
    is_whole: bool = False
    first: int = 0
    zero: int = 0
    functions: tuple[Function, ...] = ()

    @classmethod
    def of(cls, pair: Sequence[str], name: str | None = None) -> "Wave":
        """As far as names tell: in hours, or else in degrees."""
        sine, cosine = sorted(pair, key=lambda own: "cos" in own.lower())
        stems = {re.sub(r"[\W_]+", "_", _WAVE_WORD.sub("", own)).strip("_") for own in pair}
        name = name or (stems.pop() if len(stems) == 1 else "") or joined_name(pair)
        return cls(name, (sine, cosine), 24 if is_named_like_an_hour(name) else 360)

    @property
    def schema(self) -> ColumnSchema:
        return ColumnSchema(self.name, "number")

    def read(self, frame: pd.DataFrame) -> Any:
        places = self._turns(frame) * self.period + self.zero
        places = np.round(places) if self.is_whole else np.round(places, 6)
        places = np.where(places < self.first, places + self.period, places) + 0.0
        return places.astype(np.int64) if self.is_whole and not np.isnan(places).any() else places

    def rebuilt(self, frame: pd.DataFrame) -> dict[str, Any]:
        return {function.member: function.rebuilt(frame[self.name]) for function in self.functions}

    def holds(self, row: pd.DataFrame) -> bool:
        return not abs(sum(as_floats(row[name])[0] ** 2 for name in self.members) - 1) > _ROUNDING

    def counted(self, rows: Rows) -> "Wave":
        """In the fewest whole steps that the angles allow."""
        turns = np.concatenate([pd.unique(self._turns(frame)) for frame in rows.frames])
        turns = turns[~np.isnan(turns)][:5_000]
        likely = [24] * (self.period == 24) + [12] * is_named_like_a_month(self.name)
        for period in (*likely, *range(3, 367)):
            if (np.abs(turns * period - np.round(turns * period)) < min(0.05, _ROUNDING * period / 6)).all():
                return replace(self, period=period, is_whole=True, first=int(period in _COUNTED_FROM_ONE))
        return self

    def matching(self, frame: pd.DataFrame) -> "Wave | None":
        """Counted as the frame's own column of this name is; None if that is another thing."""
        own = as_floats(frame[self.name])
        if not np.isfinite(own).any():
            return None
        at = int(np.isfinite(own).argmax())
        zero = np.nan_to_num(np.round(own[at] - self._turns(frame.iloc[[at]])[0] * self.period)) % self.period
        for first in (self.first, 1 - self.first):
            wave = replace(self, first=first, zero=int(zero))
            if np.allclose(wave.read(frame), own, rtol=0, atol=1e-4, equal_nan=True):
                return wave
        return None

    def learned(self, rows: Rows) -> "Wave":
        """With the members' own values at each known place."""
        places = pd.Series(np.concatenate([self.read(frame) for frame in rows.frames]), name=self.name)
        sin, cos = (wave(2 * np.pi * self.zero / self.period) for wave in (np.sin, np.cos))
        curves = Curve(self.period, np.array([0, cos, -sin])), Curve(self.period, np.array([0, sin, cos]))
        tables = (Function.of(places, rows.column(member)) for member in self.members)
        return replace(self, functions=tuple(replace(f, curve=c) for f, c in zip(tables, curves, strict=True)))

    def _turns(self, frame: pd.DataFrame) -> Floats:
        return np.asarray(np.arctan2(*(as_floats(frame[name]) for name in self.members)) / (2 * np.pi))


def find_waves(rows: Rows) -> list[Wave]:
    """Pairs whose squares add up to one on every row."""
    is_bounded = ~(np.abs(rows.sample) > 1).any(axis=1) & (rows.n_values > 2)
    free, found = np.flatnonzero(is_bounded[: len(rows.numbers)]), []
    squares = np.square(rows.sample[free])
    means = np.nan_to_num(squares, nan=0.5).mean(axis=1)
    is_taken = np.zeros(len(free), dtype=bool)
    for one, other in np.argwhere(np.triu(np.abs(means[:, None] + means - 1) < _ROUNDING / 4, 1)):
        if is_taken[[one, other]].any() or (np.abs(squares[one] + squares[other] - 1) > _ROUNDING).any():
            continue
        pair = [rows.names[at] for at in free[[one, other]]]
        if is_on_circle(rows, pair):
            is_taken[[one, other]] = True
            found.append(Wave.of(pair))
    return found


def is_on_circle(rows: Rows, pair: Sequence[str]) -> bool:
    sine, cosine = map(rows.floats, pair)
    is_known = ~(np.isnan(sine) & np.isnan(cosine))
    return bool(is_known.sum() >= _FEWEST_ROWS and (np.abs(sine**2 + cosine**2 - 1)[is_known] <= _ROUNDING).all())


def are_named_like_waves(names: Sequence[str]) -> bool:
    return len(names) == 2 and all(map(_WAVE_WORD.search, names))
