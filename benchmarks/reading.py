"""Time the reading of large, clean CSV files beside pandas: `python -m benchmarks.reading [--rows 5000000]`"""

import tempfile
import timeit
from pathlib import Path

import click
import numpy as np
import pandas as pd

from benchmarks import table
from explain.inputs.schema import ColumnSchema
from explain.inputs.tables import open_table

_TOWNS = ("north", "south", "east", "west")


def tables(n_rows):
    random = np.random.default_rng(0)
    floats = pd.DataFrame(random.normal(size=(n_rows, 10))).add_prefix("x")
    some = floats.iloc[:, :6].round(6)
    yield "Floats of 6 decimals", floats.round(6)
    yield "Floats in full", floats
    labels = {name: random.choice(_TOWNS, n_rows) for name in ("town", "branch")}
    yield "Floats, integers and labels", some.assign(x6=random.integers(0, 100, n_rows), **labels, y=some["x0"] > 0)
    keys = [f"C{number:08}" for number in range(n_rows)]
    yield "Floats, keys and times", some.assign(key=keys, when=pd.date_range("2020", periods=n_rows, freq="min"))


def measure(path, frame):
    """Both give times as times. The best of a few runs counts."""
    schema = [ColumnSchema(name, "number") for name in frame if name.startswith("x")]
    schema += [ColumnSchema("town", "category", _TOWNS)] * ("town" in frame)
    dates = frame.select_dtypes("datetime").columns.tolist()
    readers = (lambda: open_table(path, schema).read(), lambda: pd.read_csv(path, parse_dates=dates))
    return np.min([[timeit.timeit(read, number=1) for read in readers] for _ in range(5)], axis=0)


@click.command()
@click.option("--rows", default=3_000_000, show_default=True)
def main(rows):
    """The goal: at most 1.3 times pandas' time."""
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        for name, frame in tables(rows):
            frame.to_csv(path := Path(folder, "rows.csv"), index=False)
            ours, theirs = measure(path, frame)
            lines.append([name, table.seconds(ours), table.seconds(theirs), f"{ours / theirs:.1f}"])
    headings = ["Columns", "explain", f"pandas {pd.__version__}", "Ratio"]
    click.echo(table.markdown(f"Reading {rows:,} rows of CSV", headings, lines))


if __name__ == "__main__":
    main()
