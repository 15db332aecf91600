"""Validate what the user gave, once, and bind it into a study."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from explain.analyses.study import Split, Study
from explain.analyses.threshold import check_decision_options
from explain.errors import InputError
from explain.inputs.arguments import thread_count, whole_number
from explain.inputs.costs import Costs
from explain.inputs.labels import as_labels
from explain.inputs.outcomes import class_positions, outcome_table, target_names, target_values
from explain.inputs.structure import lookup
from explain.inputs.task import Task, classification_task
from explain.models import Model, load_model

MOST_ROWS = 200_000_000
MOST_FEATURES = 20_000


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `Explainer`, as given."""

    train: Any = None
    validation: Any = None
    costs: Costs | None = None
    threshold: float | None = None
    by: Any = None
    groups: Any = None
    positive: object = None
    objective: str | None = None
    labels: Any = None
    random_state: int = 0
    n_jobs: int | None = None


def bind(estimator: object, X: Any, y: Any, options: Options) -> Study:
    _check_size(X, "X")
    n_jobs = thread_count(options.n_jobs)
    spare = [name for name in (options.by, options.groups, y) if isinstance(name, str)]
    model, frame = load_model(estimator, X, spare=spare, objective=options.objective, n_jobs=n_jobs)
    check_decision_options(options.threshold, options.costs, is_classifier=model.classes is not None)
    table = None if y is None else outcome_table(y, frame, name="y")
    data = _split(model, frame, table, "y")
    train = _other_split(model, options.train, y, "train")
    task = _task(model, data, train, table, options)
    for name in (options.by, options.groups):
        if isinstance(name, str):
            lookup(frame, name)
    study = Study(
        model,
        task,
        data,
        train,
        _other_split(model, options.validation, y, "validation"),
        options.costs,
        options.threshold,
        _column_name(options.by, frame),
        options.groups,
        as_labels(options.labels, [*frame.columns, *task.targets]),
        whole_number("random_state", 0 if options.random_state is None else options.random_state, least=0),
        n_jobs,
    )
    if options.groups is not None:
        study.grouping  # noqa: B018 (bad groups should fail here, not at the first result)
    return study


def _check_size(X: Any, name: str) -> None:
    shape: tuple[Any, ...] = getattr(X, "shape", None) or ((len(X),) if isinstance(X, list) else (None,))
    if shape[0] == 0:
        raise InputError(f"{name} has no rows. Check the filter or file that it came from.")
    if isinstance(shape[0], int) and shape[0] > MOST_ROWS:
        raise InputError(f"{name} has {shape[0]:,} rows, and the limit is {MOST_ROWS:,}. Pass a sample.")
    if len(shape) > 1 and shape[1] > MOST_FEATURES:
        raise InputError(f"{name} has {shape[1]:,} columns, and the limit is {MOST_FEATURES:,}. Use fewer.")


def _column_name(name: object, frame: pd.DataFrame) -> str | None:
    if name is None:
        return None
    if isinstance(name, int) and str(name) not in frame.columns and 0 <= name < frame.shape[1]:
        return str(frame.columns[name])
    return str(lookup(frame, name).name)


def _split(model: Model, frame: pd.DataFrame, table: pd.DataFrame | None, name: str) -> Split:
    # A frame of our own, so that what the user later does to theirs cannot pass for the rows that were verified.
    frame = frame.copy(deep=False)
    if table is None:
        return Split(frame, np.full((len(frame), 1 if model.classes else model.n_outputs), np.nan))
    if model.classes is None:
        if table.shape[1] == 1 < model.n_outputs == len(model.levels):
            table = table.iloc[:, [0] * model.n_outputs]
        return Split(frame, target_values(table, model.n_outputs, name=name))
    return Split(frame, class_positions(table, model.classes, name=name))


def _other_split(model: Model, given: Any, y: Any, name: str) -> Split | None:
    if given is None:
        return None
    if not isinstance(given, tuple | list):
        given = given, y if isinstance(y, str) else None
    if len(given) != 2:
        raise InputError(f"{name} cannot be used as given. Pass {name}=(X_{name}, y_{name}).")
    _check_size(given[0], name)
    try:
        frame = model.table(given[0])
    except InputError as error:
        raise InputError(f"In {name}: {error}") from error
    table = None if given[1] is None else outcome_table(given[1], frame, name=f"The y of {name}")
    return _split(model, frame, table, f"The y of {name}")


def _task(model: Model, data: Split, train: Split | None, table: pd.DataFrame | None, options: Options) -> Task:
    if model.classes is None:
        if options.positive is not None:
            raise InputError("A regression model has no positive class. Leave out positive.")
        if 1 < model.n_outputs == len(model.levels):
            (target,) = target_names(table, 1)
            return Task("regression", targets=tuple(f"{target} q{100 * level:g}" for level in model.levels))
        return Task("regression", targets=target_names(table, model.n_outputs))

    def second_share() -> float:
        for split in filter(None, (train, data)):
            if not np.isnan(split.outcomes).all() and 0 < np.nanmean(split.outcomes) < 1:
                return float(np.nanmean(split.outcomes))
        return float(model.predict(data.frame).mean())

    decides = options.costs is not None or options.threshold is not None
    task = classification_task(model.classes, options.positive, decides=decides, second_share=second_share)
    return replace(task, targets=target_names(table, 1))
