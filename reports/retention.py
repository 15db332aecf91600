"""Whom should the retention team call, and may the retrained model replace the old one?

The data is simulated: no customer in it is real. The study shows a capacity, groups, requirements and a retraining.

Run it with: python reports/retention.py
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from explain import Explainer, Label, Labels, compare

OUT = Path(__file__).parent / "out"
OLD_FEATURES = ["months", "bill", "contract", "data_used"]
NEW_FEATURES = [*OLD_FEATURES, "complaints"]
CALLS = 500
REQUIRE = {"auc": ">= 0.75", "precision": ">= 45%"}
LABELS = Labels(
    row="customer",
    action="call",
    classes={True: "leaves", False: "stays"},
    columns={
        "months": "months as a customer",
        "bill": Label("monthly bill", unit="€"),
        "data_used": Label("data used", unit="GB"),
        "age_band": "age band",
    },
)
FRONT_PAGE = {
    "purpose": f"The retention team can call {CALLS} customers a month. The model picks those most likely to leave.",
    "notes": "The data is simulated. No customer in it is real.",
}


def simulate(n, seed):
    """Sex has no bearing on anything. The young use more data, and leave more often."""
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "sex": random.choice(["female", "male"], n),
            "age_band": random.choice(["18 to 34", "35 to 59", "60 or more"], n, p=[0.3, 0.45, 0.25]),
            "months": random.integers(1, 73, n),
            "bill": random.gamma(9, 6, n).round(2),
            "contract": pd.Categorical(random.choice(["monthly", "yearly"], n)),
            "complaints": random.poisson(0.5, n),
        }
    )
    is_young, is_monthly = rows["age_band"] == "18 to 34", rows["contract"] == "monthly"
    rows["data_used"] = (random.gamma(4, 2, n) * np.where(is_young, 2, 1)).round(1)
    log_odds = rows["bill"] / 40 - rows["months"] / 25 + 1.2 * is_monthly + 0.9 * rows["complaints"] + 0.7 * is_young
    return rows.assign(left=log_odds + random.logistic(size=n) > 3.4)


def explain(features, train, test):
    model = HistGradientBoostingClassifier(max_iter=80, max_depth=3, categorical_features="from_dtype", random_state=0)
    model.fit(train[features], train["left"])
    return Explainer(
        model, test, "left", train=train, capacity=CALLS, protected=["sex", "age_band"], require=REQUIRE, labels=LABELS
    )


def main(out=OUT):
    train, test = simulate(8000, seed=0), simulate(5000, seed=1)
    old, new = explain(OLD_FEATURES, train, test), explain(NEW_FEATURES, train, test)
    comparison = compare({"Old": old, "Retrained": new}, margin=0.02)
    reports = {
        "retention.pdf": new.report(title="Whom to call (simulated data)", direction="decision", **FRONT_PAGE),
        "retention-retraining.pdf": comparison.report(title="Ship the retrained model? (simulated data)", **FRONT_PAGE),
    }
    for name, report in reports.items():
        print("Wrote", report.save(out / name))
    return old, new, comparison


if __name__ == "__main__":
    main()
