"""Each library's way to do the work. A contender converts the model and returns a function of the rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.shapes import Case

Answer = Callable[[pd.DataFrame], Any]
N_REPEATS = 30


@dataclass(frozen=True)
class Job:
    case: Case
    rows: pd.DataFrame
    background: pd.DataFrame | None = None
    pairs: bool = False
    grids: dict[str, Any] | None = None
    """The values at which each feature's profile is wanted."""

    @property
    def estimator(self) -> Any:
        """The model without its pipeline, which no peer can read."""
        return self.case.model[-1] if hasattr(self.case.model, "steps") else self.case.model

    @property
    def n_classes(self) -> int:
        classes = getattr(self.estimator, "classes_", None)
        return 0 if classes is None else len(classes)

    def prepared(self, rows: pd.DataFrame) -> pd.DataFrame:
        return self.case.model[:-1].transform(rows) if hasattr(self.case.model, "steps") else rows


def ours(job: Job) -> Answer:
    from explain import Explainer

    explainer = Explainer(job.case.model, job.rows, n_jobs=1)

    def answer(rows: pd.DataFrame) -> Any:
        given = None if rows is job.rows else rows
        if job.pairs:
            return explainer.interactions(given).values
        return explainer.shap(given, background=job.background).values

    return answer


def shap(job: Job) -> Answer:
    from shap import TreeExplainer, maskers

    masker = None
    if job.background is not None:
        # A bare frame would be cut down to 100 rows.
        masker = maskers.Independent(job.prepared(job.background), max_samples=len(job.background))
    explainer = TreeExplainer(job.estimator, masker)

    def answer(rows: pd.DataFrame) -> Any:
        if job.pairs:
            values = explainer.shap_interaction_values(job.prepared(rows))
        else:
            values = explainer.shap_values(job.prepared(rows), check_additivity=False)
        return values[..., 1] if job.n_classes == 2 and values.ndim == 3 + job.pairs else values

    return answer


def shapiq(job: Job) -> Answer:
    from shapiq import TreeExplainer

    options: dict[str, Any] = {"max_order": 2, "index": "k-SII"} if job.pairs else {}
    if job.background is not None:
        options = {"mode": "interventional", "reference_dataset": job.prepared(job.background).to_numpy()}
    # Its default would hand large jobs to Woodelf, which is timed under its own name.
    classes = range(job.n_classes) if job.n_classes > 2 else [None]
    explainers = [TreeExplainer(job.estimator, class_index=c, backend="shapiq", **options) for c in classes]

    def answer(rows: pd.DataFrame) -> Any:
        inputs = job.prepared(rows).to_numpy()
        values = np.zeros((len(explainers), *inputs.shape[1:] * (1 + job.pairs), len(inputs)))
        for cells, explainer in zip(values, explainers, strict=True):
            for players, column in explainer.explain_X(inputs).values.items():
                if job.pairs:
                    cells[players[0], players[-1]] = cells[players[-1], players[0]] = column / len(players)
                else:
                    cells[players] = column
        return values.T if job.n_classes > 2 else values[0].T

    return answer


def woodelf(job: Job) -> Answer:
    from woodelf import WoodelfExplainer
    from woodelf.core.trees.parse_models import load_decision_tree_ensemble_model

    background = None if job.background is None else job.prepared(job.background)

    def answer(rows: pd.DataFrame) -> Any:
        inputs, values = job.prepared(rows), []
        # Given the estimator itself, it would explain the first class only.
        for chosen in range(job.n_classes) if job.n_classes > 2 else [job.n_classes // 2]:
            trees = load_decision_tree_ensemble_model(job.estimator, list(inputs), chosen)
            explainer = WoodelfExplainer(trees, background)
            method = explainer.shap_interaction_values if job.pairs else explainer.shap_values
            values.append(method(inputs, verbose=False))
        return np.stack(values, axis=-1) if job.n_classes > 2 else values[0]

    return answer


def xgboost(job: Job) -> Answer:
    from xgboost import DMatrix

    booster = job.estimator.get_booster()

    def answer(rows: pd.DataFrame) -> Any:
        inputs = DMatrix(job.prepared(rows), nthread=1)
        if job.pairs:
            return booster.predict(inputs, pred_interactions=True)[:, :-1, :-1]
        return booster.predict(inputs, pred_contribs=True)[:, :-1]

    return answer


def lightgbm(job: Job) -> Answer:
    def answer(rows: pd.DataFrame) -> Any:
        values = job.estimator.booster_.predict(rows, pred_contrib=True, num_threads=1)
        values = values.reshape(len(rows), -1, rows.shape[1] + 1)[..., :-1].transpose(0, 2, 1)
        return values if job.n_classes > 2 else values[..., 0]

    return answer


def catboost(job: Job) -> Answer:
    from catboost import Pool

    return lambda rows: job.estimator.get_feature_importance(Pool(rows), type="ShapValues", thread_count=1)[:, :-1]


def our_profiles(job: Job) -> Answer:
    from explain import Explainer

    def answer(rows: pd.DataFrame) -> Any:
        explainer = Explainer(job.case.model, rows, job.case.y, n_jobs=1)
        explainer.permutation_importance(n_repeats=N_REPEATS)
        return np.concatenate([explainer.profile(name).frame()["prediction"] for name in rows])

    return answer


def our_grids(case: Case) -> dict[str, Any]:
    from explain import Explainer

    explainer = Explainer(case.model, case.X, case.y)
    return {name: np.asarray(explainer.profile(name).frame()["value"].unique()) for name in case.X}


def scikit_learn_profiles(job: Job) -> Answer:
    from sklearn.inspection import partial_dependence, permutation_importance

    model, scoring = job.case.model, "neg_log_loss" if job.n_classes else "neg_mean_squared_error"

    def answer(rows: pd.DataFrame) -> Any:
        permutation_importance(model, rows, job.case.y, scoring=scoring, n_repeats=N_REPEATS, random_state=0)
        curves = [
            partial_dependence(model, rows, [name], method="brute", custom_values={name: grid})["average"]
            for name, grid in (job.grids or {}).items()
        ]
        return np.concatenate([curve.T.ravel() for curve in curves])

    return answer


SHAP_CONTENDERS = {
    "explain": ours,
    "shap": shap,
    "shapiq": shapiq,
    "Woodelf": woodelf,
    "XGBoost": xgboost,
    "LightGBM": lightgbm,
    "CatBoost": catboost,
}
PROFILE_CONTENDERS = {"explain": our_profiles, "scikit-learn": scikit_learn_profiles}
