"""A model that was trained from an offset: XGBoost's base_margin, LightGBM's init_score or CatBoost's baseline.

The offset's columns become the model's last features, which its sum adds as they are. So they go wherever a row goes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd

from explain import kernels
from explain.arrays import Floats
from explain.errors import InputError, ModelError, listing
from explain.inputs.per_row import numbers_per_row
from explain.inputs.schema import ColumnSchema
from explain.models.calling.caller import Caller
from explain.models.declared import Declared
from explain.models.ensemble import Ensemble
from explain.models.model import Model
from explain.models.parts import answer
from explain.models.pipelines.pipeline import Pipeline
from explain.models.readers.base import BoosterReader, OffsetForm, Reader
from explain.models.sums import SINGLE, TreeSum
from explain.models.verification.rows import largest_error, rows_to_verify
from explain.models.wrappers.single import Search, ThresholdWrapper, Wrapper, layers, prepared

_PASS_SCORES_ON = (Wrapper, Pipeline, Search, ThresholdWrapper, Declared)


@dataclass(frozen=True, eq=False)
class _OffsetCaller(Caller):
    offset: tuple[str, ...]

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*super().features, *self.offset]))

    def require_features(self, frame: pd.DataFrame) -> None:
        if absent := [name for name in self.offset if name not in frame.columns]:
            raise InputError(f"These rows lack the offset. Pass them as a table with the column {listing(absent)}.")
        super().require_features(frame)

    def offsets(self, frame: pd.DataFrame) -> Floats:
        return np.column_stack([numbers_per_row(name, frame, option="offset") for name in self.offset])

    def predict(self, frame: pd.DataFrame, n_jobs: int) -> Floats:
        self.require_features(frame)
        offsets, done = self.offsets(frame), 0

        def next_block(data: Any) -> Floats:
            nonlocal done
            data = prepared(self.reader, data)
            done += data.shape[0]
            scores = cast(BoosterReader, self.reader.core).predict_with_offset(
                data, offsets[done - data.shape[0] : done]
            )
            return self.reader.meaning_of(scores) if isinstance(self.reader, Declared) else scores

        return self.in_blocks(next_block, frame)


def require_no_offset(model: Model) -> None:
    """Refuse a model that shows that it was trained with an offset, since all its predictions would be wrong."""
    core = model.caller.reader.core
    if answer(lambda: core.training.shows_offset) and (form := _form_of(core)):
        raise InputError(
            f"This {model.name} shows that it was trained with an offset ({form.word}), without which its predictions "
            "are wrong. Name its column with offset= (--offset). If it had none, say offset=False (--no-offset)."
        )


def with_offset(model: Model, frame: pd.DataFrame, names: Sequence[str], n_jobs: int = 1) -> Model:
    """The model that starts from these columns of `frame`, verified again on its rows."""
    form = _offset_form(model, len(names))
    caller = _OffsetCaller(model.caller.reader, model.caller.model_input, tuple(names))
    rows = rows_to_verify(frame, caller.features)
    caller.offsets(frame)
    sample = frame if len(rows) == len(frame) else frame.take(rows)
    own = caller.predict(sample, n_jobs)
    model = replace(
        model,
        features=caller.features,
        schema=(*model.schema, *(ColumnSchema(name, "number") for name in caller.features[len(model.features) :])),
        offset=caller.offset,
        checked_predictions=own if sample is frame else None,
        checked_sums=None,
        caller=caller,
    )
    if model.shap_ensemble is None:
        return model
    ensemble = _started_from(model.shap_ensemble, caller, form)
    raw = kernels.predict(ensemble.trees, ensemble.encode(sample), n_jobs=n_jobs)
    total = TreeSum(
        ensemble.trees, ensemble.encode, ensemble.tree_weight, ensemble.link, ensemble.scale, precision=SINGLE
    )
    if (error := largest_error(total, raw, own)) is None:
        return replace(model, ensemble=None, shap_only=None, why_estimated="verification-failed")
    return model.with_trees(lambda _: replace(ensemble, max_error=error))


def _form_of(core: Reader) -> OffsetForm | None:
    return core.offset_form if isinstance(core, BoosterReader) else None


def _offset_form(model: Model, n_given: int) -> OffsetForm:
    *wrappers, core = layers(model.caller.reader)
    form, others = _form_of(core), [part.name for part in wrappers if type(part) not in _PASS_SCORES_ON]
    if form is None or others:
        raise ModelError(
            f"This {[*others, core.name][0]} takes no offset: only boosting by XGBoost, LightGBM or CatBoost does, "
            "alone or in a pipeline or search. Leave out offset."
        )
    if n_given != form.n_scores:
        wanted = (
            "one column" if form.n_scores == 1 else f"{form.n_scores} columns, one for each class or target in order"
        )
        raise InputError(
            f"The offset of this {model.name} cannot have {n_given} column{'s' * (n_given != 1)}. Give {wanted}."
        )
    return form


def _started_from(ensemble: Ensemble, caller: _OffsetCaller, form: OffsetForm) -> Ensemble:
    trees = ensemble.trees
    # Two classes with a score each have been read as one sum: the difference of the two.
    factors = np.eye(form.n_scores) if form.n_scores == len(trees.base) else np.array([[-1.0], [1.0]])
    trees = trees._replace(
        owner=np.append(trees.owner, [caller.features.index(name) for name in caller.offset]).astype(np.int32),
        base=trees.base * (not form.replaces_base),
        n_features=len(caller.features),
        offset=form.slope * factors,
    )
    return replace(
        ensemble,
        trees=trees,
        encode=partial(_with_offsets, ensemble.encode, caller),
        all_stages=ensemble.all_stages and _started_from(ensemble.all_stages, caller, form),
    )


def _with_offsets(encode: Callable[[pd.DataFrame], Floats], caller: _OffsetCaller, frame: pd.DataFrame) -> Floats:
    caller.require_features(frame)
    return np.hstack([encode(frame), caller.offsets(frame)])
