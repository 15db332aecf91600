import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from explain import Explainer
from explain.explanation.waterfall import bounded_steps
from explain.report.sections.waterfall import waterfall_exhibit
from explain.wording.words import Words


@pytest.mark.parametrize(
    ("start", "changes", "steps"),
    [
        (0.5, [0.3, -0.2, 0.1], [(0,), (1,), (2,)]),
        (0.5, [0.6, -0.3, 0.1], [(1,), (0,), (2,)]),
        (0.5, [0.7, -0.6, 0.05], [(0, 1), (2,)]),
        (0.5, [], []),
    ],
)
def test_steps_are_reordered_or_shared_only_where_needed(start, changes, steps):
    assert bounded_steps(start, changes) == steps


@pytest.mark.parametrize("brief", [False, True])
def test_a_steep_models_waterfalls_stay_between_0_and_100_percent(brief):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(1500, 11))).add_prefix("x")
    y = X @ np.linspace(3, 0.3, 11) > 3
    ex = Explainer(HistGradientBoostingClassifier(max_iter=40, learning_rate=0.4, max_depth=3).fit(X, y), X[:200])
    n_outside = 0
    for trace in map(ex.trace, range(25)):
        n_outside += not (trace.start + trace.contributions.cumsum()).between(0, 1).all()
        field = waterfall_exhibit(Words(trace.problem, "en"), trace, "w", brief=brief).table.fields[1]
        printed = [float(text.replace("−", "-").rstrip("%")) for text in field.texts]
        for (*steps, end), top in ((field.values, 1), (printed, 100)):
            assert np.abs(np.cumsum(steps) - top / 2).max() <= top / 2 + 1e-8
            assert sum(steps) == pytest.approx(end)
    assert n_outside > 3
