"""One prediction, from its inputs to the action."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Unpack

import numpy as np
import pandas as pd

from explain import kernels
from explain.arrays import Floats
from explain.evaluation.result import Document, Result
from explain.explanation.bound_model import BoundModel
from explain.explanation.cases import Case
from explain.explanation.counterfactuals import Counterfactual, find_counterfactuals
from explain.explanation.fingerprint import fingerprints
from explain.explanation.folds import fold_of_case
from explain.explanation.neighbours import Similar, similar_rows
from explain.explanation.preparation import preparing
from explain.explanation.reasons import Direction, pointing
from explain.explanation.rules import PathStep, Rules, TreeView, find_rules, is_single_tree, row_path, view_tree
from explain.explanation.shap_values import Shap, shap
from explain.explanation.short_changes import shortened
from explain.explanation.training_range import is_outside, trained_on, trained_on_rows
from explain.inputs.keywords import ReportKeywords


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
    or targets it is that of `output`. `shap` holds the values on the model's own scale. Contributions and
    counterfactuals describe the model; they are not causes, and not advice.

    Attributes
    ----------
    prediction, threshold, flagged
        The model's own probability or value, and the decision where there is a threshold.
    decision
        1 or 0 for flagged or not; with several classes, the position of the likeliest.
    observed, cost
        The outcome, and what the decision cost, where known.
    was_trained_on
        Whether the row is known to be among the training rows.
    start, contributions
        The model's starting point, and what each feature adds to it.
    shap
        The case's `Shap`.
    votes
        Each tree's own prediction, in a forest.
    stages
        The prediction after each round of boosting.
    path, tree
        In a single tree, the questions that the case answers, and the top of that tree.
    rule, rules
        The position of the rule that covers the case, and the `Rules` that it is among.
    similar
        How the 25 nearest other rows turned out.
    counterfactuals
        The smallest changes that alter the decision, each a `Counterfactual`.
    printed_counterfactuals
        The same in the rounded values that reports print, each confirmed by the model.
    search_is_complete
        Whether every change to one or two inputs was tried, so that finding none means that none exists.
    fold
        In a cross-validation, the fold whose model this is, from 1.
    fingerprints
        Digests of the model and the data, for an audit.
    """

    case: Case = field(repr=False)
    output: int
    prediction: float
    scores: Floats = field(repr=False)
    threshold: float | None
    flagged: bool | None
    decision: int | None
    observed: Any
    truth: Floats | None = field(repr=False)
    cost: float | None
    was_trained_on: bool
    start: float
    contributions: "pd.Series[float]" = field(repr=False)
    shap: Shap = field(repr=False)
    inputs: tuple[Input, ...] = field(repr=False)
    placed_among: Literal["training", "judged"]
    votes: Floats | None = field(repr=False)
    stages: Floats | None = field(repr=False)
    path: tuple[PathStep, ...] = field(repr=False)
    tree: TreeView | None = field(repr=False)
    rule: int | None
    rules: Rules = field(repr=False)
    similar: Similar | None = field(repr=False)
    counterfactuals: tuple[Counterfactual, ...] = field(repr=False)
    printed_counterfactuals: tuple[Counterfactual, ...] = field(repr=False)
    search_is_complete: bool
    fixed: tuple[str, ...]
    fold: int | None
    fingerprints: Mapping[str, str] = field(repr=False)
    direction: Direction = "both"

    @property
    def reasons(self) -> "pd.Series[float]":
        """The contributions that point in `direction`, largest first."""
        is_decided = self.decision == (self.output if self.flagged is None else 1)
        kept = pointing(np.array([self.contributions], dtype=float), self.direction, is_decided)[0]
        return self.contributions.iloc[np.flatnonzero(kept)]

    def frame(self) -> pd.DataFrame:
        """One row per input, the largest contribution first."""
        table = pd.DataFrame([vars(entry) for entry in self.inputs]).set_index("feature")
        raw = np.atleast_3d(self.shap.values)[0, :, self.output]
        table = table.assign(contribution=self.contributions, raw_contribution=raw)
        return table.loc[self.contributions.index]

    def prepared(self) -> pd.DataFrame | None:
        """What the model's pipeline made of the inputs, or None without a pipeline."""
        return self.shap.model.prepared(self.case.frame)

    def text(self, *, lang: str = "en") -> str:
        """The case in words."""
        return self._display(lang).text()

    def report(self, *, lang: str = "en", **options: Unpack[ReportKeywords]) -> Document:
        """This case as a `Report` of one or two pages. The options are those of `Explainer.report`."""
        return self._display(lang).report(**options)

    def __str__(self) -> str:
        return self.text()


