"""Compiled loops over plain arrays."""

from explain.kernels.interventional import background_shap
from explain.kernels.means import expected_output, node_means
from explain.kernels.offsets import before_trees
from explain.kernels.path_dependent import pair_count, pair_shap, pair_strength, path_shap, shap_work
from explain.kernels.prediction import leaves, predict
from explain.kernels.routing import goes_left
from explain.kernels.sweep import WhatIf
from explain.kernels.trees import LEAF, Trees

__all__ = [
    "LEAF",
    "Trees",
    "WhatIf",
    "background_shap",
    "before_trees",
    "expected_output",
    "goes_left",
    "leaves",
    "node_means",
    "pair_count",
    "pair_shap",
    "pair_strength",
    "path_shap",
    "predict",
    "shap_work",
]
