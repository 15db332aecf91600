"""Score a frame, a file or a Dask DataFrame."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd
from tqdm import tqdm

from explain.errors import InputError
from explain.evaluation.threshold import Threshold, capacity_threshold, check_decision_options
from explain.explanation.binding import Options, bind
from explain.explanation.bound_model import BoundModel
from explain.explanation.reasons import as_direction
from explain.explanation.shap_values import default_background
from explain.inputs.arguments import known_keys, thread_count, whole_number
from explain.inputs.costs import Costs
from explain.inputs.frames import as_frame, has_names, is_sparse, require_unique, with_flat_names
from explain.inputs.keywords import ScoreKeywords
from explain.inputs.labels import Labels, as_labels
from explain.inputs.offsets import holds_offsets, offset_names, with_offset_columns
from explain.inputs.schema import ColumnSchema
from explain.inputs.tables import DataFile, ReadOptions, find_column, open_table
from explain.models import Model, column_schema, load_model, respelled
from explain.models.calling.file_types import typed_for
from explain.models.categories import needs_more_labels
from explain.output import PathLike, check_destination
from explain.scoring import cluster
from explain.scoring.destination import scores_format, write_blocks
from explain.scoring.scorer import Scorer, require_rowwise
from explain.scoring.unknown_columns import Tally, UnknownColumns, tally

# Without a background, the model is verified on these first rows.
FIRST_ROWS = 2_000


@dataclass(frozen=True)
class Scored:
    """What `score` wrote.

    Attributes
    ----------
    path, n_rows
        The file, and its number of rows.
    n_flagged, threshold
        None where no row is flagged or cleared.
    exact
        Whether the reasons rest on exact SHAP values.
    n_tied
        How many rows tied at the limit of the capacity, and were therefore not flagged.
    """

    path: Path
    n_rows: int
    n_flagged: int | None
    threshold: float | None
    exact: bool
    n_tied: int = 0


@dataclass(frozen=True, kw_only=True)
class Request:
    """What to score with and where to put it, apart from the model and its threshold."""

    output: PathLike | None = None
    ids: str | Sequence[str] | None = None
    reasons: int = 3
    direction: str = "both"
    shap: bool = False
    background: Any = None
    allow_unknown: str | Sequence[str] = ()
    capacity: float | None = None
    lang: str = "en"
    read: ReadOptions | None = None
    scheduler: Any = None
    progress: bool | None = None
    n_jobs: int | None = None

    @property
    def id_names(self) -> list[str] | None:
        if self.ids is None:
            return None
        return [self.ids] if isinstance(self.ids, str) else [str(name) for name in self.ids]


def score(
    model: object,
    data: Any,
    *,
    output: PathLike | None = None,
    ids: str | Sequence[str] | None = None,
    reasons: int = 3,
    direction: str = "both",
    shap: bool = False,
    background: Any = None,
    allow_unknown: str | Sequence[str] = (),
    threshold: float | None = None,
    capacity: float | None = None,
    costs: Costs | None = None,
    validation: Any = None,
    sample_weight: str | None = None,
    offset: Any = None,
    linked: Mapping[str, Sequence[str]] | bool | None = None,
    positive: object = None,
    objective: str | None = None,
    labels: Labels | Mapping[str, Any] | None = None,
    lang: str = "en",
    read: ReadOptions | None = None,
    scheduler: Any = None,
    progress: bool | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Any:
    """Give every row its prediction, its action and its main reasons, in the order of the rows.

    Parameters
    ----------
    model
        A fitted estimator, booster, pipeline or wrapper.
    data
        A frame or array, the path of a table or Parquet folder, or a Dask DataFrame.
    output
        A .parquet or .csv file, written block by block, and whole or not at all.
    ids
        The columns to copy beside the scores. By default all that the model does not read.
    reasons
        How many features to name for each row, largest effect first.
    direction
        Which effects count as reasons: "both", "up", "down", or "decision" for those that point toward the row's own.
    shap
        Whether to add every SHAP value.
    background
        Ordinary rows, such as a sample of the training ones, against which reasons are measured: a frame, an array
        or a path. A model that is not a sum of trees needs it; for others the reference is by default the training
        data as the trees remember it.
    allow_unknown
        Columns that may be empty in every row, or hold only categories that the model never saw.
    threshold, costs, validation, positive, objective, labels, random_state, n_jobs
        As for `Explainer`. On Dask, `n_jobs` counts the threads of each task and is 1 by default.
    offset
        As for `Explainer`. A file, a Dask DataFrame or a `background` must hold it as a column.
    capacity
        The share, or as an int the number, of these rows to flag. Where rows tie at the limit, none of them is
        flagged. The rows are scored twice, and their scores must fit in memory.
    sample_weight
        The column that weights the `validation` rows.
    linked
        As for `Explainer`. Links are found on the background, and never on the rows being scored.
    lang
        Which wording to take from `labels` that have several.
    read
        Settles what a file leaves in doubt.
    scheduler
        A Dask scheduler's address, or a client, whose workers read and score the Parquet files at `data`.
    progress
        Whether to draw a progress bar. By default, only on a terminal.

    Returns
    -------
    DataFrame, Dask DataFrame or Scored
        The scores; lazy ones for Dask; or, with `output`, a summary of what was written.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = DecisionTreeClassifier(max_depth=2, random_state=0).fit(X, y)
    >>> score(model, X, reasons=1).loc[0, ["action", "reason_1", "reason_1_value"]].tolist()
    ['0', 'petal width (cm)', '0.2']
    """
    request = Request(
        output=output, ids=ids, reasons=reasons, shap=shap, background=background, allow_unknown=allow_unknown,
        direction=direction, capacity=capacity, lang=lang, read=read, scheduler=scheduler, progress=progress,
        n_jobs=n_jobs,
    )  # fmt: skip
    if holds_offsets(offset) and not offset_names(offset):
        data, offset = with_offset_columns(offset, _in_memory(model, data, objective))
    options = Options(
        threshold=threshold, costs=costs, validation=validation, positive=positive, objective=objective,
        capacity=capacity, sample_weight=sample_weight, linked=linked, offset=offset, random_state=random_state,
        n_jobs=n_jobs,
    )  # fmt: skip
    make_scorer = partial(_bound_scorer, model, options, labels, request)
    return _run(make_scorer, model, column_schema(model), data, request, offset_names(offset))


def _in_memory(model: object, data: Any, objective: str | None) -> pd.DataFrame:
    """The rows as a frame, to which values can be added."""
    if _is_path(data) or cluster.is_dask_frame(data):
        raise InputError("The offset of a file or a Dask DataFrame cannot be given as values. Name its column.")
    return as_frame(data) if has_names(data) else load_model(model, data, objective=objective)[1]


def _bound_scorer(model: object, options: Options, labels: Any, request: Request, first: Any) -> Scorer:
    """Bind the model to the background, so that nothing is learned from the batch; failing that, to its first rows."""
    columns = as_frame(first).columns.tolist() if has_names(first) else []
    background = _background(model, request)
    if columns and not column_schema(model):
        # A model that keeps no names takes whichever columns are not identifiers.
        first = first.drop(columns=[find_column(name, first.columns) for name in request.id_names or ()])
        if background is not None:
            background = as_frame(background, names=(inputs := list(map(str, first.columns))))
            background = background[inputs] if set(inputs) <= set(background.columns) else background
    with _naming_background(background is not None):
        bound = bind(
            model,
            first if background is None else background,
            None,
            replace(options, judges=False, is_batch=background is None),
        )
    frame = bound.data.frame
    require_rowwise(bound.model)
    if background is None and (request.reasons or request.shap):
        _require_no_background(bound.model.unlinked, frame)
    labels = as_labels(labels, [*columns, *frame.columns, *bound.task.targets])
    per_class = bound.task.kind == "multiclass" or bound.task.positive_is_guessed
    # Which class is the rarer one could change from one batch to the next, so neither is singled out.
    task = replace(bound.task, positive=bound.model.own_positive) if bound.task.positive_is_guessed else bound.task
    bound = replace(bound, problem=replace(bound.problem, task=task, labels=labels))
    stated = None if background is None else frame
    return _scorer(bound, request, background=stated, reference=stated, per_class=per_class)


def _require_no_background(model: Model, first: pd.DataFrame) -> None:
    if model.needs_background or needs_more_labels(model, first):
        raise InputError(
            "This model's reasons need reference rows. Give 50 to 100 ordinary ones, such as a sample of the training "
            "rows, as background= (--background FILE), or ask for no reasons with reasons=0 (--reasons 0)."
        )


def score_bound(bound: BoundModel, data: Any = None, **options: Unpack[ScoreKeywords]) -> Any:
    """`score` with an explainer's model, threshold and labels; by default for its own rows."""
    known_keys(options, ScoreKeywords.__annotations__, what="scoring option")
    request = Request(**options)
    check_decision_options(None, None, request.capacity, is_classifier=bool(bound.task.classes))
    if request.capacity is not None and (bound.task.kind != "binary" or bound.task.positive_is_guessed):
        raise InputError("A capacity needs to know which class calls for action. Give the Explainer positive=.")
    require_rowwise(bound.model)
    reference = bound.train.frame if bound.train else None if data is None else bound.data.frame
    if (background := _background(bound.model.estimator, request)) is not None:
        with _naming_background():
            reference = background = bound.model.table(background)
    elif bound.model.needs_background:
        background = bound.model.linkage.with_inputs(default_background(bound))
    scorer = _scorer(
        bound, request, background=background, reference=reference, per_class=bound.task.kind == "multiclass"
    )
    model = bound.model.unlinked
    rows = bound.data.frame.drop(columns=list(bound.model.linkage.added)) if data is None else data
    return _run(lambda _: scorer, model.estimator, model.schema, rows, request, model.offset)


