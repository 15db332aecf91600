from functools import reduce
from math import comb

import numpy as np
import pytest
from numpy.testing import assert_allclose

from explain import kernels
from explain.kernels.patterns import MOST_TESTS, patterns_of
from explain.kernels.tables import tabulated
from tests import truth
from tests.kernels.random_trees import SHAPES, chain, few_tests, random_rows, random_trees

every_shape = pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)


def assert_close(found, expected):
    assert_allclose(found, expected, rtol=0, atol=1e-11)


@every_shape
def test_path_dependent_values_are_shapley_values(shape):
    for seed in range(3):
        trees = random_trees(seed, **shape)
        rows = random_rows(seed, 37, len(trees.owner))
        expected = truth.path_shap(trees, rows)
        assert_close(kernels.path_shap(trees, rows), expected)
        assert_close(kernels.path_shap(trees, rows[:1]), expected[:1])


@every_shape
def test_interactions_are_shapley_interaction_values(shape):
    for seed in range(3):
        trees = random_trees(seed, **shape)
        rows = random_rows(seed, 37, len(trees.owner))
        expected = truth.pair_shap(trees, rows)
        assert_close(kernels.pair_shap(trees, rows), expected)
        off_diagonal = 1 - np.eye(trees.n_features)[..., None]
        moments = np.stack([np.abs(expected), expected**2]).mean(axis=1)
        assert_close(kernels.pair_strength(trees, rows), moments * off_diagonal)


@every_shape
def test_interventional_values_are_shapley_values(shape):
    for seed, n_rows, n_background in (0, 35, 3), (1, 2, 40):
        trees = random_trees(seed, **shape)
        rows, background = (random_rows(seed + n, n, len(trees.owner)) for n in (n_rows, n_background))
        expected = truth.background_shap(trees, rows, background)
        assert_close(kernels.background_shap(trees, rows, background), expected)


@pytest.mark.parametrize("n_tests", [1, 5, 7, 10, 12])
@pytest.mark.parametrize("outputs", [{}, {"n_outputs": 3}, {"width": 2, "n_outputs": 3}])
def test_trees_that_repeat_their_tests_are_tabulated_to_the_same_values(n_tests, outputs):
    trees = few_tests(n_tests, n_tests, depths=(0, 1, 3, 7, 9), stop=0.03, **outputs)
    rows = random_rows(0, 25)
    many = np.tile(rows, (120, 1))
    _, others = tabulated(trees, len(many))
    assert (4 in others.parts["tree"]) == (n_tests > MOST_TESTS)
    assert_close(kernels.path_shap(trees, many)[-25:], truth.path_shap(trees, rows))
    assert_close(kernels.predict(trees, many)[-25:], truth.predict(trees, rows))


@pytest.mark.parametrize("stop", [0, 0.3])
@pytest.mark.parametrize("shape", [{}, {"width": 2, "n_outputs": 3}, {"owners": (0, 0, 1)}])
def test_shallow_trees_are_tabulated_to_the_same_values(stop, shape):
    shape = {"depths": (3, 4, 4, 2, 4, 3, 4, 5), "stop": stop, **shape}
    for trees in random_trees(1, **shape), random_trees(2, **shape), few_tests(3, 6, **shape):
        rows = random_rows(0, 45, len(trees.owner))
        many = np.tile(rows, (200, 1))
        assert not {0, 3, 5} & set(tabulated(trees, len(many))[1].parts["tree"])
        assert_close(kernels.path_shap(trees, many), np.tile(truth.path_shap(trees, rows), (200, 1, 1)))


@pytest.mark.parametrize("field", ["column", "threshold", "missing_left", "category_set"])
def test_tests_that_differ_in_one_detail_are_not_taken_for_the_same(field):
    trees = chain([1, 1], [1.0, 1.0], [1.0, 2.0, 4.0], [0.5, 0.5])
    if field == "category_set":
        trees = trees._replace(category_set=np.zeros(5, np.int32), category_words=np.array([[7, 3], [7, 1]], np.uint32))
    getattr(trees, field)[0] = {"column": 0, "threshold": 2.0, "missing_left": True, "category_set": 0}[field]
    trees.category_set[2] += field == "category_set"
    rows = np.tile(np.vstack([random_rows(0, 100, 2), [33.0, 33.0]]), (20, 1))
    assert patterns_of(trees).counts.tolist() == [2]
    assert_close(kernels.path_shap(trees, rows), truth.path_shap(trees, rows))


