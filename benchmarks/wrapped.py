"""Time wrapped models beside a plain one: `python -m benchmarks.wrapped [--model stack] [--rows 50000]`

Times are CPU seconds on one thread, after a first run that compiles the kernels.
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import click
import pandas as pd
from catboost import CatBoostClassifier, Pool
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from threadpoolctl import threadpool_limits

import explain
from benchmarks import table
from benchmarks.scale import synthetic

_SCORED_ROWS = 2_000
_forest = partial(RandomForestClassifier, min_samples_leaf=5, random_state=0)
_booster = partial(HistGradientBoostingClassifier, random_state=0)
_LABELS = {"x1": 12, "x2": 6, "x3": 4, "x4": 20}
_catboost = partial(CatBoostClassifier, thread_count=1, verbose=0, allow_writing_files=False)


def _with_labels(X):
    return X.assign(**{name: pd.qcut(X[name], n, labels=False).astype(str) for name, n in _LABELS.items()})


def _with_gaps(X):
    """A tenth of the cells, so nearly every row has one."""
    return X.mask(X * 1000 % 1 > 0.9)


def _with_ratio(X):
    return X.assign(ratio=X["x1"] / (1 + X["x2"].abs()))


def _members(*others):
    linear = make_pipeline(StandardScaler(), LogisticRegression())
    return [(f"member{at}", member) for at, member in enumerate([_forest(), _booster(), *(others or [linear])])]


MODELS = {
    "forest": (_forest, "forest"),
    "booster": (_booster, "booster"),
    "calibrated-forest": (lambda: CalibratedClassifierCV(_forest()), "forest"),
    "calibrated-booster": (lambda: CalibratedClassifierCV(_booster()), "booster"),
    "isotonic-booster": (lambda: CalibratedClassifierCV(_booster(), method="isotonic"), "booster"),
    "soft-vote": (lambda: VotingClassifier(_members(), voting="soft"), "forest"),
    "stack": (lambda: StackingClassifier(_members(), cv=2), "forest"),
    "stack-passthrough": (lambda: StackingClassifier(_members(), cv=2, passthrough=True), "forest"),
    "stack-bayes": (lambda: StackingClassifier(_members(GaussianNB()), cv=2), "forest"),
    "stack-neighbours": (lambda: StackingClassifier(_members(KNeighborsClassifier()), cv=2), "forest"),
    "catboost": (_catboost, "catboost"),
    "catboost-categories": (partial(_catboost, cat_features=list(_LABELS)), "catboost"),
    "imputed-means": (lambda: make_pipeline(SimpleImputer(), _booster()), "imputed-means"),
    "imputed-neighbours": (lambda: make_pipeline(KNNImputer(), _booster()), "imputed-means"),
    "components": (lambda: make_pipeline(StandardScaler(), PCA(10), _booster()), "booster"),
    "ratio": (lambda: make_pipeline(FunctionTransformer(_with_ratio), _booster()), "booster"),
}
"""How to make each model, and the plain one that it is compared with."""
_DATA = {"catboost-categories": _with_labels, "imputed-means": _with_gaps, "imputed-neighbours": _with_gaps}


def _seconds(job):
    started = time.process_time()
    job()
    return time.process_time() - started


def measure(model, X, y):
    """Seconds for an HTML report and for a first trace, and milliseconds to score a row with its reasons."""
    with tempfile.TemporaryDirectory() as folder:
        report = _seconds(lambda: explain.Explainer(model, X, y).report().save(Path(folder, "report.html")))
    explainer, rows = explain.Explainer(model, X, y), X[:_SCORED_ROWS]
    trace = _seconds(lambda: explainer.trace(0))
    if explainer.trace(0).shap.model.shap_ensemble is None:
        rows = rows[:50]
    return report, trace, 1000 * _seconds(lambda: explainer.score(rows)) / len(rows)


def beside_catboost(model, X):
    """Our SHAP values beside CatBoost's own. Our time includes reading and verifying the model."""
    pool, found = Pool(X, cat_features=list(_LABELS)), []
    ours = _seconds(lambda: found.append(explain.Explainer(model, X, positive=True, n_jobs=1).shap().values))
    own = _seconds(lambda: found.append(model.get_feature_importance(pool, type="ShapValues", thread_count=1)))
    cells = [
        table.seconds(ours),
        table.seconds(own),
        f"{own / ours:.1f}",
        f"{abs(found[0] - found[1][:, :-1]).max():.0e}",
    ]
    return table.markdown("SHAP with target statistics", ["explain", "CatBoost", "Ratio", "Gap"], [cells])


@click.command()
@click.option("--model", "names", multiple=True, type=click.Choice(list(MODELS)), help="Only these rows.")
@click.option("--rows", default=3_000, show_default=True, help="Rows to explain.")
@click.option("--training-rows", default=5_000, show_default=True)
@click.option("--features", default=21, type=click.IntRange(21), show_default=True)
def main(names, rows, training_rows, features):
    """Print each model's times, and its report's as a multiple of the plain model's."""
    train, (X, y) = synthetic(training_rows, features, 0), synthetic(rows, features, 1)
    times, lines = {}, []
    with threadpool_limits(1):
        measure(_forest(5).fit(*train), X[:500], y[:500])
        for name in dict.fromkeys(one for asked in names or MODELS for one in (MODELS[asked][1], asked)):
            click.echo(name, err=True)
            make, plain = MODELS[name]
            change = _DATA.get(name, pd.DataFrame)
            model = make().fit(change(train[0]), train[1])
            report, trace, scoring = times[name] = measure(model, change(X), y)
            if change is _with_labels:
                click.echo(beside_catboost(model, change(X)))
            ratio = f"{report / times[plain][0]:.1f} × {plain}"
            lines.append([name, table.seconds(report), ratio, table.seconds(trace), f"{scoring:.2g} ms"])
    click.echo(table.markdown("Wrapped models", ["Model", "Report", "Ratio", "First trace", "Scoring a row"], lines))


if __name__ == "__main__":
    main()
