"""Fitted models of any supported library, behind one verified interface."""

from explain.models.calling.spelling import respelled
from explain.models.declared import OBJECTIVES
from explain.models.ensemble import Ensemble
from explain.models.linked import with_linkage
from explain.models.links import Scale
from explain.models.loading import classes_of, column_schema, load_model
from explain.models.model import Model
from explain.models.readers.base import Family
from explain.models.sums import WhyEstimated

__all__ = [
    "OBJECTIVES",
    "Ensemble",
    "Family",
    "Model",
    "Scale",
    "WhyEstimated",
    "classes_of",
    "column_schema",
    "load_model",
    "respelled",
    "with_linkage",
]
