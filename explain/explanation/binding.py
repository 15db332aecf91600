"""Validate what the user gave, once, and bind the model to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats, Ints
from explain.errors import InputError
from explain.evaluation.problem import Problem
from explain.evaluation.requirements import check_requirements
from explain.evaluation.threshold import Threshold, capacity_threshold, check_decision_options
from explain.explanation.bound_model import BoundModel
from explain.explanation.deciding import cost_threshold, mean_costs, named_costs, with_costs
from explain.inputs.arguments import thread_count, whole_number
from explain.inputs.costs import Costs
from explain.inputs.dataset import Dataset
from explain.inputs.known_columns import KnownColumns
from explain.inputs.labels import as_labels
from explain.inputs.linked import find_linkage
from explain.inputs.offsets import holds_offsets, offset_names, with_offset_columns
from explain.inputs.outcomes import class_positions, outcome_table, target_names, target_values
from explain.inputs.overlap import shared_rows
from explain.inputs.per_row import for_other_rows, row_weights, truly_named
from explain.inputs.practice import read_practice
from explain.inputs.protected import add_protected, protected_names
from explain.inputs.requirements import as_requirements
from explain.inputs.sampling import spread_sample
from explain.inputs.structure import Grouping, find_grouping, lookup
from explain.inputs.task import Task, classification_task
from explain.inputs.timeline import find_timeline
from explain.memo import Memo
from explain.models import Model, load_model, with_linkage
from explain.models.offsets import require_no_offset, with_offset
from explain.models.scorers import read_scorers

MOST_ROWS = 200_000_000
MOST_FEATURES = 20_000
_USUAL_ROWS = 2_000


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `Explainer`, as given."""

    train: Any = None
    validation: Any = None
    sample_weight: Any = None
    offset: Any = None
    costs: Costs | None = None
    threshold: float | None = None
    capacity: float | None = None
    metrics: Any = None
    by: Any = None
    groups: Any = None
    time: Any = None
    linked: Any = None
    protected: Any = None
    require: Any = None
    baseline: Any = None
    positive: object = None
    objective: str | None = None
    labels: Any = None
    random_state: int = 0
    n_jobs: int | None = None
    judges: bool = True
    """False where the rows are only scored, so that the threshold may be chosen on some of them."""
    is_batch: bool = False
    """Whether the rows are the first of those to be scored, from which nothing may be learned."""


def bind(
    estimator: object, X: Any, y: Any, options: Options, display: Callable[[Any, str], Any] | None = None
) -> BoundModel:
    """`display` is how the results will be shown; see `Problem`."""
    return bind_loaded(*load(estimator, X, y, options), y, options, display)


def load(estimator: object, X: Any, y: Any, options: Options) -> tuple[Model, pd.DataFrame]:
    """The verified model, and the rows as it reads them."""
    _check_size(X, "X")
    n_jobs = thread_count(options.n_jobs)
    spare = [
        name
        for name in (options.by, options.baseline, options.groups, options.time, options.sample_weight, y)
        if isinstance(name, str)
    ]
    spare = [*offset_names(options.offset), *spare]
    amounts = options.costs.by_row.values() if isinstance(options.costs, Costs) else ()
    spare = [*(name for name in amounts if isinstance(name, str)), *spare]
    spare = [*protected_names(options.protected), *spare]
    model, frame = load_model(estimator, X, spare=spare, objective=options.objective, n_jobs=n_jobs)
    if holds_offsets(options.offset):
        frame, names = with_offset_columns(options.offset, frame)
        model = with_offset(model, frame, names, n_jobs)
    elif options.offset is None:
        require_no_offset(model)
    return model, frame


