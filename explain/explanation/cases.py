"""Pick the one row that a trace is about."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from explain.arrays import Flags
from explain.errors import InputError, listing, suggestion
from explain.explanation.bound_model import BoundModel
from explain.explanation.main_features import affordable_sample, by_column
from explain.inputs.bins import SMALLEST_SHOWN
from explain.inputs.columns import Column, describe
from explain.inputs.structure import lookup

Kind = Literal["row", "new", "edited", "typical", "hit", "miss", "false-alarm", "right", "wrong", "usual", "bad"]


@dataclass(frozen=True, eq=False)
class Case:
    """One row of inputs. `position` is its place in the data, and `selector` the values that it was found by."""

    frame: pd.DataFrame = field(repr=False)
    kind: Kind
    position: int | None = None
    selector: Mapping[str, Any] = field(default_factory=dict)
    replaced: Mapping[str, Any] = field(default_factory=dict)
    """In an edited row, what each changed input was before."""
    broken: tuple[str, ...] = ()
    """Features whose linked inputs the user has given values that do not go together."""


def select_case(
    bound: BoundModel, row: object = None, where: Mapping[Any, Any] | None = None, inputs: Any = None
) -> Case:
    """By index label or by column values. `inputs` alone is a new case; beside either, it edits that row."""
    if row is not None and where is not None:
        raise InputError("Both row and where were given. Pick the row in one way.")
    if row is None and where is None:
        if inputs is None:
            raise InputError("No row was picked. Give an index label, where={column: value} or inputs={...}.")
        frame = with_inputs(bound, None, inputs)
        return Case(frame, "new", broken=bound.model.linkage.broken(frame, ()))
    selector = {str(name): value for name, value in (where or {}).items()}
    position = _by_label(bound.data.frame, row) if where is None else _by_values(bound.data.frame, selector)
    case = case_at(bound, position, selector=selector)
    return case if inputs is None else edited_case(bound, case, inputs)


def case_at(bound: BoundModel, position: int, kind: Kind = "row", *, selector: Mapping[str, Any] | None = None) -> Case:
    return Case(bound.data.frame.iloc[position : position + 1], kind, position, selector or {})


def edited_case(bound: BoundModel, case: Case, inputs: Any) -> Case:
    frame = with_inputs(bound, case.frame, inputs).set_axis(case.frame.index)
    cells = {name: (case.frame[name].iloc[0], frame[name].iloc[0]) for name in bound.features}
    replaced = {name: old for name, (old, new) in cells.items() if not _is_same(old, new)}
    return Case(frame, "edited", None, case.selector, replaced, bound.model.linkage.broken(frame, replaced))


def with_inputs(bound: BoundModel, base: pd.DataFrame | None, inputs: Any) -> pd.DataFrame:
    """One row of the features: `base`, if any, with the given values in place. Linked inputs follow, unless given."""
    if not isinstance(inputs, Mapping | pd.Series):
        table = bound.model.table(np.atleast_2d(inputs) if isinstance(inputs, list | np.ndarray) else inputs)
        if len(table) != 1:
            raise InputError(f"inputs holds {len(table):,} rows. Give exactly one.")
        return table
    given = {str(name): value for name, value in inputs.items()}
    for name in given:
        if name not in bound.data.frame.columns:
            bound.columns.feature_name(name)
    linkage = bound.model.linkage
    members = [name for names in linkage.members.values() for name in names if name in given]
    spelled_out = [own.name for own in linkage.combined if given.keys() >= set(own.members)]
    if base is None and (absent := [name for name in bound.features if name not in (*given, *spelled_out)]):
        raise InputError(f"inputs has no value for {listing(absent)}. Give every input, or None for a missing one.")
    cells = {
        name: _cell(bound.columns.describe(name), given[name]) for name in (*bound.features, *members) if name in given
    }
    if base is not None:
        kept = linkage.without_members(base, cells)
        cells = {name: kept[name].array for name in (*bound.features, *linkage.inputs) if name in kept} | cells
    row = pd.DataFrame(cells, index=None if base is None else base.index)
    row = linkage.with_members(linkage.with_inputs(row), {name: cells[name] for name in members})
    return linkage.with_features(row) if members else row


def typical_case(bound: BoundModel) -> Case | None:
    """A constructed row: the middle values of the flagged rows, or of all, rounded so that it is nobody's."""
    rows = affordable_sample(bound).rows
    if bound.task.kind != "regression":
        decided = bound.problem.decide(rows.scores)
        chosen = decided == (1 if bound.task.kind == "binary" else np.bincount(decided).argmax())
        rows = rows.where(chosen) if chosen.sum() >= 4 * SMALLEST_SHOWN else rows
    if len(rows) < 2 * SMALLEST_SHOWN:
        return None
    cells = {name: _middle(bound.columns.describe(name).among(rows.frame[name])) for name in bound.features}
    linkage = bound.model.linkage
    return Case(linkage.with_inputs(linkage.balanced(pd.DataFrame(cells))), "typical")


