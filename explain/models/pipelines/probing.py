"""Find by experiment which inputs each output of an unknown function depends on."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Flags, Ints
from explain.inputs.frames import as_frame, has_names, is_polars, is_sparse
from explain.models.readers.base import REFUSALS
from explain.models.sums import NotATreeSum

_MOST_TRIED_SINGLY = 64
_MOST_CELLS = 8_000_000
_ROWS_PER_VARIANT = 8
_NAN_MARK = -1.2345678e37


class Unread:
    """Fills a column that a pipeline asks for and then drops. Any use of it fails, which proves the drop."""

    class Used(RuntimeError):
        """Its argument is the column's name."""

    def __init__(self, name: str) -> None:
        self.name = name

    def _refuse(self, *_: object) -> Any:
        raise Unread.Used(self.name)

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse
    __hash__ = __bool__ = __float__ = __int__ = __str__ = __format__ = _refuse


def swap_masks(count: int) -> Flags:
    """Sets of columns such that, of any two columns, some set holds the first and not the second."""
    bits = np.arange(count) >> np.arange(max(1, (count - 1).bit_length()))[:, None] & 1 == 1
    return np.vstack([bits, ~bits])


def donors_for(count: int) -> Ints:
    """For each row another one, in a fixed random cycle."""
    order = np.random.default_rng(0).permutation(count)
    donors = np.empty(count, np.intp)
    donors[order] = np.roll(order, 1)
    return donors


def spliced(data: Any, masks: Flags, own: Ints, donors: Ints) -> Any:
    """Row `own[i]` with the columns of `masks[i]` taken from row `donors[i]`."""
    if is_sparse(data):
        return (data[donors].multiply(masks) + data[own].multiply(~masks)).tocsr()
    if isinstance(data, pd.DataFrame):
        columns = (
            column.array.take(np.where(masks[:, at], donors, own)) for at, (_, column) in enumerate(data.items())
        )
        kept = (pd.Series(values, dtype=dtype, copy=False) for values, dtype in zip(columns, data.dtypes, strict=True))
        return pd.DataFrame(dict(enumerate(kept)), copy=False).set_axis(data.columns, axis=1)
    return np.where(masks, data[donors], data[own])


def even_rows(n_rows: int, most: int) -> Ints:
    """Positions of up to `most` evenly spaced rows, the first and last among them."""
    return np.linspace(0, n_rows - 1, min(most, n_rows)).astype(np.intp)


def select_rows(data: Any, rows: Any) -> Any:
    if isinstance(data, pd.DataFrame | pd.Series):
        return data.iloc[rows].reset_index(drop=True)
    return (data.tocsr() if is_sparse(data) else data)[rows]


def shaped(result: Any) -> Any:
    """A step may give a list, such as one of documents."""
    return np.array(result, dtype=object) if isinstance(result, list) else result


def _stacked(parts: Sequence[Any]) -> Any:
    if is_sparse(parts[0]):
        from scipy.sparse import vstack

        return vstack(parts, format="csr")
    if has_names(parts[0]):
        return pd.concat(
            [part if isinstance(part, pd.DataFrame) else as_frame(part) for part in parts], ignore_index=True
        )
    return np.concatenate(parts)


def _comparable(result: Any) -> Any:
    """A matrix of numbers that are equal where the result's cells are."""
    if is_sparse(result):
        result = result.tocsr().astype(np.float64)
        result.data[np.isnan(result.data)] = _NAN_MARK
        return result
    frame = as_frame(result) if has_names(result) else pd.DataFrame(np.asarray(result).reshape(len(result), -1))
    values = np.zeros(frame.shape, order="F")
    for at, (_, column) in enumerate(frame.items()):
        if not isinstance(column.iloc[0], Unread):
            column = column.infer_objects()
            values[:, at] = column if column.dtype.kind in "biuf" else pd.factorize(column)[0]
    values[np.isnan(values)] = _NAN_MARK
    return values


def _differs(first: Any, second: Any) -> Flags:
    """Which columns differ anywhere."""
    return np.asarray((first != second).sum(axis=0)).ravel() > 0


def changed_rows(first: Any, second: Any) -> Flags:
    """Which rows differ between two results for the same rows. Names are not compared."""
    first, second = shaped(first), shaped(second)
    if first.shape != second.shape:
        return np.ones(first.shape[0], bool)
    values = _comparable(_stacked([_unnamed(first), _unnamed(second)]))
    return np.asarray((values[: first.shape[0]] != values[first.shape[0] :]).sum(axis=1)).ravel() > 0


def _unnamed(result: Any) -> Any:
    return as_frame(result).set_axis(range(as_frame(result).shape[1]), axis=1) if has_names(result) else result


