"""The keyword options that several public functions share. Their docstrings say what each means."""

import datetime
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict

from explain.inputs.costs import Costs
from explain.inputs.labels import Labels, Text
from explain.output import PathLike

if TYPE_CHECKING:
    from explain.inputs.tables import ReadOptions


class ExplainerKeywords(TypedDict, total=False):
    """Those of `Explainer` that are not further rows."""

    sample_weight: Any
    offset: Any
    costs: Costs | None
    threshold: float | None
    capacity: float | None
    metrics: str | Sequence[str] | Mapping[str, Any] | None
    by: str | int | None
    groups: Any
    time: Any
    linked: Mapping[str, Sequence[str]] | bool | None
    protected: Any
    require: Mapping[str, str | Sequence[str]] | None
    baseline: Any
    positive: object
    objective: str | None
    labels: Labels | Mapping[str, Any] | None
    random_state: int
    n_jobs: int | None


class ReportKeywords(TypedDict, total=False):
    """Those of every `report`, besides `lang`."""

    title: Text | None
    purpose: Text | None
    author: Text | None
    notes: Text | Sequence[Text]
    date: datetime.date | str | None
    version: str | int | None
    approver: Text | None
    logo: PathLike | None
    accent: str
    paper: str
    sections: Sequence[str]
    extra: Sequence[Any]
    templates: PathLike | None
    cases: str | Sequence[Any] | Mapping[str, Any] | None
    fixed: Sequence[str]
    direction: str
    progress: bool


class ScoreKeywords(TypedDict, total=False):
    """Those of `score` that an explainer does not already settle."""

    output: PathLike | None
    ids: str | Sequence[str] | None
    reasons: int
    direction: str
    shap: bool
    background: Any
    allow_unknown: str | Sequence[str]
    capacity: float | None
    lang: str
    read: "ReadOptions | None"
    scheduler: Any
    progress: bool | None
    n_jobs: int | None
