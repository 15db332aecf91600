"""What does it rely on?"""

from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from explain.checks.finding import Finding
from explain.checks.run import run_checks
from explain.explanation.bound_model import BoundModel
from explain.explanation.importance import PermutationImportance
from explain.explanation.interactions import Interactions
from explain.explanation.main_features import (
    main_features,
    proven_features,
    report_importance,
    report_interactions,
    report_shap,
    spurious_features,
)
from explain.explanation.shap_values import Shap

_MOST_DRIVERS = 3
_MINOR_SHARE = 0.15
_CONCENTRATED = 0.4


@dataclass(frozen=True, eq=False)
class ImportanceConclusions:
    """`firsts` names the first feature by SHAP and by shuffling, unless shuffling leaves that in doubt."""

    shap: Shap
    interactions: Interactions | None
    permutation: PermutationImportance | None = None
    disagreements: tuple[Finding, ...] = ()
    firsts: tuple[str, str] | None = None


@dataclass(frozen=True, eq=False)
class Drivers:
    """The main features, for page one.

    Attributes
    ----------
    pattern
        "none" moves the prediction; some do, "unproven" by the outcomes; "one" dominates; a "few" do; or "many".
    move
        How far the first one moves the prediction, on average.
    shares, is_shuffled
        Up to five features' shares of all importance, and whether that is by shuffling or else by SHAP.
    """

    pattern: Literal["none", "unproven", "one", "few", "many"]
    features: tuple[str, ...]
    move: float
    shares: "pd.Series[float]"
    is_shuffled: bool


def importance_conclusions(bound: BoundModel) -> ImportanceConclusions:
    values, pairs = report_shap(bound), report_interactions(bound)
    if not bound.problem.has_outcomes:
        return ImportanceConclusions(values, pairs)
    shuffled = report_importance(bound)
    disagreements = tuple(finding for finding in run_checks(bound) if finding.code == "importance-disagrees")
    firsts = str(values.frame()["in_units"].idxmax()), shuffled.table.index[0]
    is_tie = firsts[0] != firsts[1] and firsts[0] in shuffled.leaders
    is_clear = firsts[1] in shuffled.proven and not is_tie
    return ImportanceConclusions(values, pairs, shuffled, disagreements, firsts if is_clear else None)


def drivers(bound: BoundModel) -> Drivers:
    main, sizes = list(main_features(bound)[:_MOST_DRIVERS]), report_shap(bound).frame()["in_units"]
    proven = proven_features(bound) if bound.problem.has_outcomes else []
    ranking = sizes
    if proven:
        ranking = report_importance(bound).table["importance"].drop(list(spurious_features(bound))).clip(lower=0)
    shares = (ranking / ranking.sum()).nlargest(5)
    found = Drivers("none", (), 0.0, shares[shares >= 0.005], bool(proven))
    if not main:
        return found
    if bound.problem.has_outcomes and bound.judged.bootstrap.supports_claims:
        if not proven:
            return replace(found, pattern="unproven", features=tuple(main))
        spurious = spurious_features(bound)
        main = [n for n in main if n in proven or (n not in spurious and sizes[n] >= _MINOR_SHARE * sizes.sum())]
    found = replace(found, features=tuple(main), move=sizes[main[0]])
    if len(main) > 1 and sizes[main[1:]].max() < _MINOR_SHARE * sizes[main[0]]:
        return replace(found, pattern="one")
    return replace(found, pattern="many" if sizes.nlargest(3).sum() < _CONCENTRATED * sizes.sum() else "few")