def require_rowwise(transform: Callable[[Any], Any], data: Any) -> int:
    """Check that a row's result does not depend on its company, and give the number of outputs."""
    count = data.shape[0]
    groups = [np.arange(count), np.arange(count)[::-2], np.array([count // 2, count // 2])]
    results = [shaped(transform(select_rows(data, rows))) for rows in groups]
    if [(len(rows), *results[0].shape[1:]) for rows in groups] != [result.shape for result in results]:
        raise NotATreeSum("mixed-rows")
    values = _comparable(_stacked(results))
    alone, among = values[count:], values[np.concatenate(groups[1:])]
    if (abs(alone - among) > 1e-9 * abs(among)).sum():
        raise NotATreeSum("mixed-rows")
    return int(values.shape[1])


def dependence(step: Any, data: Any) -> list[Ints]:
    """For each of a step's outputs, the inputs that it depends on; all of them where that stays in doubt."""
    transform = step.transform
    if is_polars(data):
        import polars

        data, transform = as_frame(data), lambda frame: step.transform(polars.from_pandas(frame))
    width = data.shape[1]
    masks = np.eye(width, dtype=bool) if width <= _MOST_TRIED_SINGLY else swap_masks(width)
    room = max(32, _MOST_CELLS // (width * (len(masks) + 1)))
    data = select_rows(data, even_rows(data.shape[0], room))
    for probe in _enriched(transform, data), data:
        try:
            return _dependence(step, transform, probe, masks)
        except REFUSALS:
            continue
    raise NotATreeSum("mixed-columns")


def _dependence(step: Any, transform: Callable[[Any], Any], data: Any, masks: Flags) -> list[Ints]:
    """An output belongs to one input if it follows that input's value through every swap."""
    count, width = data.shape
    own, donors = np.arange(count), donors_for(count)
    swaps = np.vstack([np.zeros(width, bool), masks])
    result = transform(
        spliced(data, swaps.repeat(count, axis=0), np.tile(own, len(swaps)), np.tile(donors, len(swaps)))
    )
    values = _comparable(result)
    before, after = values[:count], values[donors]
    blocks = [values[start : start + count] for start in range(count, values.shape[0], count)]
    left_own = np.array([_differs(block, before) for block in blocks])
    is_donors = np.array([~_differs(block, after) for block in blocks])
    varies = _differs(before, after) | left_own.any(axis=0)
    everything, named = np.arange(width), _namesakes(step, data, result)
    inputs = []
    for output in range(values.shape[1]):
        moved = left_own[:, output]
        suspects = np.flatnonzero(~masks[~moved].any(axis=0))
        if not varies[output]:
            inputs.append(named.get(output, everything))
        elif len(suspects) == 1 and (masks[:, suspects[0]] == moved).all() and is_donors[moved, output].all():
            inputs.append(suspects)
        else:
            inputs.append(suspects if len(suspects) > 1 and len(masks) == width else everything)
    return inputs


def _namesakes(step: Any, data: Any, result: Any) -> dict[int, Ints]:
    """The input that each output is named after. It places an output that never varied, such as a rare level."""
    try:
        inputs = [str(name) for name in (data.columns if has_names(data) else step.feature_names_in_)]
        outputs = [str(name) for name in (result.columns if has_names(result) else step.get_feature_names_out())]
    except REFUSALS:
        return {}
    longest_first = sorted(range(len(inputs)), key=lambda at: -len(inputs[at]))
    found = {}
    for position, name in enumerate(outputs):
        matches = (at for at in longest_first if name == inputs[at] or name.startswith(inputs[at] + "_"))
        if (match := next(matches, None)) is not None:
            found[position] = np.array([match])
    return found


def _enriched(transform: Callable[[Any], Any], data: Any) -> Any:
    """The rows, plus made-up ones that the step accepts, to stir what the real rows leave still."""
    parts = [data]
    for variant in _variants(select_rows(data, np.arange(_ROWS_PER_VARIANT) * data.shape[0] // _ROWS_PER_VARIANT)):
        try:
            transform(variant.copy())
        except REFUSALS:
            continue
        parts.append(variant)
    return _stacked(parts)


def _variants(rows: Any) -> Iterator[Any]:
    if is_sparse(rows):
        yield type(rows)(rows.toarray() + 1)
        return
    changes: list[tuple[str, Callable[[Any], Any]]] = [
        ("iuf", lambda column: column + 1),
        ("iuf", lambda column: column * 0),
        ("if", lambda column: -100 * abs(column) - 100),
        ("iuf", lambda column: 100 * abs(column) + 100),
        ("b", lambda column: ~column),
        ("M", lambda column: column + pd.Timedelta(days=400, hours=7, minutes=31, seconds=13)),
        ("f", lambda column: column * np.nan),
        ("O", lambda column: column if isinstance(column.iloc[0], Unread) else column.where(column.index < 0)),
    ]
    frame = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(rows).infer_objects()
    for kinds, change in changes:
        if any(dtype.kind in kinds for dtype in frame.dtypes):
            variant = pd.concat([change(c) if c.dtype.kind in kinds else c for _, c in frame.items()], axis=1)
            yield variant if frame is rows else variant.to_numpy(rows.dtype)