def _background(model: object, request: Request) -> Any:
    rows = request.background
    if _is_path(rows):
        table = open_table(rows, column_schema(model), options=request.read or ReadOptions())
        return respelled(model, typed_for(model, table, spare=request.id_names or ()).read())
    rows = rows.compute() if cluster.is_dask_frame(rows) else rows
    if rows is not None and np.shape(rows)[:1] == (0,):
        raise InputError("The background has no rows. Give at least one.")
    return rows


@contextmanager
def _naming_background(applies: bool = True) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if not applies:
            raise
        raise InputError(f"With the background: {error}") from error


def _scorer(bound: BoundModel, request: Request, *, reference: pd.DataFrame | None, **options: Any) -> Scorer:
    allowed, model = bound.columns.feature_names(request.allow_unknown or ()), bound.model.unlinked
    guard = UnknownColumns(
        model, reference, [name for name in model.features if bound.model.linkage.owner(name) in allowed]
    )
    options["direction"] = as_direction(request.direction, bound.task)
    return Scorer.of(
        bound, ids=(), n_reasons=request.reasons, with_shap=request.shap, lang=request.lang, guard=guard, **options
    )


def _run(
    make_scorer: Callable[[Any], Scorer],
    model: object,
    schema: Sequence[ColumnSchema],
    data: Any,
    request: Request,
    offset: Sequence[str],
) -> Any:
    whole_number("reasons", request.reasons, least=0)
    if request.output is not None:
        scores_format(request.output)
        check_destination(request.output, filter(_is_path, [data, request.background]))
    if request.capacity is not None:
        bare = replace(request, capacity=None, output=None, ids=request.ids or ())
        scores = _run(lambda first: _without_reasons(make_scorer(first)), model, schema, data, bare, offset)[
            "prediction"
        ]
        make_scorer = partial(_at_threshold, make_scorer, capacity_threshold(request.capacity, np.asarray(scores)))
    if _is_path(data):
        return _score_file(make_scorer, typed_for(model, _open(data, schema, request, offset), spare=offset), request)
    if request.scheduler is not None:
        raise InputError("A scheduler scores Parquet files. Give their folder, or leave out the scheduler.")
    if cluster.is_dask_frame(data):
        if request.output is not None:
            raise InputError("Scores of a Dask DataFrame are lazy. Leave out output, and call their to_parquet.")
        first = cluster.first_rows(data, FIRST_ROWS)
        scorer = _with_ids(make_scorer(first), first, request)
        table = scorer.table(first)
        scorer.check_columns(table, lambda names: [cluster.tally(data, table.columns, names)])
        return cluster.score_lazily(_for_workers(scorer, request), data)
    return _score_frame(make_scorer, data, request)


