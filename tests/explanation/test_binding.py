import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeRegressor

from explain import Costs, Explainer, ExplainError
from tests.samples import FEATURES, explainer, fitted, splits


def made(kind="boosting", X=lambda rows: rows, y=None, **options):
    rows = splits()[2]
    return Explainer(fitted(kind)[0], X(rows), y and y(rows), **options)


MISTAKES = {
    "fitted": lambda: Explainer(RandomForestClassifier(), splits()[2][FEATURES]),
    "LogisticRegression": lambda: Explainer(LogisticRegression().fit([[0], [1]], [0, 1]), np.zeros((3, 1))),
    "'price'": lambda: made(X=lambda rows: rows.drop(columns="price")),
    "no rows": lambda: made(X=lambda rows: rows.head(0)),
    "5 outcomes for 1,200 rows": lambda: made(y=lambda rows: rows["busy"].head()),
    "another order": lambda: made(y=lambda rows: rows["busy"][::-1]),
    "'low'.*classes are '0', '1'": lambda: made(y=lambda rows: rows["level"]),
    "'inf' in row 3840": lambda: made("regression", y=lambda rows: rows["sales"] * np.inf),
    "Did you mean 'busy'": lambda: made(y=lambda rows: "bussy"),
    "Did you mean 'hour'": lambda: made(by="Hour"),
    "Did you mean 'day'": lambda: made(groups="days"),
    "one value for each": lambda: made(groups=[1, 2]),
    "sample_weight: .*Did you mean 'price'": lambda: made(sample_weight="prize"),
    "sample_weight must name a column": lambda: made(sample_weight=[1, 2]),
    "holds '-1.0' in row 3840.*0 or more": lambda: made(sample_weight=-np.ones(1200)),
    "is empty in row 3840": lambda: made(sample_weight=np.full(1200, np.nan)),
    "column 'level' holds": lambda: made(sample_weight="level"),
    "zero in every row": lambda: made(sample_weight=np.zeros(1200)),
    "sample_weight has the rows' index labels": lambda: made(sample_weight=splits()[2]["hour"][::-1]),
    "In train: For sample_weight": lambda: made(X=lambda r: r.assign(w=1), sample_weight="w", train=splits()[0]),
    "from 0 to 1": lambda: made(threshold=34),
    "above zero": lambda: Costs(miss=-1),
    "Give Costs": lambda: made(costs=(3, 1)),
    "regression model": lambda: made("regression", costs=Costs()),
    "not a class": lambda: made(positive="yes"),
    "In train:.*'load'": lambda: made(train=(splits()[0].drop(columns="load"), None)),
    "Did you mean 'action'": lambda: made(labels={"acton": "call"}),
    "Did you mean 'unit'": lambda: made(labels={"price": {"units": "€"}}),
    "n_jobs=0": lambda: made(n_jobs=0),
    "Pass y": lambda: made().performance(),
    "n_repeats=0": lambda: explainer().permutation_importance(n_repeats=0),
    "does not use a column 'day'": lambda: explainer().profile("day"),
    "split by itself": lambda: explainer().profile("hour", split="hour"),
    "grid for 'price'": lambda: explainer().profile("price", grid=["low"]),
    "Choose from 'en', 'es'": lambda: explainer().report(lang="fr"),
    "Did you mean 'title'": lambda: explainer().report(titel="A"),
    "Did you mean 'rules'": lambda: explainer().report(sections=["rule"]),
    "not a colour": lambda: explainer().report(accent="red;}"),
    "logo none.png does not exist": lambda: explainer().report(logo="none.png"),
    r"\.html, \.pdf, \.docx": lambda: explainer().report(sections=[]).save("report.odt"),
    "limit is 20,000": lambda: Explainer(fitted("boosting")[0], np.zeros((1, 20_001))),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_gets_one_line_that_names_it(message):
    with pytest.raises(ExplainError, match=message) as caught:
        MISTAKES[message]()
    assert "\n" not in str(caught.value)


def test_a_model_without_names_is_never_handed_the_outcome():
    rows = splits()[2][["hour", "load", "sales"]]
    model = DecisionTreeRegressor(max_depth=3).fit(rows[["hour", "load"]].to_numpy(), rows["sales"])
    assert Explainer(model, rows, "sales", by="hour").features == ("hour", "load")
