import math
import pickle

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import isotonic_regression

import sglmg_cvx as sg
from sglmg_cvx.solver.conic import bound_search, compiled
from tests.base_data import FAMILIES, X, base_problem, response

x, t = cp.Variable(3), cp.Variable()
A = np.array([1.0, -2.0, 2.0])


def least(objective, *constraints):
    return cp.Problem(cp.Minimize(objective), list(constraints))


def most(objective, *constraints):
    return cp.Problem(cp.Maximize(objective), list(constraints))


def holds(proved, optimum, tol=1e-7):
    rounding = 4e-16 * abs(optimum)  # of the expected value
    return proved.lower - rounding <= optimum <= proved.upper + rounding and proved.relative_gap <= tol


DISTANCE = cp.sum_squares(x - A)
CLOSED_FORMS = {
    "linear": (least(A @ x, x >= -1, x <= 2), -7),
    "second-order": (most(A @ x, cp.norm(x) <= 2), 6),
    "rotated": (least(DISTANCE, x >= 0), 4),
    "exponential": (most(cp.sum(cp.entr(x)), cp.sum(x) == 1), math.log(3)),
    "power": (most(A @ x, cp.pnorm(x, 3, approx=False) <= 1), (1 + 2 * 2**1.5) ** (2 / 3)),
    "power by fractions": (most(A @ x, cp.pnorm(x, 3) <= 1), (1 + 2 * 2**1.5) ** (2 / 3)),
    "many powers": (most(cp.geo_mean(x, [1, 1, 2], approx=False), cp.sum(x) <= 4), math.sqrt(2)),
    "quad_form": (least(cp.quad_form(x, np.diag([1.0, 4, 2])) - 2 * A @ x), -4),
    "equalities alone": (least(cp.sum(x), x == A), 1),
    "no objective": (least(5, cp.norm(x) <= 1, x[0] >= 0.5), 5),
    "optimum 0": (least(DISTANCE), 0),
    "a constant": (least(DISTANCE + 1e9, x >= 0), 1e9 + 4),
    "an equality twice": (least(DISTANCE, cp.sum(x) == 4, 2 * cp.sum(x) == 8, cp.sum(x) == 4), 3),
    "an implied equality": (least(DISTANCE, x[0] == x[1], x[1] == x[2], x[0] == x[2]), 26 / 3),
    "equal bounds": (least(DISTANCE, x >= [0, 0, 0], x <= [0, 5, 5]), 5),
    "implied equal bounds": (least(DISTANCE, x >= 0, x[0] + x[2] <= 0), 9),
    "a ball of radius 0": (least(DISTANCE, cp.norm(x[:2]) <= 0), 5),
    "infinite bounds": (least(DISTANCE, x >= [-np.inf, 0, -np.inf], x <= np.inf), 4),
    "a term of weight 0": (least(DISTANCE + 0 * cp.norm(x) + 0 * cp.logistic(t), x >= 0), 4),
    "no interior on either side": (least(DISTANCE + 0 * cp.abs(t), x[1] >= 0, x[1] <= 0), 4),
    "dependent columns": (least(cp.square(cp.sum(x) - 1) + cp.square(cp.sum(x) - 3)), 2),
    "large": (least(cp.sum_squares(x - 1e9 * A), x >= 0), 4e18),
    "small": (least(cp.sum_squares(x - 1e-9 * A), x >= 0), 4e-18),
    "mixed units": (least(cp.sum_squares(cp.multiply([1e-8, 1, 1e8], x) - A), x >= 0), 4),
    "all the largest": (least(DISTANCE + 0.1 * cp.sum_largest(cp.abs(x), 3)), 0.5 - 0.0075),
    "tied weights": (least(DISTANCE + 0.1 * cp.dotsort(cp.abs(x), np.ones(3))), 0.5 - 0.0075),
    "attributes": (least(cp.sum_squares(cp.Variable(3, bounds=[0, 1]) - A)), 5),
    "complex": (least(cp.abs((w := cp.Variable(complex=True)) - (3 + 4j)), cp.abs(w) <= 1), 4),
}


