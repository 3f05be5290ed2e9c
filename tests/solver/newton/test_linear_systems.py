"""Every way of solving the Newton system gives the same fit."""

import tracemalloc

import networkx as nx
import numpy as np
import pytest
from flint import arb
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import ElasticNet

import sglmg_cvx as sg
from sglmg_cvx.proof.balls.scalars import precision, to_arb
from sglmg_cvx.solver import settings
from sglmg_cvx.solver.precise import arb_step
from tests.base_data import ETA, PATH, X, response

THINNED = X * (np.random.default_rng(3).random(X.shape) < 0.4)
CASES = {
    "lasso": {"y": response("gaussian")},
    "graph": {"y": response("binomial"), "family": "binomial", "graph": PATH, "unpenalized": [3]},
    "dense overlaps": {"y": response("gaussian"), "graph": nx.gnp_random_graph(30, 0.2, 1), "ridge": 0.1},
    "column terms": {"y": response("gaussian"), "graph": PATH, "l1_weights": 0.5, "bounds": (-0.3, 0.4)},
    "multinomial": {"y": np.digitize(response("gaussian"), [-1, 1]), "family": "multinomial", "graph": PATH},
    "cox": {"y": np.c_[response("gamma"), ETA > -2], "family": "cox", "graph": PATH},
}


@pytest.mark.parametrize("case", CASES)
def test_conjugate_gradients_on_sparse_columns_agree_with_dense_factors(case, monkeypatch):
    factored = sg.solve_path(sg.Problem(THINNED, **CASES[case]), n_lams=4, min_ratio=0.1)
    monkeypatch.setattr(settings, "MOST_FACTORED_CELLS", -1)
    monkeypatch.setattr(settings, "FEW_CELLS", 0)
    iterated = sg.solve_path(sg.Problem(sparse.csr_array(THINNED), **CASES[case]), factored.lams)
    assert {solution.status for solution in iterated} == {None}
    assert_allclose(iterated.coefs[1:], factored.coefs[1:], rtol=1e-9)


def test_factors_take_over_when_conjugate_gradients_are_slow(monkeypatch):
    problem = sg.Problem(X + 3 * X[:, :1], response("gaussian"), PATH)
    factored = sg.solve(problem, 0.01, method="newton")
    monkeypatch.setattr(settings, "TYPICAL_ITERATIONS", -1)
    assert_allclose(sg.solve(problem, 0.01, method="newton").coef, factored.coef, rtol=1e-10)


def test_a_wide_elastic_net_is_scikit_learns():
    table = np.random.default_rng(5).standard_normal((20, 3000))
    ours = sg.solve(sg.Problem(table, ETA[:20], ridge=10.0), 0.01)
    theirs = ElasticNet(10.01, l1_ratio=0.01 / 10.01, tol=1e-13, max_iter=10**5).fit(table, ETA[:20])
    assert np.count_nonzero(ours.coef) > 1000
    assert_allclose(ours.coef, theirs.coef_, atol=1e-9)


def test_a_sparse_x_is_never_made_dense():
    rng = np.random.default_rng(6)
    table = sparse.random_array((3000, 4000), density=0.004, rng=rng, format="csc")
    problem = sg.Problem(table, table[:, :5].sum(axis=1) + rng.standard_normal(3000))
    tracemalloc.start()
    solution = sg.solve(problem, 0.2 * problem.lambda_max)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.count_nonzero(solution.coef) > 500
    assert peak < 3000 * 4000 * 8 / 4


def test_a_long_solve_in_arb_is_split_without_changing_it(monkeypatch):
    monkeypatch.setattr(arb_step, "_WORK_PER_CALL", 200)
    matrix, expected = np.round(X[:, :13]).T @ np.round(X[:, :13]), np.round(10 * X[:13, :4])
    with precision(200):
        found = arb_step._solve(to_arb(matrix), to_arb(matrix @ expected))
        assert all(abs(error) < arb(2) ** -180 for error in (found - expected).ravel())
