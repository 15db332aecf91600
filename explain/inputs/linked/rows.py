"""The rows on which links are looked for: a few to screen on, and all of them to confirm."""

import re
from collections.abc import Sequence
from math import lgamma
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats

_SCREENED_ROWS = 400
_LAG_WORDS = frozenset({"lag", "lagged", "shift", "prev", "rolling", "roll", "moving", "ma", "sma", "ewm", "ewma"})
_LAG_WORDS |= {"ema", "retardo", "rezago", "movil"}


class Rows:
    """Tables of the same columns. `sample` holds some of their rows as numbers, with categories as codes."""

    def __init__(self, frames: Sequence[pd.DataFrame], names: Sequence[str]) -> None:
        self.frames = frames
        random = np.random.default_rng(0)
        some = [frame.take(random.choice(len(frame), min(len(frame), _SCREENED_ROWS), False)) for frame in frames[:2]]
        table = pd.concat([part[list(names)] for part in some], ignore_index=True)
        dtypes = {name: dtype for name, dtype in zip(names, table.dtypes, strict=True) if _is_plain(dtype)}
        self.numbers = [name for name, dtype in dtypes.items() if dtype.kind in "biuf"]
        labels = [name for name, dtype in dtypes.items() if dtype.kind == "O" and _are_scalars(table[name])]
        codes = [pd.factorize(table[name])[0] for name in labels]
        self.names = [*self.numbers, *labels]
        self.sample: Floats = np.vstack([table[self.numbers].to_numpy(float, na_value=np.nan).T, *codes])
        """Shaped (columns, rows)."""
        ordered = np.sort(self.sample, axis=1)
        self.n_values = 1 + (ordered[:, 1:] > ordered[:, :-1]).sum(axis=1)
        self.place = {name: at for at, name in enumerate(self.names)}

    def column(self, name: str) -> "pd.Series[Any]":
        return pd.concat([frame[name] for frame in self.frames], ignore_index=True)

    def floats(self, name: str) -> Floats:
        return np.concatenate([as_floats(frame[name]) for frame in self.frames])


def as_floats(cells: "pd.Series[Any]") -> Floats:
    numbers = cells if cells.dtype.kind in "biuf" else pd.to_numeric(cells.astype(object), errors="coerce")
    return numbers.to_numpy(float, na_value=np.nan)


def tokens(name: str) -> tuple[str, ...]:
    """The lower-case words and numbers of a name."""
    return tuple(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def is_named_like_a_lag(name: str) -> bool:
    return not _LAG_WORDS.isdisjoint(tokens(name))


def lag_stem(name: str) -> tuple[str, ...]:
    """What a lag or a rolling figure is of: ("sales",) for "sales_rolling_mean_7d"."""
    fillers = _LAG_WORDS | {"mean", "avg", "average", "median", "std", "min", "max", "sum", "media", "day", "days"}
    return tuple(word for word in tokens(name) if word not in fillers and not word.isdigit() and len(word) > 1)


def joined_name(names: Sequence[str]) -> str:
    return "/".join(names if len(names) <= 3 else [names[0], "…", names[-1]])


def log_arrangements(*counts: float) -> float:
    """The logarithm of the number of ways to order items of which there are so many of each kind."""
    return lgamma(sum(counts) + 1) - sum(lgamma(count + 1) for count in counts)


def _is_plain(dtype: Any) -> bool:
    return not isinstance(dtype, pd.SparseDtype | pd.PeriodDtype)


def _are_scalars(cells: "pd.Series[Any]") -> bool:
    return cells.dtype != object or all(map(pd.api.types.is_scalar, cells))