@pytest.mark.parametrize("tol", [1e-7, 1e-9])
@pytest.mark.parametrize("name", CLOSED_FORMS)
def test_closed_forms(name, tol):
    problem, optimum = CLOSED_FORMS[name]
    proved = sg.certify(problem, tol)
    assert holds(proved, optimum, tol)
    assert problem.value == pytest.approx(optimum, abs=tol * proved.scale)
    assert proved.scale == pytest.approx(abs(optimum) or 1, rel=1e-6, abs=0)


def test_the_variables_are_within_the_radius_of_a_feasible_point():
    zero_sum = cp.sum(x) == 0
    proved = sg.certify(least(DISTANCE, zero_sum))
    assert abs(math.fsum(x.value)) <= 3 * proved.radius < 1e-12
    assert_allclose(x.value, A - 1 / 3, atol=1e-3)
    assert zero_sum.dual_value == pytest.approx(2 / 3, abs=1e-3)
    assert pickle.loads(pickle.dumps(proved)) == proved
    assert "of a feasible point" in repr(proved)


def test_parameters_count_at_their_present_values():
    floor = cp.Parameter(name="floor")
    problem = least(DISTANCE, x >= floor)
    with pytest.raises(sg.InputError, match="floor has none"):
        sg.certify(problem)
    for floor.value, optimum in ((0, 4), (-1, 1)):
        assert holds(sg.certify(problem), optimum)


@pytest.mark.parametrize("family", FAMILIES, ids=str)
def test_both_proofs_of_the_unchanged_model_agree(family):
    problem = base_problem(family)
    solution = sg.solve(problem, 0.2 * problem.lambda_max)
    assert holds(sg.certify(sg.latent_model(problem, solution.lam).problem, 1e-9), solution.objective, 1e-9)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "gamma"])
@pytest.mark.parametrize("lam", [0, 0.02])
def test_an_intercept_with_all_the_dummies(family, lam):
    design = np.column_stack([np.eye(3)[np.arange(100) % 3], X[:, :3]])
    problem = sg.Problem(design, response(family), family=family, unpenalized=[0, 1, 2])
    assert holds(sg.certify(sg.latent_model(problem, lam).problem), sg.solve(problem, lam).objective)


def test_a_predictor_written_out_twice():
    design, y, b = (
        np.column_stack([np.eye(3)[np.arange(100) % 3], np.ones(100)]),
        response("poisson"),
        cp.Variable(4),
    )
    proved = sg.certify(least(cp.sum(cp.exp(design @ b) - cp.multiply(y, design @ b)) / 7))
    means = np.array([y[k::3].mean() for k in range(3)])[np.arange(100) % 3]
    assert holds(proved, np.sum(means - y * np.log(means)) / 7)


def changed(*, objective=lambda model: model.problem.objective.expr, constraints=lambda model: []):
    model = sg.latent_model(base_problem(), 0.02)
    return least(objective(model), *model.constraints, *constraints(model))


@pytest.mark.parametrize(
    "problem",
    [
        least(DISTANCE, x >= 1, cp.sum(x) <= 2),
        least(DISTANCE, cp.sum(x) == 1, cp.sum(x) == 2),
        most(t, cp.norm(x) <= 1, x[0] >= 2),
        least(t, cp.exp(t) <= 1, t >= 1),
        changed(constraints=lambda model: [model.beta >= 0, cp.sum(model.beta) == -1]),
    ],
)
def test_infeasible(problem):
    with pytest.raises(sg.NoMinimizerError, match="proved infeasible"):
        sg.certify(problem)
    assert all(variable.value is None for variable in problem.variables())


@pytest.mark.parametrize(
    "problem",
    [
        least(t),
        most(cp.sum(x), x >= 0),
        least(x[0], cp.sum(x) == 1),
        least(cp.norm(x) - A @ x),
        least(DISTANCE - t, x >= 0),
        least(cp.exp(t) + t),
        changed(objective=lambda model: model.loss + 0.02 * model.norm - 5 * model.beta[0]),
    ],
)
def test_unbounded(problem):
    with pytest.raises(sg.NoMinimizerError, match="proved unbounded"):
        sg.certify(problem)


