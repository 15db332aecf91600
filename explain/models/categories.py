"""What a model shows of the categories that it met in training."""

from collections.abc import Sequence

import pandas as pd

from explain.models.model import Model
from explain.models.pipelines.pipeline import Pipeline
from explain.models.readers.catboost import CatBoostReader, spelled


def needs_more_labels(model: Model, frame: pd.DataFrame) -> bool:
    """Whether a custom step reads text of which these rows hold one value, so that probing cannot see its use."""
    unknown = [column.name for column in model.schema if column.kind == "unknown"]
    is_opaque = any(isinstance(part, Pipeline) and part.inputs.is_opaque for part in model.caller.reader.walk())
    is_still = (frame[name].dtype.kind == "O" and frame[name].nunique() < 2 for name in unknown)
    return is_opaque and len(model.features) > 1 and any(is_still)


def are_all_unseen(model: Model, name: str, labels: Sequence[object]) -> bool:
    """Whether the model shows that it met none of these distinct values of a feature."""
    column = model.schema[model.features.index(name)]
    if column.categories:
        return not pd.Series(list(labels), dtype=object).isin(column.categories).any()
    reader = model.caller.reader.core
    if column.kind != "category" or not isinstance(reader, CatBoostReader) or name not in (reader.inputs.names or ()):
        return False
    booster, position = reader.estimator, (reader.inputs.names or ()).index(name)
    if booster.get_text_feature_indices() or booster.get_embedding_feature_indices():
        return False
    if not booster.get_feature_importance(type="PredictionValuesChange")[position]:
        return False
    # Of a one-hot column CatBoost keeps only the categories that it tests, which may be one of two.
    if len(labels) == 1 and position in reader.one_hot_columns:
        return False
    texts = [spelled(label) for label in labels]
    return not reader.inputs.known_labels(position, texts)
