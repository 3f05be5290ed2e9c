from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sglmg_cvx.learn.concave.subset_search import best_subset


@given(st.integers(0, 10**6), st.integers(2, 20), st.sampled_from([1e-3, 0.3, 3, 300]), st.booleans())
def test_no_subset_does_better(seed, n, cost, degenerate):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, 6)) + 2 * rng.standard_normal((n, 1))
    if degenerate:
        X[:, 1], X[:, 4] = 0, X[:, 0] - X[:, 2]
    y = X[:, 0] - X[:, 5] + rng.standard_normal(n)

    def value(subset):
        columns = X[:, list(subset)]
        return np.sum((y - columns @ np.linalg.lstsq(columns, y)[0]) ** 2) + cost * len(subset)

    least = min(value(subset) for size in range(7) for subset in combinations(range(6), size))
    assert value(best_subset(X, y, cost)) == pytest.approx(least, rel=1e-10)
