import numpy as np
import pytest

from explain import InputError, score
from tests.samples import explainer, fitted, splits

EFFECTS = ["reason_1_effect", "reason_2_effect"]


@pytest.mark.parametrize("direction", ["up", "down", "decision"])
def test_reasons_are_the_largest_effects_that_point_one_way(direction):
    ex = explainer(threshold=0.3)
    sign = {"up": 1, "down": -1, "decision": np.where(ex.flagged, 1, -1)[:, None]}[direction]
    largest = -np.sort(-sign * ex.shap().in_units, axis=1)[:, :2]
    expected = np.where(largest > 1e-9, sign * largest, np.nan)
    np.testing.assert_allclose(ex.score(reasons=2, direction=direction)[EFFECTS], expected, atol=1e-9)
    for position in (ex.flagged.argmax(), ex.flagged.argmin()):
        trace = ex.trace(splits()[2].index[position], direction=direction)
        np.testing.assert_allclose(trace.reasons[:2], expected[position][~np.isnan(expected[position])], atol=1e-9)
        assert "Motivos principales" in trace.text(lang="es")


def test_with_several_classes_the_decision_is_the_chosen_class():
    scores = score(fitted("multiclass")[0], splits()[2], direction="decision")
    assert scores["reason_1_effect"].notna().any()
    assert not (scores[EFFECTS] <= 0).any(axis=None)


@pytest.mark.parametrize(("direction", "message"), [("decision", "makes no decision"), ("upp", "no direction 'upp'")])
def test_an_unusable_direction_is_refused(direction, message):
    with pytest.raises(InputError, match=message):
        explainer("regression").score(direction=direction)
