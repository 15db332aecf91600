"""What a model does to the rows before and around its trees."""

from typing import Any

from explain.models.model import Model
from explain.models.pipelines.pipeline import Pipeline
from explain.models.readers.base import is_a
from explain.models.wrappers.single import layers


def pipeline_steps(model: Model) -> tuple[str, ...]:
    """The class of each step in order, ending with the predictor; empty without a pipeline.

    Steps that work side by side follow their holder in brackets. Those that act only in training are included.
    """
    pipelines = [layer for layer in layers(model.caller.reader) if isinstance(layer, Pipeline)]
    steps = [name for pipeline in pipelines for step in pipeline.all_steps for name in _names(step)]
    return (*steps, model.name) if steps else ()


def _names(step: Any) -> list[str]:
    if step is None or isinstance(step, str):
        return []
    if is_a(step, "sklearn", "Pipeline"):
        return [name for _, part in step.steps for name in _names(part)]
    if is_a(step, "sklearn", "ColumnTransformer", "FeatureUnion"):
        parts = step.transformer_list if is_a(step, "sklearn", "FeatureUnion") else step.transformers_
        inside = "; ".join(filter(None, (" → ".join(_names(part[1])) for part in parts)))
        return [f"{type(step).__name__} ({inside})" if inside else type(step).__name__]
    if is_a(step, "sklearn", "FunctionTransformer"):
        return [] if step.func is None else [f"FunctionTransformer ({getattr(step.func, '__name__', '…')})"]
    return [type(step).__name__]
