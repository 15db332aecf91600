from itertools import combinations_with_replacement

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from explain.kernels import rules


@pytest.mark.parametrize("n_rows", [0, 5, 64, 333])
def test_sums_over_marked_rows_equal_numpys(n_rows):
    random = np.random.default_rng(n_rows)
    gains, rows = random.normal(size=n_rows).round(), random.random(n_rows) < 0.6
    codes, expected = random.integers(4, size=(n_rows, 3), dtype=np.uint8), np.zeros((3, 4, 2))
    for row in np.flatnonzero(rows):
        expected[range(3), codes[row], int(gains[row] < 0)] += abs(gains[row])
    assert_array_equal(rules.histogram(codes, gains, rows, 4), expected)
    assert rules.total_within(gains, rows) == gains[rows].sum()
    target = np.full(n_rows, 9.0)
    rules.overwrite(target, gains, rows)
    assert_array_equal(target, np.where(rows, gains, 9))


def test_marks_that_do_not_match_their_values_are_refused():
    for values in np.ones(9), np.ones(16)[::2]:
        with pytest.raises(ValueError, match="contiguous and equally long"):
            rules.total_within(values, np.ones(8, bool))


def test_the_best_range_equals_brute_force_at_each_discount():
    totals, discounts = np.random.default_rng(0).exponential(size=(200, 9, 2)), np.array([1.0, 0.6])
    totals[range(200), np.arange(200) % 8, 1] += 20  # a range over all bins would be no condition
    found = rules.best_sets(totals, discounts, np.full(2, 0.4), np.full(200, 8), np.ones(200, bool))
    assert_allclose(found.held, np.einsum("dab,abs->das", found.passes, totals))

    def worth(row, first, last):
        return row[first : last + 1].sum() - 0.4 * max(1, int(first > 0) + int(last < 7)) + max(row[8], 0)

    nets = np.concatenate([totals @ [1, -discount] for discount in discounts])
    for row, marked, best in zip(nets, found.passes.reshape(-1, 9), found.worth.ravel(), strict=True):
        ranges = [worth(row, *ends) for ends in combinations_with_replacement(range(8), 2)]
        assert best == pytest.approx(max(*ranges, max(row[8], 0) - 0.4))
        if marked[:8].any():
            assert best == pytest.approx(worth(row, *np.flatnonzero(marked[:8])[[0, -1]]))
