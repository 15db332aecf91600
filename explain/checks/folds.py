"""Checks that set judged rows against training rows, where each fold has its own."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from explain.checks.finding import SEVERITIES, Finding
from explain.explanation.bound_model import BoundModel
from explain.memo import once

Check = Callable[[BoundModel], Iterable[Finding]]

_OF_EACH_FOLD = ("evaluated-on-training-rows", "groups-shared-with-training", "outside-training-range", "drift")
_MOST_FOLDS_CHECKED = 5


def findings_of(code: str, check: Check, bound: BoundModel) -> list[Finding]:
    """What a check finds in one model, or in a cross-validation."""
    if bound.folds and code in _OF_EACH_FOLD:
        return _in_most([list(check(fold)) for fold in checked_folds(bound)])
    return list(check(_beside_training(bound) if bound.folds and code == "overfit" else bound))


@once
def checked_folds(bound: BoundModel) -> list[BoundModel]:
    """A spread of the folds, each with its training rows; or the one model."""
    places = np.linspace(0, len(bound.folds) - 1, min(len(bound.folds), _MOST_FOLDS_CHECKED)).round().astype(int)
    return [bound.folds[place].with_train() for place in places] or [bound]


def _in_most(by_fold: list[list[Finding]]) -> list[Finding]:
    """The middle one of each finding that more than half of the folds raise, so that chance gets no more tries."""
    alike: dict[object, dict[int, Finding]] = {}
    for fold, findings in enumerate(by_fold):
        for finding in findings:
            subject = {"outside-training-range": finding.features, "drift": finding.variant}.get(finding.code)
            alike.setdefault(subject, {}).setdefault(fold, finding)
    middle = len(by_fold) // 2
    return [sorted(found.values(), key=_gravity)[-1 - middle] for found in alike.values() if len(found) > middle]


def _gravity(finding: Finding) -> tuple[int, float]:
    return SEVERITIES.index(finding.severity), finding.evidence.get("share", 0.0)


def _beside_training(bound: BoundModel) -> BoundModel:
    """All out-of-fold predictions, beside the last fold's fit to its own rows. One fold's would be too few to test."""
    last = checked_folds(bound)[-1]
    return replace(
        last, model=replace(last.model, checked_predictions=bound.model.checked_predictions), data=bound.data
    )