def bind_loaded(
    model: Model, frame: pd.DataFrame, y: Any, options: Options, display: Callable[[Any, str], Any] | None
) -> BoundModel:
    check_decision_options(options.threshold, options.costs, options.capacity, is_classifier=model.classes is not None)
    options = _truly_named(options, frame)
    table = _outcomes(model, y, frame, "y")
    grouping = replace(find_grouping(frame, options.groups, model.features), is_named=options.groups is not None)
    weight = row_weights(options.sample_weight if options.judges else None, frame)
    timeline, time = find_timeline(frame, options.time if options.judges else False)
    data = replace(_dataset(model, frame, table, "y", grouping.codes, weight), time=time)
    data = with_costs(data, options.costs) if options.judges else data
    train = _other_dataset(model, options.train, y, "train", grouping, options)
    validation = _other_dataset(model, options.validation, y, "validation", grouping, options)
    model, (data, train, validation) = _linked(model, [data, train, validation], options)
    free = (
        None
        if validation is None
        else _free_rows(validation, [train, data if options.judges else None], model.features)
    )
    task = replace(_task(model, data, train, table, options), objective=model.objective)
    task = task.for_outcomes(min(map(_least_outcome, filter(None, (data, train, validation)))))
    seed = whole_number("random_state", 0 if options.random_state is None else options.random_state, least=0)
    problem = Problem(
        task=task,
        columns=KnownColumns(model.schema, data.frame, None if train is None else train.frame, seed, model.linkage),
        grouping=grouping,
        timeline=timeline,
        has_outcomes=bool(data.has_outcome.any()),
        is_weighted=bool(np.ptp(data.weight) > 0),
        weight_column=for_other_rows(options.sample_weight, frame),
        score_some_rows=partial(some_scores, model, task, data.frame),
        display=display,
        threshold=_threshold(model, task, data, free, options),
        costs=named_costs(options.costs, frame),
        mean_costs=None if data.costs is None else mean_costs(data, options.costs),
        scorers=read_scorers(options.metrics, task),
        has_no_negative_outcome=_least_outcome(data) >= 0,
        by=_column_name(options.by, data.frame),
        protected=add_protected(options.protected, data.frame),
        requirements=as_requirements(options.require),
        practice=read_practice(options.baseline, frame, task),
        labels=as_labels(options.labels, [*data.frame.columns, *task.targets]),
        seed=seed,
    )
    check_requirements(problem)
    return BoundModel(model, problem, data, train, validation, free, thread_count(options.n_jobs))


def with_one_row(bound: BoundModel) -> BoundModel:
    """The model, its threshold and its labels, without the user's data: what a worker needs."""
    model, data = bound.model, bound.data.take(np.arange(1))
    frame = data.frame[list(bound.features)].copy()
    problem = replace(
        bound.problem,
        columns=KnownColumns(model.schema, frame, linkage=model.linkage),
        grouping=Grouping("rows", data.groups),
        score_some_rows=partial(some_scores, model, bound.task, frame),
        scorers={},
        practice=None,
        memo=Memo(),
    )
    return BoundModel(model, problem, replace(data, frame=frame, outcomes=data.outcomes * np.nan), n_jobs=bound.n_jobs)


def _linked(model: Model, splits: list[Any], options: Options) -> tuple[Model, list[Any]]:
    """The model with its linked columns as one feature each, and the datasets with those features."""
    frames = [split.frame for split in splits if split is not None]
    inputs = [name for name in model.features if name not in model.offset]
    linkage = find_linkage(options.linked, frames, inputs, learns=not options.is_batch)
    added = tuple(own.name for own in linkage.combined if own.name not in frames[0].columns)
    splits = [split and replace(split, frame=linkage.with_features(split.frame)) for split in splits]
    return with_linkage(model, replace(linkage, added=added)), splits


def _truly_named(options: Options, frame: pd.DataFrame) -> Options:
    costs = options.costs
    costs = costs and replace(costs, **{name: truly_named(given, frame) for name, given in costs.by_row.items()})
    weight, time = (truly_named(given, frame) for given in (options.sample_weight, options.time))
    return replace(options, sample_weight=weight, time=time, costs=costs)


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


def _outcomes(model: Model, y: Any, frame: pd.DataFrame, name: str) -> pd.DataFrame | None:
    """Outcomes that the model's scores cannot be compared with are set aside, so that nothing can judge by them."""
    return outcome_table(y, frame, name=name) if y is not None and model.objective.is_judgeable else None


def _dataset(
    model: Model, frame: pd.DataFrame, table: pd.DataFrame | None, name: str, groups: Ints, weight: Floats
) -> Dataset:
    if table is None:
        outcomes = np.full((len(frame), 1 if model.classes else model.n_outputs), np.nan)
    elif model.classes is None:
        if table.shape[1] == 1 < model.n_outputs == len(model.objective.levels):
            table = table.iloc[:, [0] * model.n_outputs]
        outcomes = target_values(table, model.n_outputs, name=name)
    else:
        outcomes = class_positions(table, model.classes, name=name)
    # A frame of our own, so that what the user later does to theirs cannot pass for the rows that were verified.
    return Dataset(frame.copy(deep=False), outcomes, groups, weight)


