"""Which class does a banknote belong to, from four features of its image?

There is no time column and no test set. The forests are judged out of bag, and boosting on a hold-out.

Run it with: python reports/banknote.py [FILE.csv]
Without a file, the data is downloaded from OpenML.
"""

import sys
from pathlib import Path

import pandas as pd
from sklearn.datasets import fetch_openml
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import train_test_split

from explain import Explainer, Labels, compare

OUT = Path(__file__).parent / "out"
FEATURES = ["variance", "skewness", "curtosis", "entropy"]
LABELS = Labels(row="note", rows="notes", columns={"curtosis": "kurtosis"}, classes={0: "class 0", 1: "class 1"})
FRONT_PAGE = {
    "purpose": "The model tells two classes of banknote apart by four statistics of a wavelet-transformed image.",
    "notes": "Data: Lohweg (2012), Banknote Authentication, UCI Machine Learning Repository, CC BY 4.0.",
}


def load(path=None):
    if path is not None:
        notes = pd.read_csv(path)
        return notes[FEATURES], notes["class"]
    X, y = fetch_openml("banknote-authentication", version=1, return_X_y=True)
    # OpenML calls the features V1 to V4, and the classes 1 and 2.
    return X.set_axis(FEATURES, axis=1), y.astype(int) - 1


def explain_forests(X, y):
    """Given a forest's own training rows, the explainer judges each by the trees that never saw it."""
    return {
        name: Explainer(RandomForestClassifier(500, max_features=tried, random_state=0).fit(X, y), X, y, labels=LABELS)
        for name, tried in (("Bagging", 4), ("Forest", 2))
    }


def explain_boosting(X, y):
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=0)
    model = GradientBoostingClassifier(n_estimators=200, max_leaf_nodes=5, learning_rate=0.2, random_state=0)
    return Explainer(model.fit(X_train, y_train), X_test, y_test, train=(X_train, y_train), labels=LABELS)


def main(path=None, out=OUT):
    X, y = load(path)
    forests = explain_forests(X, y)
    reports = {
        "banknote.pdf": forests["Forest"].report(title="Banknotes: the forest", cases="examples", **FRONT_PAGE),
        "banknote-boosting.pdf": explain_boosting(X, y).report(
            title="Banknotes: boosting", cases="examples", **FRONT_PAGE
        ),
        "banknote-comparison.pdf": compare(forests).report(title="Banknotes: bagging or forest?", **FRONT_PAGE),
    }
    for name, report in reports.items():
        print("Wrote", report.save(out / name))


if __name__ == "__main__":
    main(*sys.argv[1:2])
