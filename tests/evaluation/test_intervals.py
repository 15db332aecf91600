import numpy as np
import pytest
from scipy.stats import binom, binomtest

from benchmarks.conclusions.intervals import CLAIMS, amounts, equal_models
from explain import Explainer
from explain.evaluation.gaps import gap_verdict
from explain.evaluation.rates import rates
from explain.evaluation.resampling import Estimate
from tests.samples import fitted, splits, visible_text

SIMULATED = [claim for claim in CLAIMS if claim.target is not None and "simulated" not in claim.scenario]


@pytest.mark.parametrize("claim", SIMULATED, ids=lambda claim: f"{claim.sentence}: {claim.scenario}")
def test_a_claim_is_as_often_right_as_it_says(claim):
    seeds = 30 if claim.rate == "coverage" else 15 if "days" in claim.scenario else 8
    is_alarm = claim.rate == "false alarm"
    wrong = claim.count(seeds) if is_alarm else seeds - claim.count(seeds)
    assert wrong <= binom.ppf(0.95, seeds, claim.target if is_alarm else 1 - claim.target)


def test_lasting_errors_are_resampled_in_blocks_that_both_models_share():
    lasting, independent = equal_models(0, 73, 0.7), equal_models(0, 73, 0)
    first, second = (rows.bootstrap for rows in lasting.predictions.values())
    assert first is second
    assert (first.n_groups, first.n_clusters, lasting.is_tested) == (73, 12, True)
    assert (np.diff(first.unit) >= 0).all()
    assert independent.predictions["1"].bootstrap.n_clusters == 73
    assert "in 12 blocks" in visible_text(lasting.report(sections=["appendix"]).html())


@pytest.mark.parametrize("hits", [0, 3, 500])
def test_a_rate_of_independent_rows_has_wilsons_interval_and_copies_add_nothing(hits):
    flags, units, expected = np.arange(500) < hits, np.arange(500), binomtest(hits, 500).proportion_ci(method="wilson")
    for copies in (1, 7):
        (found,) = rates(
            flags.repeat(copies), np.zeros(500 * copies, int), 1, units.repeat(copies), np.full(500 * copies, 0.3)
        )
        assert (found.low, found.high) == pytest.approx(tuple(expected), abs=2e-4)


@pytest.mark.parametrize("kind", ["boosting", "regression", "multiclass"])
def test_the_scale_of_the_weights_changes_no_interval(kind):
    rows, (model, target) = splits()[2], fitted(kind)
    small, large = (
        Explainer(model, rows, target, sample_weight=factor * (1 + rows["price"])) for factor in (1e-4, 1e3)
    )
    assert np.allclose(small.performance().frame(), large.performance().frame(), atol=1e-4)


def test_an_interval_that_huge_errors_dominate_is_not_called_95_percent():
    assert "cannot promise 95%" in amounts(0, "claims", 3000).performance()._repr_html_()
    assert "cannot promise" not in Explainer(fitted("regression")[0], splits()[2], "sales").performance()._repr_html_()


@pytest.mark.parametrize(
    ("gap", "verdict"),
    [
        ((-0.7, -0.9, -0.5), "slightly-better"),
        ((0.7, 0.5, 0.9), "slightly-worse"),
        ((29, -5, 60), "unclear"),
        ((29, 5, 60), "worse"),
        ((-29, -60, -5), "better"),
        ((0.5, -2, 3), "alike"),
        ((0.5, -20, 21), "unclear"),
        ((3, np.nan, np.nan), "untested"),
    ],
)
def test_size_and_certainty_are_judged_apart(gap, verdict):
    assert gap_verdict(Estimate(*gap), 100) == verdict
