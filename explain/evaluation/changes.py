"""What changes if a new model replaces the old one?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from explain.arrays import Flags, Floats
from explain.evaluation.boxes import Binned, bin_columns
from explain.evaluation.concentration import densest_box
from explain.evaluation.gaps import GapVerdict, MarginVerdict
from explain.evaluation.group_means import UNKNOWN
from explain.evaluation.predictions import Predictions
from explain.evaluation.rates import rates
from explain.evaluation.resampling import Estimate
from explain.evaluation.result import Result
from explain.evaluation.worse_segments import WorseSegment
from explain.inputs.bins import SMALLEST_SHOWN
from explain.inputs.conditions import Condition

Kind = Literal["newly_flagged", "no_longer_flagged", "reclassified", "raised", "lowered"]

_MOST_RULES, _MOST_CONDITIONS, _RULE_BINS = 3, 3, 16
_LEAST_COVERAGE, _LEAST_LIFT = 0.1, 3


@dataclass(frozen=True)
class ChangeRule:
    """Of the `n` rows that meet the conditions, a `share` change in this way; they are `coverage` of all that do."""

    conditions: tuple[Condition, ...]
    n: int
    share: float
    coverage: float


@dataclass(frozen=True)
class ChangedRows:
    """The rows that change in one way. Shares and means are weighted, and NaN for fewer than five rows.

    Attributes
    ----------
    old, new, observed
        The mean predictions and outcome of those with an outcome; NaN for several classes.
    new_is_right, old_is_right
        The share of them that each model decides rightly or, in regression, predicts more closely.
    """

    kind: Kind
    n: int
    share: float
    old: float
    new: float
    observed: float
    new_is_right: Estimate
    old_is_right: Estimate
    rules: tuple[ChangeRule, ...]


@dataclass(frozen=True, eq=False)
class Changes(Result):
    """What changes from an old model to a new one, each at its own threshold.

    Attributes
    ----------
    old, new : str
        The models' names.
    metric : str
        The one that decides the comparison.
    excess : Estimate
        How much higher the new model's figure is, as a share of the old one's. Below zero it is better.
    verdict : str
        On the new model: "better", "slightly-better", "alike", "unclear", "slightly-worse", "worse" or "untested".
    margin, margin_verdict
        The excess that is allowed, and whether the interval is "within" it, "beyond" it or "unclear"; or None.
    sets : tuple of ChangedRows
        Newly and no longer flagged; reclassified; or in regression, raised and lowered by more than `large_move`.
    large_move : float or None
        The old model's mean absolute error, rounded. With several targets, moves are those of the first.
    features : pandas.DataFrame
        The new model's SHAP values minus the old one's, as probabilities or in the target's units: their mean
        `size` over all rows, and their mean in each set. They describe the models, and are not causal.
    start_shift : float
        The difference between the models' starting points. With a set's column, it adds up to that set's mean move.
    worse : tuple of WorseSegment
        Where the new model is clearly worse.
    checked : tuple of str
        The columns whose every group was tested.
    are_segments_tested : bool
        Whether there were enough rows and groups to look for any.
    """

    old: str
    new: str
    metric: str
    excess: Estimate
    verdict: GapVerdict
    margin: float | None
    margin_verdict: MarginVerdict | None
    n_rows: int
    sets: tuple[ChangedRows, ...]
    large_move: float | None
    thresholds: tuple[float, ...]
    features: pd.DataFrame = field(repr=False)
    start_shift: float
    worse: tuple[WorseSegment, ...]
    checked: tuple[str, ...]
    are_segments_tested: bool

    @property
    def n_newly_flagged(self) -> int:
        """Rows that only the new model flags; 0 where there is no threshold."""
        return sum(each.n for each in self.sets if each.kind == "newly_flagged")

    @property
    def n_no_longer_flagged(self) -> int:
        """Rows that only the old model flags; 0 where there is no threshold."""
        return sum(each.n for each in self.sets if each.kind == "no_longer_flagged")

    def frame(self) -> pd.DataFrame:
        """One row for each set: its size, how it turned out, and a 95% interval for `new_is_right`."""
        table = {
            each.kind: {name: getattr(each, name) for name in ("n", "share", "old", "new", "observed")}
            | {"old_is_right": each.old_is_right.value, "new_is_right": each.new_is_right.value}
            | {"low": each.new_is_right.low, "high": each.new_is_right.high}
            for each in self.sets
        }
        return pd.DataFrame.from_dict(table, orient="index").rename_axis("change")

    def text(self, *, lang: str = "en") -> str:
        """The changes in words."""
        return self._display(lang).text()


def large_move(old: Predictions) -> float | None:
    if old.task.kind != "regression":
        return None
    return float(f"{np.average(np.abs(old.scores - old.truth)[:, 0], weights=old.weight):.2g}")


def changed_rows(old: Predictions, new: Predictions, large: float | None) -> dict[Kind, Flags]:
    if large is not None:
        move = (new.scores - old.scores)[:, 0]
        return {"raised": move > large, "lowered": move < -large}
    if old.task.kind == "multiclass":
        return {"reclassified": old.decided != new.decided}
    return {"newly_flagged": new.decided > old.decided, "no_longer_flagged": new.decided < old.decided}


def described_sets(
    old: Predictions, new: Predictions, marks: Mapping[Kind, Flags], features: Sequence[str]
) -> tuple[ChangedRows, ...]:
    """The rules read the columns of `new`."""
    sets = []
    for kind, is_changed in marks.items():
        rules: tuple[ChangeRule, ...] = ()
        if is_changed.sum() >= 2 * SMALLEST_SHOWN:
            emphasis = 1 / len(new) + is_changed / is_changed.sum()
            binned = bin_columns(new.problem.columns, new.frame, features, most=_RULE_BINS, emphasis=emphasis)
            rules = _rules(binned, is_changed, new.weight)
        share = float(np.average(is_changed, weights=new.weight))
        sets.append(ChangedRows(kind, int(is_changed.sum()), share, *_outcomes(old, new, is_changed), rules))
    return tuple(sets)


def _outcomes(old: Predictions, new: Predictions, is_changed: Flags) -> tuple[float, float, float, Estimate, Estimate]:
    among = is_changed & new.has_outcome
    if among.sum() < SMALLEST_SHOWN:
        return np.nan, np.nan, np.nan, UNKNOWN, UNKNOWN
    weight, bootstrap = new.weight[among], new.where(new.has_outcome).bootstrap
    if new.task.kind == "regression":
        before, after = (np.abs(rows.scores - rows.truth)[:, 0] for rows in (old, new))
        hits = after < before, before < after
    else:
        hits = new.decided == new.observed_class, old.decided == new.observed_class
    units, one_cell = bootstrap.unit[among[new.has_outcome]], np.zeros(len(weight), dtype=np.intp)
    new_is_right, old_is_right = (
        rates(hit[among], one_cell, 1, units, weight, widening=bootstrap.widening)[0] for hit in hits
    )
    was, now, observed = (
        np.nan if new.task.kind == "multiclass" else float(np.average(values[among, 0], weights=weight))
        for values in (old.scores, new.scores, new.truth)
    )
    return was, now, observed, new_is_right, old_is_right


def _rules(binned: Binned, is_changed: Flags, weight: Floats) -> tuple[ChangeRule, ...]:
    """Each is sought among the rows that the earlier ones leave, and measured on all."""
    rules, left, total = [], weight.copy(), weight @ is_changed
    usual = total / weight.sum()
    for _ in range(_MOST_RULES):
        box = densest_box(
            binned, is_changed.astype(float), left, most_conditions=_MOST_CONDITIONS, smallest=2 * SMALLEST_SHOWN
        )
        inside = binned.inside(box)
        hits = inside & is_changed
        if not box or (hits & (left > 0)).sum() < SMALLEST_SHOWN or left @ hits < _LEAST_COVERAGE * total:
            break
        share = float(weight @ hits / (weight @ inside))
        if share < min(_LEAST_LIFT * usual, (1 + usual) / 2):
            break
        rules.append(ChangeRule(binned.conditions(box), int(inside.sum()), share, float(weight @ hits / total)))
        left[inside] = 0
    return tuple(rules)
