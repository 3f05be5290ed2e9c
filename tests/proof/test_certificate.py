"""Soundness: whatever the candidate and the witness, the bounds hold."""

import math
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mpmath import log, mp, mpf, sqrt
from scipy.linalg import hadamard

import sglmg_cvx as sg
from sglmg_cvx.model.data import Point
from sglmg_cvx.solver.proving import certify_point, certify_points
from tests.base_data import FAMILIES, KEYWORDS, X, base_problem, checked_fit, response
from validation.stress.exact import DIGITS, ExactProblem

BOTH = pytest.mark.parametrize("bits", [None, 128])
NOISES = st.sampled_from([0, 1e-15, 1e-9, 1e-3, 0.3, 30])
NO_GROUPS, NO_PARTS = np.zeros(0, dtype=int), np.zeros(0)


def spoiled(solution, rng, noise):
    def shake(values):
        return values + noise * rng.standard_normal(np.shape(values)) * (rng.random(np.shape(values)) < 0.5)

    point = solution.point
    intercept = float(shake(point.intercept)) * solution.problem.intercept
    witness = solution.witness.astype(float)
    witness = shake(witness) if rng.random() < 0.5 else witness * (1 + noise)
    return Point(intercept, shake(point.coef), point.groups, shake(point.parts)), witness


@cache
def reference(family, keyword, ratio):
    return checked_fit(base_problem(family, **KEYWORDS[keyword]), ratio, method="newton")


@settings(max_examples=150)
@given(
    st.tuples(st.sampled_from(FAMILIES), st.sampled_from(list(KEYWORDS)), st.sampled_from([0.2, 0.2, 0])),
    st.integers(0, 2**32),
    NOISES,
    st.sampled_from([None, 128]),
)
def test_spoiled_candidates_get_bounds_that_mpmath_confirms(setting, seed, noise, bits):
    best = reference(*setting)
    point, witness = spoiled(best, np.random.default_rng(seed), noise)
    proved = certify_point(best.problem.data, best.lam, point, witness, bits=bits)
    with mp.workdps(DIGITS):
        exact = ExactProblem(best.problem, best.lam)
        at_best = exact.primal(best.intercept, best.coef, best.latent.toarray())
        at_point = exact.primal(point.intercept, point.coef, replace(best, point=point).latent.toarray())
        assert proved.lower <= at_best
        assert at_point <= proved.upper
        assert at_point == mp.inf or at_point - at_best <= proved.gap


def closed_forms():
    """Problems, lams and optima that are known exactly."""
    columns, y = hadamard(8)[:, 1:4], np.array([9.0, 1, 4, 1, -5, 9, 2, 6])
    with mp.workdps(60):
        z = [mpf(value) / 8 for value in columns.T @ y]  # orthonormal columns: block soft thresholding
        length = sqrt(sum(value**2 for value in z))
        shrunk = mpf(y.var()) / 2 - (length - mpf(0.25)) ** 2 / 2
        yield sg.Problem(columns, y, groups=[[0, 1, 2]], group_weights="unit"), 0.25, shrunk
        # Two rows that mirror each other: the fitted probability of the wrong class is lam.
        entropy = -mpf(0.125) * log(0.125) - mpf(0.875) * log(0.875)
        yield sg.Problem([[1.0], [-1]], [1, 0], family="binomial"), 0.125, entropy
        # One row: the fitted mean is y - lam.
        yield sg.Problem([[1.0]], [5], family="poisson", intercept=False), 2.0, 3 - 3 * log(3)
        yield sg.Problem([[1.0]], [5], family="gamma", intercept=False), 2.0, 1 + log(7)


@BOTH
@pytest.mark.parametrize("case", range(4))
def test_bounds_contain_closed_form_optima(case, bits):
    problem, lam, optimum = list(closed_forms())[case]
    best, rng = sg.solve(problem, lam), np.random.default_rng(case)
    assert best.certificate.lower <= optimum <= best.certificate.upper <= optimum + 1e-13
    for noise in np.geomspace(1e-16, 100, 19):
        proved = certify_point(problem.data, lam, *spoiled(best, rng, noise), bits=bits)
        assert proved.lower <= optimum <= proved.upper


