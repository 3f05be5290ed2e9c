import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import BSpline
from scipy.linalg import block_diag, eigh, subspace_angles

from sglmg_cvx import InputError, additive_compatibility, compatibility
from sglmg_cvx.datasets.slides import ADDITIVE_EXAMPLES, additive_example
from sglmg_cvx.learn.additive.basis import AdditiveBasis
from sglmg_cvx.theory.penalty_levels import additive_theory_lambdas, conjugate_exponent, theory_lambda


def test_an_equicorrelated_design_has_its_closed_form():
    r = 0.4
    X = np.sqrt(3) * np.linalg.cholesky(r + (1 - r) * np.eye(3)).T
    found = compatibility(X, [0, 1], intercept=False)
    assert found.psi**2 == pytest.approx(1 - r)
    assert found.rho**2 == pytest.approx(2 * r**2 / (1 + r))
    assert found.phi**2 == pytest.approx(1 - r)
    assert found.phi_bound**2 == pytest.approx((1 - r) * (1 - 2 * r**2 / (1 + r)))
    assert "holds" in repr(pickle.loads(pickle.dumps(found)))


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(1, 6))
def test_phi_is_the_schur_complements_and_lies_between_the_other_constants(seed, size):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((15, 6)) @ rng.standard_normal((6, 6)) + 3
    found = compatibility(X, range(size))
    precision = np.linalg.inv(np.cov(X.T, bias=True))
    assert found.phi**-2 == pytest.approx(np.linalg.eigvalsh(precision[:size, :size])[-1], rel=1e-6)
    assert found.phi_bound * (1 - 1e-9) <= found.phi <= found.psi * (1 + 1e-9)


def test_additive_constants_match_generalised_eigenvalues_of_centred_b_splines():
    X = additive_example(3, n=200, p=4, random_state=0).X
    blocks = []
    for x, column in zip(X.T, AdditiveBasis.of(X, n_knots=3).columns, strict=True):
        B = BSpline.design_matrix((x - x.min()) / np.ptp(x), column.unit_knots, 3).toarray()[:, 1:]
        blocks.append(B - B.mean(axis=0))
    inside, outside = np.hstack(blocks[:2]), np.hstack(blocks[2:])
    sizes = block_diag(*(B.T @ B for B in blocks[:2]))
    rest = inside - outside @ np.linalg.lstsq(outside, inside)[0]
    found = additive_compatibility(X, [0, 1], n_knots=3)
    assert found.psi**2 == pytest.approx(eigh(inside.T @ inside, sizes)[0][0])
    assert found.phi**2 == pytest.approx(eigh(rest.T @ rest, sizes)[0][0])
    assert found.rho == pytest.approx(np.cos(subspace_angles(inside, outside).min()))


@pytest.mark.parametrize("name", ADDITIVE_EXAMPLES)
def test_the_condition_fails_in_every_example_of_the_slides(name):
    data = additive_example(name, random_state=0)
    found = additive_compatibility(data.X, data.active_features)
    assert (found.holds, found.rho, found.phi) == (False, 1, 0)
    assert "vacuous" in repr(found)


def test_only_a_dependence_that_involves_active_columns_is_a_failure():
    X = pd.DataFrame(np.random.default_rng(0).standard_normal((30, 3)), columns=list("abc"))
    X["copy"], X["flat"] = 1e-12 * X["c"], 0.1
    assert compatibility(X, ["a", "b"]) == compatibility(X, X.columns.isin(["a", "b"]))
    assert compatibility(X, ["a", "b"]).holds
    assert "reproduce" in compatibility(X, "c").failure
    assert compatibility(X, ["c", "copy"]).psi == compatibility(X, "flat").psi == 0


@pytest.mark.parametrize("active", [[], [3], [-1], ["a"], [True], [0.5]])
def test_a_wrong_active_set_is_refused(active):
    with pytest.raises(InputError, match="active must"):
        compatibility(np.eye(3), active)


def test_exponents_and_penalty_levels_are_the_slides():
    assert [conjugate_exponent(gamma) for gamma in (0, 0.4, 0.75, 1)] == pytest.approx([1, 0.75, 0.4, 0])
    rate = np.log(50) / 200
    assert theory_lambda(200, 50, 1) == pytest.approx(4 * np.sqrt(rate))
    assert theory_lambda(200, 50, 0) == pytest.approx(8 * rate)
    assert additive_theory_lambdas(200, 50)["l2"] == pytest.approx((8 * rate) ** 0.8)
    with pytest.raises(InputError, match="gamma"):
        conjugate_exponent(1.5)
