"""Flags of which at most one is set, as `pandas.get_dummies` makes them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Flags, Ints
from explain.inputs.linked.rows import Rows, as_floats, joined_name, log_arrangements, tokens
from explain.inputs.schema import ColumnSchema

OTHER_LEVEL = "(other)"
"""The level of a row with no flag set, which `drop_first` leaves without a name."""
_SEPARATOR = re.compile(r"[_=:. -]+")
_MISSING = ("nan", "<NA>", "NaT")
_SAY_NOTHING = {"is", "has", "had", "was", "uses", "flag", "ind", "es", "tiene", "x", "f", "v", "col", "feature", "var"}
# Unrelated flags avoid each other by chance with a probability of at most exp(-evidence).
_EVIDENCE_WITH_PREFIX, _EVIDENCE_WITHOUT = 3.0, 12.0


@dataclass(frozen=True, eq=False)
class Dummies:
    """One category, rebuilt from its flags. `levels` has each member's, None for missing, and last that of no flag."""

    name: str
    members: tuple[str, ...]
    levels: tuple[Any, ...]
    dtypes: tuple[Any, ...]
    is_complete: bool
    """Whether every known row has a flag set."""

    @classmethod
    def of(cls, members: Sequence[str], frame: pd.DataFrame, *, is_complete: bool) -> "Dummies":
        shared = set.intersection(*(set(_prefixes(name[:-1])) for name in members))
        # Levels may start alike too, as in "term_term_36", so a column's name wins, and a repeated word loses.
        prefix = max(shared, key=lambda own: (_trimmed(own) in frame, len(set(tokens(own))), -len(own)), default="")
        levels: list[Any] = [name.removeprefix(prefix) for name in members]
        named = [level for level in levels if level not in _MISSING]
        are_numbers = is_complete and prefix and all(re.fullmatch(r"0|[1-9]\d{0,8}", level) for level in named)
        levels = [None if level in _MISSING else int(level) if are_numbers else level for level in levels]
        name, dtypes = _trimmed(prefix) or joined_name(members), tuple(frame[name].dtype for name in members)
        return cls(name, tuple(members), (*levels, -1 if are_numbers else OTHER_LEVEL), dtypes, is_complete)

    @property
    def schema(self) -> ColumnSchema:
        levels = self.levels[:-1] if self.is_complete else self.levels
        return ColumnSchema(self.name, "category", tuple(level for level in levels if level is not None))

    def read(self, frame: pd.DataFrame) -> Any:
        """Each row's level. Where several flags are set, the first counts."""
        known = pd.Index(list(dict.fromkeys(level for level in self.levels if level is not None)), dtype=object)
        return pd.Categorical.from_codes(
            known.get_indexer(pd.Index(self.levels, dtype=object))[self._places(frame)], known
        )

    def rebuilt(self, frame: pd.DataFrame) -> dict[str, Any]:
        codes, distinct = pd.factorize(frame[self.name])
        place = {level: at for at, level in enumerate(self.levels)}
        return self.flags(np.array([place.get(level, -1) for level in (*distinct, None)])[codes])

    def flags(self, places: Ints) -> dict[str, Any]:
        """The members, for rows that have the one at these places set."""
        flags = zip(self.members, self.dtypes, strict=True)
        return {name: pd.Series(places == at).astype(dtype).array for at, (name, dtype) in enumerate(flags)}

    def holds(self, row: pd.DataFrame) -> bool:
        return bool(self.is_complete <= sum(as_floats(row[name])[0] == 1 for name in self.members) <= 1)

    def matching(self, frame: pd.DataFrame) -> "Dummies | None":
        """With the levels as the frame's own column of this name spells them; None if that is another thing."""
        pairs = pd.DataFrame({"place": self._places(frame), "level": frame[self.name].array}).drop_duplicates()
        if not (pairs["place"].is_unique and pairs["level"].is_unique):
            return None
        own = {place: None if pd.isna(level) else level for place, level in pairs.astype(object).to_numpy()}
        is_text = any(isinstance(level, str) for level in own.values())
        levels = [own.get(place, _spelled(level, is_text)) for place, level in enumerate(self.levels)]
        is_usable = pd.api.types.infer_dtype(levels) in ("string", "integer", "floating", "mixed-integer-float")
        named = [level for level in levels if level is not None]
        return replace(self, levels=tuple(levels)) if is_usable and len(set(named)) == len(named) else None

    def _places(self, frame: pd.DataFrame) -> Ints:
        places = np.full(len(frame), len(self.members))
        for at in reversed(range(len(self.members))):
            places[as_floats(frame[self.members[at]]) == 1] = at
        return places