@BOTH
def test_a_moved_intercept_on_shifted_columns_gets_no_negative_gap(bits):
    best = checked_fit(base_problem(X=X + 5))
    problem, point = best.problem, replace(best.point, intercept=best.intercept + 0.5)
    witness = problem.family.residual(point.intercept + problem.X @ point.coef, problem.y)
    proved = certify_point(problem.data, best.lam, point, witness, bits=bits)
    assert proved.lower <= best.objective < proved.upper - 0.01


@BOTH
def test_parts_that_understate_the_norm_gain_nothing(bits):
    best = reference("binomial", "plain", 0.2)
    for point in (
        replace(best.point, parts=best.point.parts / 2),
        Point(0.0, best.coef, NO_GROUPS, NO_PARTS),
    ):
        assert (
            certify_point(best.problem.data, best.lam, point, best.witness, bits=bits).upper > best.objective
        )


@BOTH
@pytest.mark.parametrize("junk", [math.nan, math.inf, 1e300])
def test_junk_gives_infinite_bounds(bits, junk):
    best = reference("poisson", "unpenalized", 0.2)
    point = replace(best.point, coef=np.full(30, junk))
    proved = certify_point(best.problem.data, best.lam, point, np.full(100, junk), bits=bits)
    assert (proved.upper, proved.gap, proved.relative_gap) == (math.inf,) * 3
    assert proved.lower <= best.objective


@BOTH
def test_a_point_outside_the_model_has_no_upper_bound(bits):
    problem = base_problem("gaussian", graph=None, group_weights=np.r_[np.inf, np.ones(29)], intercept=False)
    for intercept, coef in [(1.0, np.zeros(30)), (0.0, np.eye(30)[0])]:
        point = Point(intercept, coef, NO_GROUPS, NO_PARTS)
        assert certify_point(problem.data, 0.1, point, np.zeros(100), bits=bits).upper == math.inf


@BOTH
def test_a_tiny_loss_on_separated_data_does_not_prove_existence(bits):
    problem = sg.Problem(X[:, :3], X[:, 0] > 0, family="binomial")
    for size in (1e2, 1e4):
        coef = np.array([size, 0, 0])
        witness = problem.family.interior((2 * problem.y - 1) * np.exp(-abs(X[:, 0]) * size), problem.y)
        assert (
            certify_point(problem.data, 0, Point(0.0, coef, NO_GROUPS, NO_PARTS), witness, bits=bits).gap
            == math.inf
        )


def test_each_lam_of_a_batch_is_proved_under_its_own_ridge():
    problem = base_problem("gaussian", ridge=1.0)
    path = sg.solve_path(problem, [0.1, 0.1], ridge_factors=[1, 4])
    arguments = problem.data, path.lams, [x.point for x in path], [x.witness for x in path]
    swapped = certify_points(*arguments, ridges=[x.problem.ridge for x in path[::-1]])
    assert min(proved.gap for proved in swapped) > 1e-3
    without = certify_points(*arguments, ridges=[problem.ridge, 0 * problem.ridge])[1]
    assert without.lower <= sg.solve(base_problem("gaussian"), 0.1).objective <= without.upper


def test_the_scale_is_just_below_the_null_deviance():
    y = response("gaussian")
    assert 0.999 * y.var() / 2 < checked_fit(base_problem("gaussian")).certificate.scale < y.var() / 2 + 1e-15


def test_the_proof_loads_no_solver():
    script = (
        "import pkgutil, sys, sglmg_cvx.proof as proof\n"
        "for found in pkgutil.iter_modules(proof.__path__): __import__('sglmg_cvx.proof.' + found.name)\n"
        "print([x for x in ('cvxpy', 'clarabel', 'sklearn', 'sglmg_cvx.solver') if x in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