def trace(bound: BoundModel, case: Case, *, fixed: tuple[str, ...] = (), output: int | None = None) -> Trace:
    task, position, fixed = bound.task, case.position, tuple(dict.fromkeys([*fixed, *bound.model.offset]))
    fold = fold_of_case(bound, case)
    scorer = bound if fold is None else bound.folds[fold].bound
    scores = scorer.scores(case.frame)[0] if position is None else bound.rows.scores[position]
    decision = None if task.kind == "regression" else int(bound.problem.decide(scores))
    if output is None:
        output = int(scores.argmax()) if task.kind == "multiclass" else 0
    truth = bound.rows.truth[position] if position is not None and bound.rows.has_outcome[position] else None
    with preparing(scorer):
        search, rules = find_counterfactuals(scorer, case.frame, fixed=fixed), find_rules(bound)
    values = shap(scorer, case.frame)
    contributions = pd.Series(values.effects[0, :, output], pd.Index(bound.features, name="feature"))
    rule = int(rules.covering(case.frame)[0])
    votes, stages = _votes_and_stages(scorer, case.frame, output)
    is_costed = truth is not None and task.kind == "binary" and bound.problem.costs is not None
    return Trace(
        bound.problem,
        case=case,
        output=output,
        prediction=float(scores[output]),
        scores=scores,
        threshold=None if bound.problem.threshold is None else bound.problem.threshold.value,
        flagged=bool(decision) if task.kind == "binary" else None,
        decision=decision,
        observed=None if truth is None or position is None else _observed(bound, position, output),
        truth=truth,
        cost=float(bound.rows.take(np.array([position])).mistake_cost()[0]) if is_costed else None,
        was_trained_on=position is not None and bool(trained_on_rows(bound)[position]),
        start=float(values.start[output]),
        contributions=contributions.sort_values(key=np.abs, ascending=False, kind="stable"),
        shap=values,
        inputs=tuple(_place(bound, name, case.frame[name]) for name in bound.features),
        placed_among="judged" if bound.train is None else "training",
        votes=votes,
        stages=stages,
        path=tuple(row_path(scorer, case.frame)) if is_single_tree(scorer) else (),
        tree=view_tree(scorer) if is_single_tree(scorer) else None,
        rule=rule if rule >= 0 else None,
        rules=rules,
        similar=similar_rows(bound, case),
        counterfactuals=search.found,
        printed_counterfactuals=tuple(shortened(scorer, case, found) for found in search.found),
        search_is_complete=search.complete,
        fixed=fixed,
        fold=None if fold is None else fold + 1,
        fingerprints=fingerprints(bound),
    )


def _observed(bound: BoundModel, position: int, output: int) -> Any:
    outcomes = bound.data.outcomes[position]
    return bound.task.classes[int(outcomes[0])] if bound.task.classes else float(outcomes[output])


def _place(bound: BoundModel, feature: str, cell: "pd.Series[Any]") -> Input:
    trained = trained_on(bound, feature)
    among = trained if trained is not None and bound.train is not None else bound.columns.describe(feature)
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


def _votes_and_stages(bound: BoundModel, frame: pd.DataFrame, output: int) -> tuple[Floats | None, Floats | None]:
    """A forest's votes, or boosting's score by stage."""
    ensemble, family = bound.model.ensemble, bound.model.family
    if ensemble is None or ensemble.is_combined or family not in ("forest", "boosting"):
        return None, None
    trees = ensemble.trees
    inputs = ensemble.encode(frame)
    leaves, start = kernels.leaves(trees, inputs)[0], kernels.before_trees(trees, inputs)
    added = np.zeros((len(leaves), len(trees.base)))
    np.put_along_axis(added, trees.output[:, None] + np.arange(trees.value.shape[1]), trees.value[leaves], axis=1)
    if ensemble.stage is not None:
        by_stage = np.zeros((ensemble.stage.max(initial=0) + 1, len(trees.base)))
        np.add.at(by_stage, ensemble.stage, added)
        return None, bound.task.scores(ensemble.link(start + by_stage.cumsum(axis=0)))[:, output]
    if trees.value.shape[1] < len(trees.base):
        return None, None
    return bound.task.scores(ensemble.link(start + added / ensemble.tree_weight[:, None]))[:, output], None
