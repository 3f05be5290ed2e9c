"""l1 weights and bounds in Newton, against closed forms and other solvers."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import lsq_linear, nnls
from sklearn.linear_model import Lasso

import sglmg_cvx as sg
from sglmg_cvx.solver.newton.box import minimise_in_box
from sglmg_cvx.solver.precise.refine import refine_precisely
from tests.base_data import X, base_problem, response

Y = response("gaussian")
TERMS = {
    "l1": {"l1_weights": 0.7},
    "signs": {"bounds": (0, np.inf)},
    "box": {"bounds": (-0.15, 0.2)},
    "all": {"l1_weights": np.arange(30) % 3 / 2, "bounds": (-0.1, 0.3), "ridge": 0.1, "unpenalized": [1, 2]},
    "l1 alone": {"l1_weights": 1.0, "group_weights": np.zeros(30)},
}


def test_the_sparse_group_lasso_on_orthonormal_columns_is_two_thresholds():
    table, groups = np.linalg.qr(X)[0] * 10, np.arange(30).reshape(6, 5)
    problem = sg.Problem(
        table, Y, groups=groups.tolist(), group_weights="unit", l1_weights=0.8, intercept=False
    )
    for solution in sg.solve_path(problem, n_lams=8):
        g = (table.T @ Y / 100)[groups]
        soft = np.sign(g) * np.maximum(np.abs(g) - 0.8 * solution.lam, 0)
        lengths = np.maximum(np.linalg.norm(soft, axis=1, keepdims=True), solution.lam)
        assert_allclose(solution.coef, (soft * (1 - solution.lam / lengths)).ravel(), rtol=1e-11)


@pytest.mark.parametrize("rows", [100, 12])
@pytest.mark.parametrize("weights", [0.0, 0.25])
def test_l1_weights_without_edges_give_the_lasso_of_scikit_learn(rows, weights):
    keywords = {"l1_weights": 1 - weights, "group_weights": np.full(30, weights), "bounds": (0, np.inf)}
    ours = sg.solve(sg.Problem(X[:rows], Y[:rows], **keywords), 0.02, method="newton")
    theirs = Lasso(0.02, positive=True, tol=1e-14, max_iter=10**6).fit(X[:rows], Y[:rows])
    assert_allclose(ours.coef, theirs.coef_, rtol=1e-8)


@pytest.mark.parametrize("method", ["conic", "newton"])
@pytest.mark.parametrize("rows", [100, 20])
def test_nonnegative_least_squares(rows, method):
    table = np.abs(X[:rows])
    ours = sg.solve(sg.Problem(table, Y[:rows] + 1, bounds=(0, np.inf), intercept=False), 0, method=method)
    assert_allclose(ours.coef, nnls(table, Y[:rows] + 1)[0], rtol=1e-10)


def test_nonnegative_least_squares_that_interpolates():
    ours = sg.solve(sg.Problem(X[:8], Y[:8], bounds=(0, np.inf)), 0, method="newton")
    assert ours.coef.min() >= 0
    assert_allclose(ours.intercept + X[:8] @ ours.coef, Y[:8], atol=1e-12)


def test_least_squares_in_a_box():
    ours = sg.solve(sg.Problem(X, Y, bounds=(-0.05, 0.1), intercept=False), 0, method="newton")
    theirs = lsq_linear(X, Y, (-0.05, 0.1), method="bvls", tol=1e-15)
    assert_allclose(ours.coef, theirs.x, rtol=1e-11)
    assert_array_equal(np.isin(ours.coef, [-0.05, 0.1]), theirs.active_mask != 0)


@pytest.mark.parametrize("terms", TERMS)
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_lambda_max_is_exact(family, terms):
    problem = base_problem(family, **TERMS[terms])
    outside_null = problem.data.roles(np.inf).fixed
    at, below = sg.solve_path(problem, problem.lambda_max * np.array([1, 1 - 1e-10]))
    assert not at.coef[outside_null].any()
    assert below.coef[outside_null].any()


@pytest.mark.parametrize("terms", TERMS)
def test_a_path_has_exact_zeros_and_bounds_and_agrees_with_clarabels_start(terms):
    problem = base_problem("poisson", **TERMS[terms])
    path = sg.solve_path(problem, n_lams=12)
    for ends in (0.0, *problem.bounds):
        distances = np.abs(path.coefs - ends)
        assert not ((distances > 0) & (distances < 1e-9)).any()
    assert_allclose(sg.solve(problem, path.lams[7], method="literal").coef, path[7].coef, rtol=1e-10)


@pytest.mark.parametrize("terms", TERMS)
def test_precise_refinement_keeps_the_kinks_and_bounds(terms):
    problem = base_problem(**TERMS[terms])
    solution = sg.solve(problem, 0.1 * problem.lambda_max, method="newton")
    coordinates = problem.coordinates(solution.lam)
    start = coordinates.iterate_at(solution.lam, solution.intercept, solution.coef, solution.lengths)
    precise = refine_precisely(coordinates, solution.lam, start, problem.null_model.deviance, 200)
    assert precise.converged
    assert_allclose(precise.point.coef.astype(float), solution.coef, rtol=1e-12)
    pinned = np.isin(solution.coef, [0, *np.ravel(problem.bounds)])
    assert_array_equal(precise.point.coef == solution.coef, pinned)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(1, 40), st.integers(1, 40))
def test_the_box_step_meets_its_optimality_conditions(seed, rank, size):
    rng = np.random.default_rng(seed)
    root = rng.standard_normal((size, rank))
    matrix, pull = root @ root.T + 1e-6 * np.eye(size), 3 * rng.standard_normal(size)
    low, high = rng.choice([0, -0.3, -np.inf], size), rng.choice([0, 0.5, np.inf], size)

    def solve(moving, rhs):
        step = np.zeros(size)
        step[moving] = np.linalg.solve(matrix[np.ix_(moving, moving)], rhs[moving])
        return step

    with np.errstate(all="ignore"):
        step = minimise_in_box(pull, low, high, solve, matrix.__matmul__, np.ones(size, dtype=bool))
    assert_allclose(np.clip(step + pull - matrix @ step, low, high), step, rtol=0, atol=1e-6)


def test_a_bounded_constant_column_beside_the_intercept_does_not_upset_the_precise_steps():
    problem = sg.Problem(np.c_[np.ones(100), X[:, :5]], Y, bounds=(-2, 2), unpenalized=[0])
    without = sg.solve(sg.Problem(X[:, :5], Y), 0.1)
    assert float(sg.enclose(sg.solve(problem, 0.1)).objective) == pytest.approx(without.objective, rel=1e-14)
