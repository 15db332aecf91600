"""How did training go?"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from explain.analyses.growth import OutOfBag, loss_by_stage, out_of_bag
from explain.analyses.result import Result
from explain.analyses.study import Study, once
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

    def frame(self) -> pd.DataFrame:
        """The first table there is, of pruning, out-of-bag error, stages, tuning and impurity."""
        curve = None if self.out_of_bag is None else self.out_of_bag.curve
        tables = (self.pruning, curve, self.stages, self.tuning, self.impurity)
        return next((pd.DataFrame(table).copy() for table in tables if table is not None), pd.DataFrame())


@once
def diagnose(study: Study) -> Diagnostics:
    stages, search = loss_by_stage(study), facts.tuning_table(study.model)
    best = None
    if stages is not None and (held_out := [name for name in stages.columns if name != "train"]):
        best = int(stages[held_out[0]].argmin()) + 1
    tuning, scorer = None, None
    if search is not None:
        scores = {"score": search.mean, "score_std": search.std, "rank": search.rank}
        tuning = pd.DataFrame(list(search.settings), dtype=object).assign(**scores)
        tuning["chosen"], scorer = tuning.index == search.chosen, search.scorer
    return Diagnostics(study, _impurity(study), _pruning(study), out_of_bag(study), stages, best, tuning, scorer)


def _impurity(study: Study) -> "pd.Series[float] | None":
    found = facts.impurity_importance(study.model) if study.model.family == "tree" else None
    if found is None:
        return None
    shares = pd.Series(found.shares, pd.Index(study.features, name="feature"), name=found.criterion)
    return shares.sort_values(ascending=False, kind="stable")


def _pruning(study: Study) -> pd.DataFrame | None:
    if study.model.family != "tree":
        return None
    split = study.train or (study.data if study.is_training_data else None)
    if split is None or np.isnan(split.outcomes).any():
        return None
    y = split.outcomes[:, 0] if split.outcomes.shape[1] == 1 else split.outcomes
    labels = np.asarray(study.task.classes)[y.astype(int)] if study.task.classes else y
    groups = study.grouping.codes if split is study.data else study.groups_of(split.frame)
    found = facts.pruning_table(study.model, split.frame, labels, groups=groups, random_state=study.seed)
    if found is None:
        return None
    names = ("cp", "splits", "relative_error", "cv_error", "cv_std_error")
    table = pd.DataFrame({name: getattr(found, name) for name in names})
    return table.assign(ccp_alpha=found.alpha, chosen=table.index == found.one_standard_error)
