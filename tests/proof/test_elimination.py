import numpy as np
from flint import fmpz_mat
from hypothesis import given
from hypothesis import strategies as st

from sglmg_cvx.proof import elimination
from sglmg_cvx.proof.elimination import outside_every_dependence, pivots, spanning_columns


def rank(integers):
    return fmpz_mat(*integers.shape, integers.ravel().tolist()).rank()


@given(st.integers(0, 10**6), st.integers(0, 30), st.integers(0, 12), st.integers(0, 8))
def test_elimination_agrees_with_fraction_free_ranks(seed, height, width, inner):
    rng = np.random.default_rng(seed)
    mixing = rng.integers(-2, 3, (inner, width)) * (rng.random((inner, width)) < 0.4)
    integers = rng.integers(-3, 4, (height, inner)) @ mixing
    matrix = integers * 2.0 ** rng.integers(-300, 300, width) * 2.0 ** rng.integers(-300, 300, (height, 1))
    rows, columns = pivots(matrix)
    assert len(rows) == len(columns) == rank(integers[np.ix_(rows, columns)]) == rank(integers)
    needed = [rank(np.delete(integers, k, axis=1)) < len(columns) for k in range(width)]
    assert outside_every_dependence(matrix).tolist() == needed


def test_preferred_columns_come_first_and_a_rounded_sum_is_independent():
    a, b = np.random.default_rng(0).standard_normal((2, 20))
    matrix = np.c_[a, b, 2 * a, a + b]
    assert spanning_columns(matrix).tolist() == [0, 1, 3]
    assert spanning_columns(matrix, np.arange(4) == 2).tolist() == [1, 2, 3]


def test_an_unlucky_prime_hides_no_column_and_no_dependence():
    prime = float(next(elimination._primes()))
    for matrix in (np.diag([1, prime]), np.array([[1, 1, 2], [1, 1 + prime, 2]]), np.full((1, 1), prime)):
        assert len(spanning_columns(matrix)) == len(matrix)
    assert not outside_every_dependence(np.array([[1, 0, prime], [0, 1, 1]])).any()


@given(st.integers(0, 10**6), st.integers(1, 40), st.integers(1, 6))
def test_parts_act_as_their_indicator_columns(seed, height, width):
    rng = np.random.default_rng(seed)
    parts = rng.integers(0, 5, height)
    matrix = (
        rng.integers(0, 2, (height, width)) * (rng.random(width) < 0.7)
        + rng.integers(9, size=(5, width))[parts]
    )
    matrix = matrix * 0.1
    with_indicators = np.c_[np.eye(5)[parts], matrix]
    expected = spanning_columns(with_indicators) - 5
    assert spanning_columns(matrix, parts=parts).tolist() == expected[expected >= 0].tolist()
    assert (outside_every_dependence(matrix, parts) == outside_every_dependence(with_indicators)[5:]).all()
