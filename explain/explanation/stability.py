"""Do the rows still look like those that the model was trained on?"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from explain.arrays import Floats, Ints
from explain.errors import InputError
from explain.evaluation.predictions import Predictions
from explain.evaluation.result import Result
from explain.evaluation.shift import Shift, shift, shift_bins
from explain.explanation.bound_model import BoundModel
from explain.explanation.main_features import ROUGH_WORK, explainable_rows, report_shap
from explain.explanation.shap_values import shap
from explain.inputs.columns import Column, describe
from explain.inputs.sampling import spread_sample
from explain.memo import once

_FEWEST_EXPLAINED = 5_000


@dataclass(frozen=True, eq=False)
class Stability(Result):
    """How far each feature, and the model's score, has shifted since training. It needs no outcomes.

    Attributes
    ----------
    features : DataFrame
        By feature, the largest `psi` first. `psi` is the population stability index over training's tenths or
        commonest values, and missing ones. `p_value` tests for any shift, and is NaN with too few groups. `shifted`
        is true from a `psi` of 0.1 that is beyond chance, all features considered. `moved` is the change in the
        feature's mean SHAP value, as a probability or in target units.
    score : Series
        The same for the prediction. Its `moved` is `after - before`, which is the sum of the features' own, or
        near that where SHAP is computed on a sample.
    before, after : float
        The mean prediction for the training rows, and for these.
    output : int
        With several classes or targets, the position of the one described: that whose mean moved most.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from explain import Explainer
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = DecisionTreeRegressor(max_depth=3).fit(X, y)
    >>> Explainer(model, X.assign(bmi=X["bmi"] + 0.05), train=(X, y)).stability().shifted
    ('bmi',)
    """

    features: pd.DataFrame = field(repr=False)
    score: "pd.Series[float]" = field(repr=False)
    before: float
    after: float
    output: int

    @property
    def shifted(self) -> tuple[str, ...]:
        """The features that have clearly shifted, the furthest first."""
        return tuple(self.features.index[self.features["shifted"]])

    def frame(self) -> pd.DataFrame:
        """`features`, then a row named "score", or "(score)" if a feature has that name."""
        name = "(score)" if "score" in self.features.index else "score"
        last = pd.DataFrame([self.score.to_dict()], index=[name])
        return pd.concat([self.features, last]).rename_axis("feature")

    def text(self, *, lang: str = "en") -> str:
        """What has shifted, and what that did to the mean prediction."""
        return self._display(lang).text()


@once
def stability(bound: BoundModel) -> Stability:
    then, now, n_tests = _training_rows(bound), bound.rows, len(bound.features)
    before, after = (np.average(rows.scores, axis=0, weights=rows.weight) for rows in (then, now))
    scale = then.scores.std(axis=0) + 1e-300 if bound.task.kind == "regression" else 1
    output = int(np.argmax(np.abs(after - before) / scale))
    shifts = [feature_shift(bound, name) for name in bound.features]
    table = pd.DataFrame(list(map(vars, shifts)), pd.Index(bound.features, name="feature"))
    table = table.assign(shifted=[found.is_notable(n_tests) for found in shifts], moved=_moved(bound)[:, output])
    trained = describe("score", pd.Series(then.scores[:, output]))
    bins = shift_bins(trained, then.scores[:, output]), shift_bins(trained, now.scores[:, output])
    found = shift(then, now, bins, is_ordered=True)
    # A model is surer of its own training rows, so its scores differ elsewhere even when nothing has changed.
    is_shifted = found.is_notable(1) and any(entry.is_clear(n_tests) for entry in shifts)
    score = pd.Series({**vars(found), "shifted": is_shifted, "moved": after[output] - before[output]})
    table = table.sort_values("psi", ascending=False, kind="stable")
    return Stability(bound.problem, table, score, float(before[output]), float(after[output]), output)


@once
def feature_shift(bound: BoundModel, feature: str, skip: tuple[int, ...] = ()) -> Shift:
    then, now = _training_rows(bound), bound.rows
    trained = bound.columns.describe(feature).among(then.frame[feature])
    bins = _bins(trained, then), _bins(trained, now)
    return shift(then, now, bins, is_ordered=trained.kind != "category", skip=skip)


def _bins(trained: Column, rows: Predictions) -> Ints:
    cells = rows.frame[trained.name]
    return shift_bins(trained, trained.to_points(cells)) if len(trained.points) else 2 * cells.notna().to_numpy()


def _training_rows(bound: BoundModel) -> Predictions:
    if bound.train_rows is None:
        raise InputError("This needs the training rows to compare with. Pass train (--train on the command line).")
    return bound.train_rows


def _moved(bound: BoundModel) -> Floats:
    """The change in each feature's mean SHAP value, shaped (features, outputs)."""
    now, then = report_shap(bound), _training_rows(bound)
    size = max(
        len(now.data), min(_FEWEST_EXPLAINED, explainable_rows(bound, ROUGH_WORK)) if bound.model.shap_ensemble else 0
    )
    then = then.take(spread_sample(len(then), size, bound.problem.seed))
    before = np.average(shap(bound, then.frame).effects, axis=0, weights=then.weight)
    weight = bound.data.weight if now.sample is None else bound.data.weight[now.sample.positions] * now.sample.weight
    return np.asarray(np.average(now.effects, axis=0, weights=weight) - before)