def _without_reasons(scorer: Scorer) -> Scorer:
    return replace(scorer, n_reasons=0, with_shap=False)


def _at_threshold(make_scorer: Callable[[Any], Scorer], threshold: Threshold, first: Any) -> Scorer:
    scorer = make_scorer(first)
    return replace(scorer, bound=replace(scorer.bound, problem=replace(scorer.bound.problem, threshold=threshold)))


def _score_frame(make_scorer: Callable[[Any], Scorer], data: Any, request: Request) -> Any:
    if has_names(data):
        frame = with_flat_names(data) if isinstance(data, pd.DataFrame) else as_frame(data)
        scorer = make_scorer(frame.iloc[:FIRST_ROWS])
    else:
        scorer = make_scorer((data.tocsr() if is_sparse(data) else data)[:FIRST_ROWS])
        frame = scorer.bound.model.unlinked.table(data)
    scorer = _with_ids(scorer, frame, request)
    scorer.check_columns(scorer.table(frame.iloc[:FIRST_ROWS]), partial(_tallies, scorer, scorer.batches([frame])))
    if request.output is not None:
        levels = [name for name in frame.index.names if name is not None and str(name) not in frame.columns]
        frame = with_flat_names(frame.reset_index(levels)) if levels else frame
        scorer = replace(scorer, ids=(*map(str, levels), *scorer.ids))
    return _deliver(scorer, map(scorer, scorer.batches([frame])), len(frame), request)


