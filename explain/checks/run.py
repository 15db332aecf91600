"""The table of checks, and running them all."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from explain.checks import data, fit, leakage, reliance, sign_off
from explain.checks.finding import SEVERITIES, Finding
from explain.checks.folds import checked_folds, findings_of
from explain.evaluation.result import Result
from explain.explanation.bound_model import BoundModel
from explain.explanation.stability import Stability, stability
from explain.memo import once

Need = Literal["train", "outcomes", "estimates", "groups", "group-column"]
_CHECKS: dict[str, tuple[Callable[[BoundModel], Iterable[Finding]], tuple[Need, ...]]] = {
    "requirement-not-met": (sign_off.requirement_not_met, ()),
    "evaluated-on-training-rows": (leakage.evaluated_on_training_rows, ("outcomes",)),
    "groups-shared-with-training": (leakage.groups_shared_with_training, ("outcomes",)),
    "possible-leakage": (leakage.possible_leakage, ("outcomes",)),
    "no-better-than-baseline": (fit.no_better_than_baseline, ("outcomes",)),
    "few-cases": (data.few_cases, ("outcomes",)),
    "outside-training-range": (data.outside_training_range, ()),
    "overfit": (fit.overfit, ("outcomes", "train", "groups")),
    "miscalibrated": (fit.poorly_calibrated, ("outcomes", "groups")),
    "unequal-by-group": (sign_off.unequal_by_group, ("groups",)),
    "drift": (data.drift, ("train", "groups")),
    "importance-disagrees": (reliance.importance_disagrees, ("outcomes", "groups")),
    "related-features": (reliance.related_features, ()),
}
_PARTIAL_WITHOUT_TRAIN = ("outside-training-range", *leakage.CODES)
CODES = tuple(_CHECKS)


@dataclass(frozen=True, eq=False)
class Checks(Result):
    """A sequence of findings, the most serious first.

    Attributes
    ----------
    findings
        Each `Finding`.
    skipped
        For each check that could not run, what it needs.
    beats_table
        Whether the model is clearly ahead of the look-up table. Being merely level with one is not always a finding.
    stability
        Where features have drifted: how far, and to what effect. Otherwise None.
    """

    findings: tuple[Finding, ...]
    skipped: Mapping[str, Need]
    beats_table: bool = field(default=False, repr=False)
    stability: Stability | None = field(default=None, repr=False)

    @property
    def not_asked(self) -> dict[str, str]:
        """The checks that wait for an option, with its name."""
        return sign_off.not_asked(self.problem)

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def __len__(self) -> int:
        return len(self.findings)

    def __getitem__(self, position: int) -> Finding:
        return self.findings[position]

    def text(self, *, lang: str = "en") -> str:
        """The findings as sentences."""
        return self._display(lang).text()

    def frame(self) -> pd.DataFrame:
        """One row per finding: `code`, `severity`, `features` and `message`."""
        rows = [finding.frame().iloc[0] for finding in self]
        return pd.DataFrame(rows, columns=["code", "severity", "features", "message"]).reset_index(drop=True)


@once
def run_checks(bound: BoundModel) -> Checks:
    rows = bound.judged if bound.problem.has_outcomes else bound.rows
    has = {
        "train": bound.train is not None or bool(bound.folds),
        "outcomes": bound.problem.has_outcomes,
        "groups": rows.bootstrap.supports_claims,
    }
    findings: list[Finding] = []
    skipped: dict[str, Need] = {}
    for code, (check, needs) in _CHECKS.items():
        if code in sign_off.not_asked(bound.problem):
            continue
        if lacking := [need for need in needs if not has[need]]:
            skipped[code] = (
                "estimates" if lacking[0] == "outcomes" and not bound.task.objective.is_judgeable else lacking[0]
            )
        elif found := findings_of(code, check, bound):
            findings += found
        elif (code == "unequal-by-group" and not sign_off.are_groups_compared(bound)) or (
            code == "possible-leakage" and len(rows) < leakage.FEWEST_FOR_LEAKAGE
        ):
            skipped[code] = "groups"
        elif code in _PARTIAL_WITHOUT_TRAIN and not has["train"]:
            skipped[code] = "train"
        elif code == "groups-shared-with-training" and leakage.lacks_group_column(checked_folds(bound)[0]):
            skipped[code] = "group-column"
    findings.sort(key=lambda finding: -SEVERITIES.index(finding.severity))
    has_drifted = any(finding.code == "drift" and finding.features for finding in findings)
    table = fit.model_baselines(bound).table if has["outcomes"] else None
    beats_table = table is not None and table.sign < 0
    shifts = stability(bound) if has_drifted and not bound.folds else None
    return Checks(bound.problem, tuple(findings), skipped, beats_table, shifts)