@pytest.mark.parametrize("status", ["infeasible", "unbounded"])
def test_a_status_alone_proves_nothing(monkeypatch, status):
    honest = bound_search.clarabel_on
    monkeypatch.setattr(bound_search, "clarabel_on", lambda *given: honest(*given)._replace(status=status))
    with pytest.raises(sg.CertificationError):
        sg.certify(least(DISTANCE, x >= 0))


def test_what_is_not_proved_comes_with_the_bounds_that_hold():
    with pytest.raises(sg.CertificationError, match="A larger tol") as refusal:
        sg.certify(least(DISTANCE, x >= 0), tol=1e-30)
    assert holds(refusal.value.solution, 4, 1e-9)
    # In float64, 0.1 * 3 is not 0.3, so no point meets both equalities.
    with pytest.raises(sg.CertificationError, match="equalities are dependent") as refusal:
        sg.certify(least(DISTANCE, cp.sum(x) == 3, 0.1 * cp.sum(x) == 0.3))
    assert refusal.value.solution.upper == refusal.value.solution.radius == math.inf
    assert refusal.value.solution.lower == pytest.approx(4 / 3)
    with pytest.raises(sg.CertificationError) as refusal:
        sg.certify(most(cp.log(t)))
    assert refusal.value.solution.upper == math.inf


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        (base_problem(), "must be a cvxpy.Problem"),
        (least(1), "must have a variable"),
        (least(cp.sum_squares(cp.Variable(2, integer=True))), "integer"),
        (least(cp.lambda_max(cp.Variable((2, 2), symmetric=True))), "semidefinite"),
        (most(DISTANCE), "is_dcp"),
        (least(cp.power(t, math.pi)), "approx=False"),
        (least(cp.pnorm(x, math.pi)), "approx=False"),
        (most(cp.geo_mean(x, [1, math.pi, 2])), "approx=False"),
        (most(cp.log_normcdf(t)), "log_normcdf"),
        (least(cp.loggamma(t)), "loggamma"),
        (least(t, cp.constraints.ExpCone(x[0], x[1], t).as_quad_approx(3, 3)), "RelEntrConeQuad"),
        (least(cp.quad_form(x, np.diag([1, 1, 1e-12]))), "quad_form"),
        (least(t, t >= np.inf), "finite"),
        (least(cp.sum(cp.Variable(compiled.MOST_VARIABLES + 1))), "at most 50,000 variables"),
    ],
)
def test_refusals(problem, words):
    with pytest.raises(sg.InputError, match=words):
        sg.certify(problem)


def test_equal_bounds_get_dual_values_of_the_right_sign():
    floor, cap = x >= 0.5, x <= [0.5, 0.5, 0.5 + 1e-6]
    assert holds(sg.certify(least(DISTANCE, floor, cap)), 0.25 + 6.25 + (1.5 - 1e-6) ** 2)
    assert_allclose([floor.dual_value[:2], cap.dual_value[:2]], [[0, 5], [1, 0]], atol=1e-3)


def test_a_kernel_matrix_with_entries_that_underflow():
    places = np.linspace(0, 40, 50)
    kernel, b = np.exp(-(np.subtract.outer(places, places) ** 2)), cp.Variable(50)
    assert 0 < kernel[kernel > 0].min() < 1e-300
    best = np.linalg.solve(kernel @ kernel + np.eye(50), kernel @ np.sin(places))
    optimum = np.sum((kernel @ best - np.sin(places)) ** 2) + best @ best
    assert holds(sg.certify(least(cp.sum_squares(kernel @ b - np.sin(places)) + cp.sum_squares(b))), optimum)


def test_an_optimum_that_is_not_attained_is_not_blamed_on_the_columns(capfd):
    with pytest.raises(sg.CertificationError, match="not attained") as refusal:
        sg.certify(least(cp.exp(t)))
    assert 0 < refusal.value.solution.upper < 1e-8
    assert capfd.readouterr().err == ""


def test_a_long_cone_with_many_ties_still_descends():
    y, fit = np.random.default_rng(0).standard_normal(150).round(), cp.Variable(150)
    optimum = np.sum((isotonic_regression(y).x - y) ** 2)
    assert holds(sg.certify(least(cp.sum_squares(y - fit), cp.diff(fit) >= 0), 1e-10), optimum, 1e-10)
