"""Time each result, once SHAP is computed: `python -m benchmarks.results 100000 [--features 500] [--only slices]`"""

import tempfile
import time
from functools import partial
from pathlib import Path

import click
import numpy as np
from sklearn.model_selection import cross_validate
from xgboost import XGBClassifier

from benchmarks.memory import peak_megabytes
from benchmarks.scale import synthetic
from explain import Explainer, compare

_RESULTS = ("shap", "performance", "lift", "slices", "over_time", "fairness", "monotonicity", "stability", "checks")


def booster(n_trees=100):
    return XGBClassifier(n_estimators=n_trees, max_depth=5, max_bin=64)


def jobs(n_rows, n_features, folder):
    """Names and functions, in the order in which to run them."""
    train, (X, y) = synthetic(20_000 if n_features <= 100 else 3_000, n_features, 0), synthetic(n_rows, n_features, 1)
    model, random = booster().fit(*train), np.random.default_rng(2)
    options = {"time": np.arange(n_rows) * 365 // n_rows, "protected": random.choice(["a", "b", "c"], n_rows)}
    options |= {"sample_weight": random.uniform(0.5, 2, n_rows), "train": train}
    yield "plain shap", lambda: Explainer(model, X).shap()
    explainer = Explainer(model, X, y, **options)
    yield from ((name, getattr(explainer, name)) for name in _RESULTS)
    rival = Explainer(booster(20).fit(*train), X, y, **options)
    yield "changes", lambda: compare({"old": rival, "new": explainer}).changes()
    yield "report", explainer.report
    report = explainer.report()
    yield from ((ending, partial(report.save, folder / f"report.{ending}")) for ending in ("html", "docx", "xlsx"))
    started = booster().fit(*train, base_margin=train[0]["x1"])
    yield "shap with an offset", lambda: Explainer(started, X, offset=X["x1"].to_numpy()).shap()
    folds = [(part[:3_000] - 1, part) for part in (np.arange(start, n_rows, 4) for start in (1, 3))]
    fitted = cross_validate(booster(20), X, y, cv=folds, return_estimator=True, return_indices=True)
    yield "shap from_cv", lambda: Explainer.from_cv(fitted, X, y).shap()


@click.command()
@click.argument("rows", type=int)
@click.option("--features", default=30)
@click.option("--only", multiple=True, help="Run only these.")
def main(rows, features, only):
    """Elapsed time, and the peak memory so far, for 100 trees of depth 5 on weighted rows."""
    with tempfile.TemporaryDirectory() as folder:
        for name, job in jobs(rows, features, Path(folder)):
            if name in only or not only:
                started = time.perf_counter()
                job()
                click.echo(f"{name}: {time.perf_counter() - started:.2f} s, {peak_megabytes():,.0f} MB")


if __name__ == "__main__":
    main()
