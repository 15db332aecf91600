"""Run the same scorer on Dask: over a Dask DataFrame, or over the parts of a Parquet folder."""

import pickle
import uuid
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

from explain.errors import SetupError
from explain.inputs.tables import DataFile
from explain.scoring.scorer import Scorer
from explain.scoring.unknown_columns import Tally

CONNECT_SECONDS = 15
_POLL_SECONDS = 1
# Workers that are being restarted come back well within this.
_PATIENCE_SECONDS = 120


def is_dask_frame(data: object) -> bool:
    """Whether `data` is a Dask collection."""
    return hasattr(data, "__dask_graph__") and hasattr(data, "map_partitions")


def first_rows(data: Any, count: int) -> pd.DataFrame:
    """The first rows of a Dask DataFrame, computing only the partitions that they lie in."""
    parts: list[pd.DataFrame] = []
    for partition in data.partitions:
        if (lacking := count - sum(map(len, parts))) <= 0:
            break
        parts.append(partition.map_partitions(pd.DataFrame.head, lacking, meta=data._meta).compute())
    return pd.concat(parts)


def tally(data: Any, columns: pd.Index, names: list[str]) -> Tally:
    """Count the values of some columns in one pass. `columns` is what the model calls each of `data`'s."""
    from dask.base import compute

    own = dict(zip(columns, data.columns, strict=True))
    together: Any = compute
    n_rows, *counts = together(data.shape[0], *(data[own[name]].value_counts() for name in names))
    return n_rows, dict(zip(names, counts, strict=True))


def score_lazily(scorer: Scorer, data: Any) -> Any:
    """A Dask DataFrame of scores. The scorer is one node of the graph, so a worker receives it once."""
    from dask.delayed import delayed

    shared = delayed(scorer, name=f"scorer-{uuid.uuid4().hex}", traverse=False)
    return data.map_partitions(_score_partition, shared, meta=scorer(data._meta))


def _score_partition(rows: pd.DataFrame, scorer: Scorer) -> pd.DataFrame:
    return scorer(rows)


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A client for an address; a client that is passed in is left open."""
    try:
        from distributed import Client
    except ImportError as error:
        raise SetupError('A cluster needs Dask. Install it with: pip install "dask[distributed]"') from error

    connect: Any = Client
    if isinstance(scheduler, Client):
        yield scheduler
        return
    try:
        client = connect(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SetupError(
            f"No Dask scheduler answers at {scheduler}. Give the address that `dask scheduler` printed."
        ) from error
    try:
        yield client
    finally:
        client.close()


def score_on_cluster(scorer: Scorer, table: DataFile, client: Any) -> Iterator[pd.DataFrame]:
    """The scores of each part in order, with only a few parts under way at a time."""
    # Unlike scattered data, the result of a task is made again if the only worker that holds it dies.
    shared = client.submit(pickle.loads, pickle.dumps(scorer), key=f"scorer-{uuid.uuid4().hex}")
    under_way: deque[Any] = deque()
    for part in table.parts():
        under_way.append(client.submit(_score_part, part, shared, pure=False))
        while len(under_way) > 2 * max(1, sum(client.nthreads().values())):
            yield _result(under_way.popleft(), client)
    while under_way:
        yield _result(under_way.popleft(), client)


def _score_part(part: DataFile, scorer: Scorer) -> pd.DataFrame:
    return pd.concat(map(scorer, scorer.batches(part.stream()[1])), ignore_index=True)


def _result(future: Any, client: Any) -> pd.DataFrame:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    deserted = 0
    try:
        while deserted < _PATIENCE_SECONDS:
            try:
                result: pd.DataFrame = future.result(timeout=_POLL_SECONDS)
            except TimeoutError:
                deserted = 0 if client.nthreads() else deserted + _POLL_SECONDS
            else:
                return result
    except KilledWorker as error:
        raise SetupError("Several workers died on the same rows. Give them more memory.") from error
    except ImportError as error:
        raise SetupError(f"A worker lacks a library ({error}). Install the same ones on each.") from error
    except (CancelledError, OSError) as error:
        raise SetupError("The connection to the scheduler was lost. Restart it and score again.") from error
    raise SetupError("The cluster has no workers. Start some with `dask worker` and score again.")