def _open(path: PathLike, schema: Sequence[ColumnSchema], request: Request, offset: Sequence[str]) -> DataFile:
    ids = request.id_names
    extra = [ColumnSchema(name) for name in ids or ()]
    if schema:  # without one, every column is read
        schema = [*schema, *(ColumnSchema(name, "number") for name in offset if name not in [c.name for c in schema])]
    table = open_table(path, schema, extra=extra, options=request.read or ReadOptions())
    return table.copying([column.name for column in table.columns if not column.model_input] if ids is None else ids)


def _score_file(make_scorer: Callable[[Any], Scorer], table: DataFile, request: Request) -> Any:
    with ExitStack() as stack:
        if request.scheduler is None:
            with _bar("Checking", table.n_rows, request) as bar:
                n_rows, frames = table.stream(bar.update)
        elif table.n_rows is None:
            raise InputError(f"{table.path} is not Parquet, which a cluster needs. Leave out the scheduler.")
        else:
            client = stack.enter_context(cluster.connected(request.scheduler))
            n_rows, frames = table.n_rows, _blocks(table)
        seen = _take(frames, FIRST_ROWS)
        first = pd.concat(seen, ignore_index=True).iloc[:FIRST_ROWS]
        scorer = replace(_with_ids(make_scorer(first), first, request), from_file=True)
        scorer.check_columns(scorer.table(first), partial(_tallies, scorer, _blocks(table)))
        if request.scheduler is None:
            return _deliver(scorer, map(scorer, scorer.batches(chain(seen, frames))), n_rows, request)
        blocks = cluster.score_on_cluster(_for_workers(scorer, request), table, client)
        result = _deliver(scorer, blocks, n_rows, request)
        return result.reset_index(drop=True) if isinstance(result, pd.DataFrame) else result


def _blocks(table: DataFile) -> Iterator[pd.DataFrame]:
    for part in table.parts():
        yield from part.stream()[1]


def _tallies(scorer: Scorer, frames: Iterable[pd.DataFrame], names: list[str]) -> Iterator[Tally]:
    return (tally(scorer.table(frame), names) for frame in frames)


def _take(frames: Iterator[pd.DataFrame], n_rows: int) -> list[pd.DataFrame]:
    taken = []
    for frame in frames:
        taken.append(frame)
        if (n_rows := n_rows - len(frame)) <= 0:
            break
    return taken


def _with_ids(scorer: Scorer, frame: pd.DataFrame, request: Request) -> Scorer:
    frame = with_flat_names(frame.iloc[:0])
    if request.id_names is None:
        features = set(scorer.bound.model.unlinked.features)
        ids = [name for name in frame.columns if name not in features]
    else:
        ids = [find_column(name, frame.columns) for name in request.id_names]
    require_unique(frame, ids)
    return replace(scorer, ids=tuple(dict.fromkeys(ids)))


def _is_path(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def _for_workers(scorer: Scorer, request: Request) -> Scorer:
    return scorer.for_workers(1 if request.n_jobs is None else thread_count(request.n_jobs))


def _bar(doing: str, total: int | None, request: Request) -> "tqdm[Any]":
    hidden = None if request.progress is None else not request.progress
    return tqdm(desc=doing, total=total, unit=" rows", unit_scale=True, disable=hidden, leave=False)


def _deliver(scorer: Scorer, blocks: Iterable[pd.DataFrame], n_rows: int, request: Request) -> Any:
    threshold = None if scorer.per_class else scorer.bound.problem.threshold
    n_flagged = 0

    def counted() -> Iterator[pd.DataFrame]:
        nonlocal n_flagged
        for block in blocks:
            n_flagged += 0 if threshold is None else int(block["flagged"].sum())
            yield block
            bar.update(len(block))

    with _bar("Scoring", n_rows, request) as bar:
        if request.output is None:
            return pd.concat(counted())
        write_blocks(counted(), request.output)
    exact = scorer.bound.model.has_exact_shap
    if threshold is None:
        return Scored(Path(request.output), n_rows, None, None, exact)
    n_tied = 0 if request.capacity is None else threshold.n_tied
    return Scored(Path(request.output), n_rows, n_flagged, threshold.value, exact, n_tied)
