"""A model whose linked columns count as one feature, as those that a pipeline makes do."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.inputs.linked import Linkage
from explain.inputs.schema import ColumnSchema
from explain.models.ensemble import Ensemble
from explain.models.folds import CrossValidated
from explain.models.model import Model


@dataclass(frozen=True, eq=False)
class _Encoder:
    linkage: Linkage
    encode: Callable[[pd.DataFrame], Floats]

    def __call__(self, frame: pd.DataFrame) -> Floats:
        return self.encode(self.linkage.with_inputs(frame))


def with_linkage(model: Model, linkage: Linkage) -> Model:
    """The same trees, with each input owned by the feature that it was made from."""
    if isinstance(model, CrossValidated):
        model = replace(model, folds=tuple(with_linkage(fold, linkage) for fold in model.folds))
    if not linkage:
        return replace(model, linkage=linkage)
    owners = list(map(linkage.owner, model.features))
    place = {name: at for at, name in enumerate(dict.fromkeys(owners))}
    feature_of = np.array([place[name] for name in owners], dtype=np.int32)
    schemas = {entry.name: entry for entry in (*model.schema, *(own.schema for own in linkage.combined))}

    def regrouped(ensemble: Ensemble) -> Ensemble:
        trees = ensemble.trees._replace(owner=feature_of[ensemble.trees.owner], n_features=len(place))
        encode = _Encoder(linkage, ensemble.encode)
        return replace(
            ensemble, trees=trees, encode=encode, all_stages=ensemble.all_stages and regrouped(ensemble.all_stages)
        )

    return replace(
        model.with_trees(regrouped),
        features=tuple(place),
        schema=tuple(schemas.get(name) or ColumnSchema(name) for name in place),
        linkage=linkage,
        before_linking=model,
    )