def test_rows_beyond_one_block_get_the_same_values():
    trees, rows, background = random_trees(5), random_rows(5, 20), random_rows(6, 4)
    many, crowd = np.tile(rows, (450, 1)), np.tile(background, (2100, 1))
    assert_close(kernels.path_shap(trees, many)[-20:], truth.path_shap(trees, rows))
    assert_close(kernels.pair_strength(trees, many), kernels.pair_strength(trees, rows))
    assert_close(kernels.background_shap(trees, many, crowd)[-20:], truth.background_shap(trees, rows, background))


def test_interventional_values_average_over_many_different_rows():
    trees = random_trees(0, depths=(15,), owners=tuple(range(60)), stop=0.35)
    rows, background = random_rows(1, 300, 60), random_rows(2, 70, 60)
    values = kernels.background_shap(trees, rows, background)
    one_by_one = [kernels.background_shap(trees, rows[-3:], row[None]) for row in background]
    assert_close(values[-3:], np.mean(one_by_one, axis=0))
    assert_close(values.sum(axis=1), truth.predict(trees, rows) - truth.predict(trees, background).mean(axis=0))


class TestLongPath:
    """A path of 150 splits on 130 features, whose last leaf alone has a value.

    The game is then a product, and its Shapley values are sums of positive terms over coalition sizes.
    """

    random = np.random.default_rng(0)
    columns = np.concatenate([random.permutation(130), random.integers(130, size=20)])
    shares = random.uniform(0.96, 1, 150)
    trees = chain(columns, np.ones(150), [0] * 150 + [100], shares)
    rows = 2.0 * (random.random((8, 130)) < np.linspace(0, 0.03, 8)[:, None])
    reach = np.exp(np.bincount(columns, np.log(shares)))

    @staticmethod
    def credit(known, unknown, players):
        others = np.delete(np.stack([unknown, known], axis=1).astype(float), players, axis=0)
        by_size = reduce(np.convolve, others)
        weights = [1 / (len(by_size) * comb(len(others), size)) for size in range(len(by_size))]
        return 100 * np.prod(1.0 * known[players] - unknown[players]) * (by_size @ weights)

    def values(self, row, unknown):
        return [self.credit(row <= 1, unknown, [feature]) for feature in range(130)]

    def test_path_dependent(self):
        expected = [self.values(row, self.reach) for row in self.rows[::3]]
        assert_close(kernels.path_shap(self.trees, self.rows)[::3, :, 0], expected)
        assert_close(kernels.path_shap(self.trees, self.rows[:1])[0, :, 0], expected[0])

    def test_interactions(self):
        found, first = kernels.pair_shap(self.trees, self.rows[5:6])[0, :, :, 0], int(self.rows[5].argmax())
        others = np.delete(np.arange(130), first)
        expected = [self.credit(self.rows[5] <= 1, self.reach, [first, other]) / 2 for other in others]
        assert_close(found[first, others], expected)

    def test_interventional(self):
        rows, background = self.rows[[0, 5, 7]], self.rows[[4, 7]]
        expected = [np.mean([self.values(row, other <= 1) for other in background], axis=0) for row in rows]
        assert_close(kernels.background_shap(self.trees, rows, background)[:, :, 0], expected)


def test_a_tree_a_thousand_splits_deep_stays_exact():
    random = np.random.default_rng(0)
    thresholds = np.linspace(1, 0, 1000)
    trees = chain(random.integers(4, size=1000), thresholds, random.normal(size=1001), np.full(1000, 0.995))
    rows = random.random((12, 4)) * random.random((12, 1))
    assert_close(kernels.path_shap(trees, rows), truth.path_shap(trees, rows))
    assert_close(kernels.background_shap(trees, rows, rows[:3]), truth.background_shap(trees, rows, rows[:3]))
