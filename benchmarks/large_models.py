"""Time large models beside the Bikeshare forest: `python -m benchmarks.large_models [--keep FOLDER]`"""

import subprocess
import sys
import tempfile
from pathlib import Path

import click
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

from benchmarks import table
from benchmarks.shapes import SHAPES, fitted_case


def _with_categories(sizes):
    """Some columns as categories, in an order that tells nothing."""

    def spoil(X):
        return X.assign(
            **{name: (pd.qcut(X[name], n, labels=False) * 7919 % n).astype("category") for name, n in sizes.items()}
        )

    return spoil


def _encoded_tree():
    encoder = make_column_transformer((OneHotEncoder(), ["x0", "x3"]), remainder="passthrough")
    return make_pipeline(encoder, DecisionTreeRegressor(random_state=0))


_REFERENCE = "Bikeshare forest"
_CASES = {
    _REFERENCE: SHAPES["bike-forest"].fit,
    "Fully grown forest, 50,000 training rows": lambda: fitted_case(
        RandomForestRegressor(max_features=0.2, random_state=0), 30, sizes=(50_000, 12_500)
    ),
    "20-class forest, 20,000 training rows": lambda: fitted_case(
        RandomForestClassifier(random_state=0), 30, n_classes=20, sizes=(20_000, 5_000)
    ),
    "LightGBM, 1,000 trees of 127 leaves": lambda: fitted_case(
        LGBMRegressor(n_estimators=1000, num_leaves=127, verbose=-1), 30, sizes=(50_000, 12_500)
    ),
    "LightGBM, 500 trees, 3,000 categories": lambda: fitted_case(
        LGBMRegressor(n_estimators=500, verbose=-1), 10, spoil=_with_categories({"x0": 3000}), sizes=(200_000, 50_000)
    ),
    "Fully grown tree behind one-hot columns, 50,000 training rows": lambda: fitted_case(
        _encoded_tree(), 10, spoil=_with_categories({"x0": 100, "x3": 20}), sizes=(50_000, 12_500)
    ),
}
_SCRIPT = """
import pickle, sys, time
began = time.perf_counter()
from explain import Explainer
import lightgbm, sklearn.ensemble
imported = time.perf_counter()
case = pickle.load(open(sys.argv[1], "rb"))
loaded = time.perf_counter()
explainer = Explainer(case.model, case.X, case.y, train=(case.X_train, case.y_train))
opened = time.perf_counter()
if sys.argv[2] == "trace":
    explainer.trace(case.X.index[0])
else:
    explainer.report().save(sys.argv[1] + ".html")
ended = time.perf_counter()
print(imported - began + ended - loaded, ended - opened)
"""
_RUNS = 2


def elapsed(case: Path, work: str) -> list[float]:
    """Of a fresh process, apart from unpickling the model; and of the one call. The best of a few runs."""
    runs = (subprocess.check_output([sys.executable, "-c", _SCRIPT, case, work]).split() for _ in range(_RUNS))
    return min(list(map(float, run)) for run in runs)


@click.command()
@click.option("--keep", type=click.Path(file_okay=False), help="A folder in which fitted models wait for the next run.")
def main(keep):
    """The goals: a report within 4 times the Bikeshare forest's, and a first trace within 1 times."""
    times = {}
    with tempfile.TemporaryDirectory() as folder:
        for number, (name, fit) in enumerate(_CASES.items()):
            case = Path(keep or folder, f"large-{number}.pickle")
            if not case.exists():
                fit().save(case)
            if name == _REFERENCE:
                elapsed(case, "report")  # compiles the kernels
            times[name] = [elapsed(case, "report")[0], *elapsed(case, "trace")]
    rows = (
        [name, *(f"{table.seconds(seconds)} ({seconds / times[_REFERENCE][0]:.1f} times)" for seconds in own)]
        for name, own in times.items()
    )
    headings = ["Model", "Process with a report", "Process with a trace", "Its call of trace()"]
    click.echo(table.markdown("Elapsed time, beside the Bikeshare forest's report", headings, rows))


if __name__ == "__main__":
    main()
