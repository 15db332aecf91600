"""Very wide sparse data, such as word counts, reduced to the columns that the trees test."""

from typing import Any

import numpy as np

from explain.errors import InputError
from explain.inputs.frames import array_names, is_sparse
from explain.models.calling.caller import WIDE, Caller, steady
from explain.models.calling.model_input import ModelInput
from explain.models.pipelines.probing import even_rows
from explain.models.readers.base import Reader, refusals
from explain.models.readers.inputs import NUMBER
from explain.models.sums import NotATreeSum

MOST_COLUMNS = 20_000
_SAMPLE_ROWS = 1_000


def narrowed(reader: Reader, X: Any) -> Caller | None:
    """A way to call the model that needs only the tested columns; None where `X` is not wide and sparse."""
    if not is_sparse(X) or X.ndim != 2 or X.shape[1] <= WIDE or X.shape[1] != reader.inputs.width or not X.shape[0]:
        return None
    width = X.shape[1]
    rows = X.tocsr()[even_rows(X.shape[0], _SAMPLE_ROWS)]
    failures: tuple[type[Exception], ...] = (NotATreeSum, *refusals())
    try:
        with steady():
            is_tested = np.isin(np.arange(width), reader.read(rows).trees.owner)
            fewer = rows.copy()
            fewer.data[~is_tested[fewer.indices]] = 0
            fewer.eliminate_zeros()
            rows.eliminate_zeros()
            holds = np.array_equal(reader.predict(rows), reader.predict(fewer))
    except failures:
        holds = False
    if holds:
        names = reader.inputs.names or tuple(array_names(width))
        fillers = {
            name: reader.inputs.absent for name, tested in zip(names, is_tested.tolist(), strict=True) if not tested
        }
        return Caller(
            reader,
            ModelInput(names, names, (NUMBER,) * width, (X.dtype,) * width, "sparse", fillers, reader.inputs.absent),
        )
    if width > MOST_COLUMNS:
        raise InputError(
            f"The data has {width:,} columns; the limit for a model that is not a sum of trees over them is "
            f"{MOST_COLUMNS:,}. Explain the pipeline's last step on its own inputs."
        )
    return None
