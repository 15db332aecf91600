"""The models of a cross-validation, as one."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.errors import InputError, ModelError, listing
from explain.inputs.schema import ColumnSchema
from explain.models.ensemble import Ensemble
from explain.models.model import Model


def needs_one_model(what: str) -> ModelError:
    return ModelError(
        f"{what} needs one model, and cross-validation has one for each fold. Fit a model on all the rows, and pass "
        "it to Explainer."
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CrossValidated(Model):
    """What the folds' models share. It has no trees and predicts nothing, so no row can reach the wrong model.

    `checked_predictions` holds each row's prediction by the fold that never saw it.
    """

    folds: tuple[Model, ...]

    @property
    def members(self) -> tuple[Model, ...]:
        return self.folds

    def predict(self, frame: pd.DataFrame, *, n_jobs: int = 1) -> Floats:
        raise needs_one_model("Predicting for other rows")

    def fingerprint(self) -> str:
        return hashlib.sha256("".join(model.fingerprint() for model in self.folds).encode()).hexdigest()


def cross_validated(models: Sequence[Model]) -> CrossValidated:
    """The folds' models, over the features that any of them reads."""
    _require_alike(models)
    schema = _joint_schema(models)
    # Values on different scales could not be set side by side.
    why = next((model.why_estimated for model in models if model.why_estimated), None)
    links = {model.is_combined or (model.shap_ensemble and model.shap_ensemble.link) for model in models}
    if why is None and len(links) > 1:
        why = "calibrated" if models[0].classes else "voted"
    if why:
        models = [replace(model, ensemble=None, shap_only=None, why_estimated=why) for model in models]
    elif any(model.shap_only for model in models):
        models = [replace(model, ensemble=None, shap_only=model.shap_ensemble) for model in models]
    aligned = [_aligned(model, schema) for model in models]
    shared = {entry.name: getattr(aligned[0], entry.name) for entry in fields(Model)}
    shared.update(ensemble=None, shap_only=None, schema=schema)
    return CrossValidated(**shared, folds=tuple(aligned))


def _require_alike(models: Sequence[Model]) -> None:
    classes = list(dict.fromkeys(label for model in models for label in model.classes or ()))
    for number, model in enumerate(models, start=1):
        if (model.name, model.objective) != (models[0].name, models[0].objective):
            raise InputError(
                f"Folds 1 and {number} hold different kinds of model. Pass the result of one cross_validate."
            )
        if absent := [label for label in classes if label not in (model.classes or ())]:
            raise InputError(
                f"The model of fold {number} never saw the class {listing(absent)}. Use stratified folds, or merge "
                "rare classes."
            )


def _joint_schema(models: Sequence[Model]) -> tuple[ColumnSchema, ...]:
    """A step that selects features, or learns categories, keeps different ones in each fold."""
    joint: dict[str, ColumnSchema] = {}
    for column in (column for model in models for column in model.schema):
        known = joint.get(column.name, column)
        joint[column.name] = replace(known, categories=tuple(dict.fromkeys([*known.categories, *column.categories])))
    return tuple(joint.values())


def _aligned(model: Model, schema: Sequence[ColumnSchema]) -> Model:
    features = tuple(column.name for column in schema)
    place = np.array([features.index(name) for name in model.features], dtype=np.int32)

    def renumbered(ensemble: Ensemble) -> Ensemble:
        trees = ensemble.trees._replace(owner=place[ensemble.trees.owner], n_features=len(features))
        return replace(ensemble, trees=trees, all_stages=None)

    own = {column.name: column for column in model.schema}
    schema = tuple(own.get(column.name, column) for column in schema)
    return replace(
        model.with_trees(renumbered), features=features, schema=schema, checked_predictions=None, checked_sums=None
    )
