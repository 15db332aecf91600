"""Ten rules against the best surrogate tree, and the time that rules and their relatives take.

Run from the project's root: `python -m benchmarks.rules`. Times are CPU seconds on one thread, compilation
excluded.
"""

import time

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.base import is_classifier
from sklearn.ensemble import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from explain.evaluation.slices import find_slices
from explain.explanation.binding import Options, bind
from explain.explanation.counterfactuals import find_counterfactuals
from explain.explanation.rules import find_rules, row_path
from explain.inputs.costs import Costs
from reports import bikeshare_data

FEATURES = bikeshare_data.FEATURES
N_SPLITS = 5


def timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return result, time.process_time() - start


def best_surrogate(bound):
    """The best of the trees with up to eleven leaves (ten rules and a default), chosen on the test rows."""
    answers = bound.problem.decide if bound.task.classes else lambda scores: scores
    train, test = ((rows.frame[list(bound.features)], answers(rows.scores)) for rows in (bound.train_rows, bound.rows))
    kind = DecisionTreeClassifier if bound.task.classes else DecisionTreeRegressor
    criteria = ["gini", "entropy"] if bound.task.classes else ["squared_error"]
    trees = [kind(criterion=name, max_leaf_nodes=size, random_state=0) for name in criteria for size in range(2, 12)]
    return max(tree.fit(*train).score(*test) for tree in trees)


def compare(data, bound):
    rules, seconds = timed(find_rules, bound)
    figures = {"rules": len(rules), "agreement": rules.fidelity, "surrogate": best_surrogate(bound)}
    return {"data": data, "model": bound.model.name, **figures, "seconds": seconds}


def bikeshare_bound(model):
    """Choose the threshold on the validation days, then refit with them."""
    train, validation, test = bikeshare_data.split(bikeshare_data.load())
    options = Options(validation=validation, costs=Costs(miss=3, false_alarm=1))
    threshold = bind(model.fit(train[FEATURES], train.high), test, "high", options).threshold.value
    train = pd.concat([train, validation])
    model.fit(train[FEATURES], train.high)
    return bind(model, test, "high", Options(train=train, threshold=threshold, n_jobs=1))


def bikeshare_forest(n_trees):
    return RandomForestClassifier(n_trees, min_samples_leaf=5, max_features=6, random_state=0)


def comparisons():
    settings = {"subsample": 0.7, "min_samples_leaf": 20, "max_leaf_nodes": 4, "learning_rate": 0.08}
    for model in (GradientBoostingClassifier(n_estimators=250, random_state=0, **settings), bikeshare_forest(300)):
        yield compare("bikeshare", bikeshare_bound(model))
    for name in ("breast_cancer", "wine", "digits", "diabetes"):
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
        models = GradientBoostingClassifier(n_estimators=40), RandomForestClassifier()
        for model in (GradientBoostingRegressor(), RandomForestRegressor()) if name == "diabetes" else models:
            for seed in range(N_SPLITS):
                strata = y if is_classifier(model) else None
                train, test, y_train, y_test = train_test_split(X, y, test_size=0.4, random_state=seed, stratify=strata)
                model.set_params(random_state=seed).fit(train, y_train)
                yield compare(name, bind(model, test, y_test, Options(train=(train, y_train), n_jobs=1)))


def timings():
    bound = bikeshare_bound(bikeshare_forest(500))
    rows = [bound.data.frame.iloc[[place]] for place in range(0, len(bound.data.frame), 40)]
    seconds = [timed(find_counterfactuals, bound, row)[1] for row in rows]
    yield "counterfactuals, 500-tree forest, first row", seconds[0]
    yield "counterfactuals, later rows, median", np.median(seconds[1:])
    yield "weak segments, 1,748 rows", timed(find_slices, bound.judged)[1]
    X, y = datasets.make_friedman1(100_000, noise=1, random_state=0)
    bound = bind(DecisionTreeRegressor(max_leaf_nodes=50_000).fit(X, y), X[:5000], y[:5000], Options(n_jobs=1))
    yield "every rule of a tree with 50,000 leaves", timed(find_rules, bound)[1]
    yield "one row's path through it", timed(row_path, bound, bound.data.frame[:1])[1]


def warm_up():
    X, y = datasets.load_iris(return_X_y=True)
    bound = bind(RandomForestClassifier(5).fit(X, y), X, y, Options(n_jobs=1))
    find_rules(bound)
    find_counterfactuals(bound, bound.data.frame[:1])
    find_rules(bind(DecisionTreeClassifier().fit(X, y), X, y, Options(n_jobs=1)))


def main():
    warm_up()
    print(pd.DataFrame(comparisons()).groupby(["data", "model"], sort=False).mean().round(3).to_string())
    for name, seconds in timings():
        print(f"{name:45} {seconds:.3f} s")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