def _other_dataset(model: Model, given: Any, y: Any, name: str, grouping: Grouping, options: Options) -> Dataset | None:
    if given is None:
        return None
    if not isinstance(given, tuple | list):
        given = given, y if isinstance(y, str) else None
    if len(given) != 2:
        raise InputError(f"{name} cannot be used as given. Pass {name}=(X_{name}, y_{name}).")
    _check_size(given[0], name)
    try:
        frame = model.table(given[0])
        weight = row_weights(for_other_rows(options.sample_weight, frame), frame)
        # Nothing needs the times of these rows, so they may lack the column.
        named = for_other_rows(options.time, frame)
        time = find_timeline(frame, named if named in frame.columns else None if options.time is None else False)[1]
    except InputError as error:
        raise InputError(f"In {name}: {error}") from error
    table = _outcomes(model, given[1], frame, f"The y of {name}")
    groups = _grouped_like(grouping, frame, model.features)
    return replace(_dataset(model, frame, table, f"The y of {name}", groups, weight), time=time)


def _grouped_like(grouping: Grouping, frame: pd.DataFrame, features: Sequence[str]) -> Ints:
    """Group other rows as the judged ones are, where they have the column for it."""
    column = grouping.column
    named = column in frame.columns or (column is not None and column in frame.index.names)
    automatic = None if grouping.kind == "calendar-day" else False
    return find_grouping(frame, column if named else automatic, features).codes


def _free_rows(validation: Dataset, others: Sequence[Dataset | None], features: Sequence[str]) -> Dataset | None:
    """Validation rows that have an outcome and are neither trained on nor judged."""
    free = validation.has_outcome
    for other in filter(None, others):
        free &= ~shared_rows(validation.frame, other.frame, features)
    # A few stragglers, left over when most rows are shared, would be a poor basis for anything.
    return validation.take(np.flatnonzero(free)) if free.mean() >= 0.1 else None


def _least_outcome(data: Dataset) -> float:
    return float(data.outcomes[data.has_outcome].min(initial=np.inf))


def _threshold(model: Model, task: Task, data: Dataset, free: Dataset | None, options: Options) -> Threshold | None:
    if options.threshold is not None:
        return Threshold(float(options.threshold), "given")
    if options.capacity is not None:
        known = model.checked_predictions
        scores = task.scores(model.predict(data.frame) if known is None else known)
        is_scored = ~np.isnan(scores[:, 0])  # a cross-validation may never test some rows
        return capacity_threshold(options.capacity, scores[is_scored, 0], data.weight[is_scored])

    def means() -> Costs | None:
        if options.costs is not None and options.costs.by_row and not options.judges:
            raise InputError(
                "With costs that differ by row, the threshold would change from batch to batch. Give validation rows "
                "to choose it on, or a threshold."
            )
        return mean_costs(data, options.costs)

    chosen = cost_threshold(model, task, free, options.costs, means)
    wants_validation = options.validation is not None and options.costs is not None
    return chosen and replace(chosen, is_fallback=wants_validation and chosen.source != "validation")


def some_scores(model: Model, task: Task, frame: pd.DataFrame) -> Floats:
    known = model.checked_predictions
    return task.scores(model.predict(frame.iloc[spread_sample(len(frame), _USUAL_ROWS, 0)]) if known is None else known)


def _task(model: Model, data: Dataset, train: Dataset | None, table: pd.DataFrame | None, options: Options) -> Task:
    if model.classes is None:
        if options.positive is not None:
            raise InputError("A regression model has no positive class. Leave out positive.")
        if 1 < model.n_outputs == len(model.objective.levels):
            (target,) = target_names(table, 1)
            return Task("regression", targets=tuple(f"{target} q{100 * level:g}" for level in model.objective.levels))
        return Task("regression", targets=target_names(table, model.n_outputs))

    def second_share() -> float:
        for split in filter(None, (train, data)):
            if not np.isnan(split.outcomes).all() and 0 < np.nanmean(split.outcomes) < 1:
                return float(np.nanmean(split.outcomes))
        known = model.checked_predictions
        return float(np.nanmean(model.predict(data.frame) if known is None else known))

    decides = any(option is not None for option in (options.costs, options.threshold, options.capacity))
    task = classification_task(model.classes, options.positive, decides=decides, second_share=second_share)
    return replace(task, targets=target_names(table, 1))
