"""What `plot()` draws is what `frame()` holds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from explain import Costs, compare
from explain.checks.conclusions.performance import curve_conclusions
from tests.evaluation.test_slices import hours, predicting_zero
from tests.samples import explainer, splits

KINDS = ["boosting", "regression"]


def boxes(axes):
    """Each filled box's opposite corners (x0, y0, x1, y1), in the order of their colours."""
    corners = np.concatenate([patch.get_path().vertices for patch in axes.patches if patch.get_fill()])
    return corners.reshape(-1, 5, 2)[:, [0, 2]].reshape(-1, 4)


def bars(axes):
    """Each horizontal bar's start and end, from the top."""
    found = boxes(axes)
    return found[np.argsort(found[:, 1])][:, [0, 2]]


def intervals(axes):
    """The ends of the first set of horizontal lines."""
    lines = (patch.get_path().vertices.reshape(-1, 2, 2) for patch in axes.patches if not patch.get_fill())
    return next(ends[:, :, 0] for ends in lines if (ends[:, 0, 1] == ends[:, 1, 1]).all())


def names(axes):
    return [label.get_text() for label in axes.get_yticklabels()]


def marked_numbers(axis):
    return [float(label.get_text().replace("−", "-").rstrip("%")) for label in axis.get_ticklabels()]


@pytest.mark.parametrize("kind", [*KINDS, "multiclass"])
def test_permutation_importance(kind):
    result = explainer(kind).permutation_importance()
    frame, (axes,) = result.frame(), result.plot().axes
    assert names(axes) == list(frame.index)
    assert_allclose(bars(axes)[:, 1], frame["importance"])
    assert_allclose(intervals(axes), frame[["low", "high"]])
    assert_allclose(marked_numbers(axes.xaxis), axes.get_xticks())


@pytest.mark.parametrize(("kind", "factor"), [("boosting", 100), ("regression", 1)])
def test_shap(kind, factor):
    result = explainer(kind).shap()
    frame, (sizes, swarm) = result.frame().sort_values("in_units", ascending=False), result.plot().axes
    assert names(sizes) == list(frame.index)
    assert_allclose(bars(sizes)[:, 1], frame["in_units"])
    assert_allclose(marked_numbers(swarm.xaxis), factor * swarm.get_xticks())
    painted = swarm.images[0].get_array()[:, :, 3] > 0
    places = np.linspace(*swarm.get_xlim(), painted.shape[1])
    for name, strip in zip(frame.index, np.array_split(painted, len(frame)), strict=True):
        values = result.in_units[:, result.features.index(name)]
        reach = places[strip.any(axis=0)][[0, -1]]
        assert_allclose(reach, [values.min(), values.max()], atol=0.01 * np.ptp(places))


@pytest.mark.parametrize("kind", KINDS)
def test_interactions(kind):
    result = explainer(kind).interactions()
    (axes,) = result.plot().axes
    frame = result.frame().head(len(names(axes)))
    assert names(axes) == list(frame["first"] + " and " + frame["second"])
    assert_allclose(bars(axes)[:, 1], frame["strength"])


@pytest.mark.parametrize("kind", KINDS)
def test_baselines(kind):
    result = explainer(kind).baselines()
    (axes,) = result.plot().axes
    drawn = bars(axes)[:, 1]
    assert drawn[names(axes).index("This model")] == pytest.approx(result.frame()["value"]["model"])
    assert_allclose(np.sort(drawn), np.sort(result.frame()["value"]))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("feature", ["hour", "price"])
def test_profile(kind, feature):
    result = explainer(kind).profile(feature)
    frame, (axes,) = result.frame(), result.plot().axes
    assert_allclose(axes.lines[0].get_xydata(), frame[["value", "prediction"]].astype(float))
    assert_allclose(axes.lines[1].get_ydata(), frame["observed"])


def test_errors_of_a_classifier():
    result = explainer().errors()
    frame, (mistakes, loss) = result.frame(), result.plot().axes
    misses, false_alarms = np.split(boxes(mistakes), 2)
    assert_allclose(misses[:, 3], frame["misses"] / frame["n"])
    assert_allclose(false_alarms[:, 3] - false_alarms[:, 1], frame["false_alarms"] / frame["n"])
    assert_allclose(marked_numbers(mistakes.yaxis), 100 * mistakes.get_yticks())
    assert_allclose(boxes(loss)[np.argsort(boxes(loss)[:, 0]), 3], frame["loss"])


def test_errors_of_a_regression():
    result = explainer("regression").errors()
    drawn = boxes(result.plot().axes[0])
    assert_allclose(drawn[np.argsort(drawn[:, 0]), 3], result.frame()["mae"])


def test_slices():
    result = predicting_zero(hours(), hours()["hour"] > 20).slices()
    predicted, observed = result.plot().axes[0].lines
    assert_allclose([predicted.get_xdata(), observed.get_xdata()], result.frame()[["predicted", "observed"]].T)


def test_rules():
    result = explainer().rules()
    frame = result.frame()
    assert_allclose(bars(result.plot().axes[0])[: len(frame), 1], frame["coverage"])


def test_diagnostics():
    result = explainer().diagnostics()
    frame, (axes,) = result.frame(), result.plot().axes
    for line, column in zip(axes.lines, ["train", "judged"], strict=True):
        assert_allclose(line.get_xydata(), frame[column].reset_index())


@pytest.mark.parametrize("kind", KINDS)
def test_trace(kind):
    result = explainer(kind).trace(splits()[2].index[0])
    frame, (axes,) = result.frame(), result.plot().axes
    assert [name.partition(":")[0] for name in names(axes)[1:-1]] == list(frame.index)
    assert_allclose(np.diff(bars(axes))[:, 0], frame["contribution"], atol=1e-12)
    assert axes.lines[-1].get_xdata()[0] == pytest.approx(result.prediction)


def test_performance():
    result = explainer(costs=Costs(miss=3, false_alarm=1)).performance()
    gains = explainer().lift().frame()["gain"]
    drawn = [line.get_ydata()[-10:] for line in result.plot().axes[0].lines if len(line.get_ydata()) >= 10]
    assert any(np.allclose(values, gains, atol=0.01) for values in drawn)  # its rows are pooled in blocks
    pooled = curve_conclusions(result.predictions).ranking.lift.frame()["gain"]
    assert any(np.allclose(values, pooled) for values in drawn)


def test_comparison():
    result = compare({"Forest": explainer("forest"), "Boosting": explainer()})
    (axes,), values = result.plot().axes, result.frame()[result.metric]
    first, second = sorted(values.index, key=names(axes)[0].index)
    assert_allclose(axes.lines[0].get_xdata(), [values[first] - values[second]])
