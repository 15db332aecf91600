"""Columns that count as one, or are tied: found where they were made so, and nowhere else."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks.conclusions import Claim
from benchmarks.conclusions.real_tables import NAMES, real_table
from explain.inputs.linked import Linkage, find_linkage

Random = np.random.Generator


def linkage_of(frame: pd.DataFrame) -> Linkage:
    return find_linkage(None, [frame], list(frame))


def any_link(make: Callable[[Random], pd.DataFrame]) -> Callable[[int], bool]:
    def happens(seed: int) -> bool:
        linkage = linkage_of(make(np.random.default_rng(seed)))
        return bool(linkage or linkage.ties)

    return happens


def small(random: Random) -> pd.DataFrame:
    n = random.integers(8, 40)
    columns = [*random.normal(size=(4, n)), *random.integers(0, 7, (4, n)), *random.integers(0, 2, (6, n))]
    return pd.DataFrame(dict(enumerate(columns))).add_prefix("x")


def rare_flags(random: Random) -> pd.DataFrame:
    return pd.DataFrame(random.random((500, 12)) < random.uniform(0.002, 0.06, 12)).add_prefix("has_")


def rare_flags_with_a_prefix(random: Random) -> pd.DataFrame:
    return pd.DataFrame(random.random((500, 3)) < random.uniform(0.01, 0.1, 3)).add_prefix("symptom_")


def customers(random: Random) -> pd.DataFrame:
    own = {"age": random.integers(18, 80, 100), "region": random.integers(0, 5, 100), "vip": random.random(100) < 0.1}
    return pd.DataFrame(own).rename_axis("customer").reset_index().sample(800, replace=True, random_state=random)


def short_period(random: Random) -> pd.DataFrame:
    times = pd.date_range(pd.Timestamp("2024") + pd.Timedelta(days=random.integers(365)), periods=24 * 70, freq="h")
    return pd.DataFrame({"month": times.month, "season": times.month % 12 // 3, "offer": times > random.choice(times)})


def real_rows(random: Random, n: int = 500) -> pd.DataFrame:
    return real_table(NAMES[random.integers(4)])[0].sample(n, random_state=random).reset_index(drop=True)


def real_columns_apart(random: Random) -> pd.DataFrame:
    """Each column in an order of its own, so that its name and values are real and no link is."""
    rows = real_rows(random, int(random.choice([50, 500])))
    return pd.DataFrame({name: cells.array.take(random.permutation(len(rows))) for name, cells in rows.items()})


def finds_dummies(seed: int, *, drop_first: bool) -> bool:
    random = np.random.default_rng(seed)
    rows = real_rows(random)
    name = random.choice([name for name in rows.select_dtypes("category") if rows[name].nunique() > 2])
    frame = pd.get_dummies(rows, columns=[name], drop_first=drop_first)
    return len(set(map(linkage_of(frame).owner, frame.columns.difference(rows.columns)))) == 1


def finds_made(seed: int, makers: list[Callable[["pd.Series[float]", "pd.Series[float]"], object]]) -> bool:
    """The new column's name gives nothing away."""
    random = np.random.default_rng(seed)
    rows = real_rows(random)
    names = [name for name in rows.select_dtypes("number") if rows[name].nunique() > 31 and rows[name].median() > 0]
    one, other = random.choice(names, 2, replace=False)
    linkage = linkage_of(rows.assign(made=makers[seed % len(makers)](rows[one], rows[other])))
    return linkage.owner("made") == linkage.owner(one) or linkage.owner(one) in linkage.tied_to(linkage.owner("made"))


def finds_lags(seed: int) -> bool:
    random = np.random.default_rng(seed)
    riders = real_table("Chicago")[1].iloc[random.integers(5000) :][:300]
    frame = pd.DataFrame({name: riders.shift(lag) for name, lag in zip("abc", (1, 7, 14), strict=True)}).dropna()
    return linkage_of(frame).tied == (("a", "b", "c"),)


_OF_ONE = [lambda x, _: np.log1p(x), lambda x, _: x**2, lambda x, _: x > x.median()]
_OF_TWO = [lambda a, b: a + b, lambda a, b: a / b, lambda a, b: a - b]
_SAID = "Columns are linked"
CLAIMS = [
    Claim(_SAID, "14 unrelated columns, 8 to 39 rows", "false alarm", 0.02, any_link(small)),
    Claim(_SAID, "12 rare unrelated flags", "false alarm", 0.02, any_link(rare_flags)),
    Claim(_SAID, "3 rare unrelated flags with one prefix", "false alarm", 0.05, any_link(rare_flags_with_a_prefix)),
    Claim(_SAID, "an identifier that fixes every column", "false alarm", 0.02, any_link(customers)),
    Claim(_SAID, "month, season and an offer over ten weeks", "false alarm", 0.02, any_link(short_period)),
    Claim(_SAID, "real columns, each shuffled alone", "false alarm", 0.02, any_link(real_columns_apart)),
    Claim(_SAID, "dummies of a real column, 500 rows", "power", 0.95, lambda s: finds_dummies(s, drop_first=False)),
    Claim(_SAID, "the same with `drop_first`", "power", 0.9, lambda s: finds_dummies(s, drop_first=True)),
    Claim(_SAID, "an unnamed log, square or band of a real column", "power", 0.9, lambda s: finds_made(s, _OF_ONE)),
    Claim(_SAID, "a sum, ratio or difference of two real columns", "power", 0.9, lambda s: finds_made(s, _OF_TWO)),
    Claim(_SAID, "unnamed lags of daily ridership", "power", 0.9, finds_lags),
]
