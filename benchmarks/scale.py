"""Time a report on large data: `python -m benchmarks.scale 1000000 [--features 1000] [--library forest]`"""

import tempfile
import time
from pathlib import Path

import click
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from benchmarks.memory import peak_megabytes
from explain import Explainer


def synthetic(n_rows, n_features, seed):
    """Built in place, so that the peak memory is the report's and not the generator's."""
    random = np.random.default_rng(seed)
    values = np.empty((n_features, n_rows))
    random.standard_normal(out=values)
    values[0] = random.integers(0, 24, n_rows)
    signal = np.linspace(1, 0, 20) @ values[1:21] + 2 * values[1] * values[2] + np.sin(values[0] / 4)
    names = ["hour", *(f"x{number}" for number in range(1, n_features))]
    return pd.DataFrame(values.T, columns=names, copy=False), signal + random.logistic(size=n_rows) > 1


def large_model(library, n_features):
    import xgboost

    model = xgboost.XGBClassifier(n_estimators=200, max_depth=6, learning_rate=0.1)
    if library == "forest":
        model = RandomForestClassifier(200, max_depth=6, random_state=0)
    return model.fit(*synthetic(20_000 if n_features <= 100 else 4_000, n_features, 0))


@click.command()
@click.argument("rows", type=int)
@click.option("--features", default=30)
@click.option("--library", type=click.Choice(["xgboost", "forest"]), default="xgboost")
@click.option("--keep", type=click.Path(file_okay=False), help="A folder for the report.")
def main(rows, features, library, keep):
    """HTML and PDF for 200 trees of depth 6. The memory includes the data."""
    model, (X, y) = large_model(library, features), synthetic(rows, features, 1)
    started = time.perf_counter()
    report = Explainer(model, X, y).report()
    with tempfile.TemporaryDirectory() as folder:
        for name in ("report.html", "report.pdf"):
            report.save(Path(keep or folder, name))
    seconds = time.perf_counter() - started
    click.echo(f"{rows:,} rows, {features} features, {library}: {seconds:.1f} s, {peak_megabytes():,.0f} MB")


if __name__ == "__main__":
    main()
