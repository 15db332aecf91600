"""Which of tomorrow's hours will have high demand? Trains the models and writes their reports.

Run it with: python reports/bikeshare.py
"""

from pathlib import Path

import pandas as pd
from bikeshare_data import FEATURES, load, split
from bikeshare_words import COMPARISON, LABELS, NOTES, PURPOSE, REGRESSION, TITLE
from sklearn.base import clone
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import ParameterGrid
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from explain import Costs, Explainer, compare

OUT = Path(__file__).parent / "out"
COSTS = Costs(miss=3, false_alarm=1)
TREE_SIZE = {"min_samples_split": 60, "min_samples_leaf": 20, "random_state": 0}
CANDIDATES = {
    "Tree": (DecisionTreeClassifier(**TREE_SIZE), {"ccp_alpha": [0.0005, 0.001, 0.002, 0.004, 0.008]}),
    "Forest": (
        RandomForestClassifier(300, min_samples_leaf=5, random_state=0, n_jobs=-1),
        {"max_features": [2, 4, 6, 8]},
    ),
    "Boosting": (
        GradientBoostingClassifier(n_estimators=250, subsample=0.7, min_samples_leaf=20, random_state=0),
        {"max_leaf_nodes": [2, 3, 4], "learning_rate": [0.03, 0.08]},
    ),
}


def explain_classifier(name, train, validation, test):
    """Choose the settings and the threshold on the validation days, then refit on all days before the test."""
    model, grid = CANDIDATES[name]
    fits = [clone(model).set_params(**each).fit(train[FEATURES], train["high"]) for each in ParameterGrid(grid)]
    best = min(fits, key=lambda fit: log_loss(validation["high"], fit.predict_proba(validation[FEATURES])))
    threshold = Explainer(best, test, validation=(validation, validation["high"]), costs=COSTS).threshold

    known = pd.concat([train, validation])
    final = clone(best).fit(known[FEATURES], known["high"])
    return Explainer(
        final,
        test,
        test["high"],
        train=(known, known["high"]),
        costs=COSTS,
        threshold=threshold,
        by="hour",
        groups="day",
        labels=LABELS,
    )


def explain_regression_tree(train, test):
    tree = DecisionTreeRegressor(ccp_alpha=16.9625, **TREE_SIZE).fit(train[FEATURES], train["bikers"])
    return Explainer(tree, test, test["bikers"], train=(train, train["bikers"]), labels=LABELS)


def main(out=OUT):
    train, validation, test = split(load())
    print("Training the tree, the forest and the boosting model...")
    explainers = {name: explain_classifier(name, train, validation, test) for name in CANDIDATES}

    def save(report, *names):
        for name in names:
            print("Wrote", report.save(out / name))

    front_page = {"title": TITLE, "purpose": PURPOSE, "notes": NOTES}
    cases = [{"day": 298, "hour": 17}, "examples"]
    boosting = explainers["Boosting"]
    save(boosting.report(cases=cases, **front_page), "bikeshare.html", "bikeshare.pdf", "bikeshare.json")
    save(boosting.report(cases=cases, lang="es", **front_page), "bikeshare-es.html", "bikeshare-es.pdf")
    save(boosting.trace(where={"day": 298, "hour": 17}).report(), "bikeshare-case.pdf")
    save(explain_regression_tree(train, test).report(cases="examples", **REGRESSION), "bikeshare-tree.pdf")
    save(compare(explainers).report(**COMPARISON), "bikeshare-comparison.pdf")
    return explainers


if __name__ == "__main__":
    main()
