"""Time what has no peer: reports on large data, one trace, and the browser's table.

python -m benchmarks.scale report 1000000 [--features 1000] [--library forest]
python -m benchmarks.scale trace
python -m benchmarks.scale table 1000000
"""

import tempfile
import time
from pathlib import Path
from statistics import median

import click
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from benchmarks.memory import peak_megabytes
from explain import Costs, Explainer
from explain.browser.app import create_app
from reports import bikeshare_data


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


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


@click.group()
def main():
    pass


@main.command()
@click.argument("rows", type=int)
@click.option("--features", default=30)
@click.option("--library", type=click.Choice(["xgboost", "forest"]), default="xgboost")
@click.option("--keep", type=click.Path(file_okay=False), help="A folder for the report.")
def report(rows, features, library, keep):
    """HTML and PDF for 200 trees of depth 6. The memory includes the data."""
    model, (X, y) = large_model(library, features), synthetic(rows, features, 1)

    def write():
        made = Explainer(model, X, y).report()
        with tempfile.TemporaryDirectory() as folder:
            for name in ("report.html", "report.pdf"):
                made.save(Path(keep or folder, name))

    click.echo(f"{rows:,} rows, {features} features, {library}: {seconds(write):.1f} s, {peak_megabytes():,.0f} MB")


@main.command()
def trace():
    """The numbers and the page of one case, after the first, on the 500-tree Bikeshare forest."""
    train, _, test = bikeshare_data.split(bikeshare_data.load())
    forest = RandomForestClassifier(500, min_samples_leaf=5, max_features=6, random_state=0)
    forest.fit(train[bikeshare_data.FEATURES], train["high"])
    ex = Explainer(forest, test, "high", train=train, costs=Costs(miss=3))
    client = create_app(ex._study, token="t").test_client()
    labels = test.index[::43]
    works = {
        "numbers": lambda n: ex.trace(labels[n]),
        "numbers, new inputs": lambda n: ex.trace(inputs=test.loc[labels[n]].to_dict()),
        "HTML": lambda n: ex.trace(labels[n]).report().html(),
        "browser page": lambda n: client.get(f"/case/{43 * n}?token=t"),
        "browser page, edited": lambda n: client.get(f"/case/{43 * n + 1}?token=t&input-5=20"),
    }
    for name, work in works.items():
        times = [1000 * seconds(lambda n=n, work=work: work(n)) for n in range(len(labels))][1:]
        click.echo(f"{name}: median {median(times):.0f} ms, slowest {max(times):.0f} ms")


@main.command()
@click.argument("rows", type=int)
def table(rows):
    """Each kind of request to the browser's table, the first time that it is made."""
    X, y = synthetic(rows, 30, 1)
    X["customer"] = "C" + pd.Series(np.arange(rows)).astype(str)
    client = create_app(Explainer(large_model("xgboost", 30), X, y)._study, token="t").test_client()
    for query in ("", "page=900", "show=misses&by=17", "sort=prediction", "sort=1", "q=C4321", "q=C98765", "q=hour=5"):
        taken = seconds(lambda query=query: client.get(f"/?token=t&{query}"))
        click.echo(f"{query or 'opening'}: {1000 * taken:.0f} ms")
    for position in (5, 6):
        click.echo(f"case {position}: {1000 * seconds(lambda n=position: client.get(f'/case/{n}?token=t')):.0f} ms")


if __name__ == "__main__":
    main()
