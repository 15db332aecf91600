"""Bind the models of a cross-validation, each to the rows that it never saw."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Ints
from explain.errors import InputError, ModelError
from explain.explanation.binding import Options, bind_loaded, load, some_scores
from explain.explanation.bound_model import BoundModel, Fold
from explain.models.folds import CrossValidated, cross_validated

MOST_FOLDS = 200


def bind_folds(results: Any, X: Any, y: Any, options: Options, display: Callable[[Any, str], Any]) -> BoundModel:
    """Rows that no fold tests, such as the first of a time series, serve as training rows only."""
    if options.train is not None or options.validation is not None:
        raise InputError("Each fold has its own training rows, and none to spare. Leave out train and validation.")
    if y is None:
        raise InputError("Cross-validation needs the observed outcomes. Pass y.")
    estimators, trains, tests = _folds_in(results)
    joint, frame = _loaded(estimators, X, y, options)
    fold_of = _fold_of_rows(trains, tests, len(frame))
    scores = np.full((len(frame), joint.n_outputs), np.nan)
    for member, test in zip(joint.folds, tests, strict=True):
        scores[test] = member.predict(frame.iloc[test])
    whole = bind_loaded(replace(joint, checked_predictions=scores), frame, y, options, display)
    tested = np.flatnonzero(fold_of >= 0)
    model, data = replace(whole.model, checked_predictions=scores[tested]), whole.data.take(tested)
    problem = replace(
        whole.problem,
        grouping=replace(whole.problem.grouping, codes=data.groups),
        practice=whole.problem.practice and whole.problem.practice.take(tested),
        score_some_rows=partial(some_scores, model, whole.task, data.frame),
    )
    folds = tuple(
        Fold(BoundModel(member, problem, whole.data.take(test), n_jobs=whole.n_jobs), whole.data, train)
        for member, train, test in zip(model.members, trains, tests, strict=True)
    )
    return replace(whole, model=model, problem=problem, data=data, folds=folds, fold_of=fold_of[tested])


def _folds_in(results: Any) -> tuple[list[Any], list[Ints], list[Ints]]:
    if not isinstance(results, Mapping) or "estimator" not in results or "indices" not in results:
        raise InputError(
            "from_cv needs each fold's model and rows. Pass the result of cross_validate(model, X, y, "
            "return_estimator=True, return_indices=True)."
        )
    estimators = list(results["estimator"])
    trains, tests = ([np.asarray(rows) for rows in results["indices"][side]] for side in ("train", "test"))
    if not len(estimators) == len(trains) == len(tests) or not all(map(len, tests)):
        raise InputError("The models and their rows do not match. Give each fold a model, training rows and test rows.")
    if not 2 <= len(estimators) <= MOST_FOLDS:
        raise InputError(f"The number of folds is {len(estimators):,}. Use from 2 to {MOST_FOLDS}.")
    # A splitter of the user's own may give masks.
    trains, tests = ([np.flatnonzero(r) if r.dtype == bool else r for r in side] for side in (trains, tests))
    return estimators, trains, tests


def _loaded(estimators: list[Any], X: Any, y: Any, options: Options) -> tuple[CrossValidated, pd.DataFrame]:
    models = []
    for number, estimator in enumerate(estimators, start=1):
        try:
            model, frame = load(estimator, X, y, options)
        except (InputError, ModelError) as error:
            raise type(error)(f"In fold {number}: {error}") from error
        models.append(replace(model, checked_sums=None))
    if options.threshold is None and len({model.own_threshold for model in models}) > 1:
        raise InputError("Each fold's model has tuned a threshold of its own. Give one for all, with threshold=.")
    return cross_validated(models), frame


def _fold_of_rows(trains: list[Ints], tests: list[Ints], n_rows: int) -> Ints:
    """Each row's fold, or -1."""
    n_split = 1 + max(rows.max() for rows in (*trains, *tests))
    if n_split != n_rows:
        raise InputError(
            f"The folds were made from {n_split:,} rows, but X has {n_rows:,}. Pass the rows that cross_validate was "
            "given, in their order."
        )
    fold_of = np.full(n_rows, -1)
    for fold, (train, test) in enumerate(zip(trains, tests, strict=True)):
        if np.isin(test, train).any():
            raise InputError(
                f"Fold {fold + 1} is tested on rows that it was trained on. Use folds that keep them apart."
            )
        if (fold_of[test] >= 0).any():
            raise InputError(
                f"Folds {fold_of[test].max() + 1} and {fold + 1} test some of the same rows, as repeated folds and "
                "ShuffleSplit do. Use folds that test each row once, such as KFold(shuffle=True)."
            )
        fold_of[test] = fold
    return fold_of
