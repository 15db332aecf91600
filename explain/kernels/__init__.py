"""Compiled loops over plain arrays."""

from explain.kernels.plain import (
    background_shap,
    expected_output,
    goes_left,
    leaves,
    node_means,
    pair_shap,
    pair_strength,
    path_shap,
    predict,
    what_if,
)
from explain.kernels.trees import LEAF, Trees

__all__ = [
    "LEAF",
    "Trees",
    "background_shap",
    "expected_output",
    "goes_left",
    "leaves",
    "node_means",
    "pair_shap",
    "pair_strength",
    "path_shap",
    "predict",
    "what_if",
]
