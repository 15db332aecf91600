"""Dask gives what one process gives, even when a worker dies."""

import os
import signal

import dask.dataframe as dd
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal

from explain import InputError, score
from explain.scoring import destination

N_FILES = 15


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


@pytest.fixture
def folder(rides, tmp_path):
    (tmp_path / "rows").mkdir()
    for number in range(N_FILES):
        rides[number * 20 : number * 20 + 20].to_parquet(tmp_path / "rows" / f"part.{number}.parquet")
    return tmp_path / "rows"


def test_a_dask_frame_gives_a_lazy_one(boosting, rides, client):
    rows = dd.from_pandas(rides, npartitions=4)
    lazy = score(boosting, rows[rows["code"] >= "0100"], threshold=0.3)
    assert sum("scorer-" in str(key) for key in lazy.__dask_graph__()) == 1
    assert_frame_equal(client.compute(lazy).result(), score(boosting, rides[100:], threshold=0.3), check_dtype=False)


def test_a_fault_in_a_part_is_named_and_leaves_nothing(boosting, rides, client, folder, tmp_path, monkeypatch):
    monkeypatch.setattr("explain.scoring.job.FIRST_ROWS", 20)
    last = folder / f"part.{N_FILES - 1}.parquet"
    last.write_bytes(b"PAR1" + bytes(200) + last.read_bytes()[204:])
    with pytest.raises(InputError, match=r"part\.14\.parquet is damaged"):
        score(boosting, folder, output=tmp_path / "out.parquet", scheduler=client)
    assert list(tmp_path.iterdir()) == [folder]


def test_a_worker_killed_midway_changes_nothing(boosting, client, folder, tmp_path, monkeypatch):
    expected = score(boosting, folder, shap=True)
    workers, killed = client.run(os.getpid), []

    def write_and_kill(blocks, path, write=destination._write_parquet):
        def watched():
            for number, block in enumerate(blocks):
                if number == 2:
                    holders = [held for key, held in client.who_has().items() if str(key).startswith("scorer-")]
                    killed.append(holders[0][0])
                    os.kill(workers[killed[0]], signal.SIGKILL)
                yield block

        write(watched(), path)

    monkeypatch.setattr(destination, "_write_parquet", write_and_kill)
    score(boosting, folder, shap=True, output=tmp_path / "out.parquet", scheduler=client.scheduler.address)
    assert killed[0] not in client.nthreads()
    assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), expected, check_dtype=False)


def test_what_a_cluster_cannot_do_is_refused(boosting, rides, client, tmp_path):
    rides.to_csv(tmp_path / "rows.csv", index=False)
    with pytest.raises(InputError, match="not Parquet"):
        score(boosting, tmp_path / "rows.csv", scheduler=client)
    with pytest.raises(InputError, match="to_parquet"):
        score(boosting, dd.from_pandas(rides, npartitions=2), output=tmp_path / "out.csv")
