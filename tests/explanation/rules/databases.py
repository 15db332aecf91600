"""Real databases in which to run the rules' SQL."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pandas as pd
import pytest

TABLE = 'my "rows"'
_TYPES = {"b": "BOOLEAN", "i": "BIGINT", "m": "INTERVAL", "M": "TIMESTAMP", "O": "TEXT"}


def _quoted(name):
    return '"' + name.replace('"', '""') + '"'


def _type(column):
    if column.dtype.kind == "f":
        return "REAL" if column.dtype == "float32" else "DOUBLE PRECISION"
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return "TIMESTAMPTZ"
    return {"boolean": "BOOLEAN", "date": "DATE"}.get(pd.api.types.infer_dtype(column), _TYPES[column.dtype.kind])


def _in_typed_table(database, frame, query, keeps_nan):
    """Values go in as text. With `keeps_nan`, every other missing float is NaN and not NULL."""

    def cell(value, row, kind):
        if pd.isna(value):
            return "'NaN'" if keeps_nan and kind == "f" and row % 2 else "NULL"
        text = f"{value.total_seconds()} seconds" if kind == "m" else str(value)
        return "'" + text.replace("'", "''") + "'"

    columns = ", ".join(f"{_quoted(name)} {_type(column)}" for name, column in frame.items())
    cells = [[cell(value, row, own.dtype.kind) for row, value in enumerate(own)] for _, own in frame.items()]
    database.execute(f"CREATE TABLE {_quoted(TABLE)} (position_ INTEGER, {columns})")
    try:
        rows = ", ".join(f"({row}, {', '.join(values)})" for row, values in enumerate(zip(*cells, strict=True)))
        database.execute(f"INSERT INTO {_quoted(TABLE)} VALUES {rows}")
        database.execute("SET TimeZone = 'Asia/Tokyo'")
        return [row[0] for row in database.execute(f"SELECT prediction FROM ({query}) t ORDER BY position_").fetchall()]
    finally:
        database.execute(f"DROP TABLE {_quoted(TABLE)}")


@contextmanager
def sqlite():
    def run(frame, query, keeps_nan=True):
        with closing(sqlite3.connect(":memory:")) as database:
            frame.to_sql("rows", database, index=False)
            database.execute(f"ALTER TABLE rows RENAME TO {_quoted(TABLE)}")
            return [row[-1] for row in database.execute(query)]

    yield run


@contextmanager
def duckdb():
    with pytest.importorskip("duckdb").connect(
        config={"threads": 1, "autoinstall_known_extensions": False}
    ) as database:
        yield lambda frame, query, keeps_nan=True: _in_typed_table(database, frame, query, keeps_nan)


@contextmanager
def postgres():
    """A server of its own, which listens only on a socket in a temporary folder."""
    psycopg = pytest.importorskip("psycopg")
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *filter(None, [shutil.which("initdb")])]
    if not found:
        pytest.skip("PostgreSQL is not installed")
    programs = Path(found[0]).resolve().parent
    user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *words):
            command = [programs / program, "-D", f"{folder}/data", *words]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL, timeout=120)

        call("initdb", "--username=tests", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
        call("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-F -k {folder} -p 5432 -c listen_addresses=''")
        try:
            with psycopg.connect(host=folder, port=5432, user="tests", dbname="postgres", autocommit=True) as database:
                yield lambda frame, query, keeps_nan=True: _in_typed_table(database, frame, query, keeps_nan)
        finally:
            call("pg_ctl", "stop", "-m", "immediate")
