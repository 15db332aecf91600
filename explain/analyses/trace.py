"""One prediction, from its inputs to the action."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from explain import kernels
from explain.analyses.contributions import Shap, shap
from explain.analyses.counterfactuals import Counterfactual, find_counterfactuals
from explain.analyses.fingerprint import fingerprints
from explain.analyses.neighbours import Similar, similar_rows
from explain.analyses.result import Result
from explain.analyses.rules import Rules, find_rules
from explain.analyses.selection import Case
from explain.analyses.study import Study
from explain.analyses.training_range import is_outside, trained_on, trained_on_rows
from explain.arrays import Floats

if TYPE_CHECKING:
    from explain.report.document import Report


@dataclass(frozen=True)
class Input:
    """One input of the case, placed among the training rows (or, without them, the rows being judged)."""

    feature: str
    value: Any
    share_below: float
    """For a number; NaN otherwise."""
    share_alike: float
    """For a category, a column of few values, the lowest value or a missing one; NaN otherwise."""
    is_outside: bool


@dataclass(frozen=True, eq=False)
class Trace(Result):
    """One prediction, end to end.

    `start + contributions.sum()` is `prediction`, a probability or a value in target units. With several classes
    or targets it is that of `output`. `shap` holds the exact values on the model's own scale. Contributions and
    counterfactuals describe the model; they are not causes, and not advice.
    """

    case: Case = field(repr=False)
    output: int
    prediction: float
    scores: Floats = field(repr=False)
    threshold: float | None
    flagged: bool | None
    decision: int | None
    """1 or 0 for flagged or not; with several classes, the position of the likeliest."""
    observed: Any
    truth: Floats | None = field(repr=False)
    cost: float | None
    was_trained_on: bool
    start: float
    contributions: "pd.Series[float]" = field(repr=False)
    shap: Shap = field(repr=False)
    inputs: tuple[Input, ...] = field(repr=False)
    votes: Floats | None = field(repr=False)
    """Each tree's own prediction, in a forest."""
    stages: Floats | None = field(repr=False)
    """The prediction after each round of boosting."""
    rule: int | None
    """The position of the rule that covers the case, among `rules`."""
    rules: Rules = field(repr=False)
    similar: Similar | None = field(repr=False)
    counterfactuals: tuple[Counterfactual, ...] = field(repr=False)
    search_is_complete: bool
    """Whether every change to one or two inputs was tried, so that finding none means that none exists."""
    fixed: tuple[str, ...]
    fingerprints: Mapping[str, str] = field(repr=False)

    def frame(self) -> pd.DataFrame:
        """One row per input, the largest contribution first."""
        table = pd.DataFrame([vars(entry) for entry in self.inputs]).set_index("feature")
        raw = np.atleast_3d(self.shap.values)[0, :, self.output]
        table = table.assign(contribution=self.contributions, raw_contribution=raw)
        return table.loc[self.contributions.index]

    def prepared(self) -> pd.DataFrame | None:
        """What the model's pipeline made of the inputs, or None without a pipeline."""
        return self.study.model.prepared(self.case.frame)

    def text(self, *, lang: str = "en") -> str:
        return self._display(lang).text()

    def report(self, *, lang: str = "en", **options: Any) -> "Report":
        """A one- or two-page report on this case. It takes the options of `Explainer.report` for its look."""
        return self._display(lang).report(**options)

    def __str__(self) -> str:
        return self.text()


def trace(study: Study, case: Case, *, fixed: tuple[str, ...] = (), output: int | None = None) -> Trace:
    task, position = study.task, case.position
    scores = study.scores(case.frame)[0] if position is None else study.rows.scores[position]
    decision = None if task.kind == "regression" else int(study.decide(scores))
    if output is None:
        output = int(scores.argmax()) if task.kind == "multiclass" else 0
    truth = study.rows.truth[position] if position is not None and study.rows.has_outcome[position] else None
    values = shap(study, case.frame)
    contributions = pd.Series(values.in_units[0, :, output], pd.Index(study.features, name="feature"))
    search = find_counterfactuals(study, case.frame, fixed=fixed)
    rules = find_rules(study)
    rule = int(rules.covering(case.frame)[0])
    votes, stages = _way_through(study, case.frame, output)
    is_costed = truth is not None and task.kind == "binary" and study.costs is not None
    return Trace(
        study,
        case=case,
        output=output,
        prediction=float(scores[output]),
        scores=scores,
        threshold=None if study.threshold is None else study.threshold.value,
        flagged=bool(decision) if task.kind == "binary" else None,
        decision=decision,
        observed=None if truth is None or position is None else _observed(study, position, output),
        truth=truth,
        cost=float(study.mistake_cost(truth, study.decide(scores))) if is_costed and truth is not None else None,
        was_trained_on=position is not None and bool(trained_on_rows(study)[position]),
        start=float(values.start[output]),
        contributions=contributions.sort_values(key=np.abs, ascending=False, kind="stable"),
        shap=values,
        inputs=tuple(_place(study, name, case.frame[name]) for name in study.features),
        votes=votes,
        stages=stages,
        rule=rule if rule >= 0 else None,
        rules=rules,
        similar=similar_rows(study, case),
        counterfactuals=search.found,
        search_is_complete=search.complete,
        fixed=fixed,
        fingerprints=fingerprints(study),
    )


def _observed(study: Study, position: int, output: int) -> Any:
    outcomes = study.data.outcomes[position]
    return study.task.classes[int(outcomes[0])] if study.task.classes else float(outcomes[output])


def _place(study: Study, feature: str, cell: "pd.Series[Any]") -> Input:
    trained = trained_on(study, feature)
    among = trained if trained is not None and study.train is not None else study.column(feature)
    points, total = among.to_points(cell), among.counts.sum() + among.n_missing
    below = alike = np.nan
    if np.isnan(points[0]):
        alike = among.n_missing / total
    elif among.kind == "category" or len(among.points) <= 3 or points[0] == among.points[0]:
        alike = among.counts[among.points == points[0]].sum() / total
    else:
        below = among.share_below(points, ties=0)[0]
    reference = trained or among
    outside = alike == 0 if np.isnan(points[0]) else is_outside(reference, cell)[0]
    return Input(feature, cell.iloc[0], float(below), float(alike), bool(outside))


def _way_through(study: Study, frame: pd.DataFrame, output: int) -> tuple[Floats | None, Floats | None]:
    """A forest's votes, or boosting's score by stage."""
    ensemble, family = study.model.ensemble, study.model.family
    if ensemble is None or family not in ("forest", "boosting"):
        return None, None
    trees = ensemble.trees
    leaves = kernels.leaves(trees, ensemble.encode(frame))[0]
    added = np.zeros((len(leaves), len(trees.base)))
    np.put_along_axis(added, trees.output[:, None] + np.arange(trees.value.shape[1]), trees.value[leaves], axis=1)
    if ensemble.stage is not None:
        by_stage = np.zeros((ensemble.stage.max(initial=0) + 1, len(trees.base)))
        np.add.at(by_stage, ensemble.stage, added)
        return None, study.task.scores(ensemble.link(trees.base + by_stage.cumsum(axis=0)))[:, output]
    if trees.value.shape[1] < len(trees.base):
        return None, None
    return study.task.scores(ensemble.link(trees.base + added / ensemble.tree_weight[:, None]))[:, output], None
