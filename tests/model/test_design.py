"""One contract, run over every kind of design."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sglmg_cvx.model.design import SeveralResponses, design_of
from sglmg_cvx.proof.certificate import arithmetic

rng = np.random.default_rng(0)
X = rng.integers(-3, 4, (7, 5)) * (rng.random((7, 5)) < 0.5) * np.array([1.0, 0, 1, 1, 1])
DESIGNS = {
    "dense": (design_of(X), X),
    "sparse": (design_of(sparse.csr_array(X)), X),
    "several": (SeveralResponses(design_of(X), 3), np.kron(X, np.eye(3))),
    "several sparse": (SeveralResponses(design_of(sparse.csr_array(X)), 2), np.kron(X, np.eye(2))),
}


@pytest.mark.parametrize("columns", [[], [2], [0, 3, 4]], ids=str)
@pytest.mark.parametrize("name", DESIGNS)
def test_products_and_gathers_match_the_matrix(name, columns):
    (design, matrix), columns = DESIGNS[name], np.array(columns, dtype=int)
    r, coef = (rng.integers(-9, 9, (2, size)) * 1.0 for size in matrix.shape)
    assert_array_equal(design.columns(columns), matrix[:, columns])
    assert_array_equal(sparse.csr_array(design.take(columns).matrix).toarray(), matrix[:, columns])
    assert_array_equal(design.squares(r[0]), r[0] @ matrix**2)
    assert_array_equal(design.times(coef[0]), matrix @ coef[0])
    assert_array_equal(design.transposed_times(r), r @ matrix)
    for bits in (None, 64):
        with arithmetic(bits) as kind:
            products = design.times(kind(coef[:, columns]), columns), design.transposed_times(kind(r))
            for balls, wanted in zip(
                products, (coef[:, columns] @ matrix[:, columns].T, r @ matrix), strict=True
            ):
                assert_allclose(balls.in_floats()[0], wanted, rtol=0)
