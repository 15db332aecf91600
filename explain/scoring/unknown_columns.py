"""Stop on a column that tells the model nothing in a whole batch: it is empty, or all its categories are new."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from explain import kernels
from explain.errors import InputError, listing
from explain.inputs.columns import describe
from explain.models import Ensemble, Model
from explain.models.categories import are_all_unseen

FEWEST_ROWS = 30
_NEARLY_ALWAYS = 0.9
_BY_CHANCE = 1e-3
_PROBED_ROWS = 200
_NUMBERS = np.outer([-1, 1], 10.0 ** np.arange(-3, 12, 2)).ravel()

Tally = tuple[int, Mapping[str, "pd.Series[int]"]]
"""A number of rows, and how often each value occurs in some of their columns."""


def tally(frame: pd.DataFrame, names: Iterable[str]) -> Tally:
    return len(frame), {name: frame[name].value_counts(sort=False) for name in names}


@dataclass(frozen=True)
class UnknownColumns:
    """`reference` holds ordinary rows other than the batch, where there are any."""

    model: Model
    reference: pd.DataFrame | None
    allowed: Sequence[str]

    def check(self, first: pd.DataFrame, tallies: Callable[[list[str]], Iterable[Tally]]) -> None:
        """Judge the batch that starts with `first`. It is read only as far as a column stays in doubt."""
        empty = first[list(self.model.features)].isna().all()
        suspects = [
            column.name
            for column in self.model.schema
            if column.name not in self.allowed
            and (empty[column.name] or (column.kind == "category" and self._may_be_new(column.name, first)))
            and self._is_tested(column.name, first)
        ]
        n_rows, n_present = 0, dict.fromkeys(suspects, 0)
        for size, counts in tallies(suspects) if suspects else ():
            n_rows += size
            for name in list(n_present):
                found = counts[name][counts[name] > 0]
                n_present[name] += int(found.sum())
                if len(found) and not self._are_new(
                    name, pd.concat([first[name].astype(object), found.index.to_series().astype(object)])
                ):
                    del n_present[name]
            if not n_present:
                return
        if new := [name for name, count in n_present.items() if count >= FEWEST_ROWS]:
            raise _stop(new, f"only categories that the model never saw, in all {n_rows:,} rows", "spelling")
        gaps = [name for name, count in n_present.items() if not count and n_rows >= FEWEST_ROWS]
        if gaps := [name for name in gaps if self._is_surprising(name, first, n_rows)]:
            raise _stop(gaps, f"no value in any of the {n_rows:,} rows, though the model relies on it", "source")

    def _may_be_new(self, name: str, first: pd.DataFrame) -> bool:
        """Identifiers, free text and dates are new in every batch, and so are no sign of a fault."""
        if not self._are_new(name, first[name]):
            return False
        return (
            not describe(name, first[name], categorical=True).is_free_text
            and describe(name, first[name]).kind != "time"
        )

    def _are_new(self, name: str, values: "pd.Series[Any]") -> bool:
        labels = values.dropna().drop_duplicates()
        if (
            self.reference is not None
            and labels.isin(self.reference[name].dropna()).any()
            and self._keeps_no_list(name)
        ):
            return False
        return are_all_unseen(self.model, name, labels.tolist())

    def _keeps_no_list(self, name: str) -> bool:
        return not self.model.schema[self.model.features.index(name)].categories

    def _is_tested(self, name: str, first: pd.DataFrame) -> bool:
        """For a model whose trees cannot be read, whether other values change a prediction; if in doubt, yes."""
        position = self.model.features.index(name)
        if self.model.stepwise is not None:
            trees = self.model.stepwise.trees
            return bool((trees.owner[trees.column[trees.left >= 0]] == position).any())
        column = self.model.schema[position]
        values = pd.Series(column.categories or (_NUMBERS if column.kind == "number" else ()))
        if self.reference is not None and self.reference[name].notna().any():
            values = self.reference[name].dropna()
        if not len(values):
            return True
        rows = first.iloc[np.arange(_PROBED_ROWS) % len(first)].reset_index(drop=True)
        changed = rows.assign(**{name: values.iloc[np.arange(_PROBED_ROWS) % len(values)].array})
        try:
            return not np.array_equal(self.model.predict(changed), self.model.predict(rows))
        except InputError:
            return True

    def _is_surprising(self, name: str, first: pd.DataFrame, n_rows: int) -> bool:
        """Whether so many empty rows are out of keeping with how often the column is usually empty."""
        usual = 0.0
        if self.reference is not None and len(self.reference) >= FEWEST_ROWS and self.reference[name].notna().any():
            usual = float(self.reference[name].isna().mean())
        elif (ensemble := self.model.shap_ensemble) is not None:
            usual = _share_routed_alike(ensemble, self.model.features.index(name), first.iloc[:1])
        return usual < _NEARLY_ALWAYS and usual**n_rows < _BY_CHANCE


def _share_routed_alike(ensemble: Ensemble, feature: int, row: pd.DataFrame) -> float:
    """The share of training rows that the tests on a feature sent the same way as `row`.

    Models do not record how often a column was empty, but for an empty cell this is about the most it can have been.
    """
    trees, inputs = ensemble.trees, ensemble.encode(row)[0]
    counts = trees.cover if ensemble.node_rows is None else ensemble.node_rows
    asked, parted = np.zeros((2, len(trees.output)))
    nodes, tree = trees.starts[:-1], np.arange(len(trees.output))
    is_asked = np.zeros(len(nodes), bool)
    while (inner := trees.left[nodes] >= 0).any():
        nodes, tree, is_asked = nodes[inner], tree[inner], is_asked[inner]
        tests = trees.owner[trees.column[nodes]] == feature
        left = kernels.goes_left(trees, nodes, inputs[trees.column[nodes]])
        taken, other = np.where(left, [trees.left[nodes], trees.right[nodes]], [trees.right[nodes], trees.left[nodes]])
        np.add.at(asked, tree, counts[nodes] * (tests & ~is_asked))
        np.add.at(parted, tree, counts[other] * tests)
        nodes, tree = np.append(taken, other[~tests]), np.append(tree, tree[~tests])
        is_asked = np.append(is_asked | tests, is_asked[~tests])
    if not asked.any():
        return 1.0
    whole = counts[trees.starts[:-1]]
    # XGBoost counts hessians, which later rounds shift to the hard rows; its first trees are the nearest to rows.
    usable = (
        slice(None) if ensemble.node_rows is not None or np.allclose(whole, whole[0]) else np.flatnonzero(asked)[:1]
    )
    return float(1 - max(parted[usable].sum() / asked[usable].sum(), (parted[usable] / whole[usable]).max()))


def _stop(names: list[str], fault: str, check: str) -> InputError:
    subject = f"Column {listing(names)} has" if len(names) == 1 else f"Each of the columns {listing(names)} has"
    return InputError(
        f"{subject} {fault}. Check the data's {check}, or score it as it is with allow_unknown={names!r} "
        "(--allow-unknown COLUMN)."
    )