def find_dummies(rows: Rows) -> list[Dummies]:
    """Sets with a common prefix, the shortest first; then runs of neighbouring flags, which must show more."""
    is_flag = ((rows.sample == 0) | (rows.sample == 1)).all(axis=1)
    free = {name: rows.sample[at] == 1 for at, name in enumerate(rows.numbers) if is_flag[at]}
    free = {name: flags for name, flags in free.items() if "lag" not in tokens(name)}
    groups: dict[str, list[str]] = {}
    for name in free:
        for prefix in _prefixes(name[:-1]):
            groups.setdefault(prefix, []).append(name)
    found: list[Dummies] = []

    def take(names: list[str], needed: float) -> None:
        is_candidate = len(names) > 1 and np.sum([free[name] for name in names], axis=0).max() == 1
        if is_candidate and (dummies := confirmed_dummies(rows, names, needed)):
            found.append(dummies)
            for name in names:
                del free[name]

    prefixes = [prefix for prefix in sorted(groups, key=len) if not _SAY_NOTHING.issuperset(tokens(prefix))]
    # Twice, since "plan_" shows as a set only once "plan_type_" is out of the way.
    for prefix in 2 * prefixes:
        names = [name for name in groups[prefix] if name in free]
        take(names, 0 if _is_vouched_for(rows, names, found) else _EVIDENCE_WITH_PREFIX)
    for run in list(_exclusive_runs(free)):
        # Flags such as "holiday" and "workingday" exclude each other, and still mean most under their own names.
        if np.any([free[name] for name in run], axis=0).all() or (len(run) > 2 and run == sorted(run)):
            take(run, _EVIDENCE_WITHOUT)
    return found


def _is_vouched_for(rows: Rows, names: list[str], found: Sequence[Dummies]) -> bool:
    """Whether flags too rare to prove themselves stand as `get_dummies` leaves them: sorted, and after a set."""
    places = [rows.place[name] for name in names]
    if len(names) < 2 or names != sorted(names) or places != list(range(places[0], places[-1] + 1)):
        return False
    earlier = (own for own in found if rows.place[own.members[-1]] < places[0])
    return any(own.dtypes[0] == rows.frames[0][names[0]].dtype for own in earlier)


def confirmed_dummies(rows: Rows, names: Sequence[str], needed: float) -> Dummies | None:
    """The set, if no row has two flags and chance does not explain that."""
    taken, evidence = np.zeros(sum(map(len, rows.frames)), dtype=bool), 0.0
    for name in names:
        values = rows.floats(name)
        flags = values == 1
        if (taken & flags).any() or not (flags | (values == 0)).all():
            return None
        evidence += _evidence(taken, flags)
        taken |= flags
    return Dummies.of(names, rows.frames[0], is_complete=bool(taken.all())) if evidence >= needed else None


def _exclusive_runs(flags: dict[str, Flags]) -> Iterator[list[str]]:
    """Neighbours that never overlap. Unless they cover every row, rare flags at the ends are left out."""
    names, start = list(flags), 0
    while start < len(names):
        taken, stop = flags[names[start]].copy(), start + 1
        while stop < len(names) and not taken.all() and not (taken & flags[names[stop]]).any():
            taken |= flags[names[stop]]
            stop += 1
        run = names[start:stop]
        sure = [
            at
            for at, name in enumerate(run if len(run) > 1 else ())
            if _evidence(taken & ~flags[name], flags[name]) >= _EVIDENCE_WITH_PREFIX
        ]
        if len(sure) > 1:
            yield run[sure[0] : sure[-1] + 1]
        start += sure[-1] + 1 if len(sure) > 1 else 1


def _evidence(taken: Flags, flags: Flags) -> float:
    """Minus the logarithm of the chance that so many flags, set at random, all miss the rows that are taken."""
    count, others = int(np.count_nonzero(flags)), int(np.count_nonzero(~flags))
    return log_arrangements(count, others) - log_arrangements(count, others - int(np.count_nonzero(taken)))


def _spelled(level: Any, is_text: bool) -> Any:
    """A level that no row has, in the type of the others."""
    if level is None or is_text:
        return OTHER_LEVEL if level == -1 else level if level is None else str(level)
    return -1 if level == OTHER_LEVEL else pd.to_numeric(level) if re.fullmatch(r"-?\d+(\.\d+)?", str(level)) else level


def _trimmed(prefix: str) -> str:
    return prefix.rstrip("_=:. -")


def _prefixes(name: str) -> list[str]:
    # A dot or a dash before a digit belongs to a number.
    cuts = [match for match in _SEPARATOR.finditer(name) if match.start()]
    return [name[: cut.end() - cut[0].endswith("_-")] for cut in cuts if not re.search(r"\d[.-]$", name[: cut.end()])]
