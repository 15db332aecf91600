"""Which averages of the outcomes a report may show, so that no adding or subtracting of them reveals a few rows'."""

from dataclasses import dataclass

import numpy as np

from explain.arrays import Flags, Floats, Ints
from explain.inputs.bins import SMALLEST_SHOWN

_MOST_LEVERAGE = 1 / (SMALLEST_SHOWN - 1) - 1e-7
_MOST_CELLS = 300
"""Of one table. The smaller ones are hidden unchecked."""


@dataclass(frozen=True, eq=False)
class Disclosure:
    """The sets of rows whose average outcome is shown.

    Whatever a reader can work out is a linear combination of these sets. If one involved only k rows, one of those
    would have a leverage (its diagonal entry in the projection onto the sets) of at least 1/k. So a set is shown only
    if every leverage stays below that of `SMALLEST_SHOWN - 1` rows.

    Attributes
    ----------
    pattern, leverage
        Rows that no table tells apart share a pattern: each row's pattern, and each pattern's leverage.
    tables
        For each table, each pattern's cell, numbered across all tables. Cell 0 holds the rows that a table leaves out.
    basis
        Orthonormal combinations of the cells, shaped (cells, combinations), that span the sets shown.
    """

    has_outcome: Flags
    pattern: Ints
    leverage: Floats
    tables: tuple[Ints, ...]
    basis: Floats

    @classmethod
    def of_total(cls, has_outcome: Flags) -> "Disclosure":
        """Only the average of all rows is shown so far."""
        positions = np.flatnonzero(has_outcome)
        everyone = np.zeros(len(positions), dtype=np.intp)
        return cls(has_outcome, everyone, np.zeros(1), (), np.zeros((1, 0))).showing(positions, everyone, 1)[0]

    def showing(self, positions: Ints, cells: Ints, size: int) -> "tuple[Disclosure, Flags]":
        """Add those of a table's `size` cells that are safe, and say which.

        `cells` has the cell of the row at each of `positions`, or -1. Rows without an outcome count for nothing.
        """
        codes = np.full(len(self.has_outcome), -1)
        codes[positions] = cells
        codes = codes[self.has_outcome]
        sizes = np.bincount(codes + 1, minlength=size + 1)[1:]
        tried = np.argsort(-sizes, kind="stable")[: min(_MOST_CELLS, int((sizes >= SMALLEST_SHOWN).sum()))]
        rank, is_shown = np.zeros(size + 1, dtype=np.intp), np.zeros(size, dtype=bool)
        rank[tried] = 1 + np.arange(len(tried))
        pairs, pattern, counts = np.unique(
            self.pattern * (size + 1) + rank[codes], return_inverse=True, return_counts=True
        )
        old, cell = np.divmod(pairs, size + 1)
        first = len(self.basis)
        tables = (*(table[old] for table in self.tables), np.where(cell > 0, first + cell - 1, 0))
        basis, leverage = np.pad(self.basis, ((0, len(tried)), (0, 0))), self.leverage[old]
        for position, shown in enumerate(tried):
            mine = np.flatnonzero(cell == position + 1)
            overlaps = sum(np.bincount(table[mine], counts[mine], len(basis)) for table in tables)
            combination = -basis @ (basis.T @ overlaps)
            combination[first + position] += 1
            news = np.sum([combination[table] for table in tables], axis=0)
            length = counts @ news**2
            is_known = length < 1e-9
            is_shown[shown] = is_known or (leverage + news**2 / length).max() < _MOST_LEVERAGE
            if is_shown[shown] and not is_known:
                basis, leverage = np.column_stack([basis, combination / np.sqrt(length)]), leverage + news**2 / length
        return Disclosure(self.has_outcome, pattern, leverage, tables, basis), is_shown