def example_cases(bound: BoundModel) -> list[Case]:
    """Real rows, each the median of its kind: right and wrong decisions, or a usual and a bad error."""
    if not bound.problem.has_outcomes:
        return []
    rows, known = bound.rows, bound.rows.has_outcome
    order = rows.scores.max(axis=1)
    kinds: dict[Kind, tuple[Flags, float]]
    if bound.task.kind == "regression":
        order = np.abs(rows.scores - rows.truth)[:, 0]
        kinds = {"usual": (known, 0.5), "bad": (known, 0.99)}
    else:
        observed, decided = bound.task.observed_class(rows.truth), bound.problem.decide(rows.scores)
        kinds = {"right": (observed == decided, 0.5), "wrong": (observed != decided, 0.5)}
        if bound.task.kind == "binary":
            kinds = {"hit": (observed + decided == 2, 0.5), "miss": (observed > decided, 0.5)}
            kinds["false-alarm"] = (observed < decided, 0.5)
    cases = []
    for kind, (fits, share) in kinds.items():
        if len(candidates := np.flatnonzero(fits & known)):
            ranked = candidates[np.argsort(order[candidates], kind="stable")]
            position = int(ranked[int(share * len(ranked))])
            cases.append(case_at(bound, position, kind, selector=day_and_hour(bound, position)))
    return cases


def day_and_hour(bound: BoundModel, position: int) -> dict[str, Any]:
    """These name a row better than its index label does, where they pick out only that one."""
    day, hour = bound.problem.grouping.column, by_column(bound)
    if day is None or not bound.problem.grouping.is_daily or not bound.columns.describe(hour).is_hour:
        return {}
    columns = {name: lookup(bound.data.frame, name) for name in (day, hour)}
    is_same = np.logical_and.reduce([(cells == cells.iloc[position]).fillna(False) for cells in columns.values()])
    return {name: cells.iloc[position] for name, cells in columns.items()} if is_same.sum() == 1 else {}


def _is_same(old: Any, new: Any) -> bool:
    return bool(pd.isna(old) and pd.isna(new) if pd.isna(old) or pd.isna(new) else old == new)


def _middle(column: Column) -> Any:
    if not np.isfinite(column.points).any():
        return [np.nan]
    if column.kind == "category" or column.is_hour or len(column.points) <= 2:
        return column.values[[int(column.counts.argmax())]]
    median = column.quantiles(np.array([0.5]))[0]
    steps = column.round_quantiles(np.linspace(0.1, 0.9, 9))
    return column.from_points(steps[[np.abs(steps - median).argmin()]]).array


def _cell(column: Column, value: Any) -> Any:
    if not pd.api.types.is_scalar(value) and value is not None:
        raise InputError(f"The input {column.name!r} is {value!r}. Give a single value.")
    if pd.isna(value):
        return column.from_points(np.array([np.nan])).array
    if column.kind == "category":
        return [value]
    problem = f"The input {column.name!r} is {value!r}. Give a {column.kind}."
    try:
        points = column.to_points(pd.Series([value]))
    except (TypeError, ValueError) as error:
        raise InputError(problem) from error
    if np.isnan(points[0]) and column.time_format is not None:
        raise InputError(f"{problem.removesuffix('.')} like {column.values[0]!r}.")
    return column.from_points(points).array


def _by_label(frame: pd.DataFrame, label: object) -> int:
    try:
        found = np.atleast_1d(np.arange(len(frame))[frame.index.get_loc(label)])
    except (KeyError, TypeError, pd.errors.InvalidIndexError) as error:
        raise InputError(
            f"No row has the index label {label!r}. The labels begin {listing(frame.index[:3])}; use one of "
            "them, or pick the row by its values with where."
        ) from error
    if len(found) > 1:
        raise InputError(f"{len(found):,} rows have the index label {label!r}. {_narrowing(frame.iloc[found])}")
    return int(found[0])


def _by_values(frame: pd.DataFrame, where: Mapping[str, Any]) -> int:
    matches = np.ones(len(frame), dtype=bool)
    so_far = []
    for name, value in where.items():
        series = lookup(frame, name)
        equal = series.isna() if pd.isna(value) else (series == value).fillna(False)
        so_far.append(f"{name}={value}")
        if not (matches & equal.to_numpy(dtype=bool)).any():
            raise InputError(f"No row has {' and '.join(so_far)}. {_nearest(name, series[matches], value)}")
        matches &= equal.to_numpy(dtype=bool)
    if matches.sum() > 1:
        picked = " and ".join(so_far) or "an empty selector"
        raise InputError(f"{matches.sum():,} rows match {picked}. {_narrowing(frame[matches])}")
    return int(matches.argmax())


def _nearest(name: str, series: "pd.Series[Any]", value: Any) -> str:
    column = describe(name, series)
    if column.kind == "number" and isinstance(value, int | float | np.number) and len(column.points):
        return f"The nearest {name} is {column.values[int(np.abs(column.points - value).argmin())]}; try that."
    return suggestion(value, column.values[:10_000])


def _narrowing(matches: pd.DataFrame) -> str:
    distinct = matches.head(1000).astype(str).nunique().to_numpy()
    if distinct.max() <= 1:
        return f"They are alike in every column; pick one by a unique index label, such as {matches.index[0]}."
    position = int(distinct.argmax())
    return f"Narrow it down with another column, such as {matches.columns[position]}={matches.iloc[0, position]!s}."
