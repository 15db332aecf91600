"""How did training go?"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from explain.evaluation.result import Result
from explain.explanation.bound_model import BoundModel
from explain.explanation.training_curves import OutOfBag, loss_by_stage, out_of_bag
from explain.explanation.training_range import is_training_data
from explain.memo import once
from explain.models import Family
from explain.models.training import facts


@dataclass(frozen=True, eq=False)
class Diagnostics(Result):
    """What the model's family and the given data can tell of its training; each part is None otherwise.

    Attributes
    ----------
    impurity
        For one tree, each feature's share of the fall in impurity. The series is named after the criterion.
    pruning
        For one scikit-learn tree with its training rows: `cp`, `splits`, `relative_error`, `cv_error`,
        `cv_std_error`, `ccp_alpha`, and `chosen` for the one-standard-error choice. The last row is the tree itself.
    out_of_bag
        For a forest or bagging with its training rows, in their order.
    stages, best_stage
        For boosting, the loss after each round on the `train`, `validation` and `judged` rows, and the round with
        the least held-out loss.
    tuning, scorer
        For a search, each candidate's settings with `score`, `score_std`, `rank` and `chosen`.
    """

    impurity: "pd.Series[float] | None" = field(repr=False)
    pruning: pd.DataFrame | None = field(repr=False)
    out_of_bag: OutOfBag | None = field(repr=False)
    stages: pd.DataFrame | None = field(repr=False)
    best_stage: int | None
    tuning: pd.DataFrame | None = field(repr=False)
    scorer: str | None
    family: Family

    def frame(self) -> pd.DataFrame:
        """The first table there is, of pruning, out-of-bag error, stages, tuning and impurity."""
        curve = None if self.out_of_bag is None else self.out_of_bag.curve
        tables = (self.pruning, curve, self.stages, self.tuning, self.impurity)
        return next((pd.DataFrame(table).copy() for table in tables if table is not None), pd.DataFrame())


@once
def diagnose(bound: BoundModel) -> Diagnostics:
    if bound.folds:
        return Diagnostics(bound.problem, None, None, None, None, None, None, None, "other")
    stages, search = loss_by_stage(bound), facts.tuning_table(bound.model)
    best = None
    if stages is not None and (held_out := [name for name in stages.columns if name != "train"]):
        best = int(stages[held_out[0]].argmin()) + 1
    tuning, scorer = None, None
    if search is not None:
        scores = {"score": search.mean, "score_std": search.std, "rank": search.rank}
        tuning = pd.DataFrame(list(search.settings), dtype=object).assign(**scores)
        tuning["chosen"], scorer = tuning.index == search.chosen, search.scorer
    return Diagnostics(
        bound.problem,
        _impurity(bound),
        _pruning(bound),
        out_of_bag(bound),
        stages,
        best,
        tuning,
        scorer,
        bound.model.family,
    )


def _impurity(bound: BoundModel) -> "pd.Series[float] | None":
    found = facts.impurity_importance(bound.model) if bound.model.family == "tree" else None
    if found is None:
        return None
    shares = pd.Series(found.shares, pd.Index(bound.features, name="feature"), name=found.criterion)
    return shares.sort_values(ascending=False, kind="stable")


def _pruning(bound: BoundModel) -> pd.DataFrame | None:
    if bound.model.family != "tree":
        return None
    split = bound.train or (bound.data if is_training_data(bound) else None)
    if split is None or np.isnan(split.outcomes).any():
        return None
    y = split.outcomes[:, 0] if split.outcomes.shape[1] == 1 else split.outcomes
    labels = np.asarray(bound.task.classes)[y.astype(int)] if bound.task.classes else y
    found = facts.pruning_table(
        bound.model, split.frame, labels, groups=split.groups, random_state=bound.problem.seed, n_jobs=bound.n_jobs
    )
    if found is None:
        return None
    names = ("cp", "splits", "relative_error", "cv_error", "cv_std_error")
    table = pd.DataFrame({name: getattr(found, name) for name in names})
    return table.assign(ccp_alpha=found.alpha, chosen=table.index == found.one_standard_error)
