"""Data whose sizes strain float64: each is certified, or refused for a cause that was checked."""

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

import sglmg_cvx as sg
from tests.base_data import PATH, X, base_problem, checked_fit, response

SHIFTED = X + 1000 * (np.arange(30) == 0)


@pytest.mark.parametrize(
    ("family", "y", "slope"),
    [
        ("gaussian", 2 * X[:, 0] + 1, 2),
        ("gamma", 1 / (5 + X[:, 0]), -1),
        ("gamma-log", np.exp(X[:, 0]), 1),
        ("poisson", np.exp(X[:, 0]), 1),
    ],
)
def test_a_noiseless_y_on_a_shifted_unpenalised_column(family, y, slope):
    solution = sg.solve(sg.Problem(SHIFTED, y, PATH, family, unpenalized=[0]), 0.1)
    assert solution.coef[0] == pytest.approx(slope, rel=1e-12)
    assert not solution.coef[1:].any()


def test_as_many_unpenalised_columns_as_rows():
    y = np.array([1e-4, 3.0, 900.0, 0.2])
    problem = sg.Problem(X[:4], y, PATH, "gamma", unpenalized=[0, 1, 2])
    solution = sg.solve(problem, 0.1)
    assert problem.lambda_max == 0
    assert_allclose(-1 / (solution.intercept + X[:4] @ solution.coef), y, rtol=1e-7)


@pytest.mark.parametrize("unit", [1e-99, 1e99])
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_x_at_the_ends_of_its_range(family, unit):
    plain = checked_fit(base_problem(family))
    scaled = sg.solve(base_problem(family, X=X * unit), plain.lam * unit, method="newton")
    assert scaled.objective == pytest.approx(plain.objective, rel=1e-13)
    assert_allclose(scaled.coef * unit, plain.coef, rtol=1e-11)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y": X[:, 0] * 1e-200}, "Rescale y"),
        ({"ridge": 1e300}, "ridge"),
    ],
)
def test_squares_that_leave_float64_are_refused(changes, message):
    with pytest.raises(sg.InputError, match=message):
        sg.solve(base_problem("gaussian", **changes), 0.1)


@pytest.mark.parametrize("shift", [1e12, 1e16])
def test_a_constant_that_float64_cannot_carry_is_named(shift):
    with pytest.raises(sg.CertificationError, match="rounding it to float64") as caught:
        sg.solve(base_problem("gaussian", y=response("gaussian") + shift), 0.1)
    assert 1 < caught.value.solution.certificate.scale < 3


def test_a_tolerance_that_is_too_small_blames_nothing_unchecked():
    with pytest.raises(sg.CertificationError, match="A larger tol may be reached"):
        sg.solve(base_problem("gaussian"), 1e-100)


@pytest.mark.parametrize("method", ["conic", "literal", "newton"])
def test_small_coefficients_beside_one_of_1e13(method):
    rng = np.random.default_rng(0)
    table = rng.standard_normal((100, 10))
    y = 1e13 * table[:, 0] + table[:, 1] - table[:, 2] + table[:, 3] + rng.standard_normal(100)
    problem = sg.Problem(table, y, nx.path_graph(10))
    solution = sg.solve(problem, 0.05, method=method)
    proved = np.array(sg.enclose(solution).coef, dtype=float)
    assert proved[2] == pytest.approx(-1.08, abs=0.005)
    assert_allclose(solution.coef, proved, rtol=1e-14)
    assert_allclose(sg.solve_path(problem, [1.0, 0.05], method=method)[1].coef, proved, rtol=1e-14)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_shifted_columns_without_an_intercept(family):
    shifts = np.linspace(0.5, 1, 30)
    near, far = (sg.solve(base_problem(family, X=X + x * shifts, intercept=False), 0.01) for x in (1e5, 1e9))
    assert_allclose(far.coef, near.coef, atol=1e-4)


@pytest.mark.parametrize("cell", [1e10, 1e13])
def test_one_huge_cell_in_an_unpenalised_column_takes_its_row_out(cell):
    table, others = X.copy(), np.arange(100) != response("binomial").argmax()
    table[~others, 0] = cell
    solution = sg.solve(base_problem(X=table, unpenalized=[0]), 0.01)
    without = sg.solve(base_problem(sample_weight=others, unpenalized=[0]), 0.01 / 0.99)
    assert_allclose(solution.coef, without.coef, rtol=1e-9)


def test_one_column_of_large_scale_needs_no_more_than_float64():
    raw = np.column_stack([np.exp(10 + X[:, 0]), X[:, 1:8] > 0])
    path = sg.solve_path(base_problem("poisson", X=raw, graph=None), n_lams=12, min_ratio=1e-7)
    assert {solution.witness.dtype for solution in path} == {np.dtype(float)}


def test_a_first_step_that_overshoots_into_a_flat_stretch_of_the_loss():
    labels, offset = np.arange(9) % 3, 50.0 * np.sign(X[:9, :3])
    solution = sg.solve(sg.Problem(X[:9, :4], labels, family="multinomial", offset=offset), 10.0)
    shares = softmax(solution.intercept + offset, axis=1).mean(axis=0)
    assert_allclose(shares, 1 / 3, rtol=1e-10)


def test_an_outlying_cell_on_a_tweedie_row_of_zero_takes_that_row_out():
    table, y, others = X[:, :3].copy(), response("poisson", -X[:, 0]), np.arange(100) > 0
    table[0, 0], y[0] = 9999999, 0
    keywords = {"family": sg.Tweedie(1.5), "unpenalized": [0]}
    without = sg.solve(sg.Problem(X[:, :3], y, sample_weight=others, **keywords), 0.01 / 0.99)
    assert_allclose(sg.solve(sg.Problem(table, y, **keywords), 0.01).coef, without.coef, rtol=1e-7)


def test_a_shift_of_the_columns_only_moves_the_multinomial_intercepts():
    labels, table = np.digitize(response("gaussian"), [-1, 1]), np.round(X[:, :5] * 64) / 64
    plain, shifted = (
        sg.solve(sg.Problem(table + x, labels, family="multinomial", l1_weights=0.3), 0.01, method="newton")
        for x in (0, 1e8)
    )
    assert_allclose(shifted.coef, plain.coef, rtol=1e-6)


def test_a_precise_witness_stays_inside_hubers_domain_at_lam_zero():
    problem = base_problem("gaussian", X=X + 1e7, ridge=0.5)._changed(family=sg.Huber(0.1))
    assert sg.solve(problem, 0).certificate.relative_gap <= 1e-12


@pytest.mark.parametrize("family", ["poisson", sg.Huber(1.0)], ids=str)
def test_a_null_model_that_fits_to_rounding_is_the_answer_at_every_lam(family):
    y = np.exp(X[:, 0]) if family == "poisson" else 3 * X[:, 0] + 0.1
    problem = sg.Problem(X, y, family=family, unpenalized=[0])
    assert problem.lambda_max == 0
    solution = sg.solve(problem, 1e-20)
    assert not solution.coef[1:].any()
    assert sg.check_subgradient(problem, solution.lam, solution.coef, solution.intercept).holds


def test_a_column_that_the_unpenalised_ones_span_gives_lambda_max_zero():
    dummy = 1.0 * (X[:, 0] > 0)
    labels = np.digitize(X[:, 1], [-0.5, 0.5])
    problem = sg.Problem(np.c_[dummy, 1 - dummy], labels, family="multinomial", unpenalized=[0])
    assert problem.lambda_max == 0
    assert not sg.solve(problem, 1e-3).coef[1].any()
