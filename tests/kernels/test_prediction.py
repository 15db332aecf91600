import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from explain import kernels
from explain.kernels import sweep
from tests import truth
from tests.kernels.random_trees import SHAPES, VALUES, chain, random_rows, random_trees

every_shape = pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)


@pytest.fixture(params=[10**9, 0], ids=["in lanes", "row by row"])
def either_sweep(request, monkeypatch):
    monkeypatch.setattr(sweep, "_LARGE_TREE", request.param)


def only_trees(trees, kept):
    """The same trees with the leaves of those not kept set to zero, and the rest scaled up to match."""
    factor = np.repeat(kept * len(kept) / kept.sum(), np.diff(trees.starts))
    return trees._replace(value=trees.value * factor[:, None])


def swapped(trees, inputs, donors, features, picks):
    picks = np.broadcast_to(picks, (len(features), len(inputs), picks.shape[1]))
    owned = trees.owner == np.array(features)[:, None]
    rows = np.where(owned[:, None, None], donors[picks], inputs[:, None])
    return truth.predict(trees, rows.reshape(-1, inputs.shape[1])).reshape(*picks.shape, -1)


@every_shape
def test_predictions_and_their_mean_follow_the_definition(shape):
    for seed in range(3):
        trees = random_trees(seed, **shape)
        rows = random_rows(seed, 1100, len(trees.owner))
        assert_allclose(kernels.predict(trees, rows), truth.predict(trees, rows), rtol=0, atol=1e-12)
        assert_array_equal(kernels.predict(trees, rows[:3]), kernels.predict(trees, rows)[:3])
        assert_allclose(kernels.expected_output(trees), truth.expected_output(trees), rtol=0, atol=1e-12)


@pytest.mark.parametrize("depth", range(1, 9))
def test_full_trees_of_every_size_predict_the_definition(depth):
    trees, rows = random_trees(depth, depths=(depth,) * 2, width=2, n_outputs=3, stop=0), random_rows(0, 550)
    assert_allclose(kernels.predict(trees, rows), truth.predict(trees, rows), rtol=0, atol=1e-12)


def test_leaves_are_where_goes_left_leads():
    trees, rows = random_trees(1), random_rows(1, 600)
    nodes = np.tile(trees.starts[:-1], (len(rows), 1))
    for _ in range(7):
        left = kernels.goes_left(trees, nodes, np.take_along_axis(rows, trees.column[nodes], axis=1))
        nodes = np.where(trees.left[nodes] < 0, nodes, np.where(left, trees.left[nodes], trees.right[nodes]))
    assert_array_equal(kernels.leaves(trees, rows), nodes)
    assert_allclose(trees.value[nodes].sum(axis=1) + trees.base, truth.predict(trees, rows), atol=1e-12)


def test_a_category_set_takes_only_its_own_codes():
    words = np.array([[1 | 1 << 5 | 1 << 31, 1 << 31]], np.uint32)
    stump = chain([0], [np.inf], [0, 1], [0.5])._replace(category_set=np.array([0, -1, -1]), category_words=words)
    expected = np.isin(VALUES, [-0.5, 0, 0.5, 5, 31, 63])
    assert_array_equal(kernels.goes_left(stump, 0, VALUES), expected)
    assert_array_equal(kernels.leaves(stump, VALUES[:, None])[:, 0] == 2, expected)
    assert_array_equal(kernels.path_shap(stump, VALUES[:, None]).ravel(), expected - 0.5)


def test_node_means_weigh_by_cover_and_split_no_cover_evenly():
    trees = chain([0, 0], [0, 0], [8, 2, 4], [0.25, 0.5])._replace(cover=np.array([4.0, 3, 1, 0, 0]))
    assert kernels.node_means(trees).ravel().tolist() == [6.75, 8, 3, 2, 4]


@every_shape
@pytest.mark.parametrize("picking_rows", [1, 140])
@pytest.mark.usefixtures("either_sweep")
def test_what_if_equals_predicting_the_changed_rows(shape, picking_rows):
    for seed in range(2):
        trees = random_trees(seed, **shape)
        rows, donors = (random_rows(seed + n, n, len(trees.owner)) for n in (140, 60))
        features = [0, *range(trees.n_features - 1, -1, -2)]
        picks = np.random.default_rng(seed).integers(60, size=(picking_rows, 5))
        found = kernels.WhatIf(trees, donors, features)(rows, picks, n_jobs=2)
        assert_allclose(found, swapped(trees, rows, donors, features, picks), rtol=0, atol=1e-12)


@pytest.mark.usefixtures("either_sweep")
def test_what_if_with_many_separate_runs_of_levels():
    trees = random_trees(3, depths=(3,), owners=(0, 0, 0), stop=0)
    rows, donors = random_rows(0, 5, 3), np.random.default_rng(0).uniform(-2, 40, (900, 3))
    picks = np.arange(900)[None]
    found = kernels.WhatIf(trees, donors, [0])(rows, picks)
    assert_allclose(found, swapped(trees, rows, donors, [0], picks), rtol=0, atol=1e-12)


@pytest.mark.parametrize("picks", [[[3]], [[-1]], [[0], [0]]])
def test_picks_that_name_no_donor_are_refused(picks):
    rows = random_rows(0, 3)
    with pytest.raises(ValueError, match="picks"):
        kernels.WhatIf(random_trees(0), rows, [0])(rows, np.array(picks))


@pytest.mark.usefixtures("either_sweep")
def test_a_feature_that_never_varies_changes_nothing_at_all():
    trees, rows = random_trees(2), random_rows(2, 50)
    rows[:, 1] = 2
    found = kernels.WhatIf(trees, rows, [1])(rows, np.arange(50)[None])
    assert (found[0] == kernels.predict(trees, rows)[:, None]).all()


@pytest.mark.usefixtures("either_sweep")
def test_a_row_sees_only_the_trees_it_uses():
    trees, rows = random_trees(4, width=2, n_outputs=2), random_rows(4, 600)
    uses = np.random.default_rng(0).random((5, 600)) < 0.5
    uses[3] = True
    uses[:, 1] = False
    picks = np.arange(6)[None]
    predicted = kernels.predict(trees, rows, uses=uses)
    changed = kernels.WhatIf(trees, rows, [2, 0])(rows, picks, uses=uses)
    for row in 0, 2, 130, 599:
        own = only_trees(trees, uses[:, row])
        assert_allclose(predicted[[row]], truth.predict(own, rows[[row]]), atol=1e-12)
        assert_allclose(changed[:, [row]], swapped(own, rows[[row]], rows, [2, 0], picks), atol=1e-12)
    assert np.isnan(predicted[1]).all()
    assert np.isnan(changed[:, 1]).all()
    with pytest.raises(ValueError, match="uses"):
        kernels.predict(trees, rows, uses=uses.T)
